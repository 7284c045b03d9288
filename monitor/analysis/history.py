"""A monitor's means, or one query's scores, run by run."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from operator import attrgetter

from monitor.analysis.archive import Archive
from monitor.analysis.lookup import find_measure, find_query
from monitor.analysis.report import is_fault
from monitor.model.errors import InputError
from monitor.model.event import RunEvent
from monitor.model.incident import FIRES_WITHIN, Acceptance, Deploy
from monitor.model.judgments import Query
from monitor.model.schedule import Trigger
from monitor.store import history
from monitor.store.events import acceptances_during, deploys_during, incidents_during
from monitor.store.history import RunRange
from monitor.store.queries import query_keys
from monitor.store.series import series_ids
from monitor.text import listed

_MOST_DEPLOYS = 100_000


@dataclass(frozen=True)
class IncidentStart:
    """An incident that began with a run, and the last deploy before that."""

    id: str
    alertname: str
    deploy: Deploy | None


@dataclass(frozen=True)
class RunScores:
    """One run's scores, less any not measured. `judgments` numbers the version then in force.

    `deploys` are the labels of those marked since the run before. `accepted` are the uses of
    `accept` that made it the normal.
    """

    run_id: int
    started_at: datetime
    trigger: Trigger
    scored: int
    failed: int
    judgments: int
    scores: Mapping[str, float]
    event: RunEvent | None = None
    deploys: tuple[str, ...] = ()
    incidents: tuple[IncidentStart, ...] = ()
    accepted: tuple[Acceptance, ...] = ()


@dataclass(frozen=True)
class ScoreHistory:
    """Scores run by run, oldest first: one query's, or the means if there is no `query_id`."""

    monitor: str
    query_id: str | None
    query: str | None
    measures: tuple[str, ...]
    runs: tuple[RunScores, ...]


def score_history_of(
    archive: Archive, wanted: RunRange, measures: Sequence[str] = (), query: str | None = None
) -> ScoreHistory:
    """By default, of the measures that the monitor has now."""
    names = _stored_measures(archive, measures)
    subject = None if query is None else _query(archive, query)
    readers = {name: _reader(archive, wanted, name, subject) for name in names}
    events = history.events_in(archive.connection, archive.id, wanted)
    runs = tuple(
        RunScores(
            run.run_id,
            run.started_at,
            run.trigger,
            run.counts.scored,
            run.counts.failed,
            run.judgment_set_id,
            {name: value for name in names if (value := readers[name](run.run_id)) is not None},
            events.get(run.run_id),
        )
        for run in archive.runs_in(wanted)
    )
    query_id, text = (subject.id, subject.text) if subject else (None, None)
    return ScoreHistory(archive.monitor.name, query_id, text, names, _with_marks(archive, runs))


def _with_marks(archive: Archive, found: Sequence[RunScores]) -> tuple[RunScores, ...]:
    """The runs, with each deploy and each incident's start on the first run to follow it."""
    runs, times = list(found), [run.started_at for run in found]
    if not runs:
        return ()
    since = archive.recent(2, runs[0].run_id)[0].started_at
    name, connection = archive.monitor.name, archive.connection
    for deploy in deploys_during(connection, name, since, times[-1], _MOST_DEPLOYS):
        at = bisect_left(times, deploy.deployed_at)
        runs[at] = replace(runs[at], deploys=(*runs[at].deploys, deploy.label))
    for incident in incidents_during(connection, archive.id, times[0], times[-1] + FIRES_WITHIN):
        alertname = incident.alert.labels["alertname"]
        if is_fault(alertname) and times[0] <= incident.began_at <= times[-1]:
            at = bisect_left(times, incident.began_at)
            start = IncidentStart(incident.id, alertname, incident.deploy)
            runs[at] = replace(runs[at], incidents=(*runs[at].incidents, start))
    positions = {run.run_id: at for at, run in enumerate(runs)}
    for accepted in acceptances_during(
        connection, archive.id, times[0], datetime(9999, 1, 1, tzinfo=UTC)
    ):
        if accepted.run_id in positions:
            at = positions[accepted.run_id]
            runs[at] = replace(runs[at], accepted=(*runs[at].accepted, accepted))
    return tuple(runs)


def _stored_measures(archive: Archive, typed: Sequence[str]) -> tuple[str, ...]:
    stored = series_ids(archive.connection, archive.id, "measure")
    names = [name if name in stored else str(find_measure(archive.monitor, name)) for name in typed]
    if missing := [name for name in names if name not in stored]:
        raise InputError(f"{missing[0]} was never stored; the runs have {listed(list(stored), 10)}")
    current = [str(measure) for measure in archive.monitor.measures if str(measure) in stored]
    return tuple(dict.fromkeys(names or current or stored))


def _query(archive: Archive, name: str) -> Query:
    """A query that has left the judgments keeps its history, under its id."""
    judgments = archive.monitor.judgments
    if name not in judgments.positions and name in query_keys(archive.connection, archive.id):
        return Query(name, "")
    return find_query(judgments, name)


def _reader(
    archive: Archive, wanted: RunRange, measure: str, query: Query | None
) -> Callable[[int], float | None]:
    if query is None:
        return history.mean_history(archive.connection, archive.id, measure, wanted).get
    steps = history.query_steps(archive.connection, archive.id, query.id, measure, wanted)
    return lambda run_id: steps[bisect_right(steps, run_id, key=attrgetter("run_id")) - 1].value
