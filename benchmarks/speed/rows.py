"""The benchmark's sections. Each is a function from a `Bench` to figures."""

from collections.abc import Iterator

from benchmarks.speed import (
    backtest,
    commands,
    configs,
    cycles,
    daemon,
    evaluator,
    fleet,
    growth,
    history,
    logs,
    passages,
    storage,
)
from benchmarks.speed.bench import Bench
from benchmarks.speed.figures import Figure
from tests.support.processes import scratch_folder

# Those with headline rows come first.
ROWS = {
    "start-up": commands.start_up,
    "nginx": commands.against_requests_script,
    "score": commands.against_ir_measures,
    "backtest": backtest.against_release,
    "churn": storage.against_release,
    "fleet": fleet.against_release,
    "thousand": fleet.thousand,
    "passages": passages.against_ragas,
    "latency": fleet.beside_large_replies,
    "evaluator": evaluator.against_libraries,
    "opensearch": cycles.against_rank_eval,
    "http": cycles.against_requests,
    "slow-http": cycles.against_bare_aiohttp,
    "storage": storage.against_plain_rows,
    "scale": cycles.at_ten_times,
    "memory": daemon.memory,
    "history": history.on_sqlite,
    "history-postgresql": history.on_postgresql,
    "commands": growth.commands,
    "pages": growth.pages,
    "logs": logs.from_logs_and_documents,
    "configs": configs.at_ten_times,
    "readers": growth.readers,
    "retrievers": growth.retrievers,
}


def measure(name: str, *, quick: bool, seed: int) -> Iterator[Figure]:
    with scratch_folder() as folder:
        yield from ROWS[name](Bench(folder, seed, quick))
