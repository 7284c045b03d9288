"""Each monitor's ratings, in the order in which they were given. No row is changed or pruned."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection, insert, select

from monitor.model.alert import short_hash
from monitor.model.rating import Rating, RatingKind
from monitor.store import monitors
from monitor.store.schema import from_json, ratings, to_json

_MOVES = ""  # the key of every move


def add_ratings(connection: Connection, monitor: str, given: Iterable[Rating]) -> int:
    """Store those that do not just repeat their rater's last word, and say how many they were."""
    # The lock keeps two replicas from storing one rating twice, and makes ids commit in order.
    monitor_id, added = monitors.lock(connection, monitor).id, 0
    ours = select(ratings.c.content).filter_by(monitor_id=monitor_id).order_by(ratings.c.id.desc())
    for rating in given:
        key = _MOVES if rating.kind is RatingKind.MOVED else short_hash(*rating.key)
        # After a move, the same id may mean another document.
        last = connection.scalar(ours.where(ratings.c.key.in_([key, _MOVES])).limit(1))
        if last is None or replace(from_json(Rating, last), rated_at=rating.rated_at) != rating:
            row = {"monitor_id": monitor_id, "key": key, "content": to_json(rating)}
            connection.execute(insert(ratings), row)
            added += 1
    return added


def read_ratings(
    connection: Connection, monitor_id: int, known: tuple[Rating, ...] = ()
) -> tuple[Rating, ...]:
    """Every rating, oldest first. `known` is an earlier result, which is not read again."""
    ours = select(ratings.c.content).filter_by(monitor_id=monitor_id).order_by(ratings.c.id)
    rows = connection.scalars(ours.offset(max(len(known) - 1, 0)))
    found = tuple(from_json(Rating, row) for row in rows)
    if not known:
        return found
    if found[:1] != known[-1:]:  # the database was restored from a backup
        return read_ratings(connection, monitor_id)
    return known + found[1:]
