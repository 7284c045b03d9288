"""Faults and harmless deploys that can strike a life on any day, and on top of each other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from benchmarks.drill import lives
from benchmarks.drill.collection import Candidates, Collection, best
from benchmarks.drill.engine import DEPTH
from benchmarks.drill.lives import Life, Retriever
from benchmarks.drill.scenarios import CATCH_RUNS, FAULTS, REAL_FAULTS

_CATEGORIES = 10

Deploy = Callable[[Life], None]


def lose(life: Life, share: float) -> None:
    _hide(life, some_documents(life, share))


def lose_category(life: Life) -> None:
    """Each document belongs with the nearest of a few. The category of middling size goes."""
    vectors = life.collection.vectors[0]
    centres = life.random.choice(vectors, _CATEGORIES, replace=False)
    categories = (vectors @ centres.T).argmax(axis=1)
    _hide(life, categories == np.bincount(categories).argsort()[_CATEGORIES // 2])


def lose_relevant(life: Life) -> None:
    """Strikes queries that have a relevant document among their first three."""
    judgments, answers = life.judgments, life.answers()
    eligible = [not set(judgments.relevant(q)).isdisjoint(answers[q].ids[:3]) for q in answers]
    _hide(life, life.collection.relevant & _some_queries(life, 0.03, life.rows[eligible]))


def empty(life: Life, share: float) -> None:
    _hide(life, _some_queries(life, share, life.rows))


def empty_and_improve(life: Life) -> None:
    improve(life)
    empty(life, 0.12)


def cross(life: Life) -> None:
    struck = life.random.permutation(np.flatnonzero(_some_queries(life, 0.1, life.rows)))
    rows = np.arange(len(life.collection.relevant))
    rows[struck] = np.roll(struck, 1)
    life.edit(lambda found: Candidates(found.docs[rows], found.scores[rows]))


def put_on_top(life: Life) -> None:
    (doc,), struck = _always_listed(life, 1), _some_queries(life, 0.2, life.rows)

    def edit(found: Candidates) -> Candidates:
        others = found.scores * ~(struck & (found.docs == doc))
        top = 10 * found.scores.max() * struck
        return Candidates(np.insert(found.docs, 0, doc, axis=1), np.hstack([top, others]))

    life.edit(edit)


def same_ten_hits(life: Life) -> None:
    docs = np.tile(_always_listed(life, DEPTH), (len(life.collection.relevant), 1))
    scores = np.broadcast_to(0.5 ** np.arange(DEPTH), docs.shape)
    life.edit(lambda _: Candidates(docs, scores))


def change_ids(life: Life) -> None:
    numbers = life.random.permutation(len(life.deployment.ids))
    life.deployment = replace(life.deployment, ids=np.array([f"{n:08x}" for n in numbers], object))


def half_index_pod(life: Life) -> None:
    (whole,), lost = life.deployment.backends, some_documents(life, 0.5)
    serve(life, [whole, whole, _without(lost, whole)])


def route_to_wrong_model(life: Life) -> None:
    queries = life.collection.vectors[1]
    wrong = np.ascontiguousarray(queries[:, life.random.permutation(queries.shape[1])])
    serve(life, [*life.deployment.backends] * 9 + [lives.nearest(life.collection, wrong)])


def route_to_empty_index(life: Life) -> None:
    (whole,) = life.deployment.backends
    serve(life, [whole] * 9 + [whole._replace(scores=0 * whole.scores)])


def swap_retriever(life: Life, retriever: Retriever) -> None:
    serve(life, retriever(life.collection))


def serve_last_week(life: Life) -> None:
    life.deployment = replace(life.deployment, pinned_day=max(life.day - 7, 0))


def stop_batches(life: Life) -> None:
    life.deployment = replace(life.deployment, pinned_day=life.day)


def stop_ingest(life: Life) -> None:
    """No document arrives any more, while stock and popularity move as ever."""
    _hide(life, ~life.index.exists)


def improve(life: Life) -> None:
    seed, collection = life.random.integers(2**32), life.collection
    life.edit(lambda found: lives.rerank(collection, found, np.random.default_rng(seed)))


def retune(life: Life) -> None:
    """New field weights, say, that are neither better nor worse."""
    factors = np.exp(life.random.normal(0, 0.05, len(life.deployment.ids)))
    life.edit(lambda found: found._replace(scores=found.scores * factors[found.docs]))


def add_filter(life: Life) -> None:
    """It keeps out what the asker must not see, none of which is relevant to the query."""
    _hide(life, some_documents(life, 0.2) & ~life.collection.relevant)


def drop_edits(life: Life) -> None:
    life.deployment = replace(life.deployment, edits=())


def _unstemmed(collection: Collection) -> list[Candidates]:
    return [collection.unstemmed]


@cache
def _low_ef_search(collection: Collection) -> list[Candidates]:
    return [lives.nearest(collection, collection.vectors[1], ef_search=DEPTH)]


@cache
def _binary(collection: Collection) -> list[Candidates]:
    docs, queries = map(np.sign, collection.vectors)
    return [best(queries @ docs.T)]


def serve(life: Life, backends: Sequence[Candidates]) -> None:
    life.deployment = replace(life.deployment, backends=backends)


def _hide(life: Life, flags: np.ndarray) -> None:
    life.edit(partial(_without, flags))


def _without(flags: np.ndarray, found: Candidates) -> Candidates:
    """`flags` are by query, by document, or by both."""
    by_both = np.broadcast_to(flags, (len(found.docs), flags.shape[-1]))
    hidden = flags if flags.shape[-1] == 1 else np.take_along_axis(by_both, found.docs, axis=1)
    return found._replace(scores=found.scores * ~hidden)


def some_documents(life: Life, share: float) -> np.ndarray:
    size = len(life.deployment.ids)
    return life.random.permutation(size) < share * size


def _some_queries(life: Life, share: float, among: np.ndarray) -> np.ndarray:
    """A column of flags for the collection's queries."""
    flags = np.zeros((len(life.collection.relevant), 1), bool)
    flags[life.random.permutation(among)[: round(share * len(life.rows))]] = True
    return flags


