"""Telling this process's own delay from a retriever's latency.

While the event loop is busy, waits for the GIL or gets no processor, a reply that has arrived lies
unread, and its request's timer runs on.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from weakref import WeakKeyDictionary

import numpy as np

from monitor.model.measure import Floats

_TICK_SECONDS = 0.004
# An idle loop's timers can be this late.
_ON_TIME_SECONDS = 0.003
_LONG_STALL_SECONDS = 0.05
# A request needs the loop about this often: to connect, to send and to read. In between it waits
# for the retriever, and a stall costs it nothing.
_STALLS_THAT_DELAY = 5


class Stalls:
    """The periods in which the event loop did not respond, in order, by `perf_counter`."""

    def __init__(self) -> None:
        self._starts: list[float] = []
        self._ends: list[float] = []

    def add(self, start: float, end: float) -> None:
        self._starts.append(start)
        self._ends.append(end)

    def own_delays(self, started: Floats, seconds: Floats) -> Floats:
        """The most that stalls added to each request. 0 for one that was not timed here."""
        ended, delays = started + seconds, np.zeros(len(seconds))
        firsts = np.searchsorted(self._ends, started, "right")
        lasts = np.searchsorted(self._starts, ended)
        counts = np.where(np.isnan(ended), 0, lasts - firsts)
        starts, ends = np.array(self._starts), np.array(self._ends)
        for count in set(counts[counts > 0].tolist()):
            at = np.flatnonzero(counts == count)[:, None]
            met = firsts[at] + np.arange(count)
            lengths = np.minimum(ends[met], ended[at]) - np.maximum(starts[met], started[at])
            lengths.sort()
            # A large reply takes many reads, and may have waited out every long stall.
            short = lengths < _LONG_STALL_SECONDS
            harmless = np.arange(count) < short.sum(axis=1, keepdims=True) - _STALLS_THAT_DELAY
            delays[at] = lengths.sum(axis=1, where=~harmless, keepdims=True)
        return delays


class _Ticker:
    """One timer for all of a loop's watches. A late tick marks a stall since the one before."""

    def __init__(self) -> None:
        self._watches: set[Stalls] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._ticked_at = 0.0

    def add(self, watch: Stalls) -> None:
        self._watches.add(watch)
        if self._timer is None:
            self._tick()

    def remove(self, watch: Stalls) -> None:
        self._note_stall(perf_counter(), {watch})
        self._watches.remove(watch)
        if self._timer and not self._watches:
            self._timer.cancel()
            self._timer = None

    def _tick(self) -> None:
        now = perf_counter()
        if self._timer:
            self._note_stall(now, self._watches)
        self._ticked_at = now
        self._timer = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick)

    def _note_stall(self, now: float, watches: set[Stalls]) -> None:
        if now - self._ticked_at > _TICK_SECONDS + _ON_TIME_SECONDS:
            for watch in watches:
                watch.add(self._ticked_at, now)


_tickers: WeakKeyDictionary[asyncio.AbstractEventLoop, _Ticker] = WeakKeyDictionary()


@contextmanager
def watch_stalls() -> Iterator[Stalls]:
    """Gives the running loop's stalls during the block, complete once it ends."""
    ticker, stalls = _tickers.setdefault(asyncio.get_running_loop(), _Ticker()), Stalls()
    ticker.add(stalls)
    try:
        yield stalls
    finally:
        ticker.remove(stalls)
