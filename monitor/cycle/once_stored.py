"""One full cycle of the daemon from the command line: store, then deliver."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from uuid import uuid4

from monitor.cycle.recorder import Recorder
from monitor.cycle.report import RunReport
from monitor.cycle.retiring import retire_monitors
from monitor.cycle.stored import StoredCycle
from monitor.cycle.timing import stale_at
from monitor.delivery.courier import Courier
from monitor.delivery.heartbeat import ping
from monitor.model.clock import Clock
from monitor.net.errors import RequestError
from monitor.plan import Monitor, Plan
from monitor.replay import Replayer
from monitor.store import monitors as monitor_rows
from monitor.store.access import Access
from monitor.store.database import Database
from monitor.store.leases import Holder

log = logging.getLogger(__name__)

_LEASE_TERM = timedelta(seconds=15)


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
        await _retire_removed(plan, access, clock)
        await deliver_now(plan, access, clock)
    if fault := next((o for o in outcomes if isinstance(o, BaseException)), None):
        raise fault
    if len(monitors) == len(plan.monitors):
        await _beat(plan)
    return [report for report in outcomes if isinstance(report, RunReport)]


async def deliver_now(plan: Plan, access: Access, clock: Clock) -> None:
    """Try each receiver's messages once. What fails stays in the outbox."""
    # There may be no daemon to renew Alertmanager's leases, so they last until a run is overdue.
    until = max(stale_at(monitor, clock()) for monitor in plan.monitors)

    couriers = [
        Courier(receiver.route.receiver, receiver.settings, plan.secrets, access, clock)
        for receiver in plan.receivers
    ]
    await asyncio.gather(*(courier.deliver(renew_as_of=until) for courier in couriers))


async def _retire_removed(plan: Plan, access: Access, clock: Clock) -> None:
    stored = await access.read(monitor_rows.find_all)
    # Another config in this folder shares the default database, and keeps its own alerts.
    ours = [
        name
        for name, monitor in stored.items()
        if monitor.state.firing and monitor.state.config_name == plan.path.name
    ]
    if ours:
        await access.write(retire_monitors, plan, access.holder, ours, clock())


async def _beat(plan: Plan) -> None:
    if plan.heartbeat:
        try:
            await ping(plan.heartbeat)
        except RequestError as error:
            log.warning("the heartbeat failed: %s", plan.secrets.redact(str(error)))
