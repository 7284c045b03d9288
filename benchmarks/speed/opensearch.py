"""A stored run on a real OpenSearch, against its own `_rank_eval`."""

import json
from collections.abc import Iterator

from benchmarks.speed.bench import Bench, agree
from benchmarks.speed.figures import Figure, lead
from benchmarks.speed.inputs import monitor_section, write_config
from benchmarks.speed.requests_loop import open_session
from benchmarks.speed.running import means, stored_cycles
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

            def check(report: RunResult, theirs: dict[str, float]) -> None:
                agree(*({m: side[m] for m in _DEFINED_ALIKE} for side in (means(report), theirs)))

            times = bench.race(
                cycle, rank_eval, rounds=_JVM_ROUNDS, check=check, warm_up=_JVM_ROUNDS
            )
    yield lead("A stored run on OpenSearch, 323 queries, four measures; `_rank_eval`", *times, 2)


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
