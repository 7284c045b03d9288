"""One run of each monitor, outside the daemon."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from monitor.config.models import Config, Monitor
from monitor.cycle.baselines import diagnose_breaches
from monitor.model.run import History, Run, RunResult
from monitor.model.schedule import Clock, utc_now
from monitor.model.secrets import Secrets
from monitor.replay import Replayer
from monitor.slo.evaluate import evaluate
from monitor.store.errors import NoDatabaseError

# Takes a monitor's name, and the number of queries just done.
Progress = Callable[[str, int], None]
_MONITORS_AT_ONCE = 8


async def check(
    config: Config,
    monitors: Sequence[Monitor],
    *,
    record: bool,
    progress: Progress | None = None,
    clock: Clock = utc_now,
) -> dict[str, RunResult]:
    """Results by monitor name. Without `record`, nothing is written or sent."""
    turns = asyncio.Semaphore(_MONITORS_AT_ONCE)
    if record:
        from monitor.cycle.record import check_and_record

        return await check_and_record(config, monitors, turns, progress, clock)

    async def one(monitor: Monitor) -> tuple[str, RunResult]:
        async with turns:
            history = await asyncio.to_thread(_stored_history, config, monitor)
            run = await replay_once(monitor, config.secrets, progress, clock)
            return monitor.name, await asyncio.to_thread(_judge, monitor, run, history)

    return dict(await asyncio.gather(*map(one, monitors)))


async def replay_once(
    monitor: Monitor, secrets: Secrets, progress: Progress | None = None, clock: Clock = utc_now
) -> Run:
    """Ask the monitor's retriever now."""
    counted = progress and partial(progress, monitor.name)
    async with Replayer(monitor.stages, secrets) as replayer:
        return await replayer.replay(monitor.judgments, monitor.deadline, counted, clock)


def _judge(monitor: Monitor, run: Run, history: History) -> RunResult:
    result = evaluate(run, history, monitor.rules, monitor.measures, monitor.policy.max_failed)
    return diagnose_breaches(result, history)


def _stored_history(config: Config, monitor: Monitor) -> History:
    """The database is opened only for a rule that needs it."""
    if not any(rule.needs_history for rule in monitor.rules):
        return History()
    from monitor.cycle.history import HistoryReader
    from monitor.cycle.rule_identity import follow_rules
    from monitor.store import monitors
    from monitor.store.database import Database

    with (
        suppress(NoDatabaseError),
        Database(config.database, read_only=True) as database,
        database.read() as connection,
    ):
        if stored := monitors.find(connection, monitor.name):
            stored = replace(stored, state=follow_rules(stored.state, monitor.rules))
            return HistoryReader(monitor).history(connection, stored)
    return History()
