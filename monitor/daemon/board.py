"""The daemon's copy of the stored state, from which metrics and pages are served."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.state_machine import Routing
from monitor.config.models import Monitor
from monitor.model.schedule import Clock, Window
from monitor.model.status import MonitorStatus
from monitor.store import monitors, outbox, silences
from monitor.store.async_database import AsyncDatabase
from monitor.store.monitors import MonitorState, StoredMonitor
from monitor.store.outbox import Backlog

_Read = tuple[dict[str, StoredMonitor], dict[int, Window], dict[str, Backlog]]


class Board:
    def __init__(self, db: AsyncDatabase, clock: Clock) -> None:
        self.monitors: dict[str, StoredMonitor] = {}
        self.silences: tuple[Window, ...] = ()
        self.backlogs: Mapping[str, Backlog] = {}
        self._db = db
        self._clock = clock
        self._statuses: dict[str, tuple[Monitor, StoredMonitor | None, MonitorStatus]] = {}
        self._watched_since: dict[str, datetime] = {}

    async def refresh(self) -> None:
        """Take in what any process has stored. Raises `StoreError`."""
        found, silenced, self.backlogs = await self._db.read(self._read, dict(self.monitors))
        self.silences = tuple(silenced.values())
        for stored in found.values():
            self.update(stored)

    def update(self, stored: StoredMonitor) -> None:
        known = self.monitors.get(stored.name)
        # A refresh that began before our own commit is one revision behind. One that is further
        # behind is a restored backup.
        if known is None or stored.revision not in (known.revision, known.revision - 1):
            self.monitors[stored.name] = stored

    def state(self, name: str) -> MonitorState:
        return self.monitors[name].state if name in self.monitors else MonitorState()

    def status(self, monitor: Monitor, routing: Routing) -> MonitorStatus:
        """The same object for as long as nothing changes, so that a scrape can reuse its work."""
        now, stored, state = (
            self._clock(),
            self.monitors.get(monitor.name),
            self.state(monitor.name),
        )
        # Held until a run after the window confirms it, as it may have healed meanwhile.
        held = frozenset(
            one.alert.fingerprint
            for one in state.alerts.values()
            if one.alert and (one.page is None or routing.silences(one.alert, now))
        )
        known = self._statuses.get(monitor.name)
        if known and known[0] is monitor and known[1] is stored and known[2].held == held:
            return known[2]
        since = self._watched_since.setdefault(monitor.name, now)
        status = MonitorStatus(
            monitor.name,
            monitor.rules,
            state.latest,
            monitor.stale_at(state.latest.started_at if state.latest else since),
            state.firing,
            held,
            monitor.policy.labels,
        )
        self._statuses[monitor.name] = (monitor, stored, status)
        return status

    def _read(self, connection: Connection, known: Mapping[str, StoredMonitor]) -> _Read:
        return (
            monitors.find_all(connection, known),
            silences.unexpired(connection, self._clock()),
            outbox.backlogs(connection),
        )
