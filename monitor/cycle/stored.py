"""Stored runs of one monitor, on the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from monitor.cycle.recorder import NoRun, Recorder
from monitor.cycle.report import RunReport
from monitor.model.clock import Clock
from monitor.model.runs import RunStart, Trigger
from monitor.replay import Replayer
from monitor.store import leases
from monitor.store.access import Access
from monitor.store.errors import StoreError
from monitor.store.monitors import StoredMonitor

_LEASE_POLL_SECONDS = 0.2


class StoredCycle:
    def __init__(self, access: Access, recorder: Recorder, clock: Clock) -> None:
        self.recorder = recorder
        self._access = access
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
        access, monitor, lease = self._access, self.recorder.monitor, self.recorder.lease
        access.held.add(lease)
        try:
            replay = await replayer.replay(monitor.judgments.queries, monitor.deadline, progress)
            return await access.call(self.recorder.commit, start, replay, self._clock())
        except asyncio.CancelledError:
            with suppress(StoreError):
                await access.write(leases.release, lease, access.holder)
            raise
        finally:
            access.held.discard(lease)
