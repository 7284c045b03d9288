"""A monitor's measures, stages and rules, and the rows that hold their values over time."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import (
    BindParameter,
    Connection,
    Table,
    bindparam,
    delete,
    insert,
    select,
    tuple_,
    update,
)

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

    def close(
        self, connection: Connection, series_id: int, query_keys: Iterable[int], run_id: int
    ) -> None:
        """End the rows in force for these queries."""
        if rows := [{"series": series_id, "key": key, "run": run_id} for key in query_keys]:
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


ANSWERS = VersionedTable(answers, "outcome", "ids", "reason", "texts", "flags")
SCORES = VersionedTable(scores, "value")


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


def end_span(connection: Connection, rule_id: int, end: datetime) -> None:
    """Let the last verdict stand no longer than this."""
    last = connection.execute(_LAST, {"rule": rule_id}).first()
    if last and last.started_at < end < last.ended_at:
        connection.execute(_SET_END, {"span": last.id, "ended_at": end})


def spans_during(
    connection: Connection, rule_id: int, start: datetime, end: datetime
) -> list[Span]:
    """The rule's spans, cut to the period, oldest first. The last may reach into the future."""
    return [
        Span(max(row.started_at, start), min(row.ended_at, end), Verdict(row.verdict))
        for row in connection.execute(_DURING, {"rule": rule_id, "start": start, "end": end})
    ]
