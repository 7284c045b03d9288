"""Finding a monitor's runs. Their order is by id, never by clock."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, Row, bindparam, select

from monitor.model.assessment import QueryCounts
from monitor.model.runs import StoredRun, Trigger
from monitor.store.schema import runs

# Each run executes these. Building a statement takes longer than executing it.
_OF_MONITOR = runs.c.monitor_id == bindparam("monitor")
_AT_SLOT = select(runs.c.id).where(_OF_MONITOR, runs.c.slot_ms == bindparam("slot"))
_LATEST = select(runs).where(_OF_MONITOR).order_by(runs.c.id.desc()).limit(bindparam("count"))


def slot_ms(slot: datetime) -> int:
    return round(slot.timestamp() * 1000)


def has_slot(connection: Connection, monitor_id: int, slot: datetime) -> bool:
    return connection.scalar(_AT_SLOT, {"monitor": monitor_id, "slot": slot_ms(slot)}) is not None


def by_id(connection: Connection, monitor_id: int, ids: Collection[int]) -> list[StoredRun]:
    return _where(connection, monitor_id, runs.c.id.in_(ids)) if ids else []


def during(
    connection: Connection, monitor_id: int, start: datetime, end: datetime
) -> list[StoredRun]:
    return _where(connection, monitor_id, runs.c.started_at.between(start, end))


def latest(
    connection: Connection, monitor_id: int, count: int, *, up_to: int | None = None
) -> list[StoredRun]:
    """The last runs, or the last up to and including a given one, oldest first."""
    query = _LATEST if up_to is None else _LATEST.where(runs.c.id <= up_to)
    rows = connection.execute(query, {"monitor": monitor_id, "count": count}).all()
    return [_run(row) for row in reversed(rows)]


def _where(connection: Connection, monitor_id: int, test: ColumnElement[bool]) -> list[StoredRun]:
    # Sorted here: ORDER BY id would lead SQLite to walk all of the monitor's runs.
    rows = connection.execute(select(runs).where(runs.c.monitor_id == monitor_id, test))
    return sorted(map(_run, rows), key=lambda run: run.id)


def _run(row: Row[Any]) -> StoredRun:
    return StoredRun(
        row.id,
        Trigger(row.trigger),
        row.started_at,
        row.duration,
        QueryCounts(row.scored, row.failed, row.skipped),
        row.judgment_set_id,
        tuple(orjson.loads(row.stages)),
    )
