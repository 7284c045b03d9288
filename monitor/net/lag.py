"""The event loop's lag: time in which it was busy, or got no processor.

Meanwhile no request goes out and no reply is read, which is not the other side's fault.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from time import monotonic
from typing import Self
from weakref import WeakKeyDictionary

_TICK_SECONDS = 0.005
# Ticks that lie further apart than this show a loop that did not respond between them.
_LONGEST_GAP_SECONDS = 0.01


class _LoopLag:
    """Adds up one loop's lag, with a timer that runs while anyone is measuring."""

    def __init__(self) -> None:
        self.users = 0
        self._total = 0.0
        self._ticked_at: float | None = None

    def total(self) -> float:
        gap = 0.0 if self._ticked_at is None else monotonic() - self._ticked_at
        return self._total + (gap if gap > _LONGEST_GAP_SECONDS else 0.0)

    def add_user(self) -> None:
        self.users += 1
        if self._ticked_at is None:
            self._tick()

    def _tick(self) -> None:
        self._total = self.total()
        self._ticked_at = None
        if self.users:
            self._ticked_at = monotonic()
            asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)


_by_loop: WeakKeyDictionary[asyncio.AbstractEventLoop, _LoopLag] = WeakKeyDictionary()


class Stopwatch:
    """Times a block: its `seconds`, and how many of them were the loop's `lag`."""

    seconds: float
    lag: float

    def __enter__(self) -> Self:
        self.loop = asyncio.get_running_loop()
        self._lag = _by_loop.setdefault(self.loop, _LoopLag())
        self._lag.add_user()
        self._started, self._lag_before = monotonic(), self._lag.total()
        return self

    def __exit__(self, *_: object) -> None:
        self.seconds, self.lag = monotonic() - self._started, self.lag_so_far()
        self._lag.users -= 1

    def lag_so_far(self) -> float:
        return self._lag.total() - self._lag_before


@asynccontextmanager
async def timeout(seconds: float) -> AsyncIterator[None]:
    """Like `asyncio.timeout`, but extended once by the lag that it has met."""
    with Stopwatch() as watch:
        async with asyncio.timeout(None) as scope:
            timer = watch.loop.call_later(
                seconds, lambda: scope.reschedule(watch.loop.time() + watch.lag_so_far())
            )
            try:
                yield
            finally:
                timer.cancel()
