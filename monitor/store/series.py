"""A monitor's measures, stages and rules, and the rows that hold their values over time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BindParameter,
    Connection,
    Select,
    Table,
    bindparam,
    case,
    delete,
    insert,
    select,
    tuple_,
    update,
)

from monitor.model.measure import Floats
from monitor.model.rule import Span, Verdict
from monitor.store.schema import answers, queries, scores, series, spans

# A rule is named by `Rule.key`, and the last stage by FINAL.
Kind = Literal["measure", "stage", "rule"]


def series_ids(connection: Connection, monitor_id: int, kind: Kind) -> dict[str, int]:
    query = select(series.c.name, series.c.id)
    rows = connection.execute(query.where(series.c.monitor_id == monitor_id, series.c.kind == kind))
    return dict(rows.all())


def register_series(
    connection: Connection, monitor_id: int, kind: Kind, names: Iterable[str]
) -> dict[str, int]:
    """All of the monitor's series of this kind, after adding the names that are new."""
    known = series_ids(connection, monitor_id, kind)
    new = [{"monitor_id": monitor_id, "kind": kind, "name": n} for n in names if n not in known]
    if not new:
        return known
    connection.execute(insert(series), new)
    return series_ids(connection, monitor_id, kind)


def rename_series(
    connection: Connection, monitor_id: int, kind: Kind, new_names: Mapping[str, str]
) -> None:
    """Rename these series all at once, so that two may swap. One that is in the way makes room."""
    if not new_names:
        return
    ids = series_ids(connection, monitor_id, kind)
    renamed = {ids[name]: f"{name}~{ids[name]}" for name in new_names.values() if name in ids}
    renamed |= {ids[old]: new for old, new in new_names.items() if old in ids}
    for names in ({key: f"renaming {key}" for key in renamed}, renamed):
        for key, name in names.items():
            connection.execute(update(series).where(series.c.id == key).values(name=name))


class VersionedTable:
    """A table whose rows hold from one run until replaced, so an unchanged query costs nothing.

    Every statement seeks the newest row of each query, so none slows as history grows.
    """

    def __init__(self, table: Table, *value_columns: str) -> None:
        self._columns = ("series_id", "query_key", "since_run", *value_columns)
        self._table = table
        older = table.alias()
        run: BindParameter[int] = bindparam("run")
        series: BindParameter[int] = bindparam("series")
        key: BindParameter[int] = bindparam("key")

        newest = select(older.c.since_run).order_by(older.c.since_run.desc()).limit(1)
        newest = newest.where(older.c.series_id == series)
        in_range = older.c.since_run.between(bindparam("first"), run)
        of_each = newest.where(older.c.query_key == queries.c.id, in_range).correlate(queries)
        wanted = select(queries.c.id, of_each.scalar_subquery())
        ours = queries.c.monitor_id == bindparam("monitor")
        wanted = wanted.where(ours, queries.c.left_run > run).correlate(None)
        values = (queries.c.query_id, *(table.c[name] for name in value_columns))
        judged = select(queries.c.id).where(ours, queries.c.left_run > bindparam("first"))
        self._begun = (
            select(table.c.since_run, *values)
            .join_from(table, queries, queries.c.id == table.c.query_key)
            .where(
                table.c.series_id == series,
                table.c.query_key.in_(judged.correlate(None)),
                table.c.since_run.between(bindparam("first"), run),
            )
        )
        self._in_force = (
            select(*values)
            .join_from(table, queries, queries.c.id == table.c.query_key)
            .where(
                table.c.series_id == series,
                tuple_(table.c.query_key, table.c.since_run).in_(wanted),
                table.c.until_run.is_(None) | (table.c.until_run > run),
            )
        )
        self._close = (
            update(table)
            .where(
                table.c.series_id == series,
                table.c.query_key == key,
                table.c.since_run == newest.where(older.c.query_key == key).scalar_subquery(),
            )
            .values(until_run=run)
        )

    def in_force(
        self, connection: Connection, monitor_id: int, series_id: int, run_id: int, after: int = 0
    ) -> Sequence[Sequence[Any]]:
        """Query ids and their values at a run, leaving out those that held already at `after`."""
        bounds = {"monitor": monitor_id, "series": series_id, "first": after + 1, "run": run_id}
        return connection.execute(self._in_force, bounds).all()

    def begun(
        self, connection: Connection, monitor_id: int, series_id: int, after: int, run_id: int
    ) -> Sequence[Sequence[Any]]:
        """The run, query id and values of each row that began after one run and by another."""
        bounds = {"monitor": monitor_id, "series": series_id, "first": after + 1, "run": run_id}
        return sorted(connection.execute(self._begun, bounds), key=itemgetter(0))

    def close(self, connection: Connection, ended: Iterable[tuple[int, int]], run_id: int) -> None:
        """End the rows in force for these pairs of series id and query key."""
        if rows := [{"series": series, "key": key, "run": run_id} for series, key in ended]:
            connection.execute(self._close, rows)

    def add(self, connection: Connection, rows: list[tuple[Any, ...]]) -> None:
        """Rows of series id, query key, run id and values, straight through the driver.

        A first run writes several rows per query, and SQLAlchemy would triple their cost.
        """
        if rows:
            mark = "?" if connection.dialect.paramstyle == "qmark" else "%s"
            names, marks = ", ".join(self._columns), ", ".join([mark] * len(self._columns))
            statement = f"INSERT INTO {self._table.name} ({names}) VALUES ({marks})"
            connection.exec_driver_sql(statement, rows)


