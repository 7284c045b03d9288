"""The worker processes, seen from the daemon. One that hangs or dies is replaced."""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import orjson

from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor, named_secrets
from monitor.retrievers.base import Retriever, Use
from monitor.retrievers.placeholders import Ask, compile_value
from monitor.retrievers.python.output import logged_output
from monitor.retrievers.replies import Reply, parse, parse_exactly
from monitor.text import format_duration

_WORKER = "monitor.retrievers.python.worker"
_LONGEST_REPLY = 64 * 2**20


class Launch(NamedTuple):
    reference: str
    folder: Path
    start_timeout: timedelta
    timeout: timedelta


@dataclass
class _Worker:
    """Takes a line of JSON, and answers with one that holds `result` or `error`."""

    process: asyncio.subprocess.Process
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    async def exchange(self, message: bytes, limit: timedelta) -> bytes:
        """Whatever goes wrong, cancellation included, ends the process."""
        try:
            async with asyncio.timeout(limit.total_seconds()):
                self.writer.write(message)
                with suppress(asyncio.IncompleteReadError, ConnectionError):
                    return await self.reader.readuntil()
                raise RequestError(_ending(await self.process.wait()))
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


async def _spawn(launch: Launch, redactor: Redactor) -> _Worker:
    # Not pipes: asyncio would wait for them to close, which a stray child can put off for ever.
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_unix_connection(sock=ours, limit=_LONGEST_REPLY)
    arguments = ["-P", "-m", _WORKER, launch.reference, str(launch.folder.absolute())]
    with theirs, await logged_output(launch.reference, redactor) as output:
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
    def __init__(self, launch: Launch, args: dict[str, Any], use: Use) -> None:
        self.redactor = Redactor(use.secrets, named_secrets(args))
        self._launch = launch
        self._args = compile_value(args)
        self._idle: list[_Worker] = []
        self._start_failure: RequestError | None = None

    async def start_run(self) -> None:
        self._start_failure = None
        self._idle.append(await self._take())

    async def close(self) -> None:
        while worker := self._living():
            await worker.end()

    async def fetch(self, asks: Sequence[Ask]) -> Sequence[Reply | RequestError]:
        (ask,) = asks
        call = {"query": ask.query.text, "k": ask.k, "vector": ask.vector, "args": self._args(ask)}
        message = orjson.dumps(call, option=orjson.OPT_APPEND_NEWLINE)
        worker = await self._take()
        started = perf_counter()
        line = await worker.exchange(message, self._launch.timeout)
        seconds = perf_counter() - started
        self._idle.append(worker)
        return [Reply(self._result(line), seconds, exact=partial(_exact_result, line))]

    def _living(self) -> _Worker | None:
        """An idle worker. One that died long ago is not signalled: its id may be another's."""
        while self._idle:
            worker = self._idle.pop()
            if worker.process.returncode is None:
                return worker
            worker.writer.close()
        return None

    async def _take(self) -> _Worker:
        if worker := self._living():
            return worker
        if not self._start_failure:
            try:
                return await self._start()
            except RequestError as error:
                self._start_failure = error
        raise self._start_failure.during(f"loading {self._launch.reference}")

    async def _start(self) -> _Worker:
        try:
            worker = await _spawn(self._launch, self.redactor)
        except OSError as error:
            raise RequestError(f"cannot start Python: {error.strerror}") from None
        line = await worker.exchange(b"", self._launch.start_timeout)
        try:
            self._result(line)
        except RequestError:
            await worker.end()
            raise
        return worker

    def _result(self, line: bytes) -> Any:
        answer = parse(line)
        if "error" in answer:
            raise RequestError(self.redactor.excerpt(answer["error"]), retryable=answer["passing"])
        return answer["result"]


def _exact_result(line: bytes) -> Any:
    return parse_exactly(line)["result"]


def _ending(status: int) -> str:
    if status < 0:
        return f"the Python process was ended by a signal: {signal.strsignal(-status)}"
    return f"the Python process exited with status {status}"
