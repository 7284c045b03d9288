"""Finding, starting and waiting for programs. Free of pytest, so that benchmarks can use it."""

import asyncio
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("RETRIEVAL_MONITOR_TEST_DATA", PROJECT.parent / "shared" / "data"))
SERVERS = Path(
    os.environ.get("RETRIEVAL_MONITOR_TEST_SERVERS")
    or Path(tempfile.gettempdir(), "retrieval-monitor-servers")
)
OFFLINE = bool(os.environ.get("RETRIEVAL_MONITOR_TEST_OFFLINE"))
_WITHOUT_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class NotInstalledError(Exception):
    """A program or data set is absent. Tests then skip, or fail in CI."""


def unless_offline(what):
    """An offline run uses no outside program, whether or not it is installed."""
    if OFFLINE:
        raise NotInstalledError(what)


def find_program(*names):
    """The first of these names on PATH or among the test servers."""
    unless_offline(f"the program {names[0]}")
    search_path = os.pathsep.join([os.environ.get("PATH", ""), str(SERVERS / "bin"), "/usr/sbin"])
    for name in names:
        if found := shutil.which(name, path=search_path):
            return Path(found)
    raise NotInstalledError(f"the program {names[0]}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what="the condition", timeout=30):
    """Polls until `condition()` is true, and returns its value. An OSError counts as not yet."""
    deadline = time.monotonic() + timeout
    while not (value := _attempt(condition, what, deadline)):
        time.sleep(0.05)
    return value


async def eventually(condition, what="the condition", seconds=30):
    """`wait_for` that leaves the event loop running. The condition is polled on a thread."""
    return await asyncio.to_thread(wait_for, condition, what, seconds)


def _attempt(condition, what, deadline):
    value, cause = None, None
    try:
        value = condition()
    except OSError as error:
        cause = error
    if not value and time.monotonic() > deadline:
        raise TimeoutError(f"gave up waiting for {what}") from cause
    return value


def fetch(url, body=None, *, method=None, content_type="application/json"):
    """The reply's text. A body that is not bytes is sent as JSON. A bad status is an OSError."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"Content-Type": content_type}, method=method)
    with _WITHOUT_PROXY.open(request, timeout=60) as reply:
        return reply.read().decode()


def fetch_json(url, body=None, **options):
    return json.loads(fetch(url, body, **options))


class Process:
    """A program that runs inside a `with` block, and can be stopped and started again there.

    `ready` is polled after each start. Other keywords go to `subprocess.Popen`.
    """

    def __init__(self, command, *, ready=None, timeout=60, stop_with=signal.SIGTERM, **options):
        self.command = [str(part) for part in command]
        self._ready, self._timeout, self._stop_with = ready, timeout, stop_with
        self._options = options
        self._popen = None

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile("ab", suffix=".log")
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._log.close()

    @property
    def pid(self):
        return self._popen.pid

    @property
    def running(self):
        return self._popen is not None and self._popen.poll() is None

    @property
    def output(self):
        """All that it has written to stdout and stderr, over every start."""
        return Path(self._log.name).read_text(errors="replace")

    def start(self):
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log}
        self._popen = subprocess.Popen(self.command, **(streams | self._options))
        if self._ready:
            self.wait_for(self._ready, f"{self.command[0]} to start", self._timeout)

    def wait_for(self, condition, what="the condition", timeout=30):
        """Like the plain `wait_for`, but gives up when the program ends, and shows its output."""

        def met():
            if not self.running:
                raise RuntimeError(f"{self.command[0]} ended while we waited for {what}")
            return condition()

        try:
            return wait_for(met, what, timeout)
        except (RuntimeError, TimeoutError) as error:
            error.add_note(self.output[-4000:])
            raise

    def stop(self, signal_number=None):
        """Sends the signal, waits for the end, and returns the exit status."""
        if self._popen is None:
            return None
        self._popen.send_signal(signal_number or self._stop_with)
        try:
            return self._popen.wait(30)
        except subprocess.TimeoutExpired:
            self._popen.kill()
            return self._popen.wait()


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory(prefix="retrieval-monitor-") as folder:
        yield Path(folder)
