"""Scores and verdicts over time. Each read seeks its period, so other history costs nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Double,
    ScalarSelect,
    Select,
    case,
    cast,
    extract,
    func,
    select,
)

from monitor.model.event import RunEvent
from monitor.model.measure import Floats
from monitor.model.rule import WORST_FIRST, GroupResult, RuleStatus, Verdict
from monitor.model.run import RunSummary
from monitor.store import runs as run_rows
from monitor.store.schema import (
    from_json,
    means,
    monitors,
    queries,
    runs,
    scores,
    series,
    spans,
    verdicts,
)
from monitor.store.series import series_ids

_RUNS_PER_PAGE = 500


class RunRange(NamedTuple):
    """The ids of a monitor's first and last run in some period."""

    first: int
    last: int


class Step(NamedTuple):
    """A score that holds from this run until the next step. None: failed, skipped or not asked."""

    run_id: int
    started_at: datetime
    value: float | None


def run_range(
    connection: Connection, monitor_id: int, start: datetime, end: datetime
) -> RunRange | None:
    within = select(runs.c.id).where(
        runs.c.monitor_id == monitor_id, runs.c.started_at.between(start, end)
    )
    order = runs.c.started_at, runs.c.id
    first = connection.scalar(within.order_by(*order).limit(1))
    last = connection.scalar(within.order_by(*(column.desc() for column in order)).limit(1))
    return None if first is None or last is None else RunRange(*sorted((first, last)))


def last_runs(connection: Connection, monitor_id: int, count: int, up_to: int) -> RunRange:
    """The range of `count` runs that ends with a stored one, or of as many as there are."""
    earlier = select(runs.c.id).where(runs.c.monitor_id == monitor_id, runs.c.id <= up_to)
    latest = earlier.order_by(runs.c.id.desc()).limit(count).subquery()
    return RunRange(connection.execute(select(func.min(latest.c.id))).scalar_one(), up_to)


def count_runs(connection: Connection, monitor_id: int, wanted: RunRange) -> int:
    query = select(func.count()).where(runs.c.monitor_id == monitor_id, runs.c.id.between(*wanted))
    return connection.execute(query).scalar_one()


def runs_in(connection: Connection, monitor_id: int, wanted: RunRange) -> Iterator[RunSummary]:
    """Oldest first, read a page at a time."""
    ours = select(runs.c.id).where(runs.c.monitor_id == monitor_id).order_by(runs.c.id)
    first = wanted.first
    while ids := connection.scalars(
        ours.where(runs.c.id.between(first, wanted.last)).limit(_RUNS_PER_PAGE)
    ).all():
        yield from run_rows.latest(connection, monitor_id, len(ids), up_to=ids[-1])
        first = ids[-1] + 1


def monitor_of(connection: Connection, run_id: int) -> str | None:
    """The name of the monitor that made a run."""
    query = select(monitors.c.name).join(runs).where(runs.c.id == run_id)
    return connection.scalars(query).first()


def mean_history(
    connection: Connection, monitor_id: int, measure: str, wanted: RunRange
) -> dict[int, float]:
    """A measure's mean by run id. A run that scored no query has none."""
    query = select(means.c.run_id, means.c.value).where(
        means.c.series_id == series_ids(connection, monitor_id, "measure").get(measure, 0),
        means.c.run_id.between(*wanted),
    )
    return dict(connection.execute(query).all())


def query_history(
    connection: Connection,
    monitor_id: int,
    query_id: str,
    measure: str,
    start: datetime,
    end: datetime,
) -> list[Step]:
    """A query's score at the period's first run, and each change up to its last."""
    wanted = run_range(connection, monitor_id, start, end)
    return query_steps(connection, monitor_id, query_id, measure, wanted) if wanted else []


