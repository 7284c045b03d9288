"""One run of each monitor, outside the daemon."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import Connection

from monitor.config.models import Config, Monitor
from monitor.cycle.faults import diagnose_breaches
from monitor.cycle.history import flags_that_worked, has_worked, stored_history
from monitor.cycle.live_judgments import LiveJudgmentsCache
from monitor.cycle.ratings import RatingsCache
from monitor.cycle.record import check_and_record
from monitor.model.judgments import Document
from monitor.model.rule import Verdict
from monitor.model.run import History, Run, RunResult
from monitor.model.schedule import Clock, utc_now
from monitor.model.secrets import Secrets
from monitor.replay import Replayer
from monitor.slo.evaluate import evaluate
from monitor.store.database import read_if_stored
from monitor.store.errors import StoreError
from monitor.store.monitors import find_first
from monitor.store.texts import find_documents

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
        return await check_and_record(config, monitors, turns, progress, clock)

    async def one(monitor: Monitor) -> tuple[str, RunResult]:
        async with turns:
            monitor = await _with_live_judgments(config, monitor, clock)
            ratings = RatingsCache()
            monitor = await asyncio.to_thread(_with_ratings, config, monitor, ratings)
            learns = ratings.stored or any(rule.needs_history for rule in monitor.rules)
            history = await asyncio.to_thread(_stored_history, config, monitor) if learns else None
            had_text = partial(asyncio.to_thread, _has_worked, config, monitor)
            had_flags = partial(asyncio.to_thread, _flags_that_worked, config, monitor)
            run = await replay_once(monitor, config.secrets, progress, clock, had_text, had_flags)
            run = ratings.follow(monitor, run, history.runs if history else ())
            return monitor.name, await asyncio.to_thread(_judge, config, monitor, run, history)

    return dict(await asyncio.gather(*map(one, monitors)))


async def replay_once(
    monitor: Monitor,
    secrets: Secrets,
    progress: Progress | None = None,
    clock: Clock = utc_now,
    had_text: Callable[[], Awaitable[bool]] | None = None,
    had_flags: Callable[[], Awaitable[Collection[str]]] | None = None,
) -> Run:
    """Ask the monitor's retriever now."""
    counted = progress and partial(progress, monitor.name)
    async with Replayer(monitor.stages, secrets) as replayer:
        return await replayer.replay(
            monitor.judgments, monitor.deadline, counted, clock, had_text, had_flags
        )


async def _with_live_judgments(config: Config, monitor: Monitor, clock: Clock) -> Monitor:
    if monitor.live is None:
        return monitor
    cache = LiveJudgmentsCache(monitor)
    await asyncio.to_thread(read_if_stored, config.database, cache.read)
    return await cache.refresh(config.secrets, clock())


def _with_ratings(config: Config, monitor: Monitor, ratings: RatingsCache) -> Monitor:
    try:
        read_if_stored(config.database, partial(ratings.read, monitor=monitor))
    except StoreError as error:  # rules that need no history can do without the database
        fault = f"Any stored ratings were left out, as the database cannot be read: {error}"
        return replace(monitor, source_faults=(*monitor.source_faults, fault))
    return ratings.apply(monitor)


def _judge(config: Config, monitor: Monitor, run: Run, history: History | None) -> RunResult:
    """If no rule needs the history, it is read only to diagnose a breach as its alert would."""
    max_failed = monitor.policy.max_failed
    result = evaluate(run, history or History(), monitor.rules, monitor.measures, max_failed)
    result = replace(result, notes=result.notes + monitor.source_faults)
    if result.verdict is not Verdict.BREACH:
        return result
    if history is None:
        try:
            history = _stored_history(config, monitor)
            states = evaluate(run, history, monitor.rules, (), max_failed).rule_states
            result = replace(result, rule_states=states)
        except StoreError as error:  # the breach stands without it
            note = f"No earlier run was compared, as the database cannot be read: {error}"
            result = replace(result, notes=(*result.notes, note))

    def documents(doc_ids: Iterable[str]) -> Mapping[str, Document]:
        read = partial(_stored_documents, monitor=monitor, doc_ids=doc_ids)
        return {**(read_if_stored(config.database, read) or {}), **run.documents}

    return diagnose_breaches(result, history or History(), documents)


def _stored_documents(
    connection: Connection, monitor: Monitor, doc_ids: Iterable[str]
) -> Mapping[str, Document]:
    stored = find_first(connection, monitor.names)
    return find_documents(connection, stored.id, doc_ids) if stored else {}


def _stored_history(config: Config, monitor: Monitor) -> History:
    return read_if_stored(config.database, partial(stored_history, monitor=monitor)) or History()


def _flags_that_worked(config: Config, monitor: Monitor) -> Collection[str]:
    return read_if_stored(config.database, partial(flags_that_worked, monitor=monitor)) or ()


def _has_worked(config: Config, monitor: Monitor) -> bool:
    return bool(read_if_stored(config.database, partial(has_worked, monitor=monitor)))
