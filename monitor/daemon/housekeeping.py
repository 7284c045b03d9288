"""The daemon's chores in the database: announcing itself, reconciling alerts, and retention."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from monitor.config.models import Config
from monitor.cycle import ownership, replicas
from monitor.cycle.reconcile import follow_config, out_of_step
from monitor.daemon.state_cache import StateCache
from monitor.model.schedule import Clock
from monitor.store import monitors, retention
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)

_PRUNE_EVERY = timedelta(hours=1)
_CLOCK_JUMP_GRACE = timedelta(days=1)


class Housekeeping:
    """The chores. One that raises `StoreError` leaves what failed for its next call."""

    def __init__(
        self, config: Callable[[], Config], db: AsyncDatabase, cache: StateCache, clock: Clock
    ) -> None:
        self._config = config
        self._db = db
        self._cache = cache
        self._clock = clock
        self._announced = False
        self._to_check: set[str] = set()
        self._removed: set[str] = set()  # by a reload, which the database does not know yet
        self._pruned_at: datetime | None = None

    def config_changed(self, before: Config) -> None:
        config = self._config()
        self._announced, self._pruned_at = False, None
        self._removed |= set(before.names)
        self._removed -= {*config.names, *config.previous_names}
        self.state_changed(self._cache.monitors)

    def state_changed(self, names: Iterable[str]) -> None:
        self._to_check.update(names)

    async def register(self, config: Config) -> None:
        """Raises `InputError` if another config in the database owns one of these monitors."""
        with suppress(StoreError):  # each run's claim checks again
            # In a reload the old name is still running, so a rename waits for the first claim.
            register = partial(ownership.register, rename=config is self._config())
            await self._db.write(register, config, self._db.owner)

    async def announce(self) -> None:
        """Tell other processes what we watch. It also shows that the database can be written."""
        config, db = self._config(), self._db
        await db.write(partial(replicas.announce, is_news=not self._announced), config, db.owner)
        self._announced = config is self._config()

    async def reconcile(self) -> None:
        """Resolve the alerts that no running config can raise."""
        config, db = self._config(), self._db
        if not self._announced:
            await self.announce()
        if removed := set(self._removed):
            await db.write(ownership.mark_removed, config, removed)
            self._removed -= removed
        # A monitor that the config lacks becomes overdue with no change of its state.
        owned = self._cache.owned()
        wanted = self._to_check.union(owned.keys() - config.names, (b.name for b in config.broken))
        names = out_of_step(config, [owned[name] for name in wanted & owned.keys()], self._clock())
        if config is self._config():
            # They stay until they are in step, which may have to wait for another replica to go.
            self._to_check = set(names)
            if names:
                await db.write(follow_config, config, db.owner, names, self._clock())

    async def prune(self) -> None:
        """Delete what is older than its `retention`: after a start or a reload, then hourly."""
        config, now = self._config(), self._clock()
        pause = min(_PRUNE_EVERY, config.retention or _PRUNE_EVERY)
        if not self._cache.loaded or (self._pruned_at and abs(now - self._pruned_at) < pause):
            return
        stored = await self._db.read(monitors.find_all, dict(self._cache.monitors))
        for kept_for, names in _by_retention(config, stored.values(), now).items():
            await self._prune(config, names, kept_for, now)
        self._pruned_at = now if config is self._config() else None

    async def _prune(
        self, config: Config, names: list[str], kept_for: timedelta, now: datetime
    ) -> None:
        # A gap in the runs may be a clock that was set forward, so it counts only after a while.
        grace = min(_CLOCK_JUMP_GRACE, kept_for)
        if last := await self._db.read(retention.last_start_before, names, now - grace):
            now = min(now, max(one.stale_at(last) for one in config.monitors) + grace)
        deleted, cutoff = 0, now - kept_for
        for name in names:
            while batch := await self._db.write(_prune_batch, name, cutoff):
                deleted += batch
        await self._db.write(retention.prune_rest, names, cutoff)
        if deleted:
            log.info("old runs deleted", extra={"runs": deleted})


def _by_retention(
    config: Config, stored: Iterable[StoredMonitor], now: datetime
) -> dict[timedelta, list[str]]:
    """The config's monitors by their own retention. A removed one keeps the last that it had."""
    groups = defaultdict(list)
    for one in ownership.ours(config, stored, now):
        kept_for = one.state.config and one.state.config.retention
        # While the config and the database disagree, as in a rollout, nothing is deleted.
        if kept_for and (kept_for == config.retention or one.name not in config.names):
            groups[kept_for].append(one.name)
    return groups


def _prune_batch(connection: Connection, name: str, cutoff: datetime) -> int:
    return retention.prune_runs(connection, monitors.lock(connection, name), cutoff)
