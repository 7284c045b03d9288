"""Messages waiting to be delivered, in the order in which they were written."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from monitor.model.alert import Notification
from monitor.store.columns import from_json, to_json
from monitor.store.schema import outbox

_PENDING = outbox.c.finished_at.is_(None)


class Backlog(NamedTuple):
    pending: int
    oldest: datetime


def add(connection: Connection, notifications: Sequence[Notification], now: datetime) -> None:
    rows = [
        {"receiver": n.receiver, "created_at": now, "notification": to_json(n)}
        for n in notifications
    ]
    if rows:
        connection.execute(insert(outbox), rows)


def pending(connection: Connection, receiver: str) -> dict[int, Notification]:
    query = select(outbox).where(outbox.c.receiver == receiver, _PENDING).order_by(outbox.c.id)
    return {row.id: from_json(Notification, row.notification) for row in connection.execute(query)}


def readdress(connection: Connection, monitor: str, new_names: Mapping[str, str]) -> None:
    """Hand the monitor's waiting messages on to their receivers' new names."""
    for old, new in new_names.items():
        for message_id, message in pending(connection, old).items():
            if message.alert.labels["monitor"] == monitor:
                row = {"receiver": new, "notification": to_json(replace(message, receiver=new))}
                connection.execute(update(outbox).where(outbox.c.id == message_id), row)


def is_pending(connection: Connection, message_id: int) -> bool:
    query = select(outbox.c.id).where(outbox.c.id == message_id, _PENDING)
    return connection.execute(query).first() is not None


def finish(connection: Connection, message_ids: Collection[int], now: datetime) -> None:
    if message_ids:
        change = update(outbox).where(outbox.c.id.in_(message_ids))
        connection.execute(change.values(finished_at=now))


def backlogs(connection: Connection) -> dict[str, Backlog]:
    query = select(outbox.c.receiver, func.count(), func.min(outbox.c.created_at)).where(_PENDING)
    rows = connection.execute(query.group_by(outbox.c.receiver))
    return {receiver: Backlog(count, oldest) for receiver, count, oldest in rows}
