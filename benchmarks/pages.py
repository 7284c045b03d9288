"""Times every page of a real daemon over a stored history: `python -m benchmarks.pages`."""

import asyncio
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from aiohttp import ClientSession

from benchmarks.stored_history import MONITOR, MONTH, YEAR, StoredHistory, build_history
from monitor.daemon.service import running
from tests.support.processes import free_port

QUERIES = 1000
_REPEATS = 9


class Timing(NamedTuple):
    """Seconds. `cpu` is the mean processor time, which other work on the machine alters least."""

    first: float
    median: float
    cpu: float


def time_pages(folder: Path, runs: int) -> dict[str, Timing]:
    history = build_history(folder, QUERIES, runs, listen=f"127.0.0.1:{free_port()}")
    return asyncio.run(_time(history))


async def _time(history: StoredHistory) -> dict[str, Timing]:
    monitor, query = f"/monitors/{MONITOR}", f"/query?monitor={MONITOR}&id=q0"
    paths = {
        "overview": "/",
        "monitor": monitor,
        "monitor, 30 days": f"{monitor}?range=30d",
        "incident": f"/incidents/{history.incident}",
        "query": query,
        "query, 30 days": f"{query}&range=30d",
        "API monitor, 30 days": f"/api{monitor}?range=30d&limit=1000",
    }
    # The clock stands still, so that the daemon makes no run meanwhile.
    async with running(history.config, lambda: history.ends_at) as daemon:
        base = "http://{}:{}".format(*daemon.plan.listen)
        async with ClientSession(base, raise_for_status=True) as client:
            return {name: await _time_page(client, path) for name, path in paths.items()}


async def _time_page(client: ClientSession, path: str) -> Timing:
    seconds, cpu_before = [], time.process_time()
    for _ in range(_REPEATS):
        began = time.perf_counter()
        await (await client.get(path)).read()
        seconds.append(time.perf_counter() - began)
    cpu = (time.process_time() - cpu_before) / _REPEATS
    return Timing(seconds[0], statistics.median(seconds), cpu)


def main() -> None:
    for label, runs in (("a month", MONTH), ("a year", YEAR)):
        with TemporaryDirectory() as folder:
            print(f"{QUERIES:,} queries and {label} of runs; first, median and CPU, in ms")
            for name, timing in time_pages(Path(folder), runs).items():
                print(f"  {name:<22}", *(f"{each * 1000:5.0f}" for each in timing), flush=True)


if __name__ == "__main__":
    main()
