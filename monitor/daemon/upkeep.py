"""The daemon's chores in the database: presence, removed rules and monitors, retention."""

import logging
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from monitor.config.models import Config
from monitor.cycle.reconcile import announce, follow_config, out_of_step
from monitor.daemon.board import Board
from monitor.model.schedule import Clock
from monitor.store import monitors, retention
from monitor.store.async_database import AsyncDatabase

log = logging.getLogger(__name__)

_PRUNE_EVERY = timedelta(hours=1)


class Upkeep:
    """Its methods raise `StoreError`, and leave what failed for the next call."""

    def __init__(self, db: AsyncDatabase, board: Board, clock: Clock) -> None:
        self._db = db
        self._board = board
        self._clock = clock
        self._announced: Config | None = None
        self._pruned: tuple[Config, datetime] | None = None

    async def keep_up(self, config: Config) -> None:
        """Always writes, so it also shows whether the database can be written."""
        db = self._db
        await db.write(partial(announce, is_news=self._announced is not config), config, db.owner)
        self._announced = config
        if names := out_of_step(config, self._board.monitors.values()):
            await db.write(follow_config, config, db.owner, names, self._clock())

    async def prune(self, config: Config) -> None:
        now = self._clock()
        if config.retention is None:
            return
        pause = min(_PRUNE_EVERY, config.retention)
        if self._pruned and self._pruned[0] is config and now - self._pruned[1] < pause:
            return
        deleted, cutoff = 0, now - config.retention
        for name in list(self._board.monitors):
            while batch := await self._db.write(_prune_batch, name, cutoff):
                deleted += batch
        await self._db.write(retention.prune_rest, cutoff)
        self._pruned = (config, now)
        if deleted:
            log.info("old runs deleted", extra={"runs": deleted})


def _prune_batch(connection: Connection, name: str, cutoff: datetime) -> int:
    return retention.prune_runs(connection, monitors.lock(connection, name), cutoff)
