"""A period's runs as arrays, for charts. Each read is one index range."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, select

from monitor.model.answers import Floats
from monitor.store.schema import means, runs, verdicts

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class RunLine:
    """Runs in order of time. `times` are seconds since 1970, and `failed` counts queries."""

    ids: Ints
    times: Floats
    judgment_sets: Ints
    failed: Floats


def first_run_at(connection: Connection, monitor_id: int) -> datetime | None:
    query = select(func.min(runs.c.started_at)).where(runs.c.monitor_id == monitor_id)
    return connection.scalar(query)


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


class _PerRun:
    """Reads columns of a table that has a row per series and run."""

    def __init__(self, table: Table, *columns: ColumnElement[object]) -> None:
        self._width = len(columns)
        self._query = (
            select(table.c.run_id, *columns)
            .where(table.c.series_id == bindparam("series"))
            .where(table.c.run_id.between(bindparam("first"), bindparam("last")))
            .order_by(table.c.run_id)
        )

    def read(
        self, connection: Connection, series_id: int | None, line: RunLine
    ) -> list[NDArray[np.object_]]:
        """Each column in the line's order, with None for a run that has no row."""
        rows = []
        if series_id is not None and len(line.ids):
            first, last = int(line.ids.min()), int(line.ids.max())
            bounds = {"series": series_id, "first": first, "last": last}
            rows = list(connection.execute(self._query, bounds).all())
        if not rows:
            return [np.full(len(line.ids), None)] * self._width
        run_ids, *columns = zip(*rows, strict=True)
        stored = np.array(run_ids)
        at = np.searchsorted(stored, line.ids).clip(max=len(stored) - 1)
        at[stored[at] != line.ids] = len(stored)
        return [np.array([*column, None], object)[at] for column in columns]


_MEANS = _PerRun(means, means.c.value)
_VERDICTS = _PerRun(verdicts, verdicts.c.value, verdicts.c.verdict)


def mean_values(connection: Connection, series_id: int | None, line: RunLine) -> Floats:
    """A measure's mean in each run, or NaN."""
    (values,) = _MEANS.read(connection, series_id, line)
    return values.astype(np.float64)


def rule_values(
    connection: Connection, series_id: int | None, line: RunLine
) -> tuple[Floats, NDArray[np.object_]]:
    """A rule's value in each run, or NaN, and its verdict as text, or None."""
    values, found = _VERDICTS.read(connection, series_id, line)
    return values.astype(np.float64), found
