"""The database, whichever kind it is: its transactions, its schema's version and its errors."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import URL, Connection, CursorResult, Dialect, Table, make_url
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from monitor.model.secrets import Secrets
from monitor.store import migrate
from monitor.store.errors import NoDatabaseError, StoreError, UnusableDatabaseError
from monitor.store.sqlite import SqliteFile

if TYPE_CHECKING:
    from monitor.store.postgresql import PostgresServer

T = TypeVar("T")

_NO_USABLE_FILE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CANTOPEN)


class Database:
    """One SQLite file or PostgreSQL database, migrated at first use. Safe to share among threads.

    A read-only one changes nothing else, and raises `NoDatabaseError` if nothing is there.
    Migrating stops any daemon of an older release, so only one that `replaces_daemons` does so
    while such a daemon runs.
    """

    def __init__(
        self, url: str, *, read_only: bool = False, replaces_daemons: bool = False
    ) -> None:
        try:
            parsed = make_url(url)
            on_sqlite = parsed.get_backend_name() == "sqlite"
            self.file = Path(parsed.database or "") if on_sqlite else None
            self._backend = (
                SqliteFile(self.file, read_only=read_only) if self.file else _postgres(parsed)
            )
        except (ArgumentError, ValueError):
            raise UnusableDatabaseError(
                "`database` is not a valid URL: write postgresql://user:password@host:port/name"
            ) from None
        self.url = url
        self._read_only = read_only
        self._replaces_daemons = replaces_daemons
        self._secrets = Secrets([parsed.password or ""])
        self._prepared = False
        self._preparing = threading.Lock()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self._backend.close()
        self._prepared = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view of the database. A command's reads may take as long as they need."""
        self.prepare()
        transaction = self._backend.transaction(writing=False, may_be_slow=self._read_only)
        with self._translating(), transaction as connection:
            migrate.check_unchanged(connection)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits when the block ends. Make no network call inside it."""
        self.prepare()
        with self._translating(), self._backend.transaction(writing=True) as connection:
            migrate.check_unchanged(connection)
            yield connection

    def prepare(self) -> None:
        """Migrate if need be, or refuse a database that this release cannot use."""
        with self._preparing:
            if not self._prepared:
                with self._translating():
                    self._prepare()
                self._prepared = True

    def _prepare(self) -> None:
        if self._read_only and self.file and not _exists(self.file):
            raise NoDatabaseError(f"no run is stored yet: {self.file} does not exist")
        with self._backend.transaction(writing=False) as connection:
            current = migrate.is_current(connection, must_exist=self._read_only)
            if not (current or self._replaces_daemons):
                migrate.check_no_older_daemon(connection)
        if not self._read_only:
            self._backend.set_up()
            if not current:
                with self._backend.migration() as connection:
                    migrate.upgrade(connection)
        elif not current:
            with Database(self.url) as writable:
                writable.prepare()

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            first_line = self._secrets.redact(str(cause)).partition("\n")[0]
            unusable = getattr(cause, "sqlite_errorcode", None) in _NO_USABLE_FILE
            kind = UnusableDatabaseError if unusable else StoreError
            raise kind(f"{self.file or 'PostgreSQL'}: {first_line}") from None


def read_if_stored(url: str, work: Callable[[Connection], T]) -> T | None:
    """For a command that can do without a database. One that cannot be read is still an error."""
    try:
        with Database(url, read_only=True) as database, database.read() as connection:
            return work(connection)
    except NoDatabaseError:
        return None


def _exists(file: Path) -> bool:
    """`Path.exists` would also deny a file that we are not allowed to see."""
    try:
        file.stat()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise UnusableDatabaseError(f"{file}: {error.strerror}") from None
    return True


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


def _postgres(url: URL) -> "PostgresServer":
    try:
        from monitor.store.postgresql import PostgresServer
    except ImportError:
        raise UnusableDatabaseError(
            "PostgreSQL needs its driver: install retrieval-monitor with the extra [postgres]"
        ) from None
    return PostgresServer(url)
