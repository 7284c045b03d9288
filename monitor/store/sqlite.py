"""SQLite connections, which notice when their file is taken from under them.

SQLite would go on committing to a file that was deleted or replaced, and those runs would be lost.
Opening whatever is there now would forget the firing alerts, and learn a fault as normal. So every
call fails from then on, which pages, until someone restarts the process.
"""

import math
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import monotonic

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import OperationalError

from monitor.store.errors import StoreError, UnusableDatabaseError

_BUSY_SECONDS = 5
_WRITER_QUEUE_SECONDS = 60


class SqliteFile:
    """A pool of connections to one SQLite file."""

    def __init__(self, file: Path, *, read_only: bool) -> None:
        self._file = file
        self._uri = file.absolute().as_uri()
        self._with_log = (file, Path(f"{file.resolve()}-wal"))
        options = {"uri": "true", "mode": "ro" if read_only else "rwc"}
        self.engine = create_engine(
            URL.create("sqlite", database=self._uri, query=options),
            connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None},
            max_overflow=-1,
            pool_use_lifo=True,  # each connection fills a cache of its own
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)
        self._writer = threading.Lock()
        self._locked_at = -math.inf
        self._checking = threading.Lock()
        # Held open, so that no other file can be given the same inode.
        self._anchor: sqlite3.Connection | None = None
        self._inodes: list[int | None] = []
        self._written_at: list[int | None] = []
        self._fault = ""

    def set_up(self) -> None:
        """Turn on the write-ahead log, which a restored backup lacks, and note the files."""
        if self._anchor is None:
            anchor = self._connect()
            anchor.execute("PRAGMA journal_mode = WAL").fetchall()
            anchor.execute("PRAGMA schema_version").fetchall()  # opens the log
            self._inodes, self._anchor = self._stat("st_ino"), anchor

    def close(self) -> None:
        self.engine.dispose()
        if self._anchor:
            self._anchor.close()
        self._anchor, self._written_at = None, []

    @contextmanager
    def transaction(self, *, writing: bool, may_be_slow: bool = False) -> Iterator[Connection]:
        """No statement is timed, since a local file cannot fall silent."""
        self._check_in_place()
        if not writing:
            with self._begin("BEGIN") as connection:
                yield connection
            return
        with self._turn_to_write():
            self._check_not_overwritten()
            # A deferred transaction that later writes fails at once if another wrote first.
            with self._begin("BEGIN IMMEDIATE") as connection:
                yield connection
            self._written_at = self._stat("st_mtime_ns")
        self._check_in_place()

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        """Foreign keys are checked last: rebuilding a table with them on deletes its children."""
        try:
            with self._begin("PRAGMA foreign_keys = OFF", "BEGIN IMMEDIATE") as connection:
                yield connection
                if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise UnusableDatabaseError(
                        "migrating would break references; nothing was changed"
                    )
        finally:
            self.engine.dispose()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """Queue this process's writers, which would otherwise poll and starve."""
        queued_at = monotonic()
        if not self._writer.acquire(timeout=_WRITER_QUEUE_SECONDS):
            raise StoreError(f"the database {self._file} is too busy")
        try:
            # Otherwise each writer in the queue would wait out the same lock in turn.
            if self._locked_at > queued_at and monotonic() - queued_at > _BUSY_SECONDS:
                raise StoreError(f"{self._file}: database is locked")
            yield
            self._locked_at = -math.inf
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                self._locked_at = monotonic()
            raise
        finally:
            self._writer.release()

    @contextmanager
    def _begin(self, *statements: str) -> Iterator[Connection]:
        with self.engine.connect() as connection:
            for statement in statements:
                connection.exec_driver_sql(statement)
            yield connection
            connection.commit()

    def _check_in_place(self) -> None:
        with self._checking:
            if self._anchor and self._stat("st_ino") != self._inodes:
                # Empties the log into the old file. Left as it is, it would corrupt the new one.
                with suppress(sqlite3.Error):
                    self._anchor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                self.close()
                self._fault = "was deleted, moved or replaced while in use; restart to use it anew"
        if self._fault:
            raise UnusableDatabaseError(f"{self._file} {self._fault}")

    def _check_not_overwritten(self) -> None:
        """`cp` keeps the inode. It changes the file but not the log, which a commit never does."""
        now, before = self._stat("st_mtime_ns"), self._written_at
        if before and now[0] != before[0] and now[1] == before[1]:
            self.engine.dispose()  # their cached pages would hide the change
            if not self._is_sound():
                self._fault = "was overwritten while in use; stop, and restore it from a backup"
        self._check_in_place()

    def _is_sound(self) -> bool:
        try:
            with closing(self._connect()) as connection:
                return connection.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
        except sqlite3.OperationalError:  # such as a lock, which says nothing of the content
            raise
        except sqlite3.DatabaseError:
            return False

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._uri, timeout=_BUSY_SECONDS, uri=True, check_same_thread=False)

    def _stat(self, field: str) -> list[int | None]:
        """That field of the file and of its log, or None for one that is missing."""
        found: list[int | None] = [None, None]
        for at, path in enumerate(self._with_log):
            with suppress(OSError):
                found[at] = getattr(path.stat(), field)
        return found


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA journal_size_limit = 16777216")
