"""The whole pass of a stored run: claim, replay, evaluate, commit."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial

from monitor.cycle.commit import NoRun, Recorder
from monitor.cycle.faults import diagnose_breaches
from monitor.cycle.history import has_worked
from monitor.model.rule import Verdict
from monitor.model.run import History, Run, RunResult
from monitor.model.schedule import Claim, Clock, Trigger
from monitor.replay import Replayer
from monitor.slo.evaluate import evaluate
from monitor.store.async_database import AsyncDatabase
from monitor.store.monitors import StoredMonitor

_LEASE_POLL_SECONDS = 0.2


async def run_monitor(
    db: AsyncDatabase,
    recorder: Recorder,
    replayer: Replayer,
    clock: Clock,
    trigger: Trigger | None = None,
    progress: Callable[[int], None] | None = None,
) -> tuple[RunResult, StoredMonitor] | NoRun:
    """Make and store the run that is due or, with a `trigger`, one in any case.

    The daemon, the API and `check --record` all come through here. The alerts that the run fires
    wait in the outbox when it returns.
    """
    claim = await db.call(recorder.claim, clock(), trigger)
    if isinstance(claim, NoRun):
        return claim
    async with db.holding(recorder.lease):
        monitor = await recorder.refresh_judgments(db, clock())
        had_text = partial(db.read, has_worked, monitor)
        run = await replayer.replay(
            monitor.judgments, monitor.deadline, progress, had_text=had_text
        )
        return await db.call(evaluate_and_commit, recorder, claim, run, clock())


def evaluate_and_commit(
    recorder: Recorder, claim: Claim, run: Run, now: datetime
) -> tuple[RunResult, StoredMonitor]:
    """Judge a run, and store it with its alert state and messages, all or nothing."""
    monitor = recorder.monitor
    run = recorder.ratings.follow(monitor, run)
    with recorder.transaction(claim, now) as transaction:
        history = transaction.history
        run = _prepared(run, claim, history, now)
        result = evaluate(run, history, monitor.rules, monitor.measures, monitor.policy.max_failed)
        result = transaction.write_run(result)
        if result.verdict is Verdict.BREACH:
            result = diagnose_breaches(result, history)
        state = transaction.write_alerts(result)
        stored = transaction.save(state, result)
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
        if not isinstance(done, NoRun):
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
