"""Real changes to a search service, harmless and not, as its rankings before and after."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from benchmarks.drill.collection import Collection
from benchmarks.drill.engine import DEPTH
from benchmarks.drill.retrievers import (
    NONE,
    SHARDS,
    binary,
    bm25,
    exact,
    fused,
    hnsw,
    rewritten,
    without,
)

# An HNSW build takes a second, so the variants share a few.
_BUILDS = 6


class Rankings(NamedTuple):
    """A service before and after a change. Each request goes to one of its backends at random.

    With `struck`, only that share of the queries changes, chosen among the `eligible`. The
    `unjudged` documents are left out of the judgments.
    """

    before: Sequence[np.ndarray]
    after: Sequence[np.ndarray]
    struck: float = 1.0
    eligible: np.ndarray | None = None
    unjudged: np.ndarray | None = None


@dataclass
class Setup:
    """One variant of a healthy service: its own shards, HNSW build and random choices."""

    collection: Collection
    seed: int
    variant: int

    def __post_init__(self) -> None:
        self.random = np.random.default_rng((self.seed, self.variant))
        self.shards = self.new_shards()

    def play(self, change: "Change") -> Rankings:
        """The change's top results, which do not depend on what was played before it."""
        self.random = np.random.default_rng((self.seed, self.variant, *change.__name__.encode()))
        found = change(self)
        before, after = ([one[:, :DEPTH].astype(np.int32) for one in side] for side in found[:2])
        return found._replace(before=before, after=after)

    @cached_property
    def lexical(self) -> np.ndarray:
        return self.bm25()

    @cached_property
    def dense(self) -> np.ndarray:
        return hnsw(self.collection, self.build())

    @cached_property
    def hybrid(self) -> np.ndarray:
        return fused(self.collection, self.lexical, self.dense)

    @property
    def rewrites(self) -> np.ndarray:
        return rewritten(self.collection, self.seed)

    def build(self, later: int = 0) -> int:
        return self.seed * _BUILDS + (self.variant + later) % _BUILDS

    def bm25(self, copies: np.ndarray | None = None, boost: np.ndarray | float = 1) -> np.ndarray:
        return bm25(self.collection, self.shards, copies, boost)

    def new_shards(self) -> np.ndarray:
        return self.random.integers(SHARDS, size=len(self.collection.doc_ids))

    def some_documents(self, share: float) -> np.ndarray:
        size = len(self.collection.doc_ids)
        return self.random.permutation(size) < share * size


def reshard(setup: Setup) -> Rankings:
    return Rankings([setup.lexical], [bm25(setup.collection, setup.new_shards())])


def refresh_boost(setup: Setup) -> Rankings:
    old, new = np.exp(setup.random.normal(0, 0.05, (2, len(setup.shards))))
    return Rankings([setup.bm25(boost=old)], [setup.bm25(boost=new)])


def rebuild_graph(setup: Setup) -> Rankings:
    later = 1 + setup.variant // _BUILDS % (_BUILDS - 1)
    return Rankings([setup.dense], [hnsw(setup.collection, setup.build(later))])


def turn_over_stock(setup: Setup) -> Rankings:
    part = setup.random.permutation(len(setup.shards)) // (0.03 * len(setup.shards))
    return Rankings([setup.bm25(part != 0)], [setup.bm25(part != 1)])


def add_documents(setup: Setup) -> Rankings:
    new = setup.some_documents(0.05)
    return Rankings([setup.bm25(~new)], [setup.lexical], unjudged=new)


def add_replica(setup: Setup) -> Rankings:
    """The old replica's statistics still count the replaced versions of a third of the index."""
    old = setup.bm25(1 + setup.some_documents(1 / 3))
    return Rankings([old], [old, setup.lexical])


def sample_rewrites(setup: Setup) -> Rankings:
    return Rankings(list(setup.rewrites), list(setup.rewrites))


def add_dense_leg(setup: Setup) -> Rankings:
    return Rankings([setup.lexical], [setup.hybrid])


def put_on_top(setup: Setup) -> Rankings:
    new = np.full((len(setup.lexical), 1), len(setup.shards))
    return Rankings([setup.lexical], [np.hstack([new, setup.lexical])], struck=0.2)


def lose_relevant(setup: Setup) -> Rankings:
    """A query is well answered when a relevant document is among its first three."""
    docs = setup.lexical
    relevant = np.take_along_axis(setup.collection.relevant, docs, axis=1) & (docs != NONE)
    return Rankings([docs], [without(docs, relevant)], 0.03, relevant[:, :3].any(axis=1))


def lose_shard(setup: Setup) -> Rankings:
    return Rankings([setup.lexical], [setup.bm25(boost=setup.shards != 0)])


def half_index_pod(setup: Setup) -> Rankings:
    return Rankings([setup.lexical], [*[setup.lexical] * 2, setup.bm25(setup.some_documents(0.5))])


def route_to_wrong_model(setup: Setup) -> Rankings:
    """Another model's dimensions mean other things, as if they had been shuffled."""
    queries = setup.collection.vectors[1]
    wrong = np.ascontiguousarray(queries[:, setup.random.permutation(queries.shape[1])])
    canary = hnsw(setup.collection, setup.build(), queries=wrong)
    return Rankings([setup.dense], [*[setup.dense] * 9, canary])


def route_to_empty_index(setup: Setup) -> Rankings:
    return Rankings([setup.dense], [*[setup.dense] * 9, np.full_like(setup.dense, NONE)])


def lose_dense_leg(setup: Setup) -> Rankings:
    return Rankings([setup.hybrid], [setup.lexical])


def lose_lexical_leg(setup: Setup) -> Rankings:
    return Rankings([setup.hybrid], [setup.dense])


def lower_ef_search(setup: Setup) -> Rankings:
    return Rankings([setup.dense], [hnsw(setup.collection, setup.build(), ef_search=DEPTH)])


def quantise(setup: Setup) -> Rankings:
    return Rankings([setup.dense], [binary(setup.collection)])


def skip_embedding(setup: Setup) -> Rankings:
    docs, queries = setup.collection.vectors
    embedded = docs * ~setup.some_documents(0.1)[:, None]
    return Rankings([exact(docs, queries)], [exact(embedded, queries)])


def lose_behind_rewriter(setup: Setup) -> Rankings:
    lost = setup.some_documents(0.1)[setup.rewrites]
    return Rankings(list(setup.rewrites), list(without(setup.rewrites, lost)))


Change = Callable[[Setup], Rankings]
