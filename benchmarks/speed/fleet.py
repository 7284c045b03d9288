"""Many monitors in one daemon: its processor time, its limits, and what they do to each other."""

import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.speed.apart import release
from benchmarks.speed.bench import Bench, agree, require
from benchmarks.speed.daemon import count_runs
from benchmarks.speed.figures import Figure, cost, headline, limit, megabytes, seconds
from benchmarks.speed.inputs import Collection, monitor_section, write_config
from benchmarks.speed.running import Installed, installed
from benchmarks.speed.service import retriever_section, run_service
from tests.support.daemon import DaemonProcess
from tests.support.processes import fetch, free_port

_SLOT_SECONDS = 300
_LARGE_REPLY = 21_000_000


def against_release(bench: Bench) -> Iterator[Figure]:
    """Each monitor's second run, with a scrape every five seconds. The first follows the start."""
    monitors, queries = bench.size((200, 200), (3, 20))
    sides = {"release": release(bench), "ours": installed()}
    (theirs, their_means), (ours, our_means) = (
        _second_runs(bench, bench.folder / name, programs, monitors, queries)
        for name, programs in sides.items()
    )
    agree(our_means, their_means)
    work = f"Processor time for a run each of {monitors} monitors of {queries} queries; the release"
    yield headline(cost(work, ours, theirs, 0.5))


def _second_runs(
    bench: Bench, folder: Path, programs: Installed, monitors: int, queries: int
) -> tuple[float, dict[str, float]]:
    """Their processor time, and the means of the very first run."""
    every, spent = bench.size("15s", "1s"), []
    with _fleet(bench, folder, programs, monitors, queries, every) as daemon:
        process, scraped_at = psutil.Process(daemon.pid), 0.0
        for runs in (monitors, 2 * monitors):
            while daemon.output.count('"run stored"') < runs:
                require(daemon.running, "the daemon ended")
                time.sleep(0.1)
                if time.monotonic() - scraped_at > 5:
                    fetch(f"{daemon.url}/metrics")
                    scraped_at = time.monotonic()
            spent.append(sum(process.cpu_times()[:2]))
        return max(spent[1] - spent[0], 1e-3), _stored(daemon)[0]["measures"]


def thousand(bench: Bench) -> Iterator[Figure]:
    """One whole slot: the one at the start, in which every run also writes all of its answers.

    Later slots have a history to look back on, which a quarter of the monitors keep in memory.
    """
    monitors, queries = bench.size((1_000, 200), (3, 20))
    with _fleet(bench, bench.folder, installed(), monitors, queries, "5m") as daemon:
        process, began, scrapes = psutil.Process(daemon.pid), time.monotonic(), []
        served, resident = 0, 0
        while served < monitors and time.monotonic() - began < _SLOT_SECONDS:
            time.sleep(0.25)
            asked = time.perf_counter()
            body = fetch(f"{daemon.url}/metrics")
            scrapes.append(time.perf_counter() - asked)
            served = body.count("\nretrieval_last_run_timestamp_seconds{")
            resident = max(resident, process.memory_info().rss)
        taken, spent = time.monotonic() - began, sum(process.cpu_times()[:2])
        time.sleep(pause := bench.size(3, 0.1))
        idle = (sum(process.cpu_times()[:2]) - spent) / pause
    missed = monitors - served + count_runs(body, "missed") + count_runs(body, "failed")
    work = f"{monitors:,} monitors of {queries} queries, one five-minute slot"
    yield headline(limit(f"{work}: runs missed", missed, 0, str))
    yield headline(limit(f"{work}: memory", resident, 1e9, megabytes))
    yield headline(limit(f"{work}: `/metrics` p99", float(np.percentile(scrapes, 99)), 0.25))
    median = seconds(statistics.median(scrapes))
    yield Figure(f"`/metrics` ({megabytes(len(body))}): median of {len(scrapes)}", median)
    yield Figure("Time until all had run", seconds(taken))
    yield Figure("Share of a core between runs", f"{idle:.1%}")


def beside_large_replies(bench: Bench) -> Iterator[Figure]:
    """A retriever that takes 50 ms, with a rule that our own delay would tip."""
    folder, collection = bench.folder, Collection(40, bench.seed)
    size, runs, every = bench.size((_LARGE_REPLY, 3, "6s"), (1000, 2, "500ms"))
    with (
        run_service(folder, collection.rankings, delay=0.05) as url,
        run_service(folder / "large", collection.rankings, padding=size) as large_url,
    ):
        keys = {"every": every, "rules": ["p95(latency) <= 100ms"]}
        timed = monitor_section(collection.write(folder), retriever_section("http", url), **keys)
        few = Collection(4, bench.seed).write(folder / "large")
        large = retriever_section("http", large_url) | {"max_reply": 2 * _LARGE_REPLY}
        neighbour = monitor_section(few, large, name="large", every=every, rules=[])
        alone, _ = _p95s(folder / "alone", 1, timed)
        shown, verdicts = _p95s(folder / "beside", runs, timed, neighbour)
    work = "p95 latency beside a monitor with 21 MB replies"
    if shown and alone:
        highest = f"{work}: the highest reported, in {len(shown)} of {len(verdicts)} runs; alone"
        yield headline(cost(highest, max(shown), alone[0], 1.2))
    else:
        yield headline(Figure(work, "not reported" if alone else "not reported, even alone"))
    yield limit("False breaches of its rule", verdicts.count("breach"), 0, str)
    yield limit("Runs that left it undecided", verdicts.count("unknown"), 1, str)


def _p95s(folder: Path, runs: int, *sections: dict[str, Any]) -> tuple[list[float], list[str]]:
    """The first monitor's p95 in those runs that report it, and its rule's verdict in all."""
    port, shown = free_port(), []
    config = write_config(folder, *sections, listen=f"127.0.0.1:{port}")
    with installed().daemon(config, port) as daemon:
        for run in range(runs):
            daemon.wait_for(lambda run=run: daemon.stored_runs("search") > run, "a run")
            shown.append(
                daemon.metric("retrieval_latency_seconds", monitor="search", percentile="95")
            )
        ours = [line for line in _stored(daemon) if line["monitor"] == "search"][:runs]
    return list(filter(None, shown)), [v for line in ours for v in line["verdicts"].values()]


@contextmanager
def _fleet(
    bench: Bench, folder: Path, programs: Installed, monitors: int, queries: int, every: str
) -> Iterator[DaemonProcess]:
    collection, port = Collection(queries, bench.seed), free_port()
    with run_service(folder, collection.rankings, change_after=queries * monitors) as url:
        retriever = retriever_section("http", url)
        sections = [
            # A file for each, or the monitors would share what is prepared from it.
            monitor_section(collection.write(folder / name), retriever, name=name, every=every)
            for name in map("search-{}".format, range(monitors))
        ]
        config = write_config(folder, *sections, listen=f"127.0.0.1:{port}")
        with programs.daemon(config, port) as daemon:
            yield daemon
            scored = {line["queries"]["scored"] for line in _stored(daemon)}
            require(scored == {queries}, f"runs scored {scored} queries")


def _stored(daemon: DaemonProcess) -> list[dict[str, Any]]:
    return [line for line in daemon.log if "queries" in line]
