"""Faults that show in what the hits are, and harmless changes that look a little like them."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks.drill import life_changes, lives, retrievers
from benchmarks.drill.collection import best, bm25_scores, bm25_weights
from benchmarks.drill.hit_service import Hit, HitLife, cross_encoded
from benchmarks.drill.life_changes import LifeFault, serve, some_documents
from monitor.model.cause import Cause
from monitor.model.measure import RETRIES, TOP_SCORE, Measure

# How alike two related models' vectors of one query are. The top similarity falls by a fifth.
_RELATIVE = 0.8
_WORDS_BETWEEN_EDITS = 40


def ingest_twice(life: HitLife, share: float, suffix: str = "-2") -> None:
    _add_copies(life, share, lambda hit: hit._replace(id=hit.id + suffix))


def keep_old_versions(life: HitLife) -> None:
    """A fifth of the documents has one. It may score a little more than the present one."""
    factors = life.random.normal(1, 0.02, len(life.deployment.ids))
    _add_copies(
        life, 0.2, lambda h: Hit(h.doc, f"{h.id}-v1", _edited(h.text), h.score * factors[h.doc])
    )


def stub_texts(life: HitLife, stub: str) -> None:
    life.alter(lambda hits: [hit._replace(text=stub) for hit in hits])


def leave_deleted(life: HitLife) -> None:
    """They are dropped only once the top ten are chosen, so most answers get shorter."""
    deleted = some_documents(life, 0.12)
    life.alter(lambda hits: [hit for hit in hits if not deleted[hit.doc]])


def raise_cut_off(life: HitLife) -> None:
    life.answers()
    least = np.nanquantile(life.reported[Measure(TOP_SCORE)], 0.22)
    life.alter(lambda hits: [hit for hit in hits if hit.score >= least])


def stop_reranker(life: HitLife) -> None:
    serve(life, lives.lexical(life.collection))


def skip_reranker_on_half(life: HitLife) -> None:
    serve(life, [*life.deployment.backends, *lives.lexical(life.collection)])


def embed_by_relative(life: HitLife) -> None:
    """A model of the shift: each query's vector is turned in a random direction."""
    queries = life.collection.vectors[1]
    noise = life.random.standard_normal(queries.shape, np.float32)
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    turned = _RELATIVE * queries + (1 - _RELATIVE**2) ** 0.5 * noise
    serve(life, [lives.nearest(life.collection, turned)])


def fail_first_attempts(life: HitLife, share: float) -> None:
    life.failing_attempts = share


def reshard(life: HitLife) -> None:
    terms = life.collection.terms
    shards = life.random.integers(retrievers.SHARDS, size=len(life.deployment.ids))
    serve(life, [best(bm25_scores(terms.queries, bm25_weights(terms.docs, shards)))])


def rescale_scores(life: HitLife) -> None:
    """The same ranking on another scale, while a boost is refreshed."""
    life_changes.retune(life)
    life.alter(lambda hits: [hit._replace(score=0.7 * hit.score) for hit in hits])


def edit_texts(life: HitLife) -> None:
    edited = some_documents(life, 0.03)
    life.alter(
        lambda hits: [h._replace(text=_edited(h.text)) if edited[h.doc] else h for h in hits]
    )


def _add_copies(life: HitLife, share: float, copy: Callable[[Hit], Hit]) -> None:
    copied = some_documents(life, share)
    life.alter(lambda hits: hits + [copy(hit) for hit in hits if copied[hit.doc]])


def _edited(text: str) -> str:
    words = text.split(" ")
    for at in range(_WORDS_BETWEEN_EDITS // 2, len(words), _WORDS_BETWEEN_EDITS):
        words[at] = "formerly"
    return " ".join(words)


_TWICE, _STUB = (Cause.DUPLICATES,), (Cause.TEXT_MISSING,)
_ORDER = (Cause.WORSE_ORDER, Cause.REORDERED)
_DENSE, _RERANKED = (lives.dense,), (cross_encoded,)
_ANY = (*lives.RETRIEVERS, cross_encoded)
_anywhere = partial(LifeFault, retrievers=_ANY)
HIT_FAULTS = {
    "the index ingested twice": _anywhere(partial(ingest_twice, share=1), _TWICE),
    "a third ingested twice": _anywhere(partial(ingest_twice, share=1 / 3), _TWICE),
    "3% twice under one id": _anywhere(partial(ingest_twice, share=0.03, suffix=""), _TWICE),
    "old versions return": _anywhere(keep_old_versions, _TWICE),
    "every text is None": _anywhere(partial(stub_texts, stub="None"), _STUB),
    "every text is [object Object]": _anywhere(partial(stub_texts, stub="[object Object]"), _STUB),
    "every text is one JSON stub": _anywhere(
        partial(stub_texts, stub='{"type": "text", "content": null, "metadata": {}}'), _STUB
    ),
    "deleted documents use up places": _anywhere(leave_deleted, (Cause.SHORT_ANSWERS,)),
    "a cut-off is raised": LifeFault(raise_cut_off, (Cause.EMPTY_ANSWERS,), _DENSE),
    "reranker off": LifeFault(stop_reranker, _ORDER, _RERANKED),
    "reranker skipped on half": LifeFault(
        skip_reranker_on_half, (*_ORDER, Cause.SOME_REQUESTS), _RERANKED
    ),
    "a relative of the model": LifeFault(embed_by_relative, (Cause.SCORES_SHIFTED,), _DENSE),
    "a fifth of first attempts fail": _anywhere(
        partial(fail_first_attempts, share=0.2), (RETRIES,)
    ),
}
BETTER_RANKER = "a better ranker, on another scale"
# Each with the retrievers that it is played on.
HIT_HARMLESS = {
    "a re-shard": (reshard, (lives.lexical,)),
    "a retuning": (life_changes.retune, _ANY),
    "scores on another scale": (rescale_scores, _ANY),
    "3% of texts edited": (edit_texts, _ANY),
    "one page in 1,000 posted again": (partial(ingest_twice, share=0.001), _ANY),
    "1% of first attempts fail": (partial(fail_first_attempts, share=0.01), _ANY),
    BETTER_RANKER: (partial(life_changes.swap_retriever, retriever=lives.hybrid), (lives.lexical,)),
}
