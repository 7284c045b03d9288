"""The daemon's chores in the database: presence, removed rules and monitors, retention."""

import logging
from datetime import datetime, timedelta

from sqlalchemy import Connection

from monitor.alerting.conditions import possible_keys
from monitor.cycle.retiring import announce, retire_monitors, retire_rules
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
        self._tidied: Plan | None = None
        self._pruned: tuple[Plan, datetime] | None = None

    async def keep_up(self, plan: Plan) -> None:
        """Always writes, so it also shows whether the database can be written."""
        access, now = self._access, self._clock()
        await access.write(announce, plan, access.holder)
        firing = {name for name, stored in self._board.monitors.items() if stored.state.firing}
        if unwatched := firing - {monitor.name for monitor in plan.monitors}:
            await access.write(retire_monitors, plan, access.holder, unwatched, now)
        # Once per config, or replicas with different configs would undo each other's alerts.
        if self._tidied is not plan:
            for monitor in plan.monitors:
                if self._board.state(monitor.name).alerts.keys() - possible_keys(monitor.rules):
                    await access.write(retire_rules, plan, monitor, now)
            self._tidied = plan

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
