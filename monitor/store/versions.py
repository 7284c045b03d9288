"""Tables whose rows hold from one run until replaced, so that an unchanged query costs nothing.

Every statement seeks the newest row of each query, so none slows as history grows.
"""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import BindParameter, Connection, Table, bindparam, select, tuple_, update

from monitor.store import schema


class Versions:
    def __init__(self, table: Table, *value_columns: str) -> None:
        self._columns = ("series_id", "query_key", "since_run", *value_columns)
        self._table = table
        queries, older = schema.queries, table.alias()
        run: BindParameter[int] = bindparam("run")
        series: BindParameter[int] = bindparam("series")
        key: BindParameter[int] = bindparam("key")

        newest = select(older.c.since_run).order_by(older.c.since_run.desc()).limit(1)
        newest = newest.where(older.c.series_id == series)
        in_range = older.c.since_run.between(bindparam("first"), run)
        of_each = newest.where(older.c.query_key == queries.c.id, in_range).correlate(queries)
        wanted = select(queries.c.id, of_each.scalar_subquery())
        wanted = wanted.where(queries.c.monitor_id == bindparam("monitor")).correlate(None)
        self._in_force = (
            select(queries.c.query_id, *(table.c[name] for name in value_columns))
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
        self, connection: Connection, series_id: int, query_keys: Sequence[int], run_id: int
    ) -> None:
        if query_keys:
            rows = [{"series": series_id, "key": key, "run": run_id} for key in query_keys]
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


ANSWERS = Versions(schema.answers, "outcome", "ids", "reason")
SCORES = Versions(schema.scores, "value")
