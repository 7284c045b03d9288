"""Spot checks between hourly runs, through the database and a search service."""

from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from monitor.config.load import load_config
from monitor.cycle.commit import NoRun, Recorder, SpotClaim
from monitor.cycle.record import open_database
from monitor.cycle.run import evaluate_and_commit, run_monitor
from monitor.cycle.timing import ask_for_run, stale_at
from monitor.model.errors import InputError
from monitor.model.incident import Deploy
from monitor.model.measure import FINAL
from monitor.model.run import Run
from monitor.model.schedule import Trigger
from monitor.replay import Replayer
from monitor.store import monitors
from monitor.store.leases import LeaseOwner
from tests.support.watched import (
    QUERIES,
    START,
    bad,
    down,
    good,
    monitor_section,
    run_search,
    write_config,
)

MINUTE = timedelta(minutes=1)
HOURLY = {"every": "1h", "spot_check": {"every": "5m", "queries": 2}}


class Replicas:
    """Two processes on one database, which take turns to be the first at each minute."""

    def __init__(self, search, processes):
        self.search, self._processes, self.now = search, processes, START

    async def play(self, minutes):
        """What was done, as each run's trigger or "check", with its minute."""
        done = []
        for _ in range(minutes):
            self._processes.reverse()
            for process in self._processes:
                one = await run_monitor(*process, lambda: self.now)
                if not isinstance(one, NoRun):
                    is_run = isinstance(one, tuple)
                    self.state = (one[1] if is_run else one).state
                    minute = (self.now - START) // MINUTE
                    done.append((self.state.latest.trigger if is_run else "check", minute))
            self.now += MINUTE
        return done


@pytest.fixture
async def replicas(tmp_path):
    async with AsyncExitStack() as stack:
        search = stack.enter_context(run_search())
        config = load_config(write_config(tmp_path, monitor_section(search.url, **HOURLY)))
        monitor, processes = config.monitors[0], []
        for _ in range(2):
            db = await stack.enter_async_context(open_database(config))
            replayer = await stack.enter_async_context(Replayer(monitor.stages, config.secrets))
            recorder = Recorder(db.database, db.owner, lambda: config, monitor)
            processes.append((db, recorder, replayer))
        yield Replicas(search, processes)


def runs(done):
    return [one for one in done if one[0] != "check"]


async def test_a_quiet_hour_has_one_run_and_checks_that_ask_every_query(replicas):
    done = await replicas.play(60)
    assert done == [("schedule", 0), *(("check", minute) for minute in range(5, 60, 5))]
    asked = replicas.search.server.requests
    assert replicas.state.requests == len(asked) == QUERIES + 11 * 2
    assert len({request.path for request in asked[QUERIES:]}) == QUERIES


@pytest.mark.parametrize("fault", [bad, down])
async def test_a_fault_and_its_end_each_start_a_run_and_its_standing_starts_none(replicas, fault):
    await replicas.play(1)
    replicas.search.ranker = fault
    assert await replicas.play(8) == [("check", 5), ("spot_check", 5), ("recheck", 7)]
    assert replicas.state.firing
    assert not runs(await replicas.play(20))
    replicas.search.ranker = good
    assert runs(await replicas.play(5)) == [("spot_check", 30), ("recheck", 32)]
    assert not replicas.state.firing


@pytest.mark.parametrize("fault", [bad, down])
async def test_a_blip_does_not_make_its_fault_look_like_noise(replicas, fault):
    await replicas.play(1)
    replicas.search.ranker = fault
    await replicas.play(5)
    replicas.search.ranker = good
    assert runs(await replicas.play(10)) == [("recheck", 7)]
    replicas.search.ranker = fault
    assert runs(await replicas.play(8)) == [("spot_check", 20), ("recheck", 22)]


def test_a_regression_that_has_ended_is_no_noise_either(sqlite_timeline):
    timeline = sqlite_timeline
    timeline.configure(**HOURLY, rules=["no_regression(ndcg@10)"])
    evaluate_and_commit(
        timeline.recorder, timeline.recorder.claim(START), timeline.replay(good), START
    )
    timeline.run(bad, good)
    checker = timeline.recorder.claim(timeline.now + 5 * MINUTE).checker
    assert checker.reason_to_run(timeline.replay(bad))


