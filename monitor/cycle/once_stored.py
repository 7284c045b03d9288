"""One full cycle of the daemon from the command line: store, then deliver."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from uuid import uuid4

from sqlalchemy import Connection

from monitor.cycle.presence import ours
from monitor.cycle.recorder import Recorder
from monitor.cycle.report import RunReport
from monitor.cycle.retiring import follow_config, out_of_step
from monitor.cycle.stored import StoredCycle
from monitor.cycle.timing import stale_at
from monitor.delivery.courier import Courier
from monitor.delivery.heartbeat import ping
from monitor.model.clock import Clock
from monitor.net.errors import RequestError
from monitor.plan import Monitor, Plan, Receiver
from monitor.replay import Replayer
from monitor.store import monitors as monitor_rows
from monitor.store import runs
from monitor.store.access import Access
from monitor.store.database import Database
from monitor.store.leases import Holder
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)

_LEASE_TERM = timedelta(seconds=15)
_TURNS_TO_WAIT = 100


@asynccontextmanager
async def command_access(plan: Plan) -> AsyncIterator[Access]:
    """The database for a command that works beside any daemon."""
    with Database(plan.database) as database:
        await asyncio.to_thread(database.prepare)
        access = Access(database, Holder(f"command-{uuid4().hex}", _LEASE_TERM))
        keeper = asyncio.create_task(access.keep_leases())
        try:
            yield access
        finally:
            keeper.cancel()
            await access.close()


async def check_and_record(
    plan: Plan,
    monitors: Sequence[Monitor],
    turns: asyncio.Semaphore,
    progress: Callable[[str, int], None] | None,
    clock: Clock,
) -> list[RunReport]:
    async with command_access(plan) as access:

        async def one(monitor: Monitor) -> RunReport:
            recorder = Recorder(access.database, access.holder, plan, monitor)
            cycle = StoredCycle(access, recorder, clock)
            async with turns, Replayer(monitor.stages, plan.secrets) as replayer:
                start = await cycle.claim_manual()
                counted = progress and partial(progress, monitor.name)
                return (await cycle.run(start, replayer, counted))[0]

        # One monitor's fault must not keep the others' alerts from going out.
        outcomes = await asyncio.gather(*map(one, monitors), return_exceptions=True)
        await _follow_config(plan, access, clock)
        await deliver_now(plan, access, clock)
    if fault := next((o for o in outcomes if isinstance(o, BaseException)), None):
        raise fault
    if len(monitors) == len(plan.monitors):
        await _beat(plan)
    return [report for report in outcomes if isinstance(report, RunReport)]


async def deliver_now(plan: Plan, access: Access, clock: Clock) -> None:
    """Try each receiver's messages once. What fails stays in the outbox."""
    stored = ours(plan, (await access.read(monitor_rows.find_all)).values())
    until = await access.read(_next_check_overdue_at, plan, stored, clock())

    async def deliver(receiver: Receiver) -> None:
        name = receiver.route.receiver
        courier = Courier(name, receiver.settings, plan.secrets, access, clock)
        for _ in range(_TURNS_TO_WAIT):
            await courier.deliver(stored, renew_as_of=until)
            if not courier.found_lease_taken:
                return
            await asyncio.sleep(_LEASE_TERM.total_seconds() * 2 / _TURNS_TO_WAIT)
        log.warning("another process is sending to %s; messages for it may still wait", name)

    await asyncio.gather(*map(deliver, plan.receivers))


def _next_check_overdue_at(
    connection: Connection, plan: Plan, stored: list[StoredMonitor], now: datetime
) -> datetime:
    """How long Alertmanager's leases must last when no daemon is there to renew them.

    A crontab may call less often than the config's schedule says, so the last gap counts too.
    """
    last_two = (runs.latest(connection, one.id, 2) for one in stored if one.state.firing)
    by_habit = (now + 2 * (pair[-1].started_at - pair[0].started_at) for pair in last_two if pair)
    return max([*by_habit, *(stale_at(monitor, now) for monitor in plan.monitors)])


async def _follow_config(plan: Plan, access: Access, clock: Clock) -> None:
    stored = await access.read(monitor_rows.find_all)
    if names := out_of_step(plan, stored.values()):
        await access.write(follow_config, plan, access.holder, names, clock())


async def _beat(plan: Plan) -> None:
    if plan.heartbeat:
        try:
            await ping(plan.heartbeat)
        except RequestError as error:
            log.warning("the heartbeat failed: %s", plan.secrets.redact(str(error)))
