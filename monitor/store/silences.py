"""Windows opened from the command line."""

from datetime import datetime

import orjson
from sqlalchemy import Connection, bindparam, insert, select, update

from monitor.model.schedule import Window
from monitor.store.database import inserted_id
from monitor.store.schema import silences

_UNEXPIRED = select(silences).where(silences.c.ends_at > bindparam("now"))


def add(connection: Connection, window: Window) -> int:
    assert isinstance(window.opens, datetime)
    new = insert(silences).values(
        starts_at=window.opens,
        ends_at=window.opens + window.duration,
        matchers=orjson.dumps(window.match).decode(),
        reason=window.reason,
    )
    return inserted_id(connection.execute(new))


def unexpired(connection: Connection, now: datetime) -> dict[int, Window]:
    return {
        row.id: Window(
            row.starts_at,
            row.ends_at - row.starts_at,
            {label: tuple(values) for label, values in orjson.loads(row.matchers).items()},
            row.reason,
        )
        for row in connection.execute(_UNEXPIRED, {"now": now})
    }


def end(connection: Connection, silence_id: int, now: datetime) -> bool:
    """End the silence now, and say whether there was one to end."""
    change = update(silences).where(silences.c.id == silence_id, silences.c.ends_at > now)
    return connection.execute(change.values(ends_at=now)).rowcount == 1