def query_steps(
    connection: Connection, monitor_id: int, query_id: str, measure: str, wanted: RunRange
) -> list[Step]:
    """Like `query_history`, for a range of runs."""
    ours = select(queries.c.id).where(queries.c.monitor_id == monitor_id)
    key = connection.scalar(ours.where(queries.c.query_id == query_id))
    series_id = series_ids(connection, monitor_id, "measure").get(str(measure), 0)
    of_query = scores.c.series_id == series_id, scores.c.query_key == (key or 0)
    begun = select(scores.c.since_run).where(*of_query, scores.c.since_run <= wanted.first)
    since = connection.scalar(begun.order_by(scores.c.since_run.desc()).limit(1)) or wanted.first

    opening, closing = runs.alias(), runs.alias()
    opens = case((scores.c.since_run < wanted.first, wanted.first), else_=scores.c.since_run)
    rows = connection.execute(
        select(opening.c.id, opening.c.started_at, scores.c.value)
        .add_columns(closing.c.id, closing.c.started_at)
        .join_from(scores, opening, opening.c.id == _first_run_from(monitor_id, opens))
        .outerjoin(closing, closing.c.id == _first_run_from(monitor_id, scores.c.until_run))
        .where(*of_query, scores.c.since_run.between(since, wanted.last))
        .order_by(scores.c.since_run)
    )
    first = run_rows.by_id(connection, monitor_id, [wanted.first])
    steps = {run.run_id: Step(run.run_id, run.started_at, None) for run in first}
    for opened, opened_at, value, closed, closed_at in rows:
        steps[opened] = Step(opened, opened_at, value)
        if closed is not None and wanted.first <= closed <= wanted.last:
            steps[closed] = Step(closed, closed_at, None)
        elif closed is not None and closed < wanted.first:
            steps[opened] = Step(opened, opened_at, None)
    return _changes([steps[run_id] for run_id in sorted(steps)])


def _first_run_from(monitor_id: int, run_id: ColumnElement[Any]) -> ScalarSelect[Any]:
    """Retention may have deleted the very run at which a score changed."""
    later = runs.alias()
    found = select(later.c.id).where(later.c.monitor_id == monitor_id, later.c.id >= run_id)
    return found.order_by(later.c.id).limit(1).correlate(scores).scalar_subquery()


def _changes(steps: list[Step]) -> list[Step]:
    return [step for at, step in enumerate(steps) if not at or step.value != steps[at - 1].value]


def verdicts_at(connection: Connection, monitor_id: int, run_id: int) -> dict[str, RuleStatus]:
    """Each rule's verdict on one run, by `Rule.key`."""
    query = select(series.c.name, verdicts.c.verdict, verdicts.c.value, verdicts.c.by_group).where(
        series.c.monitor_id == monitor_id,
        series.c.kind == "rule",
        verdicts.c.series_id == series.c.id,
        verdicts.c.run_id == run_id,
    )
    return {
        key: RuleStatus(Verdict(verdict), value, _groups(by_group))
        for key, verdict, value, by_group in connection.execute(query)
    }


def thresholds_at(connection: Connection, monitor_id: int, run_id: int) -> dict[str, float | None]:
    """The threshold that each rule judged one run by, if that was recorded, by `Rule.key`."""
    query = select(series.c.name, verdicts.c.threshold).where(
        series.c.monitor_id == monitor_id,
        series.c.kind == "rule",
        verdicts.c.series_id == series.c.id,
        verdicts.c.run_id == run_id,
    )
    return dict(connection.execute(query).all())


def run_after(connection: Connection, monitor_id: int, run_id: int) -> int | None:
    later = select(runs.c.id).where(runs.c.monitor_id == monitor_id, runs.c.id > run_id)
    return connection.scalars(later.order_by(runs.c.id).limit(1)).first()


def _groups(stored: str | None) -> tuple[GroupResult, ...]:
    groups = orjson.loads(stored or "{}").items()
    return tuple(GroupResult(name, Verdict(verdict), value) for name, (verdict, value) in groups)


def events_in(connection: Connection, monitor_id: int, wanted: RunRange) -> dict[int, RunEvent]:
    """Harmless changes by run id. Of several rules' accounts, one that knows the score is kept."""
    query = select(verdicts.c.run_id, verdicts.c.event).where(
        verdicts.c.series_id.in_(series_ids(connection, monitor_id, "rule").values()),
        verdicts.c.run_id.between(*wanted),
        verdicts.c.event.is_not(None),
    )
    found = [(run_id, from_json(RunEvent, event)) for run_id, event in connection.execute(query)]
    return dict(sorted(found, key=lambda one: (one[0], one[1].score_change is not None)))


