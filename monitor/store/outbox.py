"""Messages waiting to be delivered, in the order in which they were written."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from monitor.model.alert import Notification, Route
from monitor.store.schema import from_json, outbox, to_json

_PENDING = outbox.c.finished_at.is_(None)


class Backlog(NamedTuple):
    """How many of a monitor's messages wait for a destination, and since when."""

    destination: str
    monitor: str
    pending: int
    oldest: datetime


def add(
    connection: Connection, monitor: str, notifications: Sequence[Notification], now: datetime
) -> None:
    """`monitor` is its present name. An alert keeps the labels that it fired with."""
    if rows := [{"created_at": now, "monitor": monitor, **_columns(n)} for n in notifications]:
        connection.execute(insert(outbox), rows)


def _columns(message: Notification) -> dict[str, str]:
    return {"destination": message.destination, "notification": to_json(message)}


def pending(
    connection: Connection, monitors: Collection[str], wanted: Callable[[str], bool]
) -> dict[int, Notification]:
    """These monitors' waiting messages by id, for the destinations that are wanted."""
    ours = select(outbox).where(outbox.c.monitor.in_(monitors), _PENDING)
    waiting_for = connection.scalars(ours.with_only_columns(outbox.c.destination).distinct())
    query = ours.where(outbox.c.destination.in_(list(filter(wanted, waiting_for))))
    rows = connection.execute(query.order_by(outbox.c.id))
    return {row.id: from_json(Notification, row.notification) for row in rows}


def written_with(connection: Connection, message_id: int) -> list[Notification]:
    """The messages, sent or not, that were queued at the same moment as this one."""
    moment = connection.scalar(select(outbox.c.created_at).where(outbox.c.id == message_id))
    texts = connection.scalars(select(outbox.c.notification).where(outbox.c.created_at == moment))
    return [from_json(Notification, text) for text in texts]


def readdress(connection: Connection, messages: Mapping[int, Notification], route: Route) -> None:
    for message_id, message in messages.items():
        moved = replace(message, receiver=route.receiver, destination=route.destination)
        connection.execute(update(outbox).where(outbox.c.id == message_id), _columns(moved))


def is_pending(connection: Connection, message_id: int) -> bool:
    query = select(outbox.c.id).where(outbox.c.id == message_id, _PENDING)
    return connection.execute(query).first() is not None


def finish(connection: Connection, message_ids: Collection[int], now: datetime) -> None:
    if message_ids:
        change = update(outbox).where(outbox.c.id.in_(message_ids))
        connection.execute(change.values(finished_at=now))


def backlogs(connection: Connection) -> list[Backlog]:
    groups = outbox.c.destination, outbox.c.monitor
    query = select(*groups, func.count(), func.min(outbox.c.created_at)).where(_PENDING)
    return [Backlog(*row) for row in connection.execute(query.group_by(*groups))]
