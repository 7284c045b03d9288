"""Rows that give one process a piece of work for a while, timed by the database's clock."""

from datetime import timedelta
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Dialect,
    Double,
    Executable,
    bindparam,
    delete,
    literal_column,
    select,
    update,
)

from monitor.store.database import upsert
from monitor.store.schema import leases

_NOW = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400.0)",
    "postgresql": "date_part('epoch', clock_timestamp())",
}
# A lease that ends later than this was taken before the clock was set back.
_BEYOND_ANY_TERM_SECONDS = 90
_SERVER_START = literal_column("date_part('epoch', pg_postmaster_start_time())", Double)
_RELEASE = delete(leases).where(
    leases.c.name == bindparam("lease"), leases.c.owner == bindparam("holder")
)


class LeaseOwner(NamedTuple):
    """A process that takes leases, and how long they last unless it renews them."""

    name: str
    term: timedelta


def take(connection: Connection, name: str, owner: LeaseOwner, note: str = "") -> bool:
    """Take or extend the lease, unless another holds it."""
    statement = _taking(connection.dialect, owner)
    return connection.execute(statement, {"name": name, "note": note}).rowcount == 1


def renew(connection: Connection, names: list[str], owner: LeaseOwner) -> int:
    """Extend those of the leases that are still ours, unless a commit has them locked."""
    return connection.execute(_renewing(connection.dialect, owner), {"names": names}).rowcount


def release(connection: Connection, name: str, owner: LeaseOwner) -> bool:
    """Give up the lease, and say whether it was ours. It stays locked until the commit."""
    return connection.execute(_RELEASE, {"lease": name, "holder": owner.name}).rowcount == 1


def release_all(connection: Connection, owner: LeaseOwner) -> None:
    connection.execute(delete(leases).where(leases.c.owner == owner.name))


def live_notes(connection: Connection, prefix: str, owner: LeaseOwner) -> list[str]:
    """The notes on others' live leases whose names begin so."""
    return list(connection.scalars(_live_notes(connection.dialect, prefix, owner)))


def clear_lapsed(connection: Connection, prefix: str, owner: LeaseOwner) -> None:
    lapsed = _lapsed(connection.dialect, owner)
    connection.execute(delete(leases).where(leases.c.name.startswith(prefix), lapsed))


@lru_cache(maxsize=8)
def _taking(dialect: Dialect, owner: LeaseOwner) -> Executable:
    """Built once, since building it takes several times as long as executing it."""
    new = upsert(dialect, leases).values(owner=owner.name, expires_at=_expiry(dialect, owner))
    statement: Executable = new.on_conflict_do_update(
        index_elements=[leases.c.name],
        set_={
            "owner": owner.name,
            "expires_at": _expiry(dialect, owner),
            "note": new.excluded.note,
        },
        where=(leases.c.owner == owner.name) | _lapsed(dialect, owner),
    ).execution_options(preserve_rowcount=True)
    return statement


@lru_cache(maxsize=8)
def _live_notes(dialect: Dialect, prefix: str, owner: LeaseOwner) -> Executable:
    others = leases.c.name.startswith(prefix) & (leases.c.owner != owner.name)
    return select(leases.c.note).where(others, ~_lapsed(dialect, owner))


@lru_cache(maxsize=8)
def _renewing(dialect: Dialect, owner: LeaseOwner) -> Executable:
    named = leases.c.name.in_(bindparam("names", expanding=True))
    ours = select(leases.c.name).where(named, leases.c.owner == owner.name)
    change = update(leases).where(leases.c.name.in_(ours.with_for_update(skip_locked=True)))
    return change.values(expires_at=_expiry(dialect, owner))


def _now(dialect: Dialect) -> ColumnElement[float]:
    return literal_column(_NOW[dialect.name], Double)


def _expiry(dialect: Dialect, owner: LeaseOwner) -> ColumnElement[float]:
    return _now(dialect) + owner.term.total_seconds()


def _lapsed(dialect: Dialect, owner: LeaseOwner) -> ColumnElement[bool]:
    now = _now(dialect)
    lapsed = leases.c.expires_at < now
    if dialect.name != "sqlite":
        # No one could renew while the server was down, so holders get a term to do so.
        up_for = now - _SERVER_START  # negative if the clock was set back to before the start
        lapsed &= (up_for > owner.term.total_seconds()) | (up_for < 0)
    return lapsed | (leases.c.expires_at > now + _BEYOND_ANY_TERM_SECONDS)
