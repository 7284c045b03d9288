"""Runs that people ask for, without letting them pile up."""

import asyncio
from collections import Counter, defaultdict

from monitor.model.run import RunResult
from monitor.store.errors import StoreError
from monitor.web.backend import Backend
from monitor.web.errors import RefusalError

MOST_WAITING = 20


class ManualRuns:
    """Each caller gets a run that starts after its call, and callers who wait together share it."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._next: dict[str, asyncio.Task[RunResult]] = {}
        self._waiting: Counter[str] = Counter()

    async def run(self, monitor: str) -> RunResult:
        if self._waiting[monitor] >= MOST_WAITING:
            message = f"{MOST_WAITING} callers are waiting for this monitor already; try again."
            raise RefusalError(429, message, {"Retry-After": "10"})
        if monitor not in self._next:
            self._next[monitor] = asyncio.create_task(self._take_turn(monitor))
        self._waiting[monitor] += 1
        try:
            return await asyncio.shield(self._next[monitor])
        except StoreError as error:
            raise RefusalError(503, f"No run was stored: {error}.") from None
        finally:
            self._waiting[monitor] -= 1

    async def _take_turn(self, monitor: str) -> RunResult:
        async with self._turns[monitor]:
            del self._next[monitor]
            return await self._backend.run_now(monitor)
