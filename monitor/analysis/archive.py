"""One monitor's stored runs, as the commands that only read ask for them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key
from monitor.config.models import Config, Monitor
from monitor.cycle.rule_identity import follow_rules, stored_keys
from monitor.model.errors import InputError
from monitor.model.judgments import Document
from monitor.model.rule import Rule
from monitor.model.run import Run, RunSummary
from monitor.model.schedule import EPOCH
from monitor.store import history, monitors, runs
from monitor.store.database import Database
from monitor.store.errors import NoDatabaseError
from monitor.store.history import RunRange
from monitor.store.monitors import MonitorState
from monitor.store.texts import find_documents
from monitor.text import format_time

_HINT = "store runs with `run` or `check --record`"
_END_OF_TIME = datetime(9999, 1, 1, tzinfo=UTC)
_HIGHEST_ID = 2**63 - 1


class NoRunsError(InputError):
    """Nothing is stored for the monitor yet."""


@dataclass(frozen=True)
class Period:
    """A stretch of time, of which either end may be open."""

    since: datetime | None = None
    until: datetime | None = None


@contextmanager
def reading(config: Config) -> Iterator[Connection]:
    """A consistent view of the config's database, which is neither created nor changed."""
    try:
        with Database(config.database, read_only=True) as database, database.read() as connection:
            yield connection
    except NoDatabaseError as error:
        raise NoRunsError(f"{error}; {_HINT}") from None


def owner_of(connection: Connection, run_id: int) -> str:
    """The name of the monitor that made a run."""
    name = history.monitor_of(connection, run_id) if 0 < run_id <= _HIGHEST_ID else None
    if name is None:
        raise InputError(f"no stored run has the id {run_id}; `history` lists the runs")
    return name


class Archive:
    """Reads one monitor's stored runs. Raises `NoRunsError` if it has none."""

    def __init__(self, connection: Connection, monitor: Monitor) -> None:
        stored = monitors.find_first(connection, monitor.names)
        if stored is None or stored.state.latest is None:
            raise NoRunsError(f"{monitor.name} has no stored run; {_HINT}")
        self.connection, self.monitor = connection, monitor
        self.id, self.state = stored.id, follow_rules(stored.state, monitor.rules)
        self.stored_keys = stored_keys(stored.state, monitor.rules)
        self.latest_id = stored.state.latest.run_id

    def run(self, run_id: int | None = None) -> RunSummary:
        """The run with this id, or the latest."""
        if run_id is None:
            run_id = self.latest_id
        elif (owner := owner_of(self.connection, run_id)) != self.monitor.name:
            raise InputError(f"run {run_id} was made by {owner}, not by {self.monitor.name}")
        return runs.by_id(self.connection, self.id, [run_id])[0]

    def recent(self, count: int, up_to: int | None = None) -> list[RunSummary]:
        return runs.latest(self.connection, self.id, count, up_to=up_to)

    def range(self, period: Period, most: int) -> RunRange:
        """The period's runs. If it has no start, that is the last `most` of them."""
        found: RunRange | None = RunRange(0, self.latest_id)
        if period.since or period.until:
            bounds = period.since or EPOCH, period.until or _END_OF_TIME
            found = history.run_range(self.connection, self.id, *bounds)
        if found is None:
            latest = format_time(self.run().started_at, seconds=False)
            raise NoRunsError(
                f"{self.monitor.name} has no run in that period; it last ran {latest}"
            )
        if period.since:
            return found
        return history.last_runs(self.connection, self.id, most, found.last)

    def count(self, wanted: RunRange) -> int:
        return history.count_runs(self.connection, self.id, wanted)

    def runs_in(self, wanted: RunRange) -> Iterator[RunSummary]:
        return history.runs_in(self.connection, self.id, wanted)

    def load_all(self, found: Iterable[RunSummary]) -> Iterator[Run]:
        """The answers of these runs, which are given oldest first."""
        return runs.load(self.connection, self.id, found, self.monitor.judgments)

    def load(self, run_id: int | None = None) -> Run:
        return next(self.load_all([self.run(run_id)]))

    def load_if_kept(self, run_id: int) -> Run | None:
        """The answers of a run, or None if retention has deleted it."""
        return next(self.load_all(runs.by_id(self.connection, self.id, [run_id])), None)

    def documents(self, doc_ids: Iterable[str]) -> dict[str, Document]:
        return find_documents(self.connection, self.id, doc_ids)


def is_firing(state: MonitorState, rule: Rule) -> bool:
    alert_state = state.alerts.get(breach_key(rule))
    return alert_state is not None and alert_state.alert is not None
