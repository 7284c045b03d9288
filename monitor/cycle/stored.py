"""Stored runs of one monitor, on the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from monitor.cycle.recorder import NoRun, Recorder
from monitor.cycle.report import RunReport
from monitor.model.run import RunStart, Trigger
from monitor.model.schedule import Clock
from monitor.replay import Replayer
from monitor.store import leases
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError
from monitor.store.monitors import StoredMonitor

_LEASE_POLL_SECONDS = 0.2


class StoredCycle:
    def __init__(self, db: AsyncDatabase, recorder: Recorder, clock: Clock) -> None:
        self.recorder = recorder
        self._access = db
        self._clock = clock

    async def claim(self, forced: Trigger | None = None) -> RunStart | NoRun:
        return await self._access.call(self.recorder.claim, self._clock(), forced)

    async def claim_manual(self) -> RunStart:
        """Wait for any run in progress elsewhere, as runs never overlap."""
        while isinstance(start := await self.claim(Trigger.MANUAL), NoRun):  # noqa: ASYNC110
            await asyncio.sleep(_LEASE_POLL_SECONDS)
        return start

    async def run(
        self, start: RunStart, replayer: Replayer, progress: Callable[[int], None] | None = None
    ) -> tuple[RunReport, StoredMonitor]:
        """Replay and commit a claimed run."""
        db, monitor, lease = self._access, self.recorder.monitor, self.recorder.lease
        db.held.add(lease)
        try:
            replay = await replayer.replay(monitor.judgments.queries, monitor.deadline, progress)
            return await db.call(self.recorder.commit, start, replay, self._clock())
        except asyncio.CancelledError:
            with suppress(StoreError):
                await db.write(leases.release, lease, db.owner)
            raise
        finally:
            db.held.discard(lease)
