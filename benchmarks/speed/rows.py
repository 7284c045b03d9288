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

ROWS = {
    "evaluator": evaluator.against_libraries,
    "passages": passages.against_ragas,
    "opensearch": cycles.against_rank_eval,
    "http": cycles.against_requests,
    "slow-http": cycles.against_bare_aiohttp,
    "score": commands.against_ir_measures,
    "start-up": commands.start_up,
    "nginx": commands.against_requests_script,
    "storage": storage.against_plain_rows,
    "churn": storage.against_release,
    "scale": cycles.at_ten_times,
    "memory": daemon.memory,
    "fleet": fleet.against_release,
    "thousand": fleet.thousand,
    "latency": fleet.beside_large_replies,
    "backtest": backtest.against_release,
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
