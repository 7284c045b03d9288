"""The `python` retriever: its settings, and the worker processes that run the user's code."""

import asyncio
import logging
import os
import re
import signal
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
from pydantic import AfterValidator, Field

from monitor.model.judgments import Judgments
from monitor.net import lag
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor, named_secrets
from monitor.retrievers.base import Retriever, RetrieverContext, RetrieverSettings
from monitor.retrievers.placeholders import QueryRequest, Template, fill_value
from monitor.retrievers.replies import Reply, parse, parse_exactly
from monitor.settings import ConfigPath, Duration
from monitor.text import format_duration

_REFERENCE = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")
_WORKER = "monitor.retrievers.python.worker"
_LONGEST_REPLY = 64 * 2**20
_LONGEST_LINE = 2**16
_LONGEST_LOGGED = 2000
log = logging.getLogger(__name__)


def _reference(text: str) -> str:
    if not _REFERENCE.fullmatch(text) or text.partition(":")[0].endswith(".py"):
        raise ValueError("write module:attribute, such as search:retriever for search.py")
    return text


class PythonSettings(RetrieverSettings):
    """A function, or a LangChain, LlamaIndex or Haystack retriever."""

    type: Literal["python"] = "python"
    object: Annotated[str, AfterValidator(_reference)]
    """`module:attribute`."""
    folder: ConfigPath = Field(Path(), validate_default=True)
    """Where the module is imported from, and runs. By default the config's folder."""
    args: dict[str, Template] = Field({}, repr=False)
    """More keyword arguments for each call."""
    concurrency: int = Field(1, ge=1, le=64)
    """The number of processes, each making one call at a time."""
    start_timeout: Duration = timedelta(minutes=2)
    """For importing the module, which may load a model."""

    def templates(self) -> Any:
        return ["{{query}}", "{{k}}", "{{vector}}" if self.embed else "", self.args]

    def check(self, judgments: Judgments | None) -> list[str]:
        faults = super().check(judgments)
        # Only the top module is looked for: finding one inside it would run the user's code.
        module = re.split(r"[.:]", self.object)[0]
        if not (PathFinder.find_spec(module, [str(self.folder)]) or find_spec(module)):
            faults.append(f"there is no {module}.py in {self.folder}, and no such package")
        return faults

    @asynccontextmanager
    async def open(self, context: RetrieverContext) -> AsyncIterator[Retriever]:
        retriever = PythonRetriever(self, context)
        try:
            yield retriever
        finally:
            await retriever.close()


@dataclass
class _Worker:
    """A worker process. It takes a line of JSON, and answers with `result` or `error`."""

    process: asyncio.subprocess.Process
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def exchange(self, message: bytes, limit: timedelta) -> bytes:
        """Whatever goes wrong, cancellation included, ends the process."""
        try:
            async with lag.timeout(limit.total_seconds()):
                self.writer.write(message)
                with suppress(asyncio.IncompleteReadError, ConnectionError):
                    return await self.reader.readuntil()
                raise RequestError(_describe_exit(await self.process.wait()))
        except BaseException as error:
            await self.end()
            if isinstance(error, TimeoutError):
                raise RequestError(f"no answer within {format_duration(limit)}") from None
            if isinstance(error, asyncio.LimitOverrunError):
                raise RequestError("the result is larger than 64MiB as JSON") from None
            raise

    async def end(self) -> None:
        """Also ends any children of the user's code."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.writer.close()
        await self.process.wait()


async def _spawn(settings: PythonSettings, redactor: Redactor) -> _Worker:
    # Not pipes: asyncio would wait for them to close, which a stray child can put off for ever.
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_unix_connection(sock=ours, limit=_LONGEST_REPLY)
    arguments = ["-P", "-m", _WORKER, settings.object, str(settings.folder.absolute())]
    with theirs, await _logged_output(settings.object, redactor) as output:
        try:
            process = await asyncio.create_subprocess_exec(
                sys.executable,
                *arguments,
                stdin=theirs.fileno(),
                stdout=output.fileno(),
                stderr=output.fileno(),
                start_new_session=True,
            )
        except BaseException:
            writer.close()
            raise
    return _Worker(process, reader, writer)


class PythonRetriever(Retriever):
    """Calls the user's code in worker processes, replacing any that hangs or dies."""

    def __init__(self, settings: PythonSettings, context: RetrieverContext) -> None:
        self.redactor = Redactor(context.secrets, named_secrets(settings.args))
        self._settings = settings
        self._idle: list[_Worker] = []
        self._start_failure: RequestError | None = None

    async def start_run(self) -> None:
        self._start_failure = None
        self._idle.append(await self._take())

    async def close(self) -> None:
        while worker := self._idle_worker():
            await worker.end()

    async def fetch(self, asks: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
        (ask,) = asks
        args = fill_value(self._settings.args, ask)
        call = {"query": ask.query.text, "k": ask.k, "vector": ask.vector, "args": args}
        message = orjson.dumps(call, option=orjson.OPT_APPEND_NEWLINE)
        worker = await self._take()
        with lag.Stopwatch() as watch:
            line = await worker.exchange(message, self._settings.timeout)
        self._idle.append(worker)
        exact = partial(_exact_result, line)
        return [Reply(self._result(line), watch.seconds, exact=exact, lag=watch.lag)]

    def _idle_worker(self) -> _Worker | None:
        """An idle worker. One that died long ago is not signalled: its id may be another's."""
        while self._idle:
            worker = self._idle.pop()
            if worker.process.returncode is None:
                return worker
            worker.writer.close()
        return None

    async def _take(self) -> _Worker:
        if worker := self._idle_worker():
            return worker
        if not self._start_failure:
            try:
                return await self._start()
            except RequestError as error:
                self._start_failure = error
        raise self._start_failure.during(f"loading {self._settings.object}")

    async def _start(self) -> _Worker:
        try:
            worker = await _spawn(self._settings, self.redactor)
        except OSError as error:
            raise RequestError(f"cannot start Python: {error.strerror}") from None
        line = await worker.exchange(b"", self._settings.start_timeout)
        try:
            self._result(line)
        except RequestError:
            await worker.end()
            raise
        return worker

    def _result(self, line: bytes) -> Any:
        answer = parse(line)
        if "error" in answer:
            raise RequestError(
                self.redactor.excerpt(answer["error"]), retryable=answer["retryable"]
            )
        return answer["result"]


def _exact_result(line: bytes) -> Any:
    return parse_exactly(line)["result"]


def _describe_exit(status: int) -> str:
    if status < 0:
        return f"the Python process was ended by a signal: {signal.strsignal(-status)}"
    return f"the Python process exited with status {status}"


class _Lines(asyncio.Protocol):
    """Sends what the user's code prints to the log, with secrets removed."""

    def __init__(self, source: str, redactor: Redactor) -> None:
        self._source = source
        self._redactor = redactor
        self._unfinished = b""

    def data_received(self, data: bytes) -> None:
        *lines, rest = (self._unfinished + data).replace(b"\r", b"\n").split(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        for line in filter(bytes.strip, lines):
            text = self._redactor.redact(line.decode(errors="replace"))[:_LONGEST_LOGGED]
            log.warning("%s printed: %s", self._source, text)

    def eof_received(self) -> None:
        self.data_received(b"\n")


async def _logged_output(source: str, redactor: Redactor) -> socket.socket:
    """A socket for a worker to print to. It is read until every copy of it is closed."""
    ours, theirs = socket.socketpair()
    loop = asyncio.get_running_loop()
    await loop.create_unix_connection(lambda: _Lines(source, redactor), sock=ours)
    return theirs