def last_pass(
    connection: Connection, monitor_id: int, rule_key: str, run: RunSummary
) -> int | None:
    """The last run before this one that passed a rule. Spans find it without reading every run."""
    rule_id = series_ids(connection, monitor_id, "rule").get(rule_key, 0)
    passed = select(spans.c.ended_at).where(
        spans.c.series_id == rule_id,
        spans.c.ended_at <= run.started_at,
        spans.c.verdict == Verdict.PASS.value,
    )
    ended_at = connection.scalar(passed.order_by(spans.c.ended_at.desc()).limit(1))
    if ended_at is None:
        return None
    before = select(runs.c.id).where(runs.c.monitor_id == monitor_id, runs.c.started_at < ended_at)
    return connection.scalars(before.order_by(runs.c.started_at.desc()).limit(1)).first()


Ints = NDArray[np.int64]

BEST_FIRST = WORST_FIRST[::-1]
_GRAVITY = case({v.value: at for at, v in enumerate(BEST_FIRST)}, value=verdicts.c.verdict)


@dataclass(frozen=True, eq=False)
class RunLine:
    """Runs in order of time. `times` are whole seconds since 1970, and `failed` counts queries."""

    ids: Ints
    times: Floats
    judgment_sets: Ints
    failed: Floats


def first_run_at(connection: Connection, monitor_id: int) -> datetime | None:
    query = select(func.min(runs.c.started_at)).where(runs.c.monitor_id == monitor_id)
    first: datetime | None = connection.scalar(query)
    return first


def run_line(connection: Connection, monitor_id: int, start: datetime, end: datetime) -> RunLine:
    seconds = cast(extract("epoch", runs.c.started_at), Double)
    query = select(runs.c.id, seconds, runs.c.judgment_set_id, runs.c.failed).where(
        runs.c.monitor_id == monitor_id, runs.c.started_at.between(start, end)
    )
    ids, times, sets, failed = _numbers(connection, query.order_by(runs.c.started_at, runs.c.id)).T
    return RunLine(ids.astype(np.int64), np.floor(times), sets.astype(np.int64), failed)


def mean_values(connection: Connection, series_id: int | None, line: RunLine) -> Floats:
    """A measure's mean in each run, or NaN."""
    return _per_run(connection, series_id, line, means.c.value)[:, 0]


def rule_values(
    connection: Connection, series_id: int | None, line: RunLine
) -> tuple[Floats, Floats, Floats]:
    """A rule's value, its verdict's place in `BEST_FIRST` and its threshold in each run, or NaN."""
    found = _per_run(connection, series_id, line, verdicts.c.value, _GRAVITY, verdicts.c.threshold)
    return found[:, 0], found[:, 1], found[:, 2]


def _per_run(
    connection: Connection,
    series_id: int | None,
    line: RunLine,
    value: Column[float],
    *others: ColumnElement[Any],
) -> Floats:
    """A row of numbers for each of the line's runs, from the table that holds `value`."""
    table, found = value.table, np.full((len(line.ids), 1 + len(others)), np.nan)
    if series_id is None or not len(line.ids):
        return found
    query = select(table.c.run_id, value, *others).where(
        table.c.series_id == series_id,
        table.c.run_id.between(int(line.ids.min()), int(line.ids.max())),
    )
    rows = _numbers(connection, query.order_by(table.c.run_id))
    if len(rows):
        at = np.searchsorted(rows[:, 0], line.ids).clip(max=len(rows) - 1)
        stored = rows[at, 0] == line.ids
        found[stored] = rows[at[stored], 1:]
    return found


def _numbers(connection: Connection, query: "Select[*tuple[Any, ...]]") -> Floats:
    """From the driver's own tuples: SQLAlchemy's rows would double the time of a month's chart."""
    with connection.execute(query) as result:
        rows = np.array(result.cursor.fetchall(), np.float64)
    return rows.reshape(-1, len(query.selected_columns))
