"""One monitor in the daemon: one run at a time, whenever one is due."""

import asyncio
import logging
import random
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from datetime import datetime, timedelta
from typing import Any, TypeVar

from monitor.config.models import Config, Monitor
from monitor.cycle.recorder import NoRun, Recorder
from monitor.cycle.report import RunReport
from monitor.cycle.stored import StoredCycle
from monitor.cycle.timing import due_run, retry_at
from monitor.daemon.outcomes import Outcomes
from monitor.daemon.pacing import Pacer
from monitor.model.run import RunStart, Trigger
from monitor.replay import Replayer
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import LeaseLostError, StoreError

log = logging.getLogger(__name__)

T = TypeVar("T")

_RETRY_CLAIM = timedelta(seconds=1)
_REPLICA_SPREAD_SECONDS = 0.2


class Runner:
    def __init__(
        self, monitor: Monitor, db: AsyncDatabase, outcomes: Outcomes, pacer: Pacer
    ) -> None:
        self.monitor = monitor
        self._outcomes = outcomes
        self._clock = outcomes.clock
        self._pacer = pacer
        recorder = Recorder(db.database, db.owner, outcomes.config, monitor)
        self._cycle = StoredCycle(db, recorder, self._clock)
        # Replicas race for each run. A fixed handicap per monitor shares the monitors out, and
        # keeps each with the replica that has its history in memory.
        self._handicap = 0 if db.database.file else random.uniform(0, _REPLICA_SPREAD_SECONDS)
        self._resources = AsyncExitStack()
        self._replayer: Replayer | None = None
        self._one_at_a_time = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._stopped = False
        self._served_slot: datetime | None = None
        latest = outcomes.board.state(monitor.name).latest
        self._seen_run = latest.run_id if latest else None
        self._not_before: datetime | None = None

    def follow(self, config: Config) -> None:
        self._cycle.recorder.config = config

    async def poke(self) -> None:
        """Start a run if one is due and none is going on. Returns at once."""
        now, state = self._clock(), self._outcomes.board.state(self.monitor.name)
        if state.latest and state.latest.run_id != self._seen_run:
            self._seen_run = state.latest.run_id
            self._outcomes.seen_stored(self.monitor)
        if self._stopped or self._tasks or (self._not_before and now < self._not_before):
            return
        if due_run(self.monitor, {state.last_slot, self._served_slot}, state.recheck_at, now):
            self._spawn(self._run_due(None))
        elif held := [alert.alert for alert in state.alerts.values() if alert.held and alert.alert]:
            routing = self._outcomes.routing()
            # A window has closed on a firing alert: measure again, and page if it still stands.
            if not all(routing.holds(alert, now) for alert in held):
                self._spawn(self._run_due(Trigger.RECHECK))

    async def run_now(self) -> RunReport:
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
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._resources.aclose()

    def _spawn(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _run_manual(self) -> RunReport:
        async with self._one_at_a_time:
            return await self._run(await self._cycle.claim_manual())

    async def _run_due(self, forced: Trigger | None) -> None:
        await asyncio.sleep(self._handicap)
        async with self._one_at_a_time, self._pacer.turn():
            slot, start = self.monitor.schedule.latest(self._clock()), None
            try:
                start = await self._cycle.claim(forced)
                if start is NoRun.NOT_DUE:
                    self._served_slot = slot
                elif start is not NoRun.BUSY:
                    await self._run(start)
            except LeaseLostError as error:
                log.warning("run discarded", extra={"error": str(error)})
            except Exception as error:
                self._note_failure(error, claimed=start is not None)

    async def _run(self, start: RunStart) -> RunReport:
        if self._replayer is None:
            replayer = Replayer(self.monitor.stages, self._outcomes.config.secrets)
            self._replayer = await self._resources.enter_async_context(replayer)
        report, stored = await self._cycle.run(start, self._replayer)
        self._outcomes.stored(start, report, stored)
        return report

    def _note_failure(self, error: Exception, *, claimed: bool) -> None:
        name, now, expected = self.monitor.name, self._clock(), isinstance(error, StoreError)
        reason = str(error) if expected else f"internal error: {type(error).__name__}"
        self._outcomes.failed(self.monitor, reason)
        # Another claim is cheap. Another replay costs the retriever, so it waits.
        self._not_before = retry_at(self.monitor, now) if claimed else now + _RETRY_CLAIM
        if claimed or not expected:
            self._outcomes.runs_failed[name] += 1
            self._outcomes.unstored[name] = reason
            about = {"monitor": name, "error": reason}
            log.error("run not stored", extra=about, exc_info=None if expected else error)
