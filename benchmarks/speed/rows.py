"""The benchmark's sections. Each is a function from a `Bench` to figures."""

from collections.abc import Iterator

from benchmarks.speed import commands, evaluator, fleet, opensearch, pages, passages, storage
from benchmarks.speed.bench import Bench
from benchmarks.speed.figures import Figure
from tests.support.processes import scratch_folder

ROWS = {
    "small-check": commands.against_first_release,
    "large-check": commands.against_requests_script,
    "opensearch": opensearch.against_rank_eval,
    "score": commands.against_ir_measures,
    "scoring": evaluator.against_pytrec_eval,
    "passages": passages.against_ragas,
    "fleet": fleet.thousand,
    "hour": fleet.an_hour,
    "storage": storage.against_second_release,
    "pages": pages.slowest_page,
    "rating": pages.rating_waits,
}


def measure(name: str, *, quick: bool, seed: int) -> Iterator[Figure]:
    with scratch_folder() as folder:
        yield from ROWS[name](Bench(folder, seed, quick))
