"""What the web needs of the daemon."""

from typing import Protocol

from monitor.config.models import Config
from monitor.model.run import RunResult
from monitor.model.schedule import Clock
from monitor.model.status import Status
from monitor.store.async_database import AsyncDatabase


class Backend(Protocol):
    config: Config
    db: AsyncDatabase
    clock: Clock

    def status(self) -> Status:
        """The latest snapshot, without I/O."""

    def not_ready_because(self) -> str | None: ...

    async def run_now(self, monitor: str) -> RunResult:
        """Store a manual run, after any that is in progress. Raises `StoreError`."""
