"""The worker processes, seen from the daemon. One that hangs or dies is replaced."""

import asyncio
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import orjson

from monitor.model.durations import format_duration
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor, named_secrets
from monitor.retrievers.base import Retriever, Use
from monitor.retrievers.placeholders import Ask, compile_value
from monitor.retrievers.replies import Reply, parse, parse_exactly

_WORKER = "monitor.retrievers.python.worker"
_LONGEST_REPLY = 64 * 2**20


class Launch(NamedTuple):
    reference: str
    folder: Path
    start_timeout: timedelta
    timeout: timedelta


class _Worker:
    """Takes a line of JSON, and answers with one that holds `result` or `error`."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process

    async def exchange(self, message: bytes, limit: timedelta) -> bytes:
        """Whatever goes wrong, cancellation included, ends the process."""
        assert self.process.stdin
        assert self.process.stdout
        try:
            async with asyncio.timeout(limit.total_seconds()):
                self.process.stdin.write(message)
                line = await self.process.stdout.readline()
                if not line.endswith(b"\n"):
                    raise RequestError(_ending(await self.process.wait()))
                return line
        except BaseException as error:
            await self.end()
            if isinstance(error, TimeoutError):
                raise RequestError(f"no answer within {format_duration(limit)}") from None
            if isinstance(error, ValueError):
                raise RequestError("the result is larger than 64MiB as JSON") from None
            raise

    async def end(self) -> None:
        if self.process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        assert self.process.stdin
        self.process.stdin.close()
        await self.process.wait()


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
        while self._idle:
            await self._idle.pop().end()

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

    async def _take(self) -> _Worker:
        while self._idle:
            worker = self._idle.pop()
            if worker.process.returncode is None:
                return worker
            await worker.end()
        if not self._start_failure:
            try:
                return await self._start()
            except RequestError as error:
                self._start_failure = error
        raise self._start_failure.during(f"loading {self._launch.reference}")

    async def _start(self) -> _Worker:
        launch = self._launch
        try:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", _WORKER, launch.reference, launch.folder.absolute()),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                limit=_LONGEST_REPLY,
                start_new_session=True,
            )
        except OSError as error:
            raise RequestError(f"cannot start Python: {error.strerror}") from None
        worker = _Worker(process)
        line = await worker.exchange(b"", launch.start_timeout)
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
