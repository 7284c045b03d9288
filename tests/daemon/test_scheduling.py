"""When the daemon runs a monitor, whatever the clock and the retrievers do."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from monitor.daemon.housekeeping import Housekeeping
from monitor.daemon.service import running
from monitor.model.schedule import utc_now
from monitor.store import leases
from monitor.store.database import Database
from monitor.store.leases import LeaseOwner
from tests.support.processes import eventually
from tests.support.receiver import Reply
from tests.support.watched import bad, good, monitor_section, run_search

RARELY = "3650d"
LOADED = SimpleNamespace(loaded=True, monitors={})


@pytest.fixture
def system_clock():
    """The wall clock of the whole process, APScheduler's included. It keeps ticking."""
    with time_machine.travel(utc_now()) as traveller:
        yield traveller


def stored(daemon, name="help"):
    return daemon.status().runs_stored.get(name, 0)


async def more_runs(daemon, count, name="help"):
    target = stored(daemon, name) + count
    await eventually(lambda: stored(daemon, name) >= target, f"{count} more runs")


async def test_nothing_runs_without_apscheduler(setup, monkeypatch):
    with monkeypatch.context() as stubbed:
        stubbed.setattr(AsyncIOScheduler, "wakeup", lambda _: None)
        async with running(setup.config) as daemon:
            setup.search.ranker = bad
            for _ in range(8):  # long enough for several slots, and enough to fire
                await daemon.run_now("help")
            assert stored(daemon) == 8
            assert len(setup.search.server.requests) == 8 * 20
            assert daemon.status().receivers[0].sent == 0


@pytest.mark.parametrize("step", [timedelta(hours=-1), timedelta(days=400)], ids=str)
async def test_runs_and_pages_go_on_when_the_clock_is_set(setup, receiver, system_clock, step):
    async with running(setup.config) as daemon:
        await more_runs(daemon, 2)
        system_clock.shift(step)
        setup.search.ranker = bad
        await eventually(lambda: receiver.alerts, "the page")
        await more_runs(daemon, 2)
        assert daemon.status().runs_missed["help"] < 100


async def test_a_run_that_ends_before_the_scheduler_sees_the_clock_set_misses_nothing(
    setup, system_clock, monkeypatch
):
    setup.write(setup.monitor(every="1h"))
    system_clock.move_to(utc_now().replace(minute=30))
    monkeypatch.setattr("monitor.daemon.scheduler._ClockAwareScheduler.wakeup", lambda _: None)
    async with running(setup.config) as daemon:
        for runs in (1, 2):
            await daemon._runners["help"]._run_if_due()
            await eventually(lambda runs=runs: stored(daemon) == runs, f"run {runs}")
            system_clock.shift(timedelta(days=400))
        assert daemon.status().runs_missed["help"] == 0


async def test_slots_that_were_served_before_the_clock_went_back_run_again(setup, system_clock):
    setup.write(setup.monitor(every="1h"))
    start = utc_now().replace(minute=30)
    system_clock.move_to(start)
    async with running(setup.config) as daemon:
        for runs, hours in enumerate([0, 1, 2, 0, 1, 2], start=1):
            system_clock.move_to(start + timedelta(hours=hours))
            await eventually(lambda runs=runs: stored(daemon) == runs, f"run {runs}")
        assert not daemon.status().runs_failed


async def test_a_recheck_does_not_wait_for_the_old_clock(setup, receiver, system_clock):
    setup.write(setup.monitor(every=RARELY, recheck="10m"))
    setup.search.ranker = bad
    async with running(setup.config) as daemon:
        await more_runs(daemon, 1)
        system_clock.shift(timedelta(days=-1))
        await eventually(lambda: receiver.alerts, "the page, after a recheck")


async def test_a_run_from_the_future_goes_stale_on_time(setup, system_clock):
    setup.write(setup.monitor(deadline="1m"))
    async with running(setup.config) as daemon:
        await more_runs(daemon, 1)
    setup.search.ranker = lambda _: Reply(hang=True)
    system_clock.shift(timedelta(days=-1))
    async with running(setup.config) as daemon:
        assert daemon.status().monitors[0].stale_at < utc_now() + timedelta(minutes=2)


async def test_a_dead_process_s_lease_from_the_future_is_taken_over(setup, database_url):
    with Database(database_url) as database, database.write() as connection:
        leases.take(connection, "monitor/help", LeaseOwner("dead", timedelta(hours=1)))
    setup.top["database"] = database_url
    setup.write()
    async with running(setup.config) as daemon:
        await more_runs(daemon, 1)


async def test_slots_that_pass_during_a_slow_run_count_as_missed(setup):
    class Clock:
        now = utc_now().replace(microsecond=0)

        def __call__(self):
            return self.now

    def slowly(query):
        if query == "q0":
            clock.now += timedelta(milliseconds=750)
        return good(query)

    clock = Clock()
    setup.search.ranker = slowly
    async with running(setup.config, clock) as daemon:
        await eventually(lambda: daemon.status().runs_missed.get("help"), "a missed run")
        missed = daemon.status().runs_missed["help"]
        assert missed % 2 == 0  # of every three slots, the last is made up
        assert missed <= 2 * (stored(daemon) - 1)


async def test_many_hung_retrievers_hold_no_other_monitor_back(setup):
    with run_search() as hung:
        hung.ranker = lambda _: Reply(hang=True)
        slow = [monitor_section(hung.url, name=f"slow-{n}", every=RARELY) for n in range(5)]
        for monitor in slow:
            monitor["retriever"] |= {"timeout": "50s", "concurrency": 1}
        setup.write(*slow, setup.monitor())
        async with running(setup.config) as daemon:
            await more_runs(daemon, 2)
            await eventually(lambda: len(hung.server.requests) == len(slow), "every start")


def run_ids(setup):
    with closing(sqlite3.connect(setup.folder / "monitor.db")) as connection:
        return [row[0] for row in connection.execute("SELECT id FROM runs ORDER BY id")]


async def test_retention_believes_a_clock_that_was_set_forward_only_after_a_day(
    setup, system_clock
):
    setup.top["retention"] = "30d"
    setup.write(setup.monitor(every="1h"))
    async with running(setup.config) as daemon:
        await more_runs(daemon, 1)
        for days, kept in ((0, True), (400, True), (2, False)):
            system_clock.shift(timedelta(days=days))
            await daemon.run_now("help")
            await Housekeeping(lambda: daemon.config, daemon.db, LOADED, utc_now).prune()
            assert (1 in run_ids(setup)) == kept


async def test_retention_deletes_old_runs_as_time_passes(setup, system_clock):
    setup.top["retention"] = "30d"
    setup.write(setup.monitor(every=RARELY))
    async with running(setup.config) as daemon:
        await more_runs(daemon, 1)
        await daemon.run_now("help")
        system_clock.shift(timedelta(days=20))
        await daemon.run_now("help")
        await daemon.run_now("help")
        assert run_ids(setup) == [1, 2, 3, 4]
        system_clock.shift(timedelta(days=20))
        await eventually(lambda: run_ids(setup) == [3, 4], "the two old runs to go")
