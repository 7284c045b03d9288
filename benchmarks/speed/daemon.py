"""The daemon's memory over many runs."""

import re
import statistics
import time
from collections.abc import Iterator
from contextlib import ExitStack

import psutil

from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, cost, limit, megabytes
from benchmarks.speed.inputs import Collection, monitor_section, write_config
from benchmarks.speed.running import installed
from benchmarks.speed.service import retriever_section, run_service
from tests.support.processes import fetch, free_port

_FLAT = 1.05


def memory(bench: Bench) -> Iterator[Figure]:
    """Batched requests and the shortest interval get through the runs soonest."""
    queries, runs = bench.size((10_000, 200), (50, 4))
    collection, folder, port = Collection(queries, bench.seed), bench.folder, free_port()
    with ExitStack() as stack:
        url = stack.enter_context(run_service(folder, collection.rankings, change_after=queries))
        retriever = retriever_section("opensearch", url)
        section = monitor_section(collection.write(folder), retriever, every="100ms")
        config = write_config(folder, section, listen=f"127.0.0.1:{port}")
        daemon = stack.enter_context(installed().daemon(config, port))
        process, samples, stored = psutil.Process(daemon.pid), [], 0
        while stored < runs:
            time.sleep(0.25)
            stored = count_runs(fetch(f"{daemon.url}/metrics"), "stored")
            samples.append((stored, process.memory_info().rss))
        scored = {line["queries"]["scored"] for line in daemon.log if "queries" in line}
        require(scored == {queries}, f"runs scored {scored} queries")
    early, late = _typical(samples, runs * 0.15), _typical(samples, runs * 0.95)
    work = f"{queries:,} queries, with `no_regression`"
    yield limit(f"{work}: the most in {runs:,} runs", max(s for _, s in samples), 200e6, megabytes)
    yield cost(f"{work}: the last tenth of them against the second", late, early, _FLAT, megabytes)


def _typical(samples: list[tuple[int, int]], around: float) -> float:
    """The median of the tenth of the samples that were taken nearest to this run."""
    nearest = sorted(samples, key=lambda sample: abs(sample[0] - around))
    return statistics.median(size for _, size in nearest[: len(samples) // 10 + 1])


def count_runs(metrics: str, result: str) -> int:
    counters = metrics[metrics.rfind("# TYPE retrieval_runs") :]
    return round(sum(map(float, re.findall(rf'result="{result}"}} (\S+)', counters))))
