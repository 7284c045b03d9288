"""Each command, judgment reader and retriever at a usual size, and at ten times that."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import LINEAR, Figure, cost
from benchmarks.speed.history import usual_service
from benchmarks.speed.inputs import Collection, monitor_section, write, write_config
from benchmarks.speed.judgment_files import write_every_format
from benchmarks.speed.running import in_process
from benchmarks.speed.service import retriever_section, run_service
from benchmarks.stored_history import build_history
from monitor.config.load import load_config
from monitor.config.models import Config
from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.model.rule import FINAL
from monitor.model.run import Run
from monitor.replay import Replayer
from monitor.retrievers.kinds import RETRIEVERS

_Work = Mapping[str, Callable[[], object]]

# `{new}` is a file that does not exist yet. `schema`, `demo` and `alerts test` take no query set.
_COMMANDS = {
    "init": "{judgments} --url {url}/find?q={{{{query}}}} --output {new}",
    "validate": "{config}",
    "check": "{config} --html {new}",
    "explain": "{config}",
    "history": "{config} --query q0",
    "report": "{config}",
    "backtest": "{config}",
    "sweep": "{config}",
    "pool": "{config}",
    "judge": "{config} --url {url}/v1 --model made-up --output {new} --max-calls {queries}",
    "score": "{qrels} {run}",
    "compare": "{qrels} {worse_run} {run}",
    "silence": "{config} --for 1h",
    "accept": "{config} --rule no_regression(ndcg@10)",
}
_SEARCH_MODULE = """import json
RANKINGS = json.load(open("rankings.json"))
def search(query, k):
    return RANKINGS[query.split()[-1]][:k]
"""


def commands(bench: Bench) -> Iterator[Figure]:
    with usual_service(bench, _sizes(bench)[0]) as url:
        yield from _compare(bench, partial(_commands, bench, url))


def readers(bench: Bench) -> Iterator[Figure]:
    yield from _compare(bench, partial(_readers, bench))


def retrievers(bench: Bench) -> Iterator[Figure]:
    # A smaller collection of the same seed is the start of a larger one.
    with run_service(bench.folder, Collection(_sizes(bench)[0], bench.seed).rankings) as url:
        yield from _compare(bench, partial(_retrievers, bench, url))


def _sizes(bench: Bench) -> tuple[int, int]:
    return bench.size((3_000, 300), (60, 30))


def _compare(bench: Bench, prepare: Callable[[Path, int], _Work]) -> Iterator[Figure]:
    sizes = _sizes(bench)
    large, usual = (prepare(bench.folder / str(size), size) for size in sizes)
    for name in large:
        times = bench.race(large[name], usual[name], rounds=3)
        yield cost("`{}`, {:,} queries against {:,}".format(name, *sizes), *times, LINEAR)


def _commands(bench: Bench, url: str, folder: Path, queries: int) -> _Work:
    history = build_history(folder, queries, bench.size(40, 20), url=f"{url}/find")
    collection = Collection(queries, bench.seed, depth=100)
    parts = {
        "url": url,
        "queries": queries,
        "config": history.config,
        "judgments": write(folder / "by-id.json", _asked_by_id(folder / "judgments.json")),
        "qrels": write(folder / "qrels.txt", collection.qrels()),
        "run": write(folder / "run.txt", collection.run_file()),
    }
    for ranking in collection.rankings.values():
        ranking[:3] = ranking[2::-1]
    parts["worse_run"] = write(folder / "worse.txt", collection.run_file())
    new_files = (folder / f"new-{number}.csv" for number in count())

    def run(name: str) -> str:
        new = next(new_files)
        return in_process(name, *(w.format(**parts, new=new) for w in _COMMANDS[name].split()))

    return {name: partial(run, name) for name in _COMMANDS}


def _asked_by_id(judgments: Path) -> list[dict[str, Any]]:
    return [entry | {"query": entry["id"]} for entry in json.loads(judgments.read_text())]


def _readers(bench: Bench, folder: Path, queries: int) -> _Work:
    collection = Collection(queries, bench.seed)
    written = [list(grades) for grades in collection.grades.values()]

    def read(path: Path) -> None:
        judgments = load_judgments([JudgmentSource(path=path)], need_text=False).judgments
        require(list(map(list, judgments.grades.values())) == written, f"{path.name} was misread")

    return {
        name: partial(read, path) for name, path in write_every_format(folder, collection).items()
    }


def _retrievers(bench: Bench, url: str, folder: Path, queries: int) -> _Work:
    collection = Collection(queries, bench.seed)
    judgments = collection.write(folder)
    local = {"sql": _sql(folder, collection), "python": _python(folder, collection)}

    def replay(config: Config) -> None:
        replays: list[Run] = []
        asyncio.run(_replay(config, replays))
        found = {query: list(answer.ids) for query, answer in replays[0].answers[FINAL].items()}
        require(found == collection.rankings, f"{config.path} gave other rankings")

    work = {}
    # Elasticsearch shares OpenSearch's code.
    for kind in [kind for kind in RETRIEVERS if kind != "elasticsearch"]:
        section = monitor_section(judgments, local.get(kind) or retriever_section(kind, url))
        work[kind] = partial(replay, load_config(write_config(folder / kind, section)))
    return work


async def _replay(config: Config, replays: list[Run]) -> None:
    monitor = config.one(None)
    async with Replayer(monitor.stages, config.secrets) as replayer:
        replays.append(await replayer.replay(monitor.judgments, monitor.deadline))


def _sql(folder: Path, collection: Collection) -> dict[str, Any]:
    rows = [(q, *hit) for q, ranking in collection.rankings.items() for hit in enumerate(ranking)]
    with closing(sqlite3.connect(folder / "hits.db")) as database, database:
        database.execute("CREATE TABLE hits (query, rank, id, PRIMARY KEY (query, rank))")
        database.executemany("INSERT INTO hits VALUES (?, ?, ?)", rows)
    statement = "SELECT id FROM hits WHERE query = {{query_id}} ORDER BY rank LIMIT {{k}}"
    return {"type": "sql", "url": f"sqlite:///{folder / 'hits.db'}", "statement": statement}


def _python(folder: Path, collection: Collection) -> dict[str, Any]:
    write(folder / "rankings.json", collection.rankings)
    write(folder / "looked_up.py", _SEARCH_MODULE)
    return {"type": "python", "object": "looked_up:search", "folder": str(folder)}
