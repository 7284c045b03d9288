"""A real PostgreSQL on loopback, with throw-away data."""

import itertools
import os
import pwd
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.processes import (
    SERVERS,
    Process,
    find_program,
    free_port,
    scratch_folder,
    unless_offline,
    wait_for,
)


class Postgres(Process):
    """`stop()` shuts down, `crash()` ends it without a checkpoint, and `start()` brings it back."""

    def __init__(self, programs, folder, settings):
        self.port = free_port()
        self._programs = programs
        self._numbers = itertools.count(1)
        defaults = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", "fsync": "off"}
        flags = [f"--{name}={value}" for name, value in (defaults | settings).items()]
        super().__init__(
            [programs / "postgres", "-D", folder, "-p", self.port, *flags],
            ready=lambda: self._client("pg_isready").returncode == 0,
            stop_with=signal.SIGINT,
            cwd=folder,
            **_unprivileged(),
        )

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        self._client("createdb", name).check_returncode()
        return self.url(name)

    def crash(self):
        self.stop(signal.SIGQUIT)

    @contextmanager
    def frozen(self):
        """All of its processes stand still, so connections stay open and nothing answers."""
        server = psutil.Process(self.pid)
        with frozen(self.pid):
            # Until it has stopped, it may still start a process that would go on answering.
            wait_for(lambda: server.status() == psutil.STATUS_STOPPED, "PostgreSQL to stop")
            with frozen(*(one.pid for one in server.children())):
                yield

    def _client(self, program, *arguments):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres"]
        return subprocess.run([self._programs / program, *address, *arguments], capture_output=True)


@contextmanager
def frozen(*pids):
    def send(number):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


@contextmanager
def run_postgres(**settings):
    """Keywords are server settings. Benchmarks want `fsync="on"`."""
    programs = _program_folder()
    with scratch_folder() as folder:
        if user := _unprivileged():
            os.chown(folder, user["user"], user["group"])
        options = ["--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale"]
        subprocess.run(
            [programs / "initdb", "-D", folder, "--no-sync", *options],
            check=True,
            stdout=subprocess.DEVNULL,
            cwd=folder,
            **user,
        )
        with Postgres(programs, folder, settings) as server:
            yield server


def _program_folder():
    unless_offline("PostgreSQL")
    # The test servers' own build comes first, since it has pgvector. Debian's is not on PATH.
    known = [SERVERS / "bin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)]
    installed = (folder for folder in known if (folder / "initdb").exists())
    return next(installed, None) or find_program("initdb").resolve().parent


def _unprivileged():
    """Popen's keywords for another user, since PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
