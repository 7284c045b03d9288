"""One stored cycle, on SQLite, against other ways to measure a live service."""

import asyncio
import json
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import orjson

from benchmarks.speed.bench import Bench, agree, require
from benchmarks.speed.figures import LINEAR, Figure, cost, lead
from benchmarks.speed.inputs import (
    Collection,
    Rankings,
    monitor_section,
    text_of,
    write_config,
)
from benchmarks.speed.peers import MEASURES, trec_evaluator
from benchmarks.speed.requests_loop import open_session, search_and_score
from benchmarks.speed.running import means, stored_cycles
from benchmarks.speed.service import retriever_section, run_service
from monitor.model.measure import FINAL
from monitor.model.run import RunResult
from tests.support.opensearch import FIELD, beir_index, run_opensearch
from tests.support.processes import DATA

_RANK_EVAL_METRICS = {
    "precision@10": {"precision": {"k": 10}},
    "recall@10": {"recall": {"k": 10}},
    "mrr": {"mean_reciprocal_rank": {"k": 10}},
    "ndcg_exp@10": {"dcg": {"k": 10, "normalize": True}},
}
# Its precision and nDCG treat short answers differently.
_DEFINED_ALIKE = ("recall@10", "mrr")
# As many again come first, for the JVM to reach its speed.
_JVM_ROUNDS = 25
_DELAY, _CONCURRENCY = 0.02, 32


def against_rank_eval(bench: Bench) -> Iterator[Figure]:
    with run_opensearch() as url, beir_index(url, "nfcorpus") as index, open_session() as session:
        search = {"query": {"match": {FIELD: "{{query}}"}}}
        retriever = {"type": "opensearch", "url": url, "index": index, "body": search}
        section = monitor_section(
            DATA / "nfcorpus",
            retriever,
            measures=list(_RANK_EVAL_METRICS),
            rules=["precision@10 >= 0.2", "no_regression(ndcg_exp@10)"],
        )
        with stored_cycles(write_config(bench.folder, section)) as cycle:
            bodies = _rank_eval_bodies(cycle(), index)
            # Trimmed to the scores, which spares the peer a reply many times as large.
            target = f"{url}/{index}/_rank_eval?filter_path=metric_score,details.*.metric_score"
            headers = {"Content-Type": "application/json"}

            def rank_eval() -> dict[str, float]:
                replies = {
                    m: session.post(target, body, headers=headers) for m, body in bodies.items()
                }
                return {measure: reply.json()["metric_score"] for measure, reply in replies.items()}

            replays = []

            def check(report: RunResult, theirs: dict[str, float]) -> None:
                replays.append(report.run.duration)
                agree(*({m: side[m] for m in _DEFINED_ALIKE} for side in (means(report), theirs)))

            times = bench.race(
                cycle, rank_eval, rounds=_JVM_ROUNDS, check=check, warm_up=_JVM_ROUNDS
            )
    yield lead("NFCorpus, 323 queries, four measures; `_rank_eval`", *times, 4)
    replay = statistics.median(replays[-_JVM_ROUNDS:])
    yield lead("The same, up to the last answer, before scoring and storing", replay, times[1])


def _rank_eval_bodies(report: RunResult, index: str) -> dict[str, bytes]:
    judgments = report.run.judgments
    searches = [
        {
            "id": query.id,
            "request": {"query": {"match": {FIELD: query.text}}},
            "ratings": [
                {"_index": index, "_id": doc, "rating": int(grade)}
                for doc, grade in judgments.grades[query.id].items()
            ],
        }
        for query in judgments.queries
    ]
    return {
        measure: json.dumps({"requests": searches, "metric": metric}).encode()
        for measure, metric in _RANK_EVAL_METRICS.items()
    }


def against_requests(bench: Bench) -> Iterator[Figure]:
    for queries, rounds, target in bench.size([(200, 9, None), (10_000, 1, 2.5)], [(50, 1, 2.5)]):
        collection = Collection(queries, bench.seed)
        with _watched(bench.folder / str(queries), collection, sides=2) as (url, config):
            times = _race_requests(bench, collection, url, config, rounds)
        yield lead(f"{queries:,} queries; `requests` and pytrec_eval", *times, target)


def _race_requests(
    bench: Bench, collection: Collection, url: str, config: Path, rounds: int
) -> list[float]:
    evaluator = trec_evaluator(collection.grades)
    texts = {query: text_of(query) for query in collection.grades}
    with stored_cycles(config) as cycle, open_session() as session:
        loop = partial(search_and_score, session, url, texts, evaluator)

        def check(report: RunResult, theirs: dict[str, float]) -> None:
            agree({measure: means(report)[measure] for measure in MEASURES}, theirs)

        return bench.race(cycle, loop, rounds=rounds, check=check)


def against_bare_aiohttp(bench: Bench) -> Iterator[Figure]:
    collection = Collection(bench.size(10_000, 50), bench.seed)
    slow = _watched(bench.folder, collection, sides=2, delay=_DELAY, concurrency=_CONCURRENCY)

    def check(report: RunResult, theirs: Rankings) -> None:
        ours = {query: list(answer.ids) for query, answer in report.run.answers[FINAL].items()}
        require(ours == theirs, "the rankings differ")

    with slow as (url, config), stored_cycles(config) as cycle:
        theirs: Rankings = {}

        def loop() -> Rankings:
            asyncio.run(_fetch_all(url, iter(collection.grades), theirs))
            return theirs

        times = bench.race(cycle, loop, rounds=1, check=check, warm_up=0)
    yield cost(f"{len(theirs):,} queries, 20 ms each, 32 at once; bare aiohttp", *times, 1.1)


async def _fetch_all(url: str, queries: Iterator[str], rankings: Rankings) -> None:
    async def work() -> None:
        for query in queries:
            async with session.get(f"{url}/find", params={"q": text_of(query), "k": 10}) as reply:
                rankings[query] = [hit["id"] for hit in orjson.loads(await reply.read())["hits"]]

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(work() for _ in range(_CONCURRENCY)))


def at_ten_times(bench: Bench) -> Iterator[Figure]:
    sizes = bench.size((50_000, 5_000), (200, 20))
    with ExitStack() as stack:
        cycles: list[Callable[[], RunResult]] = []
        for size in sizes:
            watched = _watched(bench.folder / str(size), Collection(size, bench.seed), sides=1)
            cycles.append(stack.enter_context(stored_cycles(stack.enter_context(watched)[1])))

        def check(*reports: RunResult) -> None:
            scored = tuple(report.counts.scored for report in reports)
            require(scored == sizes, f"{scored} queries were scored")

        work = "{:,} queries against {:,}".format(*sizes)
        first = bench.race(*cycles, rounds=1, check=check, warm_up=0)
        yield cost(f"{work}, the first run", *first, LINEAR)
        later = bench.race(*cycles, rounds=1, check=check, warm_up=0)
        yield cost(f"{work}, later runs", *later, LINEAR)


@contextmanager
def _watched(
    folder: Path, collection: Collection, *, sides: int, delay: float = 0, **retriever: Any
) -> Iterator[tuple[str, Path]]:
    """A service and a config. Rankings change once each of the sides has asked for them all."""
    change_after = sides * len(collection.grades)
    with run_service(folder, collection.rankings, delay=delay, change_after=change_after) as url:
        section = monitor_section(
            collection.write(folder),
            retriever_section("http", url) | retriever,
            measures=list(MEASURES),
        )
        yield url, write_config(folder, section)
