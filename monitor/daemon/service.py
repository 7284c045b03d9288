"""Starting and stopping the daemon."""

import asyncio
import gc
import logging
import os
import resource
import signal
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from aiohttp import web
from filelock import FileLock, Timeout

from monitor.config.models import Config
from monitor.daemon.daemon import Daemon
from monitor.daemon.reload import Reloader
from monitor.model.errors import InputError
from monitor.model.schedule import Clock, Every, utc_now
from monitor.store.async_database import AsyncDatabase
from monitor.store.database import Database
from monitor.store.errors import StoreError, UnusableDatabaseError
from monitor.store.leases import LeaseOwner
from monitor.web.app import create_app

log = logging.getLogger(__name__)

_SHORTEST_TERM = timedelta(seconds=2)
_LONGEST_TERM = timedelta(seconds=15)


async def serve(path: Path) -> None:
    """Run until SIGTERM or SIGINT. A bad config, database or port raises before anything starts."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    loop.add_signal_handler(signal.SIGHUP, lambda: None)  # all is being loaded afresh anyway
    _allow_more_sockets()
    async with running(path) as daemon:
        loop.add_signal_handler(signal.SIGHUP, daemon.ask_to_reload)
        # Sweeping the modules again would stall requests, and so add to the latency measured.
        gc.freeze()
        await stop.wait()
        log.info("stopping")
    log.info("stopped")


@asynccontextmanager
async def running(path: Path, clock: Clock = utc_now) -> AsyncIterator[Daemon]:
    """The daemon at work, with its port open."""
    reloader = Reloader(path, clock)
    config = reloader.load()
    async with AsyncExitStack() as stack:
        database = stack.enter_context(Database(config.database, replaces_daemons=True))
        if database.file:
            stack.enter_context(_only_daemon_on(database.file))
        await asyncio.to_thread(_prepare, database)
        db = AsyncDatabase(database, _owner(config, database))
        stack.push_async_callback(db.close)
        daemon = Daemon(config, reloader, db, clock)
        await daemon.load_state()
        await stack.enter_async_context(_listening(daemon))
        await daemon.start()
        stack.push_async_callback(daemon.stop)
        about = {"listen": "{}:{}".format(*config.listen), "monitors": len(config.monitors)}
        log.info("started", extra=about)
        yield daemon


def _prepare(database: Database) -> None:
    try:
        database.prepare()
    except UnusableDatabaseError:
        raise
    except StoreError as error:
        log.error("the database is failing; will keep trying", extra={"error": str(error)})


def _owner(config: Config, database: Database) -> LeaseOwner:
    """Leases last half the shortest interval, so a dead replica's work is taken over within one."""
    if database.file:
        # The only daemon on the file, so after a crash it takes back its leases at once.
        return LeaseOwner("daemon", _LONGEST_TERM)
    intervals = [m.schedule.interval for m in config.monitors if isinstance(m.schedule, Every)]
    term = min([_LONGEST_TERM, *(interval / 2 for interval in intervals)])
    return LeaseOwner(uuid4().hex, max(term, _SHORTEST_TERM))


@contextmanager
def _only_daemon_on(file: Path) -> Iterator[None]:
    if not file.parent.is_dir():
        raise UnusableDatabaseError(f"{file}: its folder does not exist")
    lock = FileLock(f"{file.resolve()}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UnusableDatabaseError(
            f"another daemon is using {file}; stop it, or share a PostgreSQL database between them"
        ) from None
    except OSError as error:
        raise UnusableDatabaseError(f"{error.filename}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


@asynccontextmanager
async def _listening(daemon: Daemon) -> AsyncIterator[None]:
    host, port = daemon.config.listen
    runner = web.AppRunner(create_app(daemon), access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
            raise InputError(f"cannot listen on {host}:{port}: {cause}; change `listen`") from None
        yield
    finally:
        await runner.cleanup()


def _allow_more_sockets() -> None:
    """Each run takes several connections, and the usual soft limit is 1,024."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
