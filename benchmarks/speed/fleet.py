"""Hundreds of monitors in one daemon."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import psutil

from benchmarks.speed import hour
from benchmarks.speed.apart import release
from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, cost, limit, megabytes
from benchmarks.speed.inputs import Collection, monitor_section, write_config
from benchmarks.speed.running import installed
from benchmarks.speed.service import retriever_section, run_service
from tests.support.daemon import DaemonProcess
from tests.support.processes import fetch, free_port

_SLOT_SECONDS = 300
# What `init` writes now, and what it wrote in release 0.2.0.
_RULES = ["precision@3 >= 0.05", "no_regression(ndcg@10)"]
_HOURLY = {"every": "1h", "spot_check": {"every": "5m"}, "rules": [*_RULES, "stays_fresh"]}
_EVERY_SLOT = {"every": "5m", "rules": _RULES}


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


def an_hour(bench: Bench) -> Iterator[Figure]:
    """The processor time of each release's daemon, with the settings that its `init` writes."""
    monitors, queries, idle_seconds = bench.size((200, 80, 8), (2, 20, 0.1))
    collection, times = Collection(queries, bench.seed), []
    files = [collection.write(bench.folder / f"search-{n}") for n in range(monitors)]
    sides = (installed(), _HOURLY, 1), (release(bench, "0.2.0"), _EVERY_SLOT, 12)
    with run_service(bench.folder, collection.rankings) as url:
        retriever = retriever_section("http", url)
        for programs, keys, runs in sides:
            sections = [monitor_section(f, retriever, name=f.parent.name, **keys) for f in files]
            folder, listen = bench.folder / f"{runs}-runs", f"127.0.0.1:{free_port()}"
            config = write_config(folder, *sections, listen=listen, retention="90d")
            played = json.loads(programs.run("python", hour.__file__, config, idle_seconds))
            require((played["runs"], played["scored"]) == (runs, queries), f"it made {played}")
            times.append(played)
    work = f"Processor time of {monitors} monitors of {queries} queries, against 0.2.0"
    yield cost(f"{work}: an hour's slots", *(one["slots"] for one in times), 0.5)
    yield cost(f"{work}: the whole hour", *(one["slots"] + one["idle"] for one in times), 0.5)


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
