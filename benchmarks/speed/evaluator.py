"""`Evaluator.evaluate` against other libraries.

Judgments are prepared, and each peer is handed its own input ready-made, outside the timing.
"""

import gc
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import ir_measures

from benchmarks.speed.bench import Bench, agree
from benchmarks.speed.figures import Figure, lead
from benchmarks.speed.inputs import Collection, with_scores
from benchmarks.speed.peers import MEASURES, trec_evaluator, trec_means
from monitor.scoring.evaluator import Evaluator

# Queries, depth, rounds and the target.
_SHAPES = [(225, 10, 501, 2), (10_000, 100, 5, 3), (100_000, 10, 5, 3), (2_000, 1_000, 3, 3)]
# The numbers of queries at which the slower peers, which set no target, are timed too.
_BESIDE_ALL = (225, 10_000)

_Peer = Callable[[], dict[str, float]]


def against_libraries(bench: Bench) -> Iterator[Figure]:
    for queries, depth, rounds, target in bench.size(_SHAPES, _SHAPES[:1]):
        collection = Collection(queries, bench.seed, depth)
        run = with_scores(collection.rankings)
        # As in `timeit`. Otherwise whoever makes the most objects pays for sweeping the inputs.
        gc.disable()
        try:
            yield from _compare(bench, collection, run, rounds, target)
        finally:
            gc.enable()


def _compare(
    bench: Bench, collection: Collection, run: Any, rounds: int, target: float
) -> Iterator[Figure]:
    evaluator, trec = Evaluator(collection.grades, MEASURES), trec_evaluator(collection.grades)
    shape = f"{len(run):,} queries of {len(run['q0']):,} hits"

    def ours() -> dict[str, float]:
        return evaluator.evaluate(collection.rankings).mean

    times = bench.race(
        ours,
        lambda: trec.evaluate(run),
        rounds=rounds,
        check=lambda means, theirs: agree(means, trec_means(theirs)),
    )
    yield lead(f"{shape}, pytrec_eval", *times, target)

    # ranx takes half a minute to compile itself, which its first round on the small shape absorbs.
    others = {"ir_measures": _ir_measures} | bench.size({"ranx": _ranx}, {})
    small = rounds > 100
    for name, prepare in others.items() if len(run) in _BESIDE_ALL else ():
        peer = prepare(collection.grades, run)
        times = bench.race(ours, peer, rounds=21 if small else 1, check=agree, warm_up=small)
        yield lead(f"{shape}, {name}", *times)


def _ir_measures(grades: Any, run: Any) -> _Peer:
    theirs = {ours: ir_measures.parse_measure(n.ir_measures) for ours, n in MEASURES.items()}
    evaluator = ir_measures.evaluator(theirs.values(), grades)

    def evaluate() -> dict[str, float]:
        means = evaluator.calc_aggregate(run)
        return {ours: means[measure] for ours, measure in theirs.items()}

    return evaluate


def _ranx(grades: Any, run: Any) -> _Peer:
    import ranx

    qrels, ranked = ranx.Qrels(grades), ranx.Run(run)

    def evaluate() -> dict[str, float]:
        with warnings.catch_warnings(action="ignore"):
            wanted = [names.ranx for names in MEASURES.values()]
            means = ranx.evaluate(qrels, ranked, wanted, save_results_in_run=False)
        return {ours: means[names.ranx] for ours, names in MEASURES.items()}

    return evaluate
