"""What each monitor carries from one run to the next."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, select, update

from monitor.alerting.state_machine import AlertState
from monitor.model.ageing import Ageing
from monitor.model.alert import Alert
from monitor.model.incident import Fault
from monitor.model.judge import JudgeState
from monitor.model.regression import RuleState
from monitor.model.run import RunSummary
from monitor.model.schedule import RunRequest
from monitor.model.spot_check import SpotCheck
from monitor.store.database import upsert
from monitor.store.schema import from_json, monitors, to_json

_FIND = select(monitors).where(monitors.c.name == bindparam("name"))
_LOCK = _FIND.with_for_update(key_share=True)
_SAVE = update(monitors).where(monitors.c.id == bindparam("monitor"))
_REVISIONS = select(monitors.c.name, monitors.c.state_revision)


@dataclass(frozen=True)
class RuleRecord:
    """What a rule measures: its expression without the threshold, and its `where`."""

    subject: str
    where: str = ""
    removed_at: datetime | None = None


@dataclass(frozen=True)
class ConfigRecord:
    """The config that a monitor belongs to, and what that config last said of it."""

    id: str
    retriever: str = ""  # a hash
    file: str = ""  # the one that has the monitor, from the config's folder
    retention: timedelta | None = None


@dataclass(frozen=True)
class MonitorState:
    """What a monitor carries from one run to the next.

    `rules`, `rule_states`, `faults` and `baselines`, each rule's good run, are by `Rule.key`.
    `rules` has every rule that has a history, removed ones too.
    """

    latest: RunSummary | None = None
    last_slot: datetime | None = None
    recheck_at: datetime | None = None
    wanted: RunRequest | None = None
    spot_check: SpotCheck | None = None  # the latest
    requests: int = 0  # sent to the retriever, by stored runs and by spot checks
    counted_since: datetime | None = None
    alerts: Mapping[str, AlertState] = field(default_factory=dict)
    failure_runs: Mapping[str, int] = field(default_factory=dict)
    working_flags: frozenset[str] = frozenset()  # those whose paths have matched a hit
    accepted_size: int = 0  # the most queries that could be scored since the last `accept`
    shrunk_from: int = 0  # that size while a large part of it is lost
    source_faults: tuple[str, ...] = ()  # why live judgments could not be refreshed
    shrink_accepted: bool = False  # the next run takes live judgments however few they are
    rule_states: Mapping[str, RuleState] = field(default_factory=dict)
    baselines: Mapping[str, int] = field(default_factory=dict)
    faults: Mapping[str, Fault] = field(default_factory=dict)
    rules: Mapping[str, RuleRecord] = field(default_factory=dict)
    ageing: Ageing | None = None
    judge: JudgeState | None = None
    config: ConfigRecord | None = None
    overdue_at: datetime | None = None  # from then on, a config that lacks it has removed it

    @property
    def firing(self) -> tuple[Alert, ...]:
        return tuple(state.alert for state in self.alerts.values() if state.alert)

    def with_requests(self, count: int, now: datetime) -> "MonitorState":
        since = self.counted_since or now
        return replace(self, requests=self.requests + count, counted_since=since)


@dataclass(frozen=True)
class StoredMonitor:
    """`revision` rises with every change of state."""

    id: int
    name: str
    revision: int
    state: MonitorState


def find(connection: Connection, name: str, *, locking: bool = False) -> StoredMonitor | None:
    row = connection.execute(_LOCK if locking else _FIND, {"name": name}).first()
    if row is None:
        return None
    return StoredMonitor(row.id, name, row.state_revision, from_json(MonitorState, row.state))


def find_first(connection: Connection, names: Iterable[str]) -> StoredMonitor | None:
    """The first of these that has run. Until a rename is stored, that is a previous name."""
    found = (find(connection, name) for name in names)
    return next((stored for stored in found if stored and stored.state.latest), None)


def lock(connection: Connection, name: str) -> StoredMonitor:
    """The monitor, created if new. No one else changes it until this transaction ends."""
    while (stored := find(connection, name, locking=True)) is None:
        new = upsert(connection.dialect, monitors).values(name=name, state_revision=0, state="{}")
        connection.execute(new.on_conflict_do_nothing())
    return stored


def save(connection: Connection, stored: StoredMonitor, state: MonitorState) -> StoredMonitor:
    revision = stored.revision + 1
    connection.execute(
        _SAVE, {"monitor": stored.id, "state_revision": revision, "state": to_json(state)}
    )
    return StoredMonitor(stored.id, stored.name, revision, state)


def find_all(
    connection: Connection, known: Mapping[str, StoredMonitor] | None = None
) -> dict[str, StoredMonitor]:
    """Every stored monitor by name, reusing the known ones that have not changed."""
    found = {}
    for name, revision in connection.execute(_REVISIONS).all():
        stored = known.get(name) if known else None
        if stored is None or stored.revision != revision:
            stored = find(connection, name)
        if stored:
            found[name] = stored
    return found
