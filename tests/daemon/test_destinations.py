"""Receivers that are replaced, corrected or missing while an alert fires."""

import pytest

from tests.support.commands import command
from tests.support.notifications import PagerDuty
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good

WHOLE = ["firing", "resolved"]


@pytest.fixture
def other():
    with run_receiver() as server:
        yield server


def statuses(server):
    return [alert["status"] for alert in server.alerts]


def send_to(setup, *receivers, **monitor_keys):
    setup.top["alerts"] = list(receivers)
    setup.write(setup.monitor(**{"fire_after": 1, "clear_after": 1} | monitor_keys))


def webhook(server, **keys):
    return {"type": "webhook", "url": server.url, **keys}


def record(setup, ranker):
    setup.search.ranker = ranker
    command("check", setup.config, "--record")


def test_a_replaced_receiver_gets_its_resolve_and_the_new_one_needs_no_run(setup, receiver, other):
    send_to(setup, webhook(receiver, name="team-a"), every="1000d")
    record(setup, bad)
    with setup.daemon() as daemon:
        send_to(setup, webhook(other, name="team-b"), every="1000d")
        daemon.wait_for(lambda: other.alerts, "the firing at the new receiver")
        assert (statuses(receiver), daemon.stored_runs() <= 1) == (["firing"], True)
        record(setup, good)
        daemon.wait_for(lambda: len(receiver.alerts) + len(other.alerts) == 4, "both resolves")
    assert statuses(receiver) == statuses(other) == WHOLE


def test_a_resolve_waits_in_view_for_a_process_that_has_its_receiver(setup, receiver):
    send_to(setup, webhook(receiver))
    record(setup, bad)
    send_to(setup)
    record(setup, good)
    with setup.daemon() as daemon:

        def orphans():
            return daemon.metric("retrieval_orphaned_resolves", receiver="webhook")

        daemon.wait_for(lambda: orphans() == 1, "the waiting resolve in the metrics")
        assert "resolves wait for a destination of webhook" in daemon.output
        send_to(setup, webhook(receiver, name="renamed"))
        daemon.wait_for(lambda: orphans() is None and receiver.alerts[1:], "the resolve")
    assert statuses(receiver) == WHOLE


def test_a_key_from_the_environment_is_a_destination_of_its_own(setup, receiver, monkeypatch):
    send_to(setup, {"type": "pagerduty", "url": receiver.url, "routing_key": "${PAGER_KEY}"})
    for key, ranker in [("old-key", bad), ("new-key", bad), ("new-key", good), ("old-key", good)]:
        monkeypatch.setenv("PAGER_KEY", key)
        record(setup, ranker)
    assert [(r.json["routing_key"], r.json["event_action"]) for r in receiver.requests] == [
        ("old-key", "trigger"),
        ("new-key", "trigger"),
        ("new-key", "resolve"),
        ("old-key", "resolve"),
    ]
    stored = b"".join(path.read_bytes() for path in setup.folder.glob("*.db*"))
    assert b"pagerduty:" in stored
    assert b"-key" not in stored


@pytest.mark.parametrize("before", [[bad], [bad, good]], ids=["still firing", "over"])
def test_a_corrected_url_gets_the_alert_once_and_nothing_waits(setup, receiver, other, before):
    other.default = Reply(404)
    send_to(setup, webhook(other))
    for ranker in before:
        record(setup, ranker)
    send_to(setup, webhook(receiver))
    for ranker in (before[-1], good):
        record(setup, ranker)
    assert statuses(receiver) == WHOLE
    other.default = Reply()
    send_to(setup, webhook(other))
    record(setup, good)
    assert other.alerts == []


def test_a_changed_match_sends_the_firing_to_one_and_the_resolve_to_both(setup, receiver, other):
    def route(taking, leaving):
        send_to(setup, webhook(taking), webhook(leaving, match={"severity": "info"}))

    route(receiver, other)
    record(setup, bad)
    route(other, receiver)
    record(setup, bad)
    record(setup, good)
    assert statuses(receiver) == statuses(other) == WHOLE


def test_a_new_password_or_token_is_no_new_destination(setup, receiver):
    for secret, ranker in [("first-secret", bad), ("second-secret", bad), ("third-secret", good)]:
        url = receiver.url.replace("://", f"://user:{secret}@")
        send_to(setup, {"type": "webhook", "url": url, "headers": {"X-Api-Key": secret}})
        record(setup, ranker)
    assert statuses(receiver) == WHOLE


def test_a_raised_severity_pages_its_receiver_and_closes_the_warning(setup, receiver, other):
    both = webhook(receiver), webhook(other, match={"severity": "critical"})
    for severity in ("warning", "critical"):
        send_to(setup, *both, rules=[{"expect": "precision@3 >= 0.9", "severity": severity}])
        record(setup, bad)
    seen = [(alert["status"], alert["labels"]["severity"]) for alert in receiver.alerts]
    assert seen == [("firing", "warning"), ("resolved", "warning"), ("firing", "critical")]
    assert "is still breached" in receiver.alerts[1]["annotations"]["summary"]
    assert statuses(other) == ["firing"]


def test_a_rotated_key_closes_its_page_though_a_message_never_reached_it(setup):
    old_key, new_key, service = "a" * 32, "b" * 32, PagerDuty()
    events = []

    def reply(request):
        """The old key takes one trigger, and fails on any other."""
        event = request.json["routing_key"], request.json["event_action"]
        if event == (old_key, "trigger") and event in events:
            return Reply(400)
        events.append(event)
        return service(request) if event[0] == old_key else Reply(202)

    rules = ["precision@3 >= 0.9", {"expect": "recall@3 >= 0.9", "fire_after": 2}]
    with run_receiver(reply) as server:
        pager = {"type": "pagerduty", "url": server.url}
        send_to(setup, pager | {"routing_key": old_key}, rules=rules)
        setup.search.ranker = bad
        with setup.daemon() as daemon:
            daemon.wait_for_runs(3)
            send_to(setup, pager | {"routing_key": new_key}, rules=rules)
            daemon.wait_for(lambda: (new_key, "trigger") in events, "the page at the new key")
            setup.search.ranker = good
            daemon.wait_for(lambda: not service.open, "the old key's resolve")
    assert (service.incidents, service.open) == (1, set())
