"""Timeouts that do not count the time in which our own event loop is stalled.

During a stall no request goes out and no reply is read, which is not the other side's fault.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from time import monotonic
from weakref import WeakKeyDictionary

_TICK_SECONDS = 0.01
# However late a tick comes, it counts for this much. So a timeout ends even on a busy loop.
_LONGEST_TICK_SECONDS = 0.02


class Timeouts:
    """The timeouts of one event loop. They share a timer, which runs while there are any."""

    def __init__(self) -> None:
        self._ends: dict[Callable[[], object], float] = {}
        self._counted = 0.0
        self._ticked_at: float | None = None

    def start(self, seconds: float, expire: Callable[[], object]) -> None:
        """Calls `expire` when the time is up, unless it is given to `stop` before."""
        if self._ticked_at is None:
            self._schedule_tick()
        self._ends[expire] = self._now() + seconds

    def stop(self, expire: Callable[[], object]) -> None:
        self._ends.pop(expire, None)

    def _now(self) -> float:
        assert self._ticked_at is not None
        since = monotonic() - self._ticked_at
        return self._counted + (since if since < _LONGEST_TICK_SECONDS else _LONGEST_TICK_SECONDS)

    def _schedule_tick(self) -> None:
        self._ticked_at = monotonic()
        asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        now = self._counted = self._now()
        self._ticked_at = None
        if self._ends:
            self._schedule_tick()
        for expire in [expire for expire, end in self._ends.items() if end <= now]:
            del self._ends[expire]
            expire()


_by_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, Timeouts] = WeakKeyDictionary()


def loop_timeouts() -> Timeouts:
    """Those of the running loop."""
    return _by_loop.setdefault(asyncio.get_running_loop(), Timeouts())


@asynccontextmanager
async def timeout(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, without our own stalls."""
    timeouts = loop_timeouts()
    async with asyncio.timeout(None) as scope:

        def expire() -> None:
            scope.reschedule(0)

        timeouts.start(seconds, expire)
        try:
            yield
        finally:
            timeouts.stop(expire)
