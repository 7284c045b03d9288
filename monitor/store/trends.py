"""A period's runs as arrays, for charts. Each read is one index range."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Column, ColumnElement, Connection, case, func, select

from monitor.model.answers import Floats
from monitor.model.rules import Verdict
from monitor.store.schema import means, runs, series, verdicts

Ints = NDArray[np.int64]

BEST_FIRST = (Verdict.PASS, Verdict.LEARNING, Verdict.UNKNOWN, Verdict.BREACH)
_GRAVITY = case({v.value: at for at, v in enumerate(BEST_FIRST)}, value=verdicts.c.verdict)


@dataclass(frozen=True, eq=False)
class RunLine:
    """Runs in order of time. `times` are seconds since 1970, and `failed` counts queries."""

    ids: Ints
    times: Floats
    judgment_sets: Ints
    failed: Floats


def first_run_at(connection: Connection, monitor_id: int) -> datetime | None:
    query = select(func.min(runs.c.started_at)).where(runs.c.monitor_id == monitor_id)
    first: datetime | None = connection.scalar(query)
    return first


def measures_of(connection: Connection, monitor_id: int, run_id: int) -> set[str]:
    """The measures by which a run scored any query."""
    query = select(series.c.name).where(
        series.c.monitor_id == monitor_id,
        series.c.kind == "measure",
        means.c.series_id == series.c.id,
        means.c.run_id == run_id,
    )
    return set(connection.scalars(query))


def run_line(connection: Connection, monitor_id: int, start: datetime, end: datetime) -> RunLine:
    query = select(runs.c.id, runs.c.started_at, runs.c.judgment_set_id, runs.c.failed).where(
        runs.c.monitor_id == monitor_id, runs.c.started_at.between(start, end)
    )
    rows = connection.execute(query.order_by(runs.c.started_at, runs.c.id)).all()
    ids, moments, sets, failed = zip(*rows, strict=True) if rows else [()] * 4
    return RunLine(
        np.array(ids, np.int64),
        np.array([moment.timestamp() for moment in moments], np.float64),
        np.array(sets, np.int64),
        np.array(failed, np.float64),
    )


def mean_values(connection: Connection, series_id: int | None, line: RunLine) -> Floats:
    """A measure's mean in each run, or NaN."""
    return _per_run(connection, series_id, line, means.c.value)[:, 0]


def rule_values(
    connection: Connection, series_id: int | None, line: RunLine
) -> tuple[Floats, Floats]:
    """A rule's value in each run and its verdict's place in `BEST_FIRST`, or NaN."""
    found = _per_run(connection, series_id, line, verdicts.c.value, _GRAVITY)
    return found[:, 0], found[:, 1]


def _per_run(
    connection: Connection,
    series_id: int | None,
    line: RunLine,
    value: Column[float],
    *others: ColumnElement[int],
) -> Floats:
    """A row of numbers for each of the line's runs, from the table that holds `value`."""
    table, found = value.table, np.full((len(line.ids), 1 + len(others)), np.nan)
    if series_id is None or not len(line.ids):
        return found
    query = select(table.c.run_id, value, *others).where(
        table.c.series_id == series_id,
        table.c.run_id.between(int(line.ids.min()), int(line.ids.max())),
    )
    # The driver's own tuples: SQLAlchemy's rows would double the time of a month's chart.
    with connection.execute(query.order_by(table.c.run_id)) as result:
        rows = np.array(result.cursor.fetchall(), np.float64)
    if len(rows):
        at = np.searchsorted(rows[:, 0], line.ids).clip(max=len(rows) - 1)
        stored = rows[at, 0] == line.ids
        found[stored] = rows[at[stored], 1:]
    return found
