"""PostgreSQL connections, on which the daemon never waits for ever.

A frozen server or a lost network enforces no server-side timeout, so the client keeps the deadline.
"""

import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.engine import ExceptionContext

from monitor.store.errors import StoreError

# Far longer than any of the daemon's statements takes, with a wait for a pooler's connection.
REPLY_SECONDS = 30
# After a timeout, queued calls fail at once, so that they do not each wait in turn.
_FAIL_FAST_SECONDS = 3

_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
# Settings are local to the transaction, which is all that PgBouncer allows.
_BEGIN_READ = "SELECT set_config('lock_timeout', '10s', true)"
# A frozen replica loses its locks.
_BEGIN_WRITE = f"{_BEGIN_READ}, set_config('idle_in_transaction_session_timeout', '120s', true)"
_MIGRATION_LOCK = 0x7265_7472_6965_76


class _NoReplyError(psycopg.OperationalError):
    """The deadline passed."""


class _TimedConnection(psycopg.Connection[Any]):
    """A connection that closes itself when the server falls silent, unless it `may_be_slow`."""

    may_be_slow = False

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return super().wait(self._timed(gen), *arguments, **options)
        except _NoReplyError:
            self.close()
            raise

    def _timed(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """The driver resumes this ten times a second, with a false value if nothing has come."""
        heard_at = monotonic()
        try:
            ready = yield next(steps)
            while True:
                if ready:
                    heard_at = monotonic()
                elif monotonic() - heard_at > REPLY_SECONDS and not self.may_be_slow:
                    raise _NoReplyError(f"no reply for {REPLY_SECONDS} s")
                ready = yield steps.send(ready)
        except StopIteration as end:
            return end.value


class PostgresServer:
    """A pool of connections to one PostgreSQL database."""

    def __init__(self, url: URL) -> None:
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**_DEFAULTS, **url.query}),
            pool_pre_ping=True,
            hide_parameters=True,
        )
        _, self._settings = self.engine.dialect.create_connect_args(self.engine.url)
        self._timed_out_at = -math.inf
        event.listen(self.engine, "do_connect", lambda *_: self._connect())
        event.listen(self.engine, "handle_error", self._note_timeout)

    def set_up(self) -> None:
        """A server needs nothing."""

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def transaction(self, *, writing: bool, may_be_slow: bool = False) -> Iterator[Connection]:
        """With `may_be_slow`, a statement has no deadline once the transaction has begun."""
        self._fail_fast()
        with self.engine.connect() as connection:
            if not writing:
                connection.execution_options(isolation_level="REPEATABLE READ")
            connection.exec_driver_sql(_BEGIN_WRITE if writing else _BEGIN_READ)
            timed: Any = connection.connection.driver_connection
            timed.may_be_slow = may_be_slow
            try:
                yield connection
                connection.commit()
            finally:
                timed.may_be_slow = False

    @contextmanager
    def migration(self) -> Iterator[Connection]:
        """A transaction that no other process's migration overlaps."""
        with self.transaction(writing=True, may_be_slow=True) as connection:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            yield connection

    def _connect(self) -> _TimedConnection:
        self._fail_fast()
        try:
            # Older PgBouncers lose prepared statements.
            return _TimedConnection.connect(**self._settings, prepare_threshold=None)
        except psycopg.errors.ConnectionTimeout:
            self._timed_out_at = monotonic()
            raise

    def _note_timeout(self, context: ExceptionContext) -> None:
        # A pooled connection that fails its ping is replaced, and the new one may well work.
        if isinstance(context.original_exception, _NoReplyError) and not context.is_pre_ping:
            self._timed_out_at = monotonic()

    def _fail_fast(self) -> None:
        if monotonic() - self._timed_out_at < _FAIL_FAST_SECONDS:
            raise StoreError("PostgreSQL: the server does not answer")