def _always_listed(life: Life, count: int) -> np.ndarray:
    listed = np.all([index.exists & index.in_stock for index in life.indexes], axis=0)
    return life.random.choice(np.flatnonzero(listed), count, replace=False)


class LifeFault(NamedTuple):
    """`causes` are the diagnoses that would send an engineer to the right place."""

    strike: Deploy
    causes: tuple[str, ...]
    retrievers: tuple[Retriever, ...] = lives.RETRIEVERS
    within_runs: int = CATCH_RUNS


def _known(name: str, strike: Deploy, *retrievers: Retriever) -> tuple[str, LifeFault]:
    """A fault that the drill also plays on a still corpus."""
    causes = (FAULTS.get(name) or REAL_FAULTS[name]).causes
    return name, LifeFault(strike, causes, retrievers or lives.RETRIEVERS)


def _frozen(strike: Deploy) -> LifeFault:
    """It can show only once some batches have failed to come, so it is given a week."""
    return LifeFault(strike, ("frozen_index",), within_runs=7 * lives.RUNS_A_DAY)


def _swap(retriever: Retriever) -> Deploy:
    return partial(swap_retriever, retriever=retriever)


_ONE_BACKEND = (lives.lexical, lives.dense, lives.hybrid, lives.reranked)
LIFE_FAULTS = dict(
    [
        _known("5% of documents lost", partial(lose, share=0.05)),
        _known("10% of documents lost", partial(lose, share=0.1)),
        _known("one shard of five lost", partial(lose, share=0.2)),
        _known("3% of queries empty", partial(empty, share=0.03)),
        _known("3% of queries lose all relevant", lose_relevant),
        _known("10% get another's results", cross),
        _known("changed ids", change_ids),
        _known("a new document first on a fifth", put_on_top),
        _known("one pod of three half indexed", half_index_pod, *_ONE_BACKEND),
        _known("a tenth to an empty index", route_to_empty_index, *_ONE_BACKEND),
        _known("a tenth to a wrong model", route_to_wrong_model, lives.dense),
        _known("broken analyser", _swap(_unstemmed), lives.lexical),
        _known("reranker off", _swap(lives.lexical), lives.reranked),
        _known("dense leg down", _swap(lives.lexical), lives.hybrid),
        _known("lexical leg down", _swap(lives.dense), lives.hybrid),
        _known("low ef_search", _swap(_low_ef_search), lives.dense),
        _known("binary quantisation", _swap(_binary), lives.dense),
    ]
) | {
    "one category vanishes": LifeFault(lose_category, ("documents_gone",)),
    "12% empty, the rest improved": LifeFault(empty_and_improve, ("empty_answers",)),
}
FRESHNESS_FAULTS = {
    "the alias points at last week's index": LifeFault(serve_last_week, ("stale_index",)),
    "the nightly batch stops": _frozen(stop_batches),
    "no new documents, while stock moves": _frozen(stop_ingest),
}
