"""Connections and transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
    CursorResult,
    Dialect,
    Engine,
    Table,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from monitor.model.secrets import Secrets
from monitor.store import migrate
from monitor.store.errors import NoDatabaseError, StoreError, UnusableDatabaseError

_BUSY_SECONDS = 5
_WRITER_QUEUE_SECONDS = 60
# Local to the transaction, which is all that PgBouncer allows. A frozen replica loses its locks.
_POSTGRES_LIMITS = (
    "SELECT set_config('lock_timeout', '10s', true),"
    " set_config('idle_in_transaction_session_timeout', '120s', true)"
)
_POSTGRES_SNAPSHOT = (
    "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '10s'"
)
_POSTGRES_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
_NO_USABLE_FILE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN)


class Database:
    """One SQLite file or PostgreSQL database, migrated at first use. Safe to share among threads.

    A read-only one creates and changes nothing, and raises `NoDatabaseError` if nothing is there.
    """

    def __init__(self, url: str, *, read_only: bool = False) -> None:
        try:
            parsed = make_url(url)
            on_sqlite = parsed.get_backend_name() == "sqlite"
            self.file = Path(parsed.database or "") if on_sqlite else None
            self._engine = _sqlite(self.file, read_only) if self.file else _postgres(parsed)
        except (ArgumentError, ValueError):
            raise UnusableDatabaseError(
                "`database` is not a valid URL: write postgresql://user:password@host:port/name"
            ) from None
        self._read_only = read_only
        self._secrets = Secrets([parsed.password or ""])
        self._prepared = False
        self._preparing = threading.Lock()
        self._sqlite_writer = threading.Lock()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view of the database."""
        self.prepare()
        with self._transaction(writing=False) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits when the block ends. Make no network call inside it."""
        self.prepare()
        with self._transaction(writing=True) as connection:
            yield connection

    def prepare(self) -> None:
        """Migrate if need be, or refuse a database that this release cannot use."""
        with self._preparing:
            if self._prepared:
                return
            if self._read_only and self.file and not self.file.exists():
                raise NoDatabaseError(f"no run is stored yet: {self.file} does not exist")
            with self._transaction(writing=False) as connection:
                current = migrate.is_current(connection, must_be=self._read_only)
            if self.file and not self._read_only:
                self._set_pragma("journal_mode = WAL")  # a restored backup lacks it
            if not current:
                self._migrate()
            self._prepared = True

    def _migrate(self) -> None:
        if self.file:
            # Rebuilding a table with these on would delete or refuse its children.
            self._set_pragma("foreign_keys = OFF")
        try:
            with self._transaction(writing=True) as connection:
                migrate.upgrade(connection)
        finally:
            self._engine.dispose()

    def _set_pragma(self, setting: str) -> None:
        """Outside a transaction, where SQLite would ignore it. The pool has one connection yet."""
        with self._translating(), self._engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA {setting}")

    @contextmanager
    def _transaction(self, *, writing: bool) -> Iterator[Connection]:
        with self._turn(writing), self._translating(), self._engine.connect() as connection:
            if self.file:
                # A deferred transaction that later writes fails at once if another wrote first.
                connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
            elif writing:
                connection.exec_driver_sql(_POSTGRES_LIMITS)
            else:
                connection.exec_driver_sql(_POSTGRES_SNAPSHOT)
            yield connection
            connection.commit()

    @contextmanager
    def _turn(self, writing: bool) -> Iterator[None]:
        """Queue this process's SQLite writers, which would otherwise poll and starve."""
        if not (writing and self.file):
            yield
            return
        if not self._sqlite_writer.acquire(timeout=_WRITER_QUEUE_SECONDS):
            raise StoreError(f"the database {self.file} is too busy")
        try:
            yield
        finally:
            self._sqlite_writer.release()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except SQLAlchemyError as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            first_line = self._secrets.redact(str(cause)).partition("\n")[0]
            unusable = getattr(cause, "sqlite_errorcode", None) in _NO_USABLE_FILE
            kind = UnusableDatabaseError if unusable else StoreError
            raise kind(f"{self.file or 'PostgreSQL'}: {first_line}") from None


def upsert(dialect: Dialect, table: Table) -> Any:
    """An INSERT that takes ON CONFLICT clauses, which both databases spell alike."""
    if dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def inserted_id(result: CursorResult[Any]) -> int:
    """The id of the row that an INSERT added. SQLite has no RETURNING before 3.35."""
    assert result.inserted_primary_key is not None
    return int(result.inserted_primary_key[0])


def _sqlite(file: Path, read_only: bool) -> Engine:
    options = {"uri": "true", "mode": "ro" if read_only else "rwc"}
    engine = create_engine(
        URL.create("sqlite", database=file.absolute().as_uri(), query=options),
        connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
        max_overflow=-1,
        pool_use_lifo=True,  # each connection fills a cache of its own
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA journal_size_limit = 16777216")

    return engine


def _postgres(url: URL) -> Engine:
    url = url.set(drivername="postgresql+psycopg", query={**_POSTGRES_DEFAULTS, **url.query})
    try:
        return create_engine(
            url,
            connect_args={"prepare_threshold": None},  # older PgBouncers lose prepared statements
            pool_pre_ping=True,
            hide_parameters=True,
        )
    except ImportError:
        raise UnusableDatabaseError(
            "PostgreSQL needs its driver: install retrieval-monitor with the extra [postgres]"
        ) from None
