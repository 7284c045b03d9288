"""A simulated search service over a changing corpus, with faults that can be switched on."""

from dataclasses import dataclass

import numpy as np

from benchmarks.drill.collection import CANDIDATES, Collection
from monitor.model.answer import Answer
from monitor.model.judgments import Judgments

DEPTH = 10
# Documents outside the index, from which arrivals are drawn and to which departures go.
_RESERVE = 0.15


@dataclass(frozen=True)
class Weather:
    """Healthy change. `churn` of the documents leave, and as many arrive, every `every` runs.

    Churn also shifts term statistics, which moves every score by about as large a share.
    `jitter` is the standard deviation of a factor on each score, drawn anew in each run.
    """

    jitter: float = 0.0
    churn: float = 0.0
    every: int = 1


class Engine:
    def __init__(
        self, collection: Collection, queries: int | None, weather: Weather, seed: tuple[int, ...]
    ) -> None:
        self.collection, self.weather = collection, weather
        self.random = np.random.default_rng(seed)
        everything = collection.judgments
        self._rows = np.sort(self.random.permutation(len(everything.queries))[:queries])
        chosen = tuple(everything.queries[row] for row in self._rows)
        self.judgments = Judgments(chosen, {q.id: everything.grades[q.id] for q in chosen})
        self._indexed = self.random.random(len(collection.doc_ids)) >= _RESERVE
        self._lost = np.zeros_like(self._indexed)
        self._runs = 0
        self._boost = self._drift = 1.0
        self.repair()

    def repair(self) -> None:
        self._lost[:] = False
        self._candidates, self._ids = self.collection.bm25, self.collection.doc_ids
        self._reranking = True
        self._emptied = self._crossed = np.zeros(0, int)

    def lose(self, share: float) -> None:
        self._lost[self._pick(self._indexed & ~self._lost, share * self._indexed.sum())] = True

    def empty(self, share: float) -> None:
        self._emptied = self._pick(np.ones(len(self._rows)), share * len(self._rows))

    def cross(self, share: float) -> None:
        self._crossed = self._pick(np.ones(len(self._rows)), share * len(self._rows))

    def break_analyser(self) -> None:
        self._candidates = self.collection.unstemmed

    def change_ids(self) -> None:
        self._ids = np.array([f"{n:08x}" for n in self.random.permutation(len(self._ids))], object)

    def add_reranker(self) -> None:
        """A fallible model: it reshuffles the candidates, and favours relevant ones on average."""
        collection = self.collection
        relevant = np.take_along_axis(collection.relevant, collection.bm25.docs, axis=1)[self._rows]
        self._boost = np.exp(0.15 * relevant + 0.05 * self.random.standard_normal(relevant.shape))

    def stop_reranker(self) -> None:
        self._reranking = False

    def answers(self) -> dict[str, Answer]:
        """The next run's answers."""
        self._runs += 1
        if self.weather.churn and self._runs % self.weather.every == 0:
            self._churn()
        docs, scores = (matrix[self._rows] for matrix in self._candidates)
        scores = scores * (self._indexed & ~self._lost)[docs] * self._drift
        if self._reranking:
            scores *= self._boost
        if self.weather.jitter:
            scores *= 1 + self.weather.jitter * self.random.standard_normal(
                scores.shape, np.float32
            )
        order = np.argsort(-scores, axis=1, kind="stable")[:, :DEPTH]
        ids = self._ids[np.take_along_axis(docs, order, axis=1)]
        lengths = np.minimum((scores > 0).sum(axis=1), DEPTH)
        lengths[self._emptied] = 0
        for column in (ids, lengths):
            column[self._crossed] = column[np.roll(self._crossed, 1)]
        rows = zip(self.judgments.query_ids, ids.tolist(), lengths.tolist(), strict=True)
        return {query: Answer(tuple(row[:length])) for query, row, length in rows}

    def _churn(self) -> None:
        shape = len(self._rows), CANDIDATES
        self._drift = 1 + self.weather.churn * self.random.standard_normal(shape, np.float32)
        count = self.weather.churn * self._indexed.sum()
        leaving = self._pick(self._indexed, count)
        self._indexed[self._pick(~self._indexed, count)] = True
        self._indexed[leaving] = self._lost[leaving] = False

    def _pick(self, among: np.ndarray, count: float) -> np.ndarray:
        return self.random.choice(np.flatnonzero(among), max(round(count), 1), replace=False)
