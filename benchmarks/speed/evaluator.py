"""`Evaluator.evaluate` against pytrec_eval.

Judgments are prepared, and each side is handed its own input ready-made, outside the timing.
"""

from collections.abc import Iterator

from benchmarks.speed.bench import Bench, agree
from benchmarks.speed.figures import Figure, lead
from benchmarks.speed.inputs import Collection, with_scores
from benchmarks.speed.peers import MEASURES, trec_evaluator, trec_means
from monitor.scoring.evaluator import Evaluator


def against_pytrec_eval(bench: Bench) -> Iterator[Figure]:
    for queries, depth in bench.size([(100_000, 10), (2_000, 1_000)], [(225, 10)]):
        times = _race(bench, Collection(queries, bench.seed, depth))
        yield lead(f"Scoring {queries:,} queries of {depth:,} hits; pytrec_eval", *times, 2)


def _race(bench: Bench, collection: Collection) -> list[float]:
    ours, theirs = Evaluator(collection.grades, MEASURES), trec_evaluator(collection.grades)
    run = with_scores(collection.rankings)
    return bench.race(
        lambda: ours.evaluate(collection.rankings).mean,
        lambda: theirs.evaluate(run),
        rounds=5,
        check=lambda means, by_query: agree(means, trec_means(by_query)),
    )
