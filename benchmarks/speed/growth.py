"""Each command, page, judgment reader and retriever at a usual size, and at ten times that."""

import asyncio
import json
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import LINEAR, Figure, cost
from benchmarks.speed.history import PAGES, browsing, usual_service
from benchmarks.speed.inputs import Collection, monitor_section, text_of, write, write_config
from benchmarks.speed.judgment_files import write_every_format, write_passage_files
from benchmarks.speed.running import in_process
from benchmarks.speed.service import retriever_section, run_service
from benchmarks.stored_history import build_history, usual_ranking
from monitor.config.load import load_config
from monitor.config.models import Config
from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.model.measure import FINAL
from monitor.model.run import Run
from monitor.replay import Replayer
from monitor.retrievers.kinds import RETRIEVERS
from tests.support.processes import free_port

Work = Mapping[str, Callable[[], object]]

# `schema`, `demo` and `alerts test` take no query set.
_COMMANDS = {
    "init": "{judgments} --url {url}/find?q={{{{query}}}} --output {new}",
    "init, on queries": "{texts} --url {url}/find?q={{{{query}}}} --output {new}",
    "init, on documents": "--documents {documents} --url {url}/find?q={{{{query}}}} --output {new}",
    "validate": "{config}",
    "check": "{config} --html {new}",
    "explain": "{config}",
    "history": "{config} --query q0",
    "report --markdown": "{config} --html {new}",
    "judgments stale": "{config}",
    "backtest": "{config}",
    "sweep": "{config}",
    "pool": "{config}",
    "pool --suspect": "{config}",
    "judge": "{config} --url {url}/v1 --model made-up --output {new} --max-calls {queries}",
    "score": "{qrels} {run}",
    "compare": "{qrels} {worse_run} {run}",
    "compare --markdown": "{config} {broken} {healthy}",
    "silence": "{config} --for 1h",
    "accept": "{config} --rule no_regression(ndcg@10)",
}
_PASSAGE_COMMANDS = {
    "validate, passages": "{config}",
    "explain, passages": "{config} --run {broken}",
    "compare --markdown, passages": "{config} {broken} {healthy}",
    "backtest, passages": "{config}",
}
_SEARCH_MODULE = """import json
RANKINGS = json.load(open("rankings.json"))
def search(query, k):
    return RANKINGS[query.split()[-1]][:k]
"""


def commands(bench: Bench) -> Iterator[Figure]:
    with usual_service(bench, _sizes(bench)[0]) as url:
        yield from at_two_sizes(bench, partial(_commands, bench, url), _sizes(bench), "queries")
    sizes = _passage_sizes(bench)
    yield from at_two_sizes(bench, partial(_passage_commands, bench), sizes, "questions")


def pages(bench: Bench) -> Iterator[Figure]:
    def prepare(text: bool, folder: Path, queries: int) -> Work:
        listen = f"127.0.0.1:{free_port()}"
        history = build_history(folder, queries, bench.size(18, 10), text=text, listen=listen)
        get = stack.enter_context(browsing(history))
        return {name: partial(get, path) for name, path in PAGES.items()}

    with ExitStack() as stack:
        yield from at_two_sizes(bench, partial(prepare, False), _sizes(bench), "queries")
        yield from at_two_sizes(bench, partial(prepare, True), _passage_sizes(bench), "questions")


def readers(bench: Bench) -> Iterator[Figure]:
    yield from at_two_sizes(bench, partial(_readers, bench), _sizes(bench), "queries")


def retrievers(bench: Bench) -> Iterator[Figure]:
    # A smaller collection of the same seed is the start of a larger one.
    with run_service(bench.folder, Collection(_sizes(bench)[0], bench.seed).rankings) as url:
        yield from at_two_sizes(bench, partial(_retrievers, bench, url), _sizes(bench), "queries")


def _sizes(bench: Bench) -> tuple[int, int]:
    return bench.size((2_000, 200), (60, 30))


def _passage_sizes(bench: Bench) -> tuple[int, int]:
    return bench.size((1_000, 100), (40, 20))


def at_two_sizes(
    bench: Bench, prepare: Callable[[Path, int], Work], sizes: tuple[int, int], unit: str
) -> Iterator[Figure]:
    """A figure for each piece of work that `prepare` gives for a folder and a size."""
    large, usual = (prepare(bench.folder / f"{unit}-{size}", size) for size in sizes)
    for name in large:
        if not bench.quick:
            usual[name]()  # does the imports
        times = bench.race(large[name], usual[name], rounds=3, warm_up=0)
        yield cost(f"`{name}`, {sizes[0]:,} {unit} against {sizes[1]:,}", *times, LINEAR)


def command_lines(folder: Path, lines: Mapping[str, str], **parts: object) -> Work:
    """A key is a command's name and a remark. `{new}` is a CSV file in a new, empty folder."""

    def run(name: str) -> str:
        new = Path(tempfile.mkdtemp(dir=folder), "new.csv")
        words = f"{name.partition(',')[0]} {lines[name]}".split()
        return in_process(*(word.format(**parts, new=new) for word in words))

    return {name: partial(run, name) for name in lines}


def _commands(bench: Bench, url: str, folder: Path, queries: int) -> Work:
    history = build_history(folder, queries, bench.size(24, 20), url=f"{url}/find")
    collection = Collection(queries, bench.seed, depth=100)
    parts = {
        **history.runs._asdict(),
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
    parts["texts"] = write(folder / "queries.txt", "\n".join(map(text_of, collection.grades)))
    documents = "".join(f"{usual_ranking(q)[0]},{text_of(q)}\n" for q in collection.grades)
    parts["documents"] = write(folder / "documents.csv", f"id,title\n{documents}")
    return command_lines(folder, _COMMANDS, **parts)


def _passage_commands(bench: Bench, folder: Path, queries: int) -> Work:
    history = build_history(folder, queries, bench.size(18, 10), text=True)
    return command_lines(folder, _PASSAGE_COMMANDS, config=history.config, **history.runs._asdict())


def _asked_by_id(judgments: Path) -> list[dict[str, Any]]:
    return [entry | {"query": entry["id"]} for entry in json.loads(judgments.read_text())]


def _readers(bench: Bench, folder: Path, queries: int) -> Work:
    collection = Collection(queries, bench.seed)
    written = [list(grades) for grades in collection.grades.values()]

    def read(path: Path) -> None:
        judgments = load_judgments([JudgmentSource(path=path)], need_text=False).judgments
        require(list(map(list, judgments.grades.values())) == written, f"{path.name} was misread")

    def read_passages(path: Path) -> None:
        judgments = load_judgments([JudgmentSource(path=path)]).judgments
        require(len(judgments.passages) == queries, f"{path.name} was misread")

    by_id = write_every_format(folder, collection)
    by_text = write_passage_files(folder, queries, bench.seed)
    work = {name: partial(read, path) for name, path in by_id.items()}
    return work | {path.name: partial(read_passages, path) for path in by_text}


def _retrievers(bench: Bench, url: str, folder: Path, queries: int) -> Work:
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