def latency_reasons(timeline, before, now, lag=0.0):
    """What each check of one rotation says. `before` and `now` are the queries' seconds."""
    timeline.configure(**HOURLY, rules=["p90(latency) <= 300ms"])
    run, recorder = timeline.replay(good), timeline.recorder
    timed = replace(run, latencies={FINAL: np.array(before)}, lag=lag)
    for trigger in (None, Trigger.MANUAL):  # a breach is confirmed first
        evaluate_and_commit(recorder, recorder.claim(START, trigger), timed, START)
    checker, reasons = recorder.claim(START + 5 * MINUTE).checker, []
    for slot in range(1, 11):
        sample = timeline.monitor.spot_check.sample(run.judgments, START + 5 * slot * MINUTE)
        seconds = np.array([now[run.judgments.positions[query]] for query in sample.query_ids])
        answers = {query: run.answers[FINAL][query] for query in sample.query_ids}
        reasons.append(checker.reason_to_run(Run(sample, {FINAL: answers}, {FINAL: seconds})))
    return [reason.removeprefix("p90(latency) may now ") for reason in reasons]


FAST, SLOW = [0.05] * QUERIES, [0.9] * QUERIES
SLOW_TAIL = [0.35] * 3 + [0.25] * (QUERIES - 3)


@pytest.mark.parametrize(
    ("before", "now", "lag", "first", "last"),
    [
        (FAST, SLOW, 0, "breach", "breach"),
        (FAST, SLOW, 0.2, "breach", "breach"),
        (SLOW, FAST, 0, "pass", "pass"),
        ([0.25] * QUERIES, SLOW_TAIL, 0, "", "breach"),
        (SLOW_TAIL, [0.25] * QUERIES, 0, "", "pass"),
    ],
)
def test_a_change_of_latency_starts_a_run(sqlite_timeline, before, now, lag, first, last):
    reasons = latency_reasons(sqlite_timeline, before, now, lag)
    assert (reasons[0], reasons[-1]) == (first, last)


def test_a_slow_tail_that_stands_starts_none(sqlite_timeline):
    tail = [0.9] * 3 + FAST[3:]
    assert not any(latency_reasons(sqlite_timeline, tail, tail))


def test_only_one_process_makes_a_check(timeline):
    timeline.configure(**HOURLY)
    one, other = (timeline.new_recorder(LeaseOwner(name, MINUTE)) for name in ("one", "other"))
    evaluate_and_commit(one, one.claim(START), timeline.replay(good), START)
    assert isinstance(other.claim(START + 5 * MINUTE), SpotClaim)
    assert one.claim(START + 5 * MINUTE) is NoRun.BUSY


def test_a_monitor_goes_stale_when_its_checks_stop(sqlite_timeline):
    sqlite_timeline.configure(**HOURLY)
    sqlite_timeline.run(good, after=timedelta())
    at = stale_at(sqlite_timeline.monitor, sqlite_timeline.stored.state, START)
    assert at == START + 16 * MINUTE


def test_time_without_checks_is_not_measured_and_ends_with_a_run(sqlite_timeline):
    timeline, back = sqlite_timeline, START + 50 * MINUTE
    timeline.configure(**HOURLY, rules=[{"expect": "precision@3 >= 0.9", "objective": "99%"}])
    recorder = timeline.recorder
    for now in (START, back):
        result, _ = evaluate_and_commit(recorder, recorder.claim(now), timeline.replay(good), now)
    assert result.rules[0][1].budget.coverage == pytest.approx(16 * MINUTE / timedelta(days=30))


def test_a_deploy_during_a_run_gets_a_run_of_its_own_and_an_old_one_gets_none(timeline):
    recorder = timeline.recorder
    claim = recorder.claim(START)
    timeline.write(ask_for_run, "help", Deploy(START + MINUTE, "v2", "help"))
    evaluate_and_commit(recorder, claim, timeline.replay(good), START + MINUTE)
    claim = recorder.claim(START + 2 * MINUTE)
    assert claim.trigger is Trigger.DEPLOY
    evaluate_and_commit(recorder, claim, timeline.replay(good), START + 2 * MINUTE)
    timeline.write(ask_for_run, "help", Deploy(START, "v1", "help"))
    assert timeline.read(monitors.find, "help").state.wanted is None
    assert recorder.claim(START + 3 * MINUTE) is NoRun.NOT_DUE


@pytest.mark.parametrize(("queries", "size"), [("10%", 2), ("1%", 1), (5, 5), (500, QUERIES)])
def test_the_sample_is_a_share_or_a_number(tmp_path, queries, size):
    section = monitor_section(every="1h", spot_check={"queries": queries})
    monitor = load_config(write_config(tmp_path, section)).monitors[0]
    assert len(monitor.spot_check.sample(monitor.judgments, START).queries) == size


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"spot_check": {}}, "must be longer than theirs"),
        ({"every": "1h", "spot_check": {"queries": "100%"}}, "between 0% and 100%"),
        ({"every": "1h", "spot_check": {"queries": 0}}, "queries"),
        ({"every": "1h", "spot_check": {"every": "1ms"}}, "at least 100ms"),
    ],
)
def test_a_plan_that_cannot_work_is_refused(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        load_config(write_config(tmp_path, monitor_section(**keys)))
