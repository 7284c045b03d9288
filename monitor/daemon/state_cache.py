"""The daemon's copy of the stored state, from which metrics and pages are served."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection

from monitor.alerting.routing import Routing
from monitor.alerting.state_machine import alert_key
from monitor.config.models import Config, Monitor
from monitor.cycle.fingerprint import is_edited
from monitor.cycle.ownership import ours
from monitor.cycle.reconcile import routing_for
from monitor.cycle.timing import stale_at
from monitor.model.alert import AlertName
from monitor.model.incident import Deploy
from monitor.model.schedule import Clock, Window
from monitor.model.status import MonitorStatus
from monitor.store import monitors, outbox
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError
from monitor.store.events import recent_deploys, unexpired_silences
from monitor.store.monitors import MonitorState, StoredMonitor
from monitor.store.outbox import Backlog

_NO_STATE = MonitorState()
# A monitor that is not watched has its own alert, and is not called stale as well.
_NEVER = datetime(9999, 1, 1, tzinfo=UTC)


class StateCache:
    """What any process has stored, as of the last refresh or our own last commit.

    `loaded` says that a refresh has worked at least once, and `error` why the last one failed.
    """

    def __init__(self, config: Callable[[], Config], db: AsyncDatabase, clock: Clock) -> None:
        self.monitors: dict[str, StoredMonitor] = {}
        self.backlogs: Sequence[Backlog] = ()
        self.deploys: tuple[Deploy, ...] = ()
        self.loaded = False
        self.error: str | None = None
        self._config = config
        self._db = db
        self._clock = clock
        self._silences: dict[int, Window] = {}
        self._statuses: dict[str, tuple[Monitor, StoredMonitor | None, MonitorStatus]] = {}
        self._watched_since: dict[str, datetime] = {}

    async def refresh(self) -> dict[str, MonitorState]:
        """Read what is new, and give the earlier state of each monitor that it bears on."""
        known = dict(self.monitors)
        try:
            found, silenced, self.backlogs, deploys = await self._db.read(self._read, known)
        except StoreError as error:
            self.error = str(error)
            raise
        names = set(self._config().names)
        self.deploys = tuple(one for one in deploys if one.monitor in names)
        changed = {}
        if silenced != self._silences:
            changed = {name: one.state for name, one in self.monitors.items() if one.state.firing}
        for name in known.keys() - found.keys():  # renamed
            self.monitors.pop(name, None)
        for name, stored in found.items():
            before = self.state(name)
            if stored is not known.get(name) and self.update(stored):
                changed[name] = before
        self._silences, self.loaded, self.error = silenced, True, None
        return changed

    def update(self, stored: StoredMonitor) -> bool:
        known = self.monitors.get(stored.name)
        # A refresh that began before our own commit is one revision behind. One that is further
        # behind is a restored backup.
        if (
            known
            and known.id == stored.id
            and stored.revision in (known.revision, known.revision - 1)
        ):
            return False
        self.monitors[stored.name] = stored
        return True

    def forget_times(self) -> None:
        """After a step of the clock, count towards staleness from now at the latest."""
        self._statuses, self._watched_since = {}, {}

    def state(self, name: str) -> MonitorState:
        return self.monitors[name].state if name in self.monitors else _NO_STATE

    def owned(self) -> Mapping[str, StoredMonitor]:
        """The config's stored monitors, present and past."""
        found = ours(self._config(), list(self.monitors.values()), self._clock())
        return {stored.name: stored for stored in found}

    def routing(self) -> Routing:
        return routing_for(self._config(), self._silences.values())

    def statuses(self) -> tuple[MonitorStatus, ...]:
        """Each is the same object until it changes, so that a scrape can reuse its work."""
        routing, now = self.routing(), self._clock()
        return tuple(self._status(monitor, routing, now) for monitor in self._config().monitors)

    def unwatched(self) -> tuple[MonitorStatus, ...]:
        """The broken monitors that do not run, with their alerts and nothing measured."""
        routing, now = self.routing(), self._clock()
        running = {monitor.name for monitor in self._config().monitors}
        return tuple(
            MonitorStatus(
                one.name,
                (),
                None,
                _NEVER,
                self.state(one.name).firing,
                _held(self.state(one.name), routing, now),
                one.policy.labels,
                incidents=_incidents(self.state(one.name)),
            )
            for one in self._config().broken
            if one.name not in running
        )

    def _status(self, monitor: Monitor, routing: Routing, now: datetime) -> MonitorStatus:
        stored = self.monitors.get(monitor.name)
        state = stored.state if stored else _NO_STATE
        held = _held(state, routing, now)
        known = self._statuses.get(monitor.name)
        if known and known[0] is monitor and known[1] is stored and known[2].held == held:
            return known[2]
        since = self._watched_since.setdefault(monitor.name, now)
        status = MonitorStatus(
            monitor.name,
            monitor.rules,
            state.latest,
            stale_at(monitor, state, now) if state.latest else monitor.stale_at(since),
            state.firing,
            held,
            monitor.policy.labels,
            origins=monitor.origins,
            edited=is_edited(monitor, state.latest),
            judge=state.judge if monitor.judge else None,
            spot_check=state.spot_check if monitor.spot_check else None,
            requests=state.requests if stored else None,
            incidents=_incidents(state),
        )
        self._statuses[monitor.name] = (monitor, stored, status)
        return status

    def _read(
        self, connection: Connection, known: Mapping[str, StoredMonitor]
    ) -> tuple[dict[str, StoredMonitor], dict[int, Window], list[Backlog], list[Deploy]]:
        return (
            monitors.find_all(connection, known),
            unexpired_silences(connection, self._clock()),
            outbox.backlogs(connection),
            recent_deploys(connection, self._clock()),
        )


def _incidents(state: MonitorState) -> dict[str, str]:
    """Each open incident's diagnosed cause or, without one, the name of its alert."""
    causes = {alert_key(AlertName.BREACH, key): fault.cause for key, fault in state.faults.items()}
    return {
        one.incident: causes.get(key) or one.alert.labels["alertname"]
        for key, one in state.alerts.items()
        if one.alert
    }


def _held(state: MonitorState, routing: Routing, now: datetime) -> frozenset[str]:
    """An alert is held until a run after its window confirms it, as it may have healed."""
    return frozenset(
        one.alert.fingerprint
        for one in state.alerts.values()
        if one.alert and (not one.page_key or one.is_silenced(routing, now))
    )
