"""`check --record`: the daemon's work from the command line. It stores, then delivers."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from uuid import uuid4

from sqlalchemy import Connection

from monitor.config.models import Config, Monitor, Receiver
from monitor.cycle.commit import Recorder
from monitor.cycle.ownership import ours, register
from monitor.cycle.reconcile import follow_config, has_unheard_fault, out_of_step, routing_for
from monitor.cycle.replicas import COMMAND_PREFIX
from monitor.cycle.run import run_now
from monitor.delivery.heartbeat import send_heartbeat
from monitor.delivery.orphans import log_orphans, settle_orphans
from monitor.delivery.outbox import OutboxWorker
from monitor.model.run import RunResult
from monitor.model.schedule import Clock
from monitor.replay import Replayer
from monitor.store import monitors as monitor_rows
from monitor.store import runs
from monitor.store.async_database import AsyncDatabase
from monitor.store.database import Database
from monitor.store.events import unexpired_silences
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)

_LEASE_TERM = timedelta(seconds=15)
_TURNS_TO_WAIT = 100


@asynccontextmanager
async def open_database(config: Config) -> AsyncIterator[AsyncDatabase]:
    """The database for a command that works beside any daemon."""
    with Database(config.database) as database:
        await asyncio.to_thread(database.prepare)
        db = AsyncDatabase(database, LeaseOwner(COMMAND_PREFIX + uuid4().hex, _LEASE_TERM))
        keeper = asyncio.create_task(db.keep_leases())
        try:
            yield db
        finally:
            keeper.cancel()
            await db.close()


async def check_and_record(
    config: Config,
    monitors: Sequence[Monitor],
    turns: asyncio.Semaphore,
    progress: Callable[[str, int], None] | None,
    clock: Clock,
) -> dict[str, RunResult]:
    async with open_database(config) as db:
        await db.write(register, config, db.owner)

        async def one(monitor: Monitor) -> tuple[str, RunResult]:
            recorder = Recorder(db.database, db.owner, lambda: config, monitor)
            async with turns, Replayer(monitor.stages, config.secrets) as replayer:
                counted = progress and partial(progress, monitor.name)
                result, _ = await run_now(db, recorder, replayer, clock, counted)
                return monitor.name, result

        # One monitor's fault must not keep the others' alerts from going out.
        outcomes = await asyncio.gather(*map(one, monitors), return_exceptions=True)
        await _follow_config(config, db, clock)
        await deliver_now(config, db, clock)
        is_unheard = has_unheard_fault(config, await db.read(monitor_rows.find_all))
    if fault := next((o for o in outcomes if isinstance(o, BaseException)), None):
        raise fault
    if config.heartbeat and len(monitors) == len(config.monitors) and not is_unheard:
        await send_heartbeat(config.heartbeat, config.secrets)
    return dict(outcome for outcome in outcomes if not isinstance(outcome, BaseException))


async def deliver_now(config: Config, db: AsyncDatabase, clock: Clock) -> None:
    """Try each receiver's messages once. What fails stays in the outbox."""
    stored = ours(config, (await db.read(monitor_rows.find_all)).values(), clock())
    until = await db.read(_next_check_overdue_at, config, stored, clock())
    routing = routing_for(config, (await db.read(unexpired_silences, clock())).values())
    names = {monitor.name for monitor in stored}
    log_orphans(await db.write(settle_orphans, routing.routes, names, db.owner, clock()))

    async def deliver(receiver: Receiver) -> None:
        name = receiver.route.receiver
        worker = OutboxWorker(receiver.route, receiver.settings, config.secrets, db, clock)
        for _ in range(_TURNS_TO_WAIT):
            await worker.deliver(stored, routing.windows, renew_as_of=until)
            if not worker.found_lease_taken:
                return
            await asyncio.sleep(_LEASE_TERM.total_seconds() * 2 / _TURNS_TO_WAIT)
        log.warning("another process is sending to %s; messages for it may still wait", name)

    await asyncio.gather(*map(deliver, config.receivers))


async def sync_silences(config: Config, clock: Clock) -> None:
    """Copy the silences to Alertmanager now, as there may be no daemon to do it."""
    async with open_database(config) as db:
        stored = ours(config, (await db.read(monitor_rows.find_all)).values(), clock())
        routing = routing_for(config, (await db.read(unexpired_silences, clock())).values())
        workers = (
            OutboxWorker(one.route, one.settings, config.secrets, db, clock)
            for one in config.receivers
            if one.settings.repeats_pages
        )
        await asyncio.gather(*(one.sync_silences(stored, routing.windows) for one in workers))


def _next_check_overdue_at(
    connection: Connection, config: Config, stored: list[StoredMonitor], now: datetime
) -> datetime:
    """How long Alertmanager's leases must last when no daemon is there to renew them.

    A crontab may call less often than the config's schedule says, so the last gap counts too.
    """
    last_two = (runs.latest(connection, one.id, 2) for one in stored if one.state.firing)
    by_habit = (now + 2 * (pair[-1].started_at - pair[0].started_at) for pair in last_two if pair)
    return max([*by_habit, *(monitor.stale_at(now) for monitor in config.monitors)])


async def _follow_config(config: Config, db: AsyncDatabase, clock: Clock) -> None:
    stored = await db.read(monitor_rows.find_all)
    if names := out_of_step(config, stored.values(), clock()):
        await db.write(follow_config, config, db.owner, names, clock())
