"""One monitor in the daemon: one run at a time, whenever one is due."""

import asyncio
import logging
import random
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from monitor.config.models import Config, Monitor
from monitor.cycle.commit import NoRun, Recorder
from monitor.cycle.fingerprint import is_edited
from monitor.cycle.run import run_monitor, run_now
from monitor.cycle.timing import next_spot_check
from monitor.daemon.scheduler import Scheduler
from monitor.daemon.start_limiter import StartLimiter
from monitor.daemon.state_cache import StateCache
from monitor.labelling.scheduled import ScheduledJudge
from monitor.model.errors import InputError
from monitor.model.run import RunResult, RunSummary
from monitor.model.schedule import Clock, Trigger, slot_is_served, wait_is_over
from monitor.replay import Replayer
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import LeaseLostError, StoreError
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)

T = TypeVar("T")

# Also how soon a dead replica's run is taken over, once its lease has lapsed.
_RETRY_CLAIM = timedelta(seconds=1)
_MOST_CLAIM_JITTER = 0.2  # seconds
# After our own delay has left a latency rule undecided, this many runs are made alone.
_RUNS_ALONE = 50
# How much of a slot a run may spend waiting for others.
_SLOT_SHARE_TO_WAIT = 0.25


@dataclass(frozen=True)
class RunnerContext:
    """What all runners share. `on_failure` learns why, and whether a run was lost by it."""

    config: Callable[[], Config]
    db: AsyncDatabase
    cache: StateCache
    scheduler: Scheduler
    limiter: StartLimiter
    clock: Clock
    on_stored: Callable[[Monitor, RunResult, StoredMonitor], None]
    on_spot_check: Callable[[StoredMonitor], None]
    on_failure: Callable[[Monitor, str, bool], None]


