"""Rows that give one process a piece of work for a while, timed by the database's clock."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, Double, delete, literal_column, select, update

from monitor.store.database import upsert
from monitor.store.schema import leases

_NOW = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400.0)",
    "postgresql": "date_part('epoch', clock_timestamp())",
}
_SERVER_START = literal_column("date_part('epoch', pg_postmaster_start_time())", Double)


@dataclass(frozen=True)
class Holder:
    """A process that takes leases, and how long they last unless it renews them."""

    name: str
    term: timedelta


def take(connection: Connection, name: str, holder: Holder, note: str = "") -> bool:
    """Take or extend the lease, unless another holds it."""
    values = {"owner": holder.name, "expires": _expiry(connection, holder), "note": note}
    statement = (
        upsert(connection, leases)
        .values(name=name, **values)
        .on_conflict_do_update(
            index_elements=[leases.c.name],
            set_=values,
            where=(leases.c.owner == holder.name) | _lapsed(connection, holder),
        )
        .returning(leases.c.name)
    )
    return connection.execute(statement).first() is not None


def renew(connection: Connection, names: list[str], holder: Holder) -> int:
    """Extend those of the leases that are still ours, unless a commit has them locked."""
    ours = select(leases.c.name).where(leases.c.name.in_(names), leases.c.owner == holder.name)
    change = update(leases).where(leases.c.name.in_(ours.with_for_update(skip_locked=True)))
    return connection.execute(change.values(expires=_expiry(connection, holder))).rowcount


def release(connection: Connection, name: str, holder: Holder) -> bool:
    """Give up the lease, and say whether it was ours. It stays locked until the commit."""
    ours = delete(leases).where(leases.c.name == name, leases.c.owner == holder.name)
    return connection.execute(ours).rowcount == 1


def release_all(connection: Connection, holder: Holder) -> None:
    connection.execute(delete(leases).where(leases.c.owner == holder.name))


def live_notes(connection: Connection, prefix: str, holder: Holder) -> list[str]:
    """The notes on others' leases whose names begin so. Lapsed ones are cleared away."""
    others = leases.c.name.startswith(prefix) & (leases.c.owner != holder.name)
    connection.execute(delete(leases).where(others, _lapsed(connection, holder)))
    return list(connection.scalars(select(leases.c.note).where(others)))


def _now(connection: Connection) -> ColumnElement[float]:
    return literal_column(_NOW[connection.dialect.name], Double)


def _expiry(connection: Connection, holder: Holder) -> ColumnElement[float]:
    return _now(connection) + holder.term.total_seconds()


def _lapsed(connection: Connection, holder: Holder) -> ColumnElement[bool]:
    now = _now(connection)
    if connection.dialect.name == "sqlite":
        return leases.c.expires < now
    # No one could renew while the server was down, so holders get a term to do so.
    return (leases.c.expires < now) & (_SERVER_START + holder.term.total_seconds() < now)
