"""A thousand monitors in one daemon."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil

from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, limit, megabytes
from benchmarks.speed.inputs import Collection, monitor_section, write_config
from benchmarks.speed.running import installed
from benchmarks.speed.service import retriever_section, run_service
from tests.support.daemon import DaemonProcess
from tests.support.processes import fetch, free_port

_SLOT_SECONDS = 300


def thousand(bench: Bench) -> Iterator[Figure]:
    """One whole slot: the one at the start, in which every run also writes all of its answers."""
    monitors, queries = bench.size((1_000, 200), (3, 20))
    with _fleet(bench, monitors, queries) as daemon:
        process, began, scrapes = psutil.Process(daemon.pid), time.monotonic(), []
        served, resident = 0, 0
        while served < monitors and time.monotonic() - began < _SLOT_SECONDS:
            time.sleep(0.25)
            asked = time.perf_counter()
            body = fetch(f"{daemon.url}/metrics")
            scrapes.append(time.perf_counter() - asked)
            served = body.count("\nretrieval_last_run_timestamp_seconds{")
            resident = max(resident, process.memory_info().rss)
    missed = monitors - served + _count_runs(body, "missed") + _count_runs(body, "failed")
    work = f"{monitors:,} monitors of {queries} queries, one five-minute slot"
    yield limit(f"{work}: runs missed", missed, 0, str)
    yield limit(f"{work}: memory", resident, 1e9, megabytes)
    yield limit(f"{work}: `/metrics` p99", float(np.percentile(scrapes, 99)), 0.25)


@contextmanager
def _fleet(bench: Bench, monitors: int, queries: int) -> Iterator[DaemonProcess]:
    collection, folder, port = Collection(queries, bench.seed), bench.folder, free_port()
    with run_service(folder, collection.rankings) as url:
        retriever = retriever_section("http", url)
        sections = [
            # A file for each, or the monitors would share what is prepared from it.
            monitor_section(collection.write(folder / name), retriever, name=name, every="5m")
            for name in map("search-{}".format, range(monitors))
        ]
        config = write_config(folder, *sections, listen=f"127.0.0.1:{port}")
        with installed().daemon(config, port) as daemon:
            yield daemon
            scored = {line["queries"]["scored"] for line in daemon.log if "queries" in line}
            require(scored == {queries}, f"runs scored {scored} queries")


def _count_runs(metrics: str, result: str) -> int:
    counters = metrics[metrics.rfind("# TYPE retrieval_runs") :]
    return round(sum(map(float, re.findall(rf'result="{result}"}} (\S+)', counters))))
