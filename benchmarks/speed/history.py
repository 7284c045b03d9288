"""Whether a year of stored runs slows anything, and the time of each page."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager
from functools import partial
from typing import Any

from aiohttp import ClientSession

from benchmarks.speed.bench import Bench, agree
from benchmarks.speed.figures import Figure, cost, limit
from benchmarks.speed.running import in_process, means, stored_cycles
from benchmarks.speed.service import run_service
from benchmarks.stored_history import (
    MONITOR,
    MONTH,
    WEEK,
    YEAR,
    StoredHistory,
    build_history,
    usual_ranking,
)
from monitor.daemon.service import running
from tests.support.postgres import run_postgres
from tests.support.processes import free_port

# "No longer", with room for noise and for indexes that are one level deeper.
_NO_LONGER = 1.25
_MONITOR, _QUERY = f"/monitors/{MONITOR}", f"/query?monitor={MONITOR}&id=q0"
PAGES = {
    "overview": "/",
    "monitor": _MONITOR,
    "incident": "/incidents/{incident}",
    "query": _QUERY,
    "run": "/runs/{run}",
}
_MONTH_PAGES = {
    "monitor, 30 days": f"{_MONITOR}?range=30d",
    "query, 30 days": f"{_QUERY}&range=30d",
    "monitor's JSON, 30 days": f"/api{_MONITOR}?range=30d&limit=1000",
}
_COMMANDS = ["explain", "history --since 6d", "history --since 6d --query q0", "report --since 6d"]


def on_sqlite(bench: Bench) -> Iterator[Figure]:
    yield from _compare(bench, bench.size(1_000, 50), lambda: "sqlite:///monitor.db")


def on_postgresql(bench: Bench) -> Iterator[Figure]:
    """Fewer queries, since a year of them takes PostgreSQL minutes to load."""
    with run_postgres(fsync="on") as server:
        yield from _compare(bench, bench.size(200, 50), server.create_database)


def _compare(bench: Bench, queries: int, new_database: Callable[[], str]) -> Iterator[Figure]:
    with usual_service(bench, queries) as url:
        year, month, week = (
            build_history(
                bench.folder / str(runs),
                queries,
                runs,
                url=f"{url}/find",
                listen=f"127.0.0.1:{free_port()}",
                database=new_database(),
            )
            for runs in bench.size((YEAR, MONTH, WEEK), (12, 11, 10))
        )
        yield from _pages(bench, queries, year, month, week)
        for command in _COMMANDS:
            name, *options = command.split()
            sides = (partial(in_process, name, h.config, *options) for h in (year, week))
            yield cost(
                f"`{command}`, a year against a week", *bench.race(*sides, rounds=5), _NO_LONGER
            )
        times = bench.race(*(partial(_restart, h) for h in (year, week)), rounds=3)
        yield cost("A restart and its first run, a year against a week", *times, _NO_LONGER)
        with stored_cycles(year.config) as long, stored_cycles(week.config) as short:
            times = bench.race(long, short, rounds=7, check=lambda *r: agree(*map(means, r)))
        yield cost("A cycle, a year against a week", *times, _NO_LONGER)


def usual_service(bench: Bench, queries: int) -> Any:
    """The service that a built history's config can ask."""
    rankings = {f"q{n}": list(usual_ranking(f"q{n}")) for n in range(queries)}
    return run_service(bench.folder, rankings)


def _pages(bench: Bench, queries: int, *histories: StoredHistory) -> Iterator[Figure]:
    with ExitStack() as stack:
        browsers = [stack.enter_context(browsing(history)) for history in histories]
        times = {
            name: bench.race(*(partial(get, path) for get in browsers), rounds=5)
            for name, path in (PAGES | _MONTH_PAGES).items()
        }
    for name, (_, month, _) in times.items():
        yield limit(f"Page: {name}; {queries:,} queries, a month stored", month, 0.3)
    for name, (year, month, week) in times.items():
        # A week cannot fill a page of 30 days.
        base, shorter = (week, "week") if name in PAGES else (month, "month")
        yield cost(f"Page: {name}; a year against a {shorter}", year, base, _NO_LONGER)


@contextmanager
def browsing(history: StoredHistory) -> Iterator[Callable[[str], None]]:
    """Gives a function that fetches a page. The daemon's clock stands still, so it makes no run."""
    stack = AsyncExitStack()

    async def start() -> ClientSession:
        daemon = await stack.enter_async_context(running(history.config, lambda: history.ends_at))
        base = "http://{}:{}".format(*daemon.config.listen)
        return await stack.enter_async_context(ClientSession(base, raise_for_status=True))

    async def get(path: str) -> None:
        path = path.format(incident=history.incident, run=history.runs.broken)
        await (await client.get(path)).read()

    with asyncio.Runner() as loop:
        try:
            client = loop.run(start())
            yield lambda path: loop.run(get(path))
        finally:
            loop.run(stack.aclose())


def _restart(history: StoredHistory) -> None:
    async def restart() -> None:
        async with running(history.config) as daemon:
            await daemon.run_now(MONITOR)

    asyncio.run(restart())
