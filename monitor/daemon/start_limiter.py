"""When each of the runs that share a slot may start, so that they do not delay each other."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

_STARTING_AT_ONCE = 2
_HEAD_START_SECONDS = 0.1
# An event loop that wakes a sleeper this late has all the work that it can take.
_BEHIND_SECONDS = 0.005
# Or one huge monitor could keep the others waiting for its whole run.
_MOST_HEAD_STARTS = 10
# For the slot's other runs to come forward.
_GIVE_WAY_SECONDS = 0.25


class StartLimiter:
    """Spreads the starts of runs that share a slot.

    A run makes way when it ends or, after a moment, as soon as the event loop has time to spare.
    So one that waits for a slow retriever holds no other back.
    """

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_STARTING_AT_ONCE)
        self._runs = 0  # under way, or waiting for anything but an idle daemon
        self._idle = asyncio.Event()
        self._shared = asyncio.Event()
        self._idle.set()
        self._shared.set()

    @asynccontextmanager
    async def turn(self, patience: float, *, alone: bool = False) -> AsyncIterator[None]:
        """A run's turn. One that is to be `alone` lets all others end, and then holds new ones up.

        Neither kind waits for the other for more than `patience` seconds.
        """
        alone = alone and await self._until_idle(patience)
        self._runs += 1
        self._idle.clear()
        try:
            async with self._alone() if alone else self._in_company(patience):
                yield
        finally:
            self._runs -= 1
            if not self._runs:
                self._idle.set()

    async def _until_idle(self, patience: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await asyncio.sleep(min(_GIVE_WAY_SECONDS, patience / 2))
                while self._runs:
                    await self._idle.wait()
        return not self._runs

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        self._shared.clear()
        try:
            yield
        finally:
            self._shared.set()

    @asynccontextmanager
    async def _in_company(self, patience: float) -> AsyncIterator[None]:
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._shared.wait()
        await self._places.acquire()
        head_start = asyncio.create_task(self._head_start())
        head_start.add_done_callback(lambda _: self._places.release())
        try:
            yield
        finally:
            head_start.cancel()

    async def _head_start(self) -> None:
        now = asyncio.get_running_loop().time
        for _ in range(_MOST_HEAD_STARTS):
            due = now() + _HEAD_START_SECONDS
            await asyncio.sleep(_HEAD_START_SECONDS)
            if now() - due < _BEHIND_SECONDS:
                return
