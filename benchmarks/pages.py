"""Times every page of a real daemon over a stored history: `python -m benchmarks.pages`."""

import asyncio
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import ClientSession

from benchmarks.stored_history import MONITOR, MONTH, YEAR, StoredHistory, build_history
from monitor.daemon.service import running
from tests.support.processes import free_port

QUERIES = 1000
_REPEATS = 9


def time_pages(folder: Path, runs: int) -> dict[str, tuple[float, float]]:
    """Each page's first and median time, in seconds."""
    history = build_history(folder, QUERIES, runs, listen=f"127.0.0.1:{free_port()}")
    return asyncio.run(_time(history))


async def _time(history: StoredHistory) -> dict[str, tuple[float, float]]:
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

            async def once(path: str) -> float:
                began = time.perf_counter()
                await (await client.get(path)).read()
                return time.perf_counter() - began

            times = {
                name: [await once(path) for _ in range(_REPEATS)] for name, path in paths.items()
            }
    return {name: (found[0], statistics.median(found)) for name, found in times.items()}


def main() -> None:
    for label, runs in (("a month", MONTH), ("a year", YEAR)):
        with TemporaryDirectory() as folder:
            print(f"{QUERIES:,} queries and {label} of runs; first and median, in ms")
            for name, (first, median) in time_pages(Path(folder), runs).items():
                print(f"  {name:<22}{first * 1000:6.0f}{median * 1000:6.0f}", flush=True)


if __name__ == "__main__":
    main()
