"""The `sql` retriever: a read-only statement, with placeholders as bound parameters."""

import asyncio
import math
import re
import threading
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from time import perf_counter
from typing import Annotated, Any, Literal
from urllib.parse import quote, unquote

import sqlalchemy as sa
from pydantic import AfterValidator, Field, ValidationInfo
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from monitor.model.judgments import Judgments
from monitor.net import lag
from monitor.net.errors import RequestError, timeout_error
from monitor.net.redaction import Redactor
from monitor.retrievers.base import Retriever, RetrieverContext, RetrieverSettings
from monitor.retrievers.placeholders import (
    BUILT_IN,
    PLACEHOLDER,
    QueryRequest,
    as_text,
    known_placeholders,
    value_of,
)
from monitor.retrievers.replies import Reply

_COMMENT = r"--[^\n]*|/\*.*?\*/"
_QUOTED_OR_COMMENT = re.compile(rf"""'[^']*'|"[^"]*"|\$\$.*?\$\$|{_COMMENT}""", re.S)
_READS = re.compile(r"[\s(]*(select|with|values|table)\b", re.I)
# What SQLAlchemy takes for a bound parameter.
_NAMED_PARAMETER = re.compile(r"(?<![:\w$\\]):([\w$]+)(?![:\w$])")
_POSTGRES = re.compile(r"^postgres(ql)?://")
_SQLITE_FILE = re.compile(r"(sqlite(?:\+\w+)?:///)(?!file:|:memory:)(.+)")
_PASSWORD = re.compile(r"(?:://[^:/]*:|password=|pwd=)([^@&;]+)", re.I)
_SQLITE_STEPS_BETWEEN_CHECKS = 10_000
_CANCELLED = "57014"


def _statement(text: str) -> str:
    def without_comment(match: re.Match[str]) -> str:
        return " " if match[0].startswith("--") else match[0]

    text = _QUOTED_OR_COMMENT.sub(without_comment, text).strip().rstrip("; \n")
    if any(PLACEHOLDER.search(quoted) for quoted in _QUOTED_OR_COMMENT.findall(text)):
        raise ValueError(
            "a placeholder is sent as a value, so it cannot stand inside quotes or a comment;"
            " write {{query}}, or '%' || {{query}} || '%'"
        )
    code = _QUOTED_OR_COMMENT.sub(" ", text)
    if not _READS.match(code) or ";" in code:
        raise ValueError("write one SELECT statement; PostgreSQL's settings go under `set`")
    for name in _NAMED_PARAMETER.findall(code):
        if name in BUILT_IN:
            raise ValueError(f"write {{{{{name}}}}} in place of :{name}")
    return known_placeholders(text)


def _database_url(url: str, info: ValidationInfo) -> str:
    if not re.match(r"[\w+]+://", url):
        raise ValueError("write an SQLAlchemy URL, such as postgresql://user@host/db")
    if file := _SQLITE_FILE.fullmatch(url):
        folder: Path = (info.context or {}).get("folder", Path())
        return f"{file[1]}{folder / file[2]}"
    return _POSTGRES.sub("postgresql+psycopg://", url)


DatabaseUrl = Annotated[str, AfterValidator(_database_url)]
Statement = Annotated[str, AfterValidator(_statement)]


class SqlSettings(RetrieverSettings):
    """Each row is a hit, with its columns as keys. A single column is the id."""

    type: Literal["sql"] = "sql"
    url: DatabaseUrl = Field(repr=False)
    """An SQLAlchemy URL."""
    statement: Statement
    """One SELECT, best hit first, such as `... ORDER BY rank LIMIT {{k}}`."""
    session: dict[str, str] = Field({}, alias="set")
    """PostgreSQL settings for each query, such as `hnsw.ef_search: 100`."""
    concurrency: int = Field(4, ge=1, le=64)
    """The most statements under way at once, each on its own connection."""

    def templates(self) -> Any:
        return self.statement

    def check(self, judgments: Judgments | None) -> list[str]:
        faults = super().check(judgments)
        if self.session and not self.url.startswith("postgresql"):
            faults.append("`set` works only with PostgreSQL")
        return faults

    @asynccontextmanager
    async def open(self, context: RetrieverContext) -> AsyncIterator[Retriever]:
        yield SqlRetriever(self, context)


