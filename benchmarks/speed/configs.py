"""Many included files, many renamed rules and live judgments, each at two sizes."""

import asyncio
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure
from benchmarks.speed.growth import Work, at_two_sizes, command_lines
from benchmarks.speed.inputs import Collection, monitor_section, text_of, write, write_config
from benchmarks.speed.service import retriever_section
from monitor.config.load import load_config
from monitor.cycle.rule_identity import follow_rules, record_rules
from monitor.model.schedule import EPOCH
from monitor.store.monitors import MonitorState

_UNASKED = retriever_section("http", "http://127.0.0.1:9")


def at_ten_times(bench: Bench) -> Iterator[Figure]:
    yield from at_two_sizes(bench, partial(_teams, bench), bench.size((200, 20), (4, 2)), "files")
    yield from at_two_sizes(bench, partial(_rules, bench), bench.size((500, 50), (4, 2)), "rules")
    with ExitStack() as stack:
        sizes = bench.size((2_000, 200), (20, 10))
        yield from at_two_sizes(bench, partial(_live, bench, stack), sizes, "queries")


def _teams(bench: Bench, folder: Path, files: int) -> Work:
    for number in range(files):
        judgments = Collection(20, bench.seed + number).write(folder / str(number))
        team = {
            "monitors": [monitor_section(judgments, _UNASKED, name=f"team-{number}")],
            "alerts": [{"type": "webhook", "url": f"http://127.0.0.1:9/{number}"}],
        }
        write(folder / "teams" / f"{number}.yaml", team)
    config = write(folder / "monitor.yaml", {"include": ["teams/*.yaml"]})
    return command_lines(folder, {"validate, include": "{config}"}, config=config)


def _rules(bench: Bench, folder: Path, count: int) -> Work:
    """Rules on one measure, which is the hardest case, all get new names."""
    rules = [{"name": f"r{n}", "expect": f"ndcg@10 >= {(n + 1) / 2 / count}"} for n in range(count)]
    section = monitor_section(Collection(20, bench.seed).write(folder), _UNASKED, rules=rules)
    old = load_config(write_config(folder, section)).one(None).rules
    new = [replace(rule, name=f"new {rule.name}") for rule in old]
    state = record_rules(MonitorState(), old, EPOCH)

    def follow() -> None:
        require(follow_rules(state, new).rules.keys() == {r.key for r in new}, "a rule was lost")

    return {"renaming every rule": follow}


def _live(bench: Bench, stack: ExitStack, folder: Path, queries: int) -> Work:
    collection = Collection(queries, bench.seed)
    served, database = collection.write(folder), folder / "grades.db"
    rows = [(text_of(q), *one) for q, grades in collection.grades.items() for one in grades.items()]
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("CREATE TABLE grades (query, docid, grade)")
        connection.executemany("INSERT INTO grades VALUES (?, ?, ?)", rows)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder))
    Thread(target=stack.enter_context(server).serve_forever, args=(0.01,)).start()
    stack.callback(server.shutdown)

    def fetch(source: dict[str, object]) -> None:
        section = monitor_section(served, _UNASKED) | {"judgments": source}
        config = load_config(write_config(folder, section))
        live = config.one(None).live
        content = asyncio.run(live.live_sources[0].fetch(config.secrets))
        require(len(live.load([content]).queries) == queries, "queries were lost")

    sql = {"url": f"sqlite:///{database}", "statement": "SELECT * FROM grades"}
    url = f"http://127.0.0.1:{server.server_port}/{served.name}"
    return {"live url": partial(fetch, {"url": url}), "live sql": partial(fetch, {"sql": sql})}


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass
