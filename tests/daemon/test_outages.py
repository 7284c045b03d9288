"""Daemons that start, restart and die while their database is down."""

from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from monitor.daemon.service import running
from tests.support.processes import eventually
from tests.support.receiver import Reply, run_receiver
from tests.support.watched import bad, good

BREACH, STALE = "RetrievalSLOBreach", "RetrievalMonitorStale"


@pytest.fixture
def outage(setup, postgres, postgres_url):
    """Puts the config on PostgreSQL, and gives a `with` block in which that refuses it."""
    setup.top["database"] = postgres_url
    name = make_url(postgres_url).database

    @contextmanager
    def refusing():
        with psycopg.connect(postgres.url(), autocommit=True) as server:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
            server.execute(ending, [name])
            yield
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    return refusing


@pytest.fixture
def open_incidents(setup, receiver):
    """Makes the receiver PagerDuty, and gives a function that lists its open incidents."""
    setup.top["alerts"] = [{"type": "pagerduty", "routing_key": "key", "url": receiver.url}]

    def incidents():
        last = {request.json["dedup_key"]: request.json for request in receiver.accepted}
        return [event["payload"]["class"] for event in last.values() if "payload" in event]

    return incidents


async def test_a_restart_in_an_outage_keeps_the_breach_and_says_why_it_is_blind(
    setup, outage, alertmanager, receiver
):
    def ends():
        return {alert["labels"]["alertname"]: alert["endsAt"] for alert in alertmanager.alerts()}

    setup.top["alerts"] = [{"type": "alertmanager", "urls": [alertmanager.url]}]
    setup.write(setup.monitor(fire_after=1))
    setup.search.ranker = bad
    async with running(setup.config):
        await eventually(lambda: receiver.alerts, "the page")
    lease_end = ends()[BREACH]
    with outage():
        async with running(setup.config):
            await eventually(lambda: STALE in ends() and ends()[BREACH] > lease_end, "both alerts")
    setup.search.ranker = good
    async with running(setup.config):
        await eventually(lambda: BREACH not in ends(), "the real resolve")


async def test_a_blind_daemon_renews_no_alert_with_labels_that_are_not_its_own(
    setup, outage, alertmanager, receiver
):
    def ends():
        return {alert["labels"]["alertname"]: alert["endsAt"] for alert in alertmanager.alerts()}

    setup.top["alerts"] = [{"type": "alertmanager", "urls": [alertmanager.url]}]
    setup.write(setup.monitor(fire_after=1, labels={"env": "production"}))
    setup.search.ranker = bad
    async with running(setup.config):
        await eventually(lambda: receiver.alerts, "the page")
    lease_end = ends()[BREACH]
    setup.write(setup.monitor(fire_after=1))
    with outage():
        async with running(setup.config):
            await eventually(lambda: STALE in ends(), "its own alert")
    assert ends()[BREACH] == lease_end


async def test_a_blind_daemon_does_not_wait_for_a_slot_to_say_so(setup, outage, open_incidents):
    setup.write(setup.monitor(every="3650d", recheck="1h"))
    with outage():
        async with running(setup.config) as daemon:
            assert daemon.not_ready_because()
            await eventually(lambda: open_incidents() == [STALE], "the page")


async def test_a_later_daemon_closes_the_page_of_one_that_died(setup, outage, open_incidents):
    setup.write(*(setup.monitor(name=name, every="3650d", fire_after=1) for name in "ab"))
    async with running(setup.config) as daemon:
        await eventually(lambda: len(daemon.status().runs_stored) == 2, "a run of each")
    with outage():
        async with running(setup.config):
            await eventually(lambda: open_incidents() == [STALE], "one page for both")
    async with running(setup.config):
        await eventually(lambda: open_incidents() == [], "the resolve")


async def test_each_outage_is_one_page_which_stored_runs_resolve(
    setup, outage, open_incidents, receiver
):
    setup.write(*(setup.monitor(name=name, fire_after=1) for name in "ab"))
    async with running(setup.config) as daemon:
        await eventually(lambda: daemon.status().runs_stored, "a run")
        for _ in range(2):
            with outage():
                await eventually(lambda: open_incidents() == [STALE], "the page")
            await eventually(lambda: open_incidents() == [], "the resolve")
    assert len({request.json["dedup_key"] for request in receiver.accepted}) == 1


def firings(receiver):
    return [(alert["status"], alert["fingerprint"], alert["startsAt"]) for alert in receiver.alerts]


@pytest.mark.parametrize(("every", "blind_starts"), [("250ms", 1), ("3650d", 2)])
async def test_a_later_daemon_resolves_in_chat_and_webhooks_what_a_dead_one_raised(
    setup, outage, receiver, every, blind_starts
):
    with run_receiver() as chat:
        setup.top["alerts"].append({"type": "slack", "url": chat.url})
        setup.write(setup.monitor(every=every, fire_after=1))
        async with running(setup.config) as daemon:
            await eventually(lambda: daemon.status().runs_stored, "a run")
        with outage():
            for sent in range(blind_starts):
                async with running(setup.config):
                    await eventually(lambda sent=sent: len(receiver.alerts) > sent, "the page")
        async with running(setup.config):
            await eventually(lambda: len(receiver.alerts) > blind_starts, "the resolve")
    firing = firings(receiver)[0]
    assert firings(receiver) == [firing] * blind_starts + [("resolved", *firing[1:])]
    said = [request.json["text"].rpartition(": runs ")[2] for request in chat.accepted]
    assert said == ["cannot be stored"] * blind_starts + ["are being stored again"]
    assert not list(setup.folder.glob("*.jsonl"))


async def test_a_resolve_that_was_not_delivered_outlives_its_daemon_and_a_torn_line(
    setup, outage, receiver
):
    setup.write(setup.monitor(fire_after=1))
    async with running(setup.config) as daemon:
        await eventually(lambda: daemon.status().runs_stored, "a run")
        with outage():
            await eventually(lambda: receiver.alerts, "the page")
            working, receiver.default = receiver.default, Reply(500)
        await eventually(lambda: len(receiver.requests) > 1, "an attempt to resolve")
    (journal,) = setup.folder.glob("*.jsonl")
    journal.write_text(journal.read_text() + '\n{"receiver": "webh')
    receiver.default = working
    async with running(setup.config):
        await eventually(lambda: len(receiver.alerts) > 1, "the resolve")
    assert [status for status, *_ in firings(receiver)] == ["firing", "resolved"]


async def test_a_journal_that_cannot_be_written_holds_back_no_page(
    setup, outage, receiver, monkeypatch
):
    monkeypatch.setenv("STATE_DIRECTORY", str(setup.folder / "absent"))
    setup.write(setup.monitor(fire_after=1))
    with outage():
        async with running(setup.config):
            await eventually(lambda: receiver.alerts, "the page")
