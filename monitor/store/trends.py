"""A period's runs as arrays, for charts. Each read is one index range."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Double,
    Select,
    case,
    cast,
    extract,
    func,
    select,
)

from monitor.model.answers import Floats
from monitor.model.rules import Verdict
from monitor.store.schema import means, runs, series, verdicts

Ints = NDArray[np.int64]

BEST_FIRST = (Verdict.PASS, Verdict.LEARNING, Verdict.UNKNOWN, Verdict.BREACH)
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
