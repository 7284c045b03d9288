"""The daemon's chores in the database: presence, removed rules and monitors, retention."""

import logging
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from monitor.cycle.presence import announce
from monitor.cycle.retiring import follow_config, out_of_step
from monitor.daemon.board import Board
from monitor.model.clock import Clock
from monitor.plan import Plan
from monitor.store import monitors, retention
from monitor.store.access import Access

log = logging.getLogger(__name__)

_PRUNE_EVERY = timedelta(hours=1)


class Upkeep:
    """Its methods raise `StoreError`, and leave what failed for the next call."""

    def __init__(self, access: Access, board: Board, clock: Clock) -> None:
        self._access = access
        self._board = board
        self._clock = clock
        self._announced: Plan | None = None
        self._pruned: tuple[Plan, datetime] | None = None

    async def keep_up(self, plan: Plan) -> None:
        """Always writes, so it also shows whether the database can be written."""
        access = self._access
        await access.write(
            partial(announce, is_news=self._announced is not plan), plan, access.holder
        )
        self._announced = plan
        if names := out_of_step(plan, self._board.monitors.values()):
            await access.write(follow_config, plan, access.holder, names, self._clock())

    async def prune(self, plan: Plan) -> None:
        now = self._clock()
        if plan.retention is None:
            return
        pause = min(_PRUNE_EVERY, plan.retention)
        if self._pruned and self._pruned[0] is plan and now - self._pruned[1] < pause:
            return
        deleted, cutoff = 0, now - plan.retention
        for name in list(self._board.monitors):
            while batch := await self._access.write(_prune_batch, name, cutoff):
                deleted += batch
        await self._access.write(retention.prune_rest, cutoff)
        self._pruned = (plan, now)
        if deleted:
            log.info("old runs deleted", extra={"runs": deleted})


def _prune_batch(connection: Connection, name: str, cutoff: datetime) -> int:
    return retention.prune_runs(connection, monitors.lock(connection, name), cutoff)
