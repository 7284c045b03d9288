import socket
from types import SimpleNamespace

import pytest

from benchmarks.chaos import audit
from benchmarks.chaos.storm import Incident, Period, storm
from benchmarks.chaos.world import BREACH, BROKEN_FILE, STALE, FlakyReceiver, Message
from benchmarks.contradictions import contradictions
from tests.support.receiver import Handler, Receiver

INCIDENTS = [Incident(broke_at=10, paged_at=12, repaired_at=50, resolved_at=60)]


@pytest.mark.parametrize(("database", "long_outage_every"), [("sqlite", 0), ("postgresql", 1)])
def test_a_short_storm_loses_nothing(tmp_path, database, long_outage_every):
    with storm(tmp_path, database, 3, 3, long_outage_every) as record:
        counts, faults = audit.audit(record)
    assert faults == []
    assert min(counts["firings"], counts["ratings acknowledged"]) > 0
    assert counts["config edits"] >= 3
    assert (counts["incidents handled"], counts["folders lost"]) == (1, 1)
    assert counts.get("outages across a restart", 0) == long_outage_every


@pytest.mark.parametrize(("stored", "fault"), [("abc", None), ("a", "lost"), ("abb", "twice")])
def test_the_audit_sees_a_lost_or_doubled_rating(stored, fault):
    assert_fault(audit.audit_ratings("ab", stored), fault)


def firing(at, identity="one", monitor="threshold", alertname=BREACH, severity="warning"):
    return Message(at, True, identity, monitor, alertname, severity, at, "breached")


def resolve(at, summary="recovered", **keys):
    return firing(at, **keys)._replace(firing=False, summary=summary)


def assert_fault(faults, fault):
    assert fault in faults[0] if fault else faults == []


@pytest.mark.parametrize(
    ("heard", "crashes", "fault"),
    [
        ("Fr", [], None),
        ("FFr", [5], None),
        ("FFr", [], "no crash"),
        ("", [], "was due 2"),
        ("F", [], "never resolved"),
        ("rF", [], "does not follow"),
        ("FrFr", [], "after its resolve"),
    ],
)
def test_the_audit_sees_lost_repeated_and_misordered_messages(heard, crashes, fault):
    kinds = {"F": firing, "r": resolve}
    messages = [kinds[kind](10 * at, monitor="alpha") for at, kind in enumerate(heard)]
    expected = {"alpha": audit.expected_messages([False, True, True, False, False])}
    _, faults = audit.audit_order(messages, crashes)
    assert_fault(faults + audit.audit_flapping(messages, expected), fault)


@pytest.mark.parametrize(("sender_waits", "fault"), [(True, "no crash"), (False, None)])
def test_a_repeat_is_due_when_the_receiver_answered_too_late(sender_waits, fault):
    body = b'{"event_action": "resolve", "dedup_key": "one"}'
    flaky = FlakyReceiver(0)
    flaky.calm = True
    sender, accepted = socket.socketpair()
    with sender, accepted:
        sender.sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        if not sender_waits:
            sender.close()
        Handler(accepted, ("", 0), SimpleNamespace(receiver=Receiver("", flaky)))
    (first,) = flaky.messages
    messages = [firing(11), first._replace(at=55), resolve(58)]
    assert_fault(audit.audit_order(messages, [])[1], fault)


def test_an_update_that_first_names_the_groups_is_no_repeat():
    update = firing(20)._replace(names_groups=True)
    assert audit.audit_order([firing(11), update, resolve(55)], []) == (0, [])
    assert_fault(audit.audit_order([firing(11), update, update, resolve(55)], [])[1], "no crash")


