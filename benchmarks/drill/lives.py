"""Sixty days in the life of a search service, whose index changes in a batch each night.

In a batch, documents go out of stock and others return, a few leave for good, as many unjudged
ones arrive, and a popularity boost moves. Nothing here knows who is watching.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from benchmarks.drill import retrievers
from benchmarks.drill.collection import CANDIDATES, Candidates, Collection, best
from benchmarks.drill.engine import DEPTH
from monitor.model.answer import Answer
from monitor.model.judgments import Judgments

DAYS = 60
RUNS_A_DAY = 12
# Shares of the documents in one batch. Each life has its own, within these ranges.
_OUT_OF_STOCK = (0.01, 0.03)
_LEAVING = (0.001, 0.003)
# The spread of the boost's logarithm, and how much of it carries over to the next day.
_BOOST, _BOOST_KEPT = 0.05, 0.8
_PROMOTED, _PROMOTION_BOOST, _PROMOTION_WEEKDAYS = 0.01, 1.3, (4, 5, 6)

Edit = Callable[[Candidates], Candidates]


def lexical(collection: Collection) -> list[Candidates]:
    return [collection.bm25]


@cache
def reranked(collection: Collection) -> list[Candidates]:
    return [rerank(collection, collection.bm25, np.random.default_rng(0))]


@cache
def dense(collection: Collection) -> list[Candidates]:
    return [nearest(collection, collection.vectors[1])]


@cache
def hybrid(collection: Collection) -> list[Candidates]:
    legs = [*lexical(collection), *dense(collection)]
    ranks = (np.where(scores > 0, docs, retrievers.NONE) for docs, scores in legs)
    return [best(retrievers.fusion_scores(collection, *ranks))]


def rewriter(collection: Collection) -> list[Candidates]:
    return retrievers.rewrites(collection, 0)


# Each gives its backends, and each request goes to one of those at random.
Retriever = Callable[[Collection], list[Candidates]]
RETRIEVERS = (lexical, dense, hybrid, reranked, rewriter)


def nearest(collection: Collection, queries: np.ndarray, ef_search: int = CANDIDATES) -> Candidates:
    docs = retrievers.hnsw(collection, 0, ef_search, queries, CANDIDATES)
    scores = np.einsum("qd,qcd->qc", queries, collection.vectors[0][docs])
    return Candidates(docs, np.where(docs == retrievers.NONE, 0, scores))


def rerank(collection: Collection, found: Candidates, random: np.random.Generator) -> Candidates:
    """A fallible model: it reshuffles the candidates, and favours relevant ones on average."""
    relevant = np.take_along_axis(collection.relevant, found.docs, axis=1)
    factors = np.exp(0.15 * relevant + 0.05 * random.standard_normal(relevant.shape))
    return found._replace(scores=found.scores * factors)


class Index(NamedTuple):
    """One day's documents: flags for those that exist and those in stock, and each one's boost."""

    exists: np.ndarray
    in_stock: np.ndarray
    boost: np.ndarray


@dataclass(frozen=True, eq=False)
class Deployment:
    """How the service is set up. `edits` apply to every backend's candidates, in order.

    With `pinned_day`, it serves the index of that day instead of today's.
    """

    backends: Sequence[Candidates]
    ids: np.ndarray
    edits: tuple[Edit, ...] = ()
    pinned_day: int | None = None


class Life:
    """A service on some of a collection's queries. Set `day` and `deployment` to move it on.

    `judgments` were made on day 0, and lack the documents that arrive later. `full_judgments`
    have those too. `rows` are the queries' numbers in the collection.
    """

    def __init__(
        self,
        collection: Collection,
        retriever: Retriever,
        queries: int | None,
        seed: tuple[int, ...],
        *,
        promotions: bool = False,
    ) -> None:
        self.collection, self.retriever, self.promotions = collection, retriever, promotions
        self._seed, self.random = seed, np.random.default_rng(seed)
        self.indexes = list(_indexes(len(collection.doc_ids), self.random, promotions))
        at_first, everything = self.indexes[0].exists, collection.judgments
        answerable = np.flatnonzero((collection.relevant & at_first).any(axis=1))
        self.rows = np.sort(self.random.permutation(answerable)[:queries])
        self.full_judgments = everything.only(everything.queries[row] for row in self.rows)
        unjudged = set(collection.doc_ids[~at_first])
        grades = {
            query: {doc: grade for doc, grade in of.items() if doc not in unjudged}
            for query, of in self.full_judgments.grades.items()
        }
        self.judgments = Judgments(self.full_judgments.queries, grades)
        self.day = 0
        self.deployment = Deployment(retriever(collection), collection.doc_ids)
        self._ranked_for: tuple[int, Deployment] | None = None
        self._ranked: list[list[Answer]] = []

    @property
    def name(self) -> str:
        name = f"{self.collection.name}, {self.retriever.__name__}, {len(self.rows)} queries"
        return f"{name}, promotions" if self.promotions else name

    @property
    def index(self) -> Index:
        return self.indexes[self.day]

    @property
    def departed(self) -> frozenset[str]:
        """The documents that have left for good, as a stock feed would list them."""
        ever = np.any([index.exists for index in self.indexes[: self.day + 1]], axis=0)
        return frozenset(self.collection.doc_ids[ever & ~self.index.exists])

    def fork(self, purpose: str = "") -> "Life":
        """A life with the same past and batches to come, whose luck goes by `purpose`."""
        other = copy.copy(self)
        other.random = np.random.default_rng((*self._seed, 1, *purpose.encode()))
        return other

    def edit(self, edit: Edit) -> None:
        self.deployment = replace(self.deployment, edits=(*self.deployment.edits, edit))

    def answers(self) -> dict[str, Answer]:
        """The next run's answers. They are ranked once for each day and deployment."""
        if self._ranked_for != (self.day, self.deployment):
            self._ranked_for = self.day, self.deployment
            self._ranked = [self._replies(self._top(one)) for one in self.deployment.backends]
        draws = self.random.integers(len(self._ranked), size=len(self.rows)).tolist()
        answers = (self._ranked[backend][place] for place, backend in enumerate(draws))
        return dict(zip(self.judgments.query_ids, answers, strict=True))

    def _top(self, found: Candidates) -> Candidates:
        deployment = self.deployment
        index = self.index if deployment.pinned_day is None else self.indexes[deployment.pinned_day]
        for edit in deployment.edits:
            found = edit(found)
        docs = found.docs[self.rows]
        scores = found.scores[self.rows] * (index.exists * index.in_stock * index.boost)[docs]
        order = np.argsort(-scores, axis=1, kind="stable")[:, :DEPTH]
        return Candidates(*(np.take_along_axis(one, order, axis=1) for one in (docs, scores)))

    def _replies(self, top: Candidates) -> list[Answer]:
        ids, lengths = self.deployment.ids[top.docs].tolist(), (top.scores > 0).sum(axis=1).tolist()
        return [Answer(tuple(row[:length])) for row, length in zip(ids, lengths, strict=True)]