ANSWERS = VersionedTable(answers, "outcome", "ids", "reason", "texts")
SCORES = VersionedTable(scores, "value")
_MEASURES_AT_ONCE = 100  # a statement's columns are limited


def scores_in_force(
    connection: Connection, monitor_id: int, measure_ids: Sequence[int], run_id: int
) -> Iterator[tuple[int, NDArray[np.int64], Floats]]:
    """Each measure with the keys of the queries that it scored at a run, and their scores.

    A row for each query, and not for each score, takes a third of the time of `SCORES.in_force`.
    """
    for start in range(0, len(measure_ids), _MEASURES_AT_ONCE):
        some = measure_ids[start : start + _MEASURES_AT_ONCE]
        bounds = {f"measure_{n}": measure_id for n, measure_id in enumerate(some)}
        bounds |= {"monitor": monitor_id, "run": run_id}
        rows = connection.execute(_scores_by_query(len(some)), bounds).all()
        keys, *columns = np.array(list(map(tuple, rows)), float).reshape(-1, len(some) + 1).T
        for measure_id, values in zip(some, columns, strict=True):
            scored = ~np.isnan(values)
            yield measure_id, keys[scored].astype(np.int64), values[scored]


@cache
def _scores_by_query(measures: int) -> Select[Any]:
    run: BindParameter[int] = bindparam("run")
    holds = scores.c.until_run.is_(None) | (scores.c.until_run > run)
    newest = (
        select(case((holds, scores.c.value)))
        .where(scores.c.query_key == queries.c.id, scores.c.since_run <= run)
        .order_by(scores.c.since_run.desc())
        .limit(1)
    )
    columns = (
        newest.where(scores.c.series_id == bindparam(f"measure_{n}")).scalar_subquery()
        for n in range(measures)
    )
    ours = queries.c.monitor_id == bindparam("monitor")
    return select(queries.c.id, *columns).where(ours, queries.c.left_run > run)


# Spans say how long each verdict stood. Budgets and reports read these few rows, not every run.
_OF_RULE = select(spans).where(spans.c.series_id == bindparam("rule"))
_LAST = _OF_RULE.order_by(spans.c.ended_at.desc(), spans.c.id.desc()).limit(1)
_DURING = _OF_RULE.where(
    spans.c.ended_at > bindparam("start"), spans.c.started_at < bindparam("end")
).order_by(spans.c.ended_at)
_SET_END = update(spans).where(spans.c.id == bindparam("span"))


def extend_span(connection: Connection, rule_id: int, span: Span) -> None:
    """Record a run's verdict, which stands until the next run or, at most, the span's end."""
    last = connection.execute(_LAST, {"rule": rule_id}).first()
    if last and last.started_at > span.start:  # the clock was ahead, so that time never passed
        future = (spans.c.series_id == rule_id) & (spans.c.started_at > span.start)
        connection.execute(delete(spans).where(future))
        last = connection.execute(_LAST, {"rule": rule_id}).first()
    if last and last.ended_at >= span.start:
        continues = last.verdict == span.verdict
        end = span.end if continues else span.start
        connection.execute(_SET_END, {"span": last.id, "ended_at": end})
        if continues:
            return
    row = {"started_at": span.start, "ended_at": span.end, "verdict": span.verdict.value}
    connection.execute(insert(spans), {"series_id": rule_id, **row})


def spans_during(
    connection: Connection, rule_id: int, start: datetime, end: datetime
) -> list[Span]:
    """The rule's spans, cut to the period, oldest first. The last may reach into the future."""
    return [
        Span(max(row.started_at, start), min(row.ended_at, end), Verdict(row.verdict))
        for row in connection.execute(_DURING, {"rule": rule_id, "start": start, "end": end})
    ]
