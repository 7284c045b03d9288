"""One monitor in the daemon: one run at a time, whenever one is due."""

import asyncio
import logging
import random
from collections.abc import Coroutine
from contextlib import AsyncExitStack
from datetime import datetime, timedelta
from typing import Any, TypeVar

from monitor.config.models import Config, Monitor
from monitor.cycle.commit import NoRun, Recorder
from monitor.cycle.run import run_monitor, run_now
from monitor.daemon.outcomes import Outcomes
from monitor.daemon.pacing import Pacer
from monitor.model.run import RunResult
from monitor.model.schedule import Trigger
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
        self._db = db
        self._recorder = Recorder(db.database, db.owner, outcomes.config, monitor)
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
        self._recorder.config = config

    async def poke(self) -> None:
        """Start a run if one is due and none is going on. Returns at once."""
        now, state = self._clock(), self._outcomes.board.state(self.monitor.name)
        if state.latest and state.latest.run_id != self._seen_run:
            self._seen_run = state.latest.run_id
            self._outcomes.seen_stored(self.monitor)
        if self._stopped or self._tasks or (self._not_before and now < self._not_before):
            return
        if self.monitor.due_run({state.last_slot, self._served_slot}, state.recheck_at, now):
            self._spawn(self._run_due(None))
        elif silenced := [
            alert.alert for alert in state.alerts.values() if alert.silenced and alert.alert
        ]:
            routing = self._outcomes.routing()
            # A window has closed on a firing alert: measure again, and page if it still stands.
            if not all(routing.silences(alert, now) for alert in silenced):
                self._spawn(self._run_due(Trigger.RECHECK))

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
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._resources.aclose()

    def _spawn(self, work: Coroutine[None, None, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _run_manual(self) -> RunResult:
        async with self._one_at_a_time:
            replayer = await self._open_replayer()
            result, stored = await run_now(self._db, self._recorder, replayer, self._clock)
            self._outcomes.stored(self.monitor, result, stored)
            return result

    async def _run_due(self, forced: Trigger | None) -> None:
        await asyncio.sleep(self._handicap)
        async with self._one_at_a_time, self._pacer.turn():
            slot = self.monitor.schedule.latest(self._clock())
            try:
                replayer = await self._open_replayer()
                done = await run_monitor(self._db, self._recorder, replayer, self._clock, forced)
                if not isinstance(done, NoRun):
                    self._outcomes.stored(self.monitor, *done)
                elif done is NoRun.NOT_DUE:
                    self._served_slot = slot
            except LeaseLostError as error:
                log.warning("run discarded", extra={"error": str(error)})
            except Exception as error:
                self._note_failure(error, claimed=self._recorder.claimed is not None)

    async def _open_replayer(self) -> Replayer:
        if self._replayer is None:
            replayer = Replayer(self.monitor.stages, self._outcomes.config.secrets)
            self._replayer = await self._resources.enter_async_context(replayer)
        return self._replayer

    def _note_failure(self, error: Exception, *, claimed: bool) -> None:
        name, now, expected = self.monitor.name, self._clock(), isinstance(error, StoreError)
        reason = str(error) if expected else f"internal error: {type(error).__name__}"
        self._outcomes.failed(self.monitor, reason)
        # Another claim is cheap. Another replay costs the retriever, so it waits.
        self._not_before = self.monitor.retry_at(now) if claimed else now + _RETRY_CLAIM
        if claimed or not expected:
            self._outcomes.runs_failed[name] += 1
            self._outcomes.unstored[name] = reason
            about = {"monitor": name, "error": reason}
            log.error("run not stored", extra=about, exc_info=None if expected else error)