class Runner:
    """Runs one monitor. Its jobs are its slots, its next other run, and its model's grading."""

    def __init__(self, monitor: Monitor, context: RunnerContext, *, keeps_history: bool) -> None:
        self.monitor = monitor
        self.is_refused = False  # the monitor in the database is another config's
        self._context = context
        self._clock = context.clock
        self._slot_job, self._next_job = f"slot/{monitor.name}", f"next/{monitor.name}"
        db = context.db
        self._recorder = Recorder(
            db.database, db.owner, context.config, monitor, keeps_history=keeps_history
        )
        self._judge_job = f"judge/{monitor.name}"
        self._judge = monitor.judge and ScheduledJudge(monitor.name, monitor.judge, db, self._clock)
        # Replicas race for each run. A fixed delay for each monitor shares the monitors out,
        # and keeps each with the replica that has its history in memory.
        self._claim_jitter = 0 if db.database.file else random.uniform(0, _MOST_CLAIM_JITTER)
        self._resources = AsyncExitStack()
        self._replayer: Replayer | None = None
        self._one_at_a_time = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._stopped = False
        self._runs_alone = 0
        self._failed_after: RunSummary | None = None
        self._served_slot: datetime | None = None
        context.scheduler.at_slots(self._slot_job, monitor.schedule, self._run_if_due)

    def schedule_next(self) -> None:
        """Schedule what cannot wait for a slot. Call it when the state or the config changes."""
        if self._stopped:
            return
        if due := self._next_run(self._clock()):
            self._context.scheduler.once(self._next_job, due[0], self._run_if_due)
        else:
            self._context.scheduler.remove(self._next_job)

    async def run_now(self) -> RunResult:
        task = self._spawn(self._run_manual())
        if self._stopped:
            task.cancel()
        await asyncio.wait([task])
        if task.cancelled():
            raise StoreError("the run was cut short by a reload or a shutdown")
        return task.result()

    async def stop(self) -> None:
        """Abandon any replay. Its slot stays unserved, so whoever comes next runs it."""
        self._stopped = True
        self._context.scheduler.remove(self._slot_job)
        self._context.scheduler.remove(self._next_job)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._context.scheduler.cancel(self._judge_job)
        await self._resources.aclose()

    def _next_run(self, now: datetime) -> tuple[datetime, Trigger | None] | None:
        """When a run is wanted, later slots aside, and its trigger if the claim must force it."""
        state = self._context.cache.state(self.monitor.name)
        slot = self.monitor.schedule.latest(now)
        if slot_is_served(slot, state.last_slot, now):
            self._served_slot = slot
        if slot != self._served_slot or state.wanted or is_edited(self.monitor, state.latest):
            return now, None
        wanted: list[tuple[datetime, Trigger | None]] = []
        if check_at := next_spot_check(self.monitor, state, now):
            # Only a stored run ends the alert that a failure raises, and its slot may be far off.
            has_failed = state.latest == self._failed_after
            wanted.append((now, Trigger.RECHECK) if has_failed else (check_at, None))
        if state.recheck_at:
            due = wait_is_over(state.recheck_at, self.monitor.recheck, now)
            wanted.append((now if due else state.recheck_at, None))
        # When a window closes on a firing alert: measure again, and page if it still stands.
        for one in state.alerts.values():
            if one.silenced and one.alert:
                windows = self._context.cache.routing().windows
                ends = (w.open_until(now) for w in windows if one.is_covered_by(w))
                wanted.append((max(filter(None, ends), default=now), Trigger.RECHECK))
        return min(wanted, key=lambda run: run[0], default=None)

    async def _run_if_due(self) -> None:
        if self._stopped or self._tasks:
            return  # a run in progress schedules the next as it ends
        now = self._clock()
        if (due := self._next_run(now)) and due[0] <= now:
            self._spawn(self._run_scheduled(due[1]))
        else:
            self.schedule_next()

    def _spawn(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _run_manual(self) -> RunResult:
        try:
            async with self._one_at_a_time:
                replayer, db = await self._open_replayer(), self._context.db
                result, stored = await run_now(db, self._recorder, replayer, self._clock)
                self._on_stored(result, stored)
                return result
        finally:
            self.schedule_next()

    async def _run_scheduled(self, forced: Trigger | None) -> None:
        await asyncio.sleep(self._claim_jitter)
        schedule, now = (self.monitor.spot_check or self.monitor).schedule, self._clock()
        patience = (schedule.after(now) - now).total_seconds() * _SLOT_SHARE_TO_WAIT
        turn = self._context.limiter.turn(patience, alone=self._runs_alone > 0)
        async with turn, self._one_at_a_time:
            retry_at = await self._attempt(forced)
        if retry_at:
            self._context.scheduler.once(self._next_job, retry_at, self._run_if_due)
        else:
            self.schedule_next()

    async def _attempt(self, forced: Trigger | None) -> datetime | None:
        """Make the run that is due. If none was stored, say when to try again."""
        context, slot = self._context, self.monitor.schedule.latest(self._clock())
        # While the database cannot even be read, a claim for each monitor would only queue up.
        if context.cache.error:
            self._report_failure(context.cache.error, lost=False)
            return self._clock() + _RETRY_CLAIM
        asked = asyncio.Event()
        try:
            replayer = await self._open_replayer()
            done = await run_monitor(
                context.db, self._recorder, replayer, self._clock, forced, lambda _: asked.set()
            )
            self.is_refused = False
            if done is NoRun.NOT_DUE:
                self._served_slot = slot
            elif isinstance(done, StoredMonitor):
                context.on_spot_check(done)
                return None
            elif not isinstance(done, NoRun):
                delayed = any(status.delayed for _, status in done[0].rules)
                self._runs_alone = _RUNS_ALONE if delayed else self._runs_alone - 1
                self._on_stored(*done)
                return None
        except LeaseLostError as error:
            log.warning("run discarded", extra={"error": str(error)})
        except Exception as error:
            return self._failed(error, replayed=asked.is_set())
        return self._clock() + _RETRY_CLAIM

    def _on_stored(self, result: RunResult, stored: StoredMonitor) -> None:
        context = self._context
        context.on_stored(self.monitor, result, stored)
        if self._judge and not self._stopped:
            work = partial(self._judge.work, self._recorder.monitor, context.config().secrets)
            context.scheduler.once(self._judge_job, self._clock(), work)

    def _failed(self, error: Exception, *, replayed: bool) -> datetime:
        self.is_refused = isinstance(error, InputError)
        expected = isinstance(error, StoreError | InputError)
        reason = str(error) if expected else f"internal error: {type(error).__name__}"
        if lost := replayed or not isinstance(error, StoreError):
            about = {"monitor": self.monitor.name, "error": reason}
            log.error("run not stored", extra=about, exc_info=None if expected else error)
        self._report_failure(reason, lost=lost)
        # Another claim is cheap. Another replay costs the retriever, so it waits.
        return self.monitor.retry_at(self._clock()) if lost else self._clock() + _RETRY_CLAIM

    def _report_failure(self, reason: str, *, lost: bool) -> None:
        self._failed_after = self._context.cache.state(self.monitor.name).latest
        self._context.on_failure(self.monitor, reason, lost)

    async def _open_replayer(self) -> Replayer:
        if self._replayer is None:
            replayer = Replayer(self.monitor.stages, self._context.config().secrets)
            self._replayer = await self._resources.enter_async_context(replayer)
        return self._replayer
