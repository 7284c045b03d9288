"""The daemon as a whole process: its memory over many runs, and 200 monitors at once."""

import re
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import psutil

from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, cost, limit, megabytes, seconds
from benchmarks.speed.inputs import Collection, monitor_section, write_config
from benchmarks.speed.running import installed
from benchmarks.speed.service import retriever_section, run_service
from tests.support.daemon import DaemonProcess
from tests.support.processes import fetch, free_port

_FLAT = 1.05
_SCRAPE_PAUSE = 0.05


def memory(bench: Bench) -> Iterator[Figure]:
    """Batched requests and the shortest interval get through the runs soonest."""
    queries, runs = bench.size((10_000, 1_000), (50, 4))
    with _watching(bench, queries, 1, "opensearch", every="100ms") as daemon:
        process, samples, stored = psutil.Process(daemon.pid), [], 0
        while stored < runs:
            time.sleep(0.25)
            stored = _runs(fetch(f"{daemon.url}/metrics"), "stored")
            samples.append((stored, process.memory_info().rss))
    early, late = _typical(samples, runs * 0.15), _typical(samples, runs * 0.95)
    work = f"{queries:,} queries, with `no_regression`"
    yield limit(f"{work}: the most in {runs:,} runs", max(s for _, s in samples), 200e6, megabytes)
    yield cost(f"{work}: the last tenth of them against the second", late, early, _FLAT, megabytes)


def _typical(samples: list[tuple[int, int]], around: float) -> float:
    """The median of the tenth of the samples that were taken nearest to this run."""
    nearest = sorted(samples, key=lambda sample: abs(sample[0] - around))
    return statistics.median(size for _, size in nearest[: len(samples) // 10 + 1])


def fleet(bench: Bench) -> Iterator[Figure]:
    """Each monitor runs when the daemon starts, and then at two slots that they all share."""
    monitors, queries, every = bench.size((200, 200, 60), (3, 20, 1))
    with _watching(bench, queries, monitors, "http", every=f"{every}s") as daemon:
        process, give_up = psutil.Process(daemon.pid), time.monotonic() + 3 * every + 60
        often = _scrape(daemon, _SCRAPE_PAUSE, monitors, range(2 * monitors), give_up)
        # These find more that has changed since the scrape before.
        seldom = _scrape(daemon, every / 12, monitors, range(2 * monitors, 3 * monitors), give_up)
        body, pause = fetch(f"{daemon.url}/metrics"), bench.size(5, 0.1)
        spent = sum(process.cpu_times()[:2])
        time.sleep(pause)
        idle = (sum(process.cpu_times()[:2]) - spent) / pause
        resident = process.memory_info().rss
    unserved = max(3 * monitors - _runs(body, "stored"), 0)
    missed = _runs(body, "missed") + _runs(body, "failed") + unserved
    yield limit(f"{monitors} monitors of {queries} queries: runs missed", missed, 0, str)
    work = f"`/metrics` ({megabytes(len(body))}) while they run"
    yield Figure(f"{work}: median of {len(often)}", seconds(statistics.median(often)))
    yield limit(f"{work}: 99th percentile", float(np.percentile(often, 99)), 0.1)
    yield limit(f"{work}: slowest of {len(seldom)}, {seconds(every / 12)} apart", max(seldom), 0.1)
    yield Figure("Processor time for one run of each, scrapes included", seconds(spent / 3))
    yield Figure("Share of a core between runs", f"{idle:.1%}")
    yield Figure("Memory", megabytes(resident))


def _scrape(
    daemon: DaemonProcess, pause: float, monitors: int, runs: range, give_up: float
) -> list[float]:
    """The time of each scrape while these runs are stored. Idle ones would flatter the figures."""
    times, stored = [], runs.start
    while stored < runs.stop and time.monotonic() < give_up:
        time.sleep(pause)
        began = time.perf_counter()
        body = fetch(f"{daemon.url}/metrics")
        taken, before, stored = time.perf_counter() - began, stored, _runs(body, "stored")
        if stored % monitors or stored != before:
            times.append(taken)
    return times


@contextmanager
def _watching(
    bench: Bench, queries: int, monitors: int, kind: str, **keys: Any
) -> Iterator[DaemonProcess]:
    collection, folder, port = Collection(queries, bench.seed), bench.folder, free_port()
    with run_service(folder, collection.rankings, change_after=queries * monitors) as url:
        sections = [
            # A file for each, or the monitors would share what is prepared from it.
            monitor_section(collection.write(folder / name), retriever_section(kind, url), **keys)
            | {"name": name}
            for name in map("search-{}".format, range(monitors))
        ]
        config = write_config(folder, *sections, listen=f"127.0.0.1:{port}")
        with installed().daemon(config, port) as daemon:
            yield daemon
            scored = {line["queries"]["scored"] for line in daemon.log if "queries" in line}
            require(scored == {queries}, f"runs scored {scored} queries")


def _runs(metrics: str, result: str) -> int:
    counters = metrics[metrics.rfind("# TYPE retrieval_runs") :]
    return round(sum(map(float, re.findall(rf'result="{result}"}} (\S+)', counters))))
