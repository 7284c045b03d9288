"""The whole pass of a stored run (claim, replay, evaluate, commit), and that of a spot check."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from monitor.cycle.commit import NoRun, Recorder, SpotClaim
from monitor.cycle.faults import diagnose_breaches
from monitor.cycle.history import flags_that_worked, has_worked
from monitor.model.rule import Verdict
from monitor.model.run import History, Run, RunResult
from monitor.model.schedule import Claim, Clock, Trigger
from monitor.model.spot_check import SpotCheck
from monitor.replay import Replayer
from monitor.slo.evaluate import evaluate
from monitor.store.async_database import AsyncDatabase
from monitor.store.monitors import StoredMonitor
from monitor.store.texts import find_documents

_LEASE_POLL_SECONDS = 0.2
_SHORTEST_DEADLINE = timedelta(minutes=1)


async def run_monitor(
    db: AsyncDatabase,
    recorder: Recorder,
    replayer: Replayer,
    clock: Clock,
    trigger: Trigger | None = None,
    progress: Callable[[int], None] | None = None,
) -> tuple[RunResult, StoredMonitor] | StoredMonitor | NoRun:
    """Make and store the run or the spot check that is due or, with a `trigger`, a run in any case.

    The daemon, the API and `check --record` all come through here. The alerts that the run fires
    wait in the outbox when it returns. A spot check has no result, and gives only the new state.
    """
    claim = await db.call(recorder.claim, clock(), trigger)
    if isinstance(claim, NoRun):
        return claim
    async with db.holding(recorder.lease):
        if isinstance(claim, SpotClaim):
            return await _spot_check(db, recorder, replayer, clock, claim)
        monitor = await recorder.refresh_judgments(db, clock())
        had_text = partial(db.read, has_worked, monitor)
        had_flags = partial(db.read, flags_that_worked, monitor)
        run = await replayer.replay(
            monitor.judgments, monitor.deadline, progress, had_text=had_text, had_flags=had_flags
        )
        requests = replayer.take_requests()
        return await db.call(evaluate_and_commit, recorder, claim, run, clock(), requests)


async def _spot_check(
    db: AsyncDatabase, recorder: Recorder, replayer: Replayer, clock: Clock, claim: SpotClaim
) -> StoredMonitor:
    """It asks the last run's queries, and leaves live sources and ratings to the next run."""
    monitor, judgments = recorder.monitor, claim.checker.judgments
    assert monitor.spot_check is not None
    sample = monitor.spot_check.sample(judgments, claim.started_at)
    deadline = min(monitor.deadline, max(monitor.spot_check.schedule.interval, _SHORTEST_DEADLINE))
    had_text = partial(db.read, has_worked, monitor)
    had_flags = partial(db.read, flags_that_worked, monitor)
    run = await replayer.replay(
        sample, deadline, had_text=had_text, had_flags=had_flags, sample_of=judgments
    )
    requests = replayer.take_requests()

    def decide_and_save() -> StoredMonitor:
        check = SpotCheck(claim.started_at, len(sample.queries), claim.checker.reason_to_run(run))
        return recorder.save_spot_check(check, requests, clock())

    return await db.call(decide_and_save)


def evaluate_and_commit(
    recorder: Recorder, claim: Claim, run: Run, now: datetime, requests: int = 0
) -> tuple[RunResult, StoredMonitor]:
    """Judge a run, and store it with its alert state and messages, all or nothing."""
    monitor = recorder.monitor
    with recorder.transaction(claim, now) as transaction:
        history = transaction.history
        run = recorder.ratings.follow(monitor, run, history.runs)
        recorder.ratings.save(transaction.connection, monitor)
        run = _prepared(run, claim, history, now)
        result = evaluate(run, history, monitor.rules, monitor.measures, monitor.policy.max_failed)
        result = transaction.write_run(result)
        if result.verdict is Verdict.BREACH:
            documents = partial(find_documents, transaction.connection, transaction.stored.id)
            result = diagnose_breaches(result, history, documents)
        state = transaction.write_alerts(result)
        stored = transaction.save(state.with_requests(requests, now), result)
    recorder.remember(result)
    return replace(result, firing=state.firing), stored


async def run_now(
    db: AsyncDatabase,
    recorder: Recorder,
    replayer: Replayer,
    clock: Clock,
    progress: Callable[[int], None] | None = None,
) -> tuple[RunResult, StoredMonitor]:
    """A manual run. It waits for any run in progress elsewhere, as runs never overlap."""
    while True:
        done = await run_monitor(db, recorder, replayer, clock, Trigger.MANUAL, progress)
        if isinstance(done, tuple):
            return done
        await asyncio.sleep(_LEASE_POLL_SECONDS)


def _prepared(run: Run, claim: Claim, history: History, now: datetime) -> Run:
    """The run timed from its claim, sharing unchanged answers with the last to save memory."""
    before = history.runs[-1].answers if history.runs else {}
    answers = {}
    for stage, new in run.answers.items():
        old = before.get(stage, {})
        answers[stage] = {
            query: same if (same := old.get(query)) == answer else answer
            for query, answer in new.items()
        }
    duration = max((now - claim.started_at).total_seconds(), 0.0)
    return replace(run, answers=answers, started_at=claim.started_at, duration=duration)
