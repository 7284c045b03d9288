"""How large the database is, and how fast it grows."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from monitor.store import schema

_DAY = timedelta(days=1)


class Growth(NamedTuple):
    """The database's bytes, and those per day of its runs, once the runs cover a day."""

    size: int
    per_day: int | None


def measure_growth(connection: Connection, now: datetime) -> Growth:
    size, runs = _size(connection), schema.runs.c
    first_run = connection.scalar(select(runs.started_at).order_by(runs.id).limit(1))
    days = (now - first_run) / _DAY if first_run else 0
    return Growth(size, round(size / days) if days >= 1 else None)


def _size(connection: Connection) -> int:
    if connection.dialect.name == "sqlite":
        pages, free_pages, page_size = (
            int(connection.exec_driver_sql(f"PRAGMA {name}").scalar_one())
            for name in ("page_count", "freelist_count", "page_size")
        )
        return (pages - free_pages) * page_size
    sizes = (func.pg_total_relation_size(func.to_regclass(name)) for name in schema.metadata.tables)
    return sum(connection.execute(select(*sizes)).one())
