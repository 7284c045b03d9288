"""Messages waiting to be delivered, in the order in which they were written."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from monitor.model.alerts import Notification
from monitor.store.columns import from_json, to_json
from monitor.store.schema import outbox

_PENDING = outbox.c.finished_at.is_(None)


class Message(NamedTuple):
    """`rejected` says that the receiver refused it for good, so it is set aside."""

    id: int
    notification: Notification
    rejected: bool = False


class Backlog(NamedTuple):
    pending: int
    oldest: datetime


def add(connection: Connection, notifications: Sequence[Notification], now: datetime) -> None:
    rows = [
        {"receiver": n.receiver, "created_at": now, "notification": to_json(n), "rejected": False}
        for n in notifications
    ]
    if rows:
        connection.execute(insert(outbox), rows)


def pending(connection: Connection, receiver: str) -> list[Message]:
    query = select(outbox).where(outbox.c.receiver == receiver, _PENDING).order_by(outbox.c.id)
    return [
        Message(row.id, from_json(Notification, row.notification), row.rejected)
        for row in connection.execute(query)
    ]


def finish(connection: Connection, message_ids: Sequence[int], now: datetime) -> None:
    connection.execute(update(outbox).where(outbox.c.id.in_(message_ids)).values(finished_at=now))


def note_failure(connection: Connection, message_id: int, error: str, *, rejected: bool) -> None:
    change = update(outbox).where(outbox.c.id == message_id)
    connection.execute(change.values(last_error=error, rejected=rejected))


def reconsider(connection: Connection, receiver: str) -> None:
    """Queue the receiver's rejected messages again."""
    change = update(outbox).where(outbox.c.receiver == receiver, _PENDING, outbox.c.rejected)
    connection.execute(change.values(rejected=False))


def backlogs(connection: Connection) -> dict[str, Backlog]:
    query = select(outbox.c.receiver, func.count(), func.min(outbox.c.created_at)).where(_PENDING)
    rows = connection.execute(query.group_by(outbox.c.receiver))
    return {receiver: Backlog(count, oldest) for receiver, count, oldest in rows}
