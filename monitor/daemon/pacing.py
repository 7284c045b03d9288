"""Spreading the starts of monitors that share a slot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_STARTING_AT_ONCE = 2
_HEAD_START_SECONDS = 0.1
# An event loop that wakes a sleeper this late has all the work that it can take.
_BEHIND_SECONDS = 0.005
_MOST_HEAD_STARTS = 10


class Pacer:
    """Hundreds of replays at once would swamp the event loop, and inflate each other's latency.

    A run makes way when it ends or, after a moment, as soon as the loop has time to spare. So one
    that waits for a slow retriever holds no other back.
    """

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_STARTING_AT_ONCE)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        await self._places.acquire()
        head_start = asyncio.create_task(_head_start())
        head_start.add_done_callback(lambda _: self._places.release())
        try:
            yield
        finally:
            head_start.cancel()


async def _head_start() -> None:
    now = asyncio.get_running_loop().time
    # With a limit, or one huge monitor could keep the others waiting for its whole run.
    for _ in range(_MOST_HEAD_STARTS):
        due = now() + _HEAD_START_SECONDS
        await asyncio.sleep(_HEAD_START_SECONDS)
        if now() - due < _BEHIND_SECONDS:
            return
