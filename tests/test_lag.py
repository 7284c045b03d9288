"""The monitor's own delay is never taken for the retriever's."""

import asyncio
import time
from dataclasses import replace

import numpy as np
import pytest

from monitor.cycle.run import evaluate_and_commit
from monitor.daemon.service import running
from monitor.daemon.start_limiter import StartLimiter
from monitor.model.measure import FINAL
from monitor.model.rule import Verdict
from monitor.model.run import History, Run
from monitor.model.schedule import Trigger
from monitor.net.lag import Stopwatch
from monitor.replay import Replayer
from monitor.scoring.summary import summarise
from monitor.slo.evaluate import evaluate
from monitor.store.runs import with_latencies
from tests.support.processes import eventually, free_port
from tests.support.scoring import answered, judged, rule
from tests.support.watched import good, monitor_section, run_search, write_config, write_judgments

PASS, BREACH, UNKNOWN = Verdict.PASS, Verdict.BREACH, Verdict.UNKNOWN


def timed(text, seconds, lag):
    count = len(seconds)
    answers, latencies = {FINAL: answered(*"A" * count)}, {FINAL: np.array(seconds, float)}
    run = Run(judged(*"A" * count), answers, latencies, lag=lag)
    result = evaluate(run, History(), [rule(text)])
    return result.rules[0][1], summarise(result).latencies.get(FINAL)


@pytest.mark.parametrize(
    ("text", "verdict", "value"),
    [
        ("p95(latency) <= 1s", PASS, None),
        ("p95(latency) <= 300ms", UNKNOWN, None),
        ("p95(latency) <= 50ms", BREACH, 0.1),
        ("share(latency > 300ms) <= 1%", UNKNOWN, None),
        ("share(latency > 50ms) <= 1%", BREACH, 1),
        ("latency >= 300ms", UNKNOWN, None),
        ("latency >= 1s", BREACH, 0.1),
    ],
)
def test_a_rule_is_decided_only_if_our_own_delay_cannot_tip_it(text, verdict, value):
    status, shown = timed(text, [0.5] * 4, 0.4)
    assert (status.verdict, status.value, shown) == (verdict, pytest.approx(value), None)
    assert status.delayed == (verdict is UNKNOWN)
    assert ("too busy to time" in status.reason) == (verdict is not BREACH)


def test_a_lag_that_is_slight_beside_the_latency_withholds_nothing():
    status, shown = timed("p95(latency) <= 1s", [2.0] * 4, 0.1)
    assert (status.verdict, status.value, shown.mean) == (BREACH, 2, 2)


def test_a_fast_retriever_keeps_its_figures_through_a_few_milliseconds_of_delay():
    status, shown = timed("p95(latency) <= 5ms", [0.008] * 4, 0.006)
    assert (status.verdict, shown.quantiles[0.95]) == (UNKNOWN, 0.008)


async def test_a_stopwatch_counts_only_the_lag_within_its_block():
    with Stopwatch() as outer:
        time.sleep(0.2)  # noqa: ASYNC251
        with Stopwatch() as inner:
            time.sleep(0.05)  # noqa: ASYNC251
    assert 0.05 <= inner.lag <= outer.lag - 0.2


@pytest.mark.parametrize(("lag", "known"), [(0.001, 20), (0.5, 0)])
def test_latencies_are_stored_only_if_the_lag_was_slight(timeline, lag, known):
    run = replace(timeline.replay(good), latencies={FINAL: np.full(20, 0.6)}, lag=lag)
    claim = timeline.recorder.claim(timeline.now, Trigger.MANUAL)
    result, stored = evaluate_and_commit(timeline.recorder, claim, run, timeline.now)
    read = timeline.read(with_latencies, stored.id, result.run)
    assert np.isfinite(read.latencies[FINAL]).sum() == known


async def test_a_busy_neighbour_pages_no_one_and_the_next_run_waits_for_it(tmp_path, monkeypatch):
    replay, under_way, alone = Replayer.replay, set(), []

    async def replay_or_hog(self, judgments, *arguments, **options):
        under_way.add(self)
        try:
            if len(judgments.queries) == 1:  # the neighbour, reading huge replies
                for _ in range(8):
                    time.sleep(0.2)  # noqa: ASYNC251
                    await asyncio.sleep(0)
            else:
                alone.append(len(under_way) == 1)
            return await replay(self, judgments, *arguments, **options)
        finally:
            under_way.remove(self)

    monkeypatch.setattr(Replayer, "replay", replay_or_hog)
    write_judgments(tmp_path, 1)
    (tmp_path / "judgments.json").rename(tmp_path / "one.json")
    with run_search() as search:
        keys = {"every": "3650d", "recheck": "100ms", "fire_after": 1}
        ours = monitor_section(search.url, rules=["p95(latency) <= 150ms"], **keys)
        neighbour = monitor_section(search.url, name="large", judgments="one.json", **keys)
        config = write_config(tmp_path, ours, neighbour, listen=f"127.0.0.1:{free_port()}")
        verdicts = []
        async with running(config) as daemon:

            def has_passed():
                status = daemon.status().monitors[0]
                assert "RetrievalSLOBreach" not in [a.labels["alertname"] for a in status.firing]
                if status.latest:
                    verdicts.extend(one.verdict for one in status.latest.rules.values())
                return PASS in verdicts

            await eventually(has_passed, "a decided rule")
    assert set(verdicts) == {UNKNOWN, PASS}
    assert alone[-1]


async def test_a_run_that_is_to_be_alone_goes_last_and_neither_kind_waits_for_ever():
    limiter, order, release = StartLimiter(), [], asyncio.Event()

    async def run(name, patience=60, alone=False, until=None):
        async with limiter.turn(patience, alone=alone):
            order.append(name)
            await (until.wait() if until else asyncio.sleep(0))

    lone_ends = asyncio.Event()
    lone = asyncio.create_task(run("alone", alone=True, until=lone_ends))
    long = asyncio.create_task(run("long", until=release))
    await run("alone, but in a hurry", patience=0.3, alone=True)
    release.set()
    await eventually(lambda: "alone" in order, "the lone run")
    held = asyncio.create_task(run("held up"))
    await run("in a hurry", patience=0.01)
    lone_ends.set()
    await asyncio.gather(lone, long, held)
    assert order == ["long", "alone, but in a hurry", "alone", "in a hurry", "held up"]