def _indexes(size: int, random: np.random.Generator, promotions: bool) -> Iterator[Index]:
    """The index on day 0, and after each batch."""
    turnover = round(size * random.uniform(*_OUT_OF_STOCK))
    leaving = round(size * random.uniform(*_LEAVING))
    # The documents leave from the front of this line, and those at its end have yet to arrive.
    line = random.permutation(size)
    in_stock = random.permutation(size) >= 2 * turnover
    popularity = random.normal(0, _BOOST, size)
    for day in range(DAYS + 1):
        if day % 7 == 0:
            promoted = random.random(size) < _PROMOTED
        exists = (day * leaving <= line) & (line < size - (DAYS - day) * leaving)
        on_offer = promoted & (promotions and day % 7 in _PROMOTION_WEEKDAYS)
        yield Index(exists, in_stock, np.exp(popularity) * np.where(on_offer, _PROMOTION_BOOST, 1))
        count = random.integers(turnover // 2, turnover + 1)
        out = random.choice(np.flatnonzero(in_stock), count, replace=False)
        back = random.choice(np.flatnonzero(~in_stock), count, replace=False)
        in_stock = in_stock.copy()
        in_stock[out], in_stock[back] = False, True
        step = random.normal(0, _BOOST * np.sqrt(1 - _BOOST_KEPT**2), size)
        popularity = _BOOST_KEPT * popularity + step
