"""The time of each page, with a month of runs stored."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial

from aiohttp import ClientSession

from benchmarks.speed.bench import Bench
from benchmarks.speed.figures import Figure, limit
from benchmarks.stored_history import MONITOR, MONTH, StoredHistory, build_history
from monitor.daemon.service import running
from tests.support.processes import free_port

_MONITOR, _QUERY = f"/monitors/{MONITOR}", f"/query?monitor={MONITOR}&id=q0"
_PAGES = {
    "overview": "/",
    "monitor": _MONITOR,
    "incident": "/incidents/{incident}",
    "query": _QUERY,
    "run": "/runs/{run}",
    "monitor, 30 days": f"{_MONITOR}?range=30d",
    "query, 30 days": f"{_QUERY}&range=30d",
}


def slowest_page(bench: Bench) -> Iterator[Figure]:
    queries, runs = bench.size((1_000, MONTH), (50, 10))
    history = build_history(bench.folder, queries, runs, listen=f"127.0.0.1:{free_port()}")
    with _browsing(history) as get:
        times = bench.race(*(partial(get, path) for path in _PAGES.values()), rounds=5)
    taken, name = max(zip(times, _PAGES, strict=True))
    yield limit(f"The slowest page ({name}), with {runs:,} runs of {queries:,} queries", taken, 0.3)


@contextmanager
def _browsing(history: StoredHistory) -> Iterator[Callable[[str], None]]:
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