class SqlRetriever(Retriever):
    """Runs the statement for each query, in a thread with its own connection."""

    def __init__(self, settings: SqlSettings, context: RetrieverContext) -> None:
        self.redactor = Redactor(context.secrets, map(unquote, _PASSWORD.findall(settings.url)))
        self._settings = settings
        self._timeout = settings.timeout.total_seconds()
        binds = {name: f"p{n}" for n, name in enumerate(PLACEHOLDER.findall(settings.statement))}
        self._binds = binds
        # The space lets PostgreSQL's `::` follow a parameter.
        literal = _NAMED_PARAMETER.sub(r"\\:\1", settings.statement)
        self._statement = sa.text(PLACEHOLDER.sub(lambda m: f" :{binds[m[1]]} ", literal))
        self._keeps_lists = settings.url.startswith("postgresql")
        self._threads = threading.BoundedSemaphore(2 * settings.concurrency)
        self._engine: sa.Engine | None = None

    async def start_run(self) -> None:
        try:
            self._engine = await asyncio.to_thread(_create_engine, self._settings)
        except ImportError as error:
            extra = "retrieval-monitor[postgres]" if error.name == "psycopg" else error.name
            raise RequestError(f"the database's driver is missing; install {extra}") from None
        except (SQLAlchemyError, ValueError, TypeError):
            raise RequestError("SQLAlchemy does not understand the database's `url`") from None

    def end_run(self) -> None:
        """No connection is held between runs, so none goes stale or uses up the server's."""
        engine, self._engine = self._engine, None
        if engine:
            engine.dispose()

    async def fetch(self, asks: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
        # A driver that hangs cannot be stopped. Daemon threads let the process end all the same.
        if not self._threads.acquire(blocking=False):
            raise timeout_error(self._settings.timeout)
        future: Future[Reply] = Future()
        future.set_running_or_notify_cancel()
        threading.Thread(target=self._run_in_thread, args=(future, asks[0]), daemon=True).start()
        try:
            with lag.Stopwatch() as watch:
                async with lag.timeout(self._timeout):
                    reply = await asyncio.wrap_future(future)
        except TimeoutError:
            raise timeout_error(self._settings.timeout) from None
        return [reply._replace(lag=watch.lag)]

    def _run_in_thread(self, future: Future[Reply], ask: QueryRequest) -> None:
        try:
            future.set_result(self._run(ask))
        except Exception as error:
            future.set_exception(self._failure(error))
        finally:
            self._threads.release()

    def _run(self, ask: QueryRequest) -> Reply:
        values = {bind: self._bindable(value_of(name, ask)) for name, bind in self._binds.items()}
        with self._connection() as connection:
            self._restrict(connection)
            started = perf_counter()
            with connection.execute(self._statement, values) as result:
                columns, rows = list(result.keys()), result.fetchmany(ask.k)
            seconds = perf_counter() - started
        if len(columns) == 1:
            return Reply([row[0] for row in rows], seconds)
        return Reply([dict(zip(columns, row, strict=True)) for row in rows], seconds)

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        """Leaving it rolls back: nothing is ever committed."""
        engine = self._engine
        if engine is None:
            raise timeout_error(self._settings.timeout)
        with engine.connect() as connection:
            try:
                yield connection
            finally:
                if engine is not self._engine:  # its run is over, and nothing else would close it
                    connection.invalidate()

    def _bindable(self, value: Any) -> Any:
        """A list-valued field is an array in PostgreSQL. A vector is text, which pgvector reads."""
        if isinstance(value, tuple) and self._keeps_lists:
            return list(value)
        return as_text(list(value)) if isinstance(value, list | tuple) else value

    def _restrict(self, connection: sa.Connection) -> None:
        """Makes the transaction read-only, and has the database itself keep the time limit."""
        milliseconds = math.ceil(self._timeout * 1000)
        if connection.dialect.name == "postgresql":
            wanted = {"statement_timeout": str(milliseconds), **self._settings.session}
            wanted["transaction_read_only"] = "on"
            calls = (sa.func.set_config(name, value, True) for name, value in wanted.items())
            connection.execute(sa.select(*calls))
        elif connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA query_only = ON")
            end = perf_counter() + self._timeout
            driver: Any = connection.connection.driver_connection
            driver.set_progress_handler(lambda: perf_counter() > end, _SQLITE_STEPS_BETWEEN_CHECKS)
        elif connection.dialect.name in ("mysql", "mariadb"):
            connection.exec_driver_sql("START TRANSACTION READ ONLY")

    def _failure(self, error: Exception) -> RequestError:
        # The driver's own error, since SQLAlchemy's adds the statement and its values.
        cause = getattr(error, "orig", None) or error
        state = getattr(cause, "sqlstate", None)
        if state == _CANCELLED or str(cause) == "interrupted":
            return timeout_error(self._settings.timeout)
        message = self.redactor.redact(str(cause)).partition("\n")[0]
        lost = isinstance(error, DBAPIError) and (
            error.connection_invalidated or not error.statement
        )
        return RequestError(self.redactor.excerpt(f"database: {message}"), retryable=lost)


def _create_engine(settings: SqlSettings) -> sa.Engine:
    url = sa.make_url(settings.url)
    options: dict[str, Any] = {}
    if url.get_backend_name() == "sqlite":
        options = {"check_same_thread": False}
        if "uri" not in url.query:  # or a mistyped path would create an empty database
            url = url.set(database=f"file:{quote(url.database or '')}")
            url = url.update_query_dict({"mode": "ro", "uri": "true"})
    elif url.get_driver_name() == "psycopg":
        seconds = math.ceil(settings.timeout.total_seconds())
        limits = {"connect_timeout": seconds, "keepalives_idle": seconds}
        limits["tcp_user_timeout"] = 2000 * seconds
        defaults = {name: str(value) for name, value in limits.items()}
        url = url.set(query={"application_name": "retrieval-monitor", **defaults, **url.query})
        # Prepared statements get other plans than the application's, and upset PgBouncer.
        options = {"prepare_threshold": None}
    size = settings.concurrency
    return sa.create_engine(
        url, connect_args=options, poolclass=sa.QueuePool, pool_size=size, max_overflow=size
    )
