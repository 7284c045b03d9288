"""PostgreSQL connections, on which no call waits for ever.

A frozen server or a lost network enforces no server-side timeout, so the client keeps the
deadline. When a statement has had no reply for a few seconds, a second connection asks whether the
server is still working on it. The wait goes on only while it is.
"""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from time import monotonic
from typing import Any

import psycopg
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.engine import ExceptionContext

from monitor.store.errors import StoreError

# Far longer than a healthy server needs to connect or begin, and short enough for a prompt stop.
_SILENCE_SECONDS = 5
# A server can be alive and stuck, as on a disk that hangs.
_STATEMENT_SECONDS = 60
# After a timeout, queued calls fail at once, so that they do not each wait in turn.
_FAIL_FAST_SECONDS = 3

_DEFAULTS = {
    "connect_timeout": str(_SILENCE_SECONDS),
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}
# Settings are local to the transaction, which is all that PgBouncer allows.
_BEGIN_READ = "SELECT pg_backend_pid(), set_config('lock_timeout', '10s', true)"
# A frozen replica loses its locks.
_BEGIN_WRITE = f"{_BEGIN_READ}, set_config('idle_in_transaction_session_timeout', '120s', true)"
_IS_WORKING = """
    SELECT 1 FROM pg_stat_activity WHERE pid = %s AND wait_event_type IS DISTINCT FROM 'Client'
"""
_MIGRATION_LOCK = 0x7265_7472_6965_76
_SERVER_IS_FULL = ("too many", "connection slots", "max_client_conn")


class _NoReplyError(psycopg.OperationalError):
    """The deadline passed."""


class _TimedConnection(psycopg.Connection[Any]):
    """A connection that closes itself when the server falls silent.

    `is_working` is given the seconds since the last reply, and says whether to wait on.
    """

    is_working: Callable[[float], bool] | None = None

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return super().wait(self._timed(gen), *arguments, **options)
        except _NoReplyError:
            self.close()
            raise

    def _timed(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """The driver resumes this ten times a second, with a false value if nothing has come."""
        heard_at = asked_at = monotonic()
        overdue = False
        try:
            ready = yield next(steps)
            while True:
                if ready:
                    heard_at = asked_at = monotonic()
                    overdue = False
                elif overdue:  # a turn later, as the reply may have come while we asked
                    raise _NoReplyError(f"no reply for {monotonic() - heard_at:.0f} s")
                elif monotonic() - asked_at > _SILENCE_SECONDS:
                    overdue = not (self.is_working and self.is_working(monotonic() - heard_at))
                    asked_at = monotonic()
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
        """With `may_be_slow`, a statement has for as long as the server works on it."""
        limit = math.inf if may_be_slow else _STATEMENT_SECONDS
        self._fail_fast()
        with self.engine.connect() as connection:
            if not writing:
                connection.execution_options(isolation_level="REPEATABLE READ")
            pid = connection.exec_driver_sql(_BEGIN_WRITE if writing else _BEGIN_READ).scalar_one()
            timed: Any = connection.connection.driver_connection
            timed.is_working = lambda waited: waited < limit and self._is_working(pid)
            try:
                yield connection
                connection.commit()
            finally:
                timed.is_working = None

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

    def _is_working(self, pid: int) -> bool:
        try:
            with closing(self._connect()) as probe:
                return probe.execute(_IS_WORKING, [pid]).fetchone() is not None
        except (psycopg.Error, StoreError) as error:
            return any(words in str(error) for words in _SERVER_IS_FULL)
