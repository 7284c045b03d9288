"""The database as the event loop uses it: in threads, and on behalf of one lease holder."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, asynccontextmanager, suppress
from typing import Any, TypeVar

from sqlalchemy import Connection

from monitor.store import leases
from monitor.store.database import Database
from monitor.store.errors import LeaseLostError, StoreError
from monitor.store.leases import LeaseOwner

T = TypeVar("T")


class AsyncDatabase:
    """`held` names the leases that `keep_leases` renews. `errors` counts the database's faults."""

    def __init__(self, database: Database, owner: LeaseOwner) -> None:
        self.database = database
        self.owner = owner
        self.held: set[str] = set()
        self.errors = 0
        # Not the loop's own pool: a stuck database must not starve name lookups.
        self._threads = ThreadPoolExecutor(32, thread_name_prefix="store")

    async def read(self, work: Callable[..., T], *arguments: Any) -> T:
        return await self.call(_within, self.database.read, work, *arguments)

    async def write(self, work: Callable[..., T], *arguments: Any) -> T:
        return await self.call(_within, self.database.write, work, *arguments)

    async def call(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run in a thread. Cancelling waits for it, so that no transaction outlives its caller."""
        result = asyncio.get_running_loop().run_in_executor(self._threads, work, *arguments)
        try:
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            with suppress(Exception):
                await result
            raise
        except StoreError as error:
            self.errors += not isinstance(error, LeaseLostError)
            raise

    @asynccontextmanager
    async def holding(self, lease: str) -> AsyncIterator[None]:
        """Keep renewing a lease that was taken. Cancelling hands it over at once."""
        self.held.add(lease)
        try:
            yield
        except asyncio.CancelledError:
            with suppress(StoreError):
                await self.write(leases.release, lease, self.owner)
            raise
        finally:
            self.held.discard(lease)

    async def keep_leases(self) -> None:
        while True:
            await asyncio.sleep(self.owner.term.total_seconds() / 4)
            await self.renew_leases()

    async def renew_leases(self) -> None:
        if self.held:
            with suppress(StoreError):  # whoever uses the lease next reports it
                await self.write(leases.renew, list(self.held), self.owner)

    async def close(self) -> None:
        """Hand over at once whatever is still held; failing that, it lapses."""
        with suppress(StoreError):
            await self.write(leases.release_all, self.owner)
        self._threads.shutdown()


def _within(
    transaction: Callable[[], AbstractContextManager[Connection]],
    work: Callable[..., T],
    *arguments: Any,
) -> T:
    with transaction() as connection:
        return work(connection, *arguments)
