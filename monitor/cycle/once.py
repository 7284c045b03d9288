"""One run of each monitor, outside the daemon."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from monitor.config.models import Config, Monitor
from monitor.cycle.report import RunReport, diagnose_breaches
from monitor.model.run import History, Snapshot
from monitor.model.schedule import Clock, utc_now
from monitor.replay import Replayer
from monitor.slo.evaluate import assess
from monitor.store.errors import NoDatabaseError

Progress = Callable[[str, int], None]
# The id of a run that is judged but not stored.
UNSTORED = 0
_MONITORS_AT_ONCE = 8


async def check(
    config: Config,
    monitors: Sequence[Monitor],
    *,
    record: bool,
    progress: Progress | None = None,
    clock: Clock = utc_now,
) -> list[RunReport]:
    """Without `record`, nothing is written or sent. With it, this is a cycle of the daemon."""
    turns = asyncio.Semaphore(_MONITORS_AT_ONCE)
    if record:
        from monitor.cycle.once_stored import check_and_record

        return await check_and_record(config, monitors, turns, progress, clock)

    async def one(monitor: Monitor) -> RunReport:
        async with turns:
            return await _check(
                config, monitor, progress and partial(progress, monitor.name), clock
            )

    return await asyncio.gather(*map(one, monitors))


async def _check(
    config: Config, monitor: Monitor, progress: Callable[[int], None] | None, clock: Clock
) -> RunReport:
    history = History()
    last_passes: dict[str, Snapshot | None] = {}
    if any(rule.needs_history for rule in monitor.rules):
        history, last_passes = await asyncio.to_thread(_stored_history, config, monitor)
    judgments, started_at, began = monitor.judgments, clock(), time.perf_counter()
    async with Replayer(monitor.stages, config.secrets) as replayer:
        replay = await replayer.replay(judgments.queries, monitor.deadline, progress)
        duration = time.perf_counter() - began

    def judge() -> RunReport:
        assessment = assess(replay, judgments, history, monitor.rules, monitor.measures)
        known = {run.run_id: run for run in history.runs}
        diagnoses = diagnose_breaches(
            Snapshot(UNSTORED, started_at, judgments, replay.answers),
            assessment,
            history.runs,
            lambda result: known.get(
                result.baseline_run or UNSTORED, last_passes.get(result.rule.key)
            ),
        )
        return RunReport(monitor, replay, assessment, duration, diagnoses)

    return await asyncio.to_thread(judge)


def _stored_history(config: Config, monitor: Monitor) -> tuple[History, dict[str, Snapshot | None]]:
    """The history, and each rule's last good run."""
    from monitor.cycle.history import HistoryReader
    from monitor.store import monitors
    from monitor.store.database import Database

    with (
        suppress(NoDatabaseError),
        Database(config.database, read_only=True) as database,
        database.read() as connection,
    ):
        if stored := monitors.find(connection, monitor.name):
            reader, good = HistoryReader(monitor), stored.state.baselines
            history = reader.history(connection, stored)
            return history, {key: reader.snapshot(connection, stored, good[key]) for key in good}
    return History(), {}