@pytest.mark.parametrize(
    ("messages", "fault"),
    [
        ([firing(11), resolve(55)], None),
        ([firing(11), resolve(30, "is still breached"), firing(30, "two")], None),
        ([firing(11), firing(29, "two", severity="error"), Message(30, False, "one")], None),
        ([firing(11), firing(29, "two"), Message(30, False, "one")], "false resolve"),
        ([firing(11), Message(30, False, "one"), firing(31, "two", severity="error")], None),
        ([firing(11), Message(30, False, "one"), firing(55, "two", severity="error")], "resolve"),
        ([firing(11), resolve(30, "was removed")], "false resolve"),
        ([firing(70)], "false page"),
    ],
)
def test_the_audit_sees_what_an_edit_must_not_cause(messages, fault):
    assert_fault(audit.audit_incidents(audit.with_labels(messages), INCIDENTS), fault)


@pytest.mark.parametrize(
    ("verdict", "fault"), [("breach", None), ("unknown", None), ("pass", "in the middle")]
)
def test_the_audit_sees_a_false_green(verdict, fault):
    assert_fault(audit.audit_verdicts([(5, 6, "pass"), (20, 21, verdict)], INCIDENTS), fault)


@pytest.mark.parametrize(
    ("messages", "fault"),
    [
        ([Message(1, False, "one"), firing(20, alertname=STALE), Message(45, False, "one")], None),
        ([firing(20, alertname=STALE)], "still open"),
        ([firing(5, alertname=STALE), Message(45, False, "one")], "no outage"),
        ([Message(1, False, "one"), Message(2, False, "two")], "does not follow"),
    ],
)
def test_the_audit_sees_a_wrong_stale_page(messages, fault):
    labelled = audit.with_labels(messages)
    faults = audit.audit_stale(labelled, [Period(10, 40)], must_close=True)
    assert_fault(faults + audit.audit_order(labelled, [])[1], fault)


@pytest.mark.parametrize(
    ("messages", "fault"),
    [
        ([firing(11), firing(11)._replace(at=30), resolve(55)], None),
        ([resolve(30, "was accepted", monitor="regression")], None),
        ([firing(11)._replace(at=30)], "in spite of a silence"),
        ([resolve(30, "was accepted")], "false resolve"),
        ([resolve(30, monitor="regression")], "false resolve"),
        ([firing(70, alertname=BROKEN_FILE)], None),
        ([firing(5, alertname=BROKEN_FILE)], "no lost folder"),
        ([resolve(55, "it was removed from the config")], "taken for removed"),
        ([firing(11, monitor="neighbour")], "another config's"),
        ([firing(11)._replace(description="mrr@10 fell from 0.5 to 0.5")], "contradiction"),
    ],
)
def test_the_audit_sees_what_on_call_and_other_configs_must_not_cause(messages, fault):
    handled = [INCIDENTS[0]._replace(handled_at=20)]
    faults = audit.audit_silences(messages, handled) + audit.audit_incidents(messages, handled)
    faults += audit.audit_broken(messages, [Period(65, 75)]) + audit.audit_words(messages)
    assert_fault(faults, fault)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("the results have regressed, and ndcg@10 is 0.5\nndcg@10 has not fallen: 2 got worse", 1),
        ("ndcg@10 is 0.5, expected >= 0.9\nndcg@10 has not fallen: 2 queries got worse", 0),
        ("the answers have changed\nThe answers hold 100% of their normal results.", 1),
        ("the answers have changed\nEvery query has the same results as before.", 1),
        ("the answers have changed\nThe answers hold 10% of their normal results.", 0),
        ("ndcg@10 has not fallen\nSince run 2, ndcg@10 went from 0.900 to 0.700", 1),
        ("ndcg@10 has not fallen\nSince run 2, retrieve.ndcg@10 went from 0.900 to 0.700", 0),
        ("ndcg@10 is 0.9 for lang=de, expected >= 0.9", 1),
        ("p95(latency) is 300ms, which meets <= 200ms again", 1),
        ("p95(latency) is 1.5s, expected <= 200ms", 0),
        ("Answers went empty for 1,200 of 100 queries.", 1),
        ("ndcg@10 fell from 0.9 to 0.7, and words@5 rose from 20 to 30", 0),
        ("ndcg@10 fell from 0.7 to 0.9", 1),
    ],
)
def test_contradictions_are_found(text, count):
    assert len(contradictions(text)) == count
