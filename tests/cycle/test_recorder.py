from datetime import timedelta

import pytest

from monitor.cycle.commit import NoRun
from monitor.cycle.run import evaluate_and_commit
from monitor.model.schedule import Trigger
from monitor.store import outbox
from monitor.store.errors import LeaseLostError, StoreError
from monitor.store.leases import LeaseOwner
from tests.support.watched import START, bad, good

MINUTE = timedelta(minutes=1)


def replica(timeline, name, term=MINUTE):
    return timeline.new_recorder(LeaseOwner(name, term))


def run_at(timeline, recorder, now, ranker=good):
    start = recorder.claim(now)
    if not isinstance(start, NoRun):
        evaluate_and_commit(recorder, start, timeline.replay(ranker), now)
    return start


def test_each_slot_is_run_once_whoever_asks(timeline):
    one, other = replica(timeline, "one"), replica(timeline, "other")
    start = one.claim(START + MINUTE)
    assert (start.trigger, start.slot) == (Trigger.SCHEDULE, START)
    assert other.claim(START + MINUTE) is NoRun.BUSY
    evaluate_and_commit(one, start, timeline.replay(good), START + MINUTE)
    assert other.claim(START + 4 * MINUTE) is NoRun.NOT_DUE
    assert run_at(timeline, other, START + 62 * MINUTE).slot == START + 60 * MINUTE


def test_an_unsettled_alert_is_checked_again_before_the_next_slot(timeline):
    recorder = timeline.recorder
    run_at(timeline, recorder, START, bad)
    assert recorder.claim(START + MINUTE) is NoRun.NOT_DUE
    assert run_at(timeline, recorder, START + 2 * MINUTE, bad).trigger is Trigger.RECHECK
    assert recorder.claim(START + 4.5 * MINUTE) is NoRun.NOT_DUE


def test_a_run_under_a_clock_far_ahead_stops_no_later_run(timeline):
    run_at(timeline, timeline.recorder, START + timedelta(days=365))
    assert run_at(timeline, timeline.recorder, START).slot == START


def test_a_replica_that_lost_its_lease_stores_nothing(timeline):
    slow = replica(timeline, "slow", timedelta(seconds=-1))
    start = slow.claim(START)
    run_at(timeline, replica(timeline, "quick", timedelta(0)), START)
    with pytest.raises(LeaseLostError):
        evaluate_and_commit(slow, start, timeline.replay(bad), START)
    assert timeline.sql("SELECT count(*), min(value) FROM query_scores") == [(80, 1.0)]


def test_a_commit_that_fails_halfway_leaves_nothing_and_the_next_is_whole(timeline, monkeypatch):
    def disk_full(*_):
        raise StoreError("disk full")

    timeline.run(good)
    with monkeypatch.context() as patch, pytest.raises(StoreError):  # noqa: PT012
        patch.setattr(outbox, "add", disk_full)
        timeline.run(bad)
    assert timeline.sql("SELECT count(*) FROM runs") == [(1,)]
    report = timeline.run(bad)
    assert not report.firing
    latest = f"SELECT count(*) FROM query_scores WHERE run_id = {report.run.run_id} AND value < 0.4"
    assert timeline.sql(latest) == [(60,)]


def test_a_recorder_that_keeps_no_history_judges_alike(sqlite_timeline):
    timeline = sqlite_timeline
    timeline.configure(rules=["no_regression(ndcg@10)"])
    timeline.recorder = timeline.new_recorder(keeps_history=False)
    assert timeline.run(*[good] * 13).verdict == "pass"
    assert len(timeline.run(bad, bad).firing) == 1
    assert not timeline.run(good, good, good).firing
