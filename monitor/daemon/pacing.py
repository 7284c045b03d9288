"""Spreading the starts of monitors that share a slot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_STARTING_AT_ONCE = 4
_HEAD_START_SECONDS = 0.2


class Pacer:
    """Hundreds of replays at once would swamp the event loop, and inflate each other's latency.

    A run makes way when it ends or after a moment, so a slow one holds no other back.
    """

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_STARTING_AT_ONCE)

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        await self._places.acquire()
        head_start = asyncio.create_task(asyncio.sleep(_HEAD_START_SECONDS))
        head_start.add_done_callback(lambda _: self._places.release())
        try:
            yield
        finally:
            head_start.cancel()
