"""A life whose hits carry text and scores, and whose replies can be tampered with."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from benchmarks.drill.collection import Candidates, Collection
from benchmarks.drill.engine import DEPTH
from benchmarks.drill.lives import Life
from monitor.model.answer import Answer
from monitor.model.judgments import Judgments, Passage
from monitor.model.measure import RETRIES, TOP_SCORE, Floats, Measure

_PASSAGES_A_QUERY = 5


class Hit(NamedTuple):
    """`doc` is the number of the document that it is, or is a copy of."""

    doc: int
    id: str
    text: str
    score: float


Alter = Callable[[list[Hit]], list[Hit]]


class Reranked(Candidates):
    """A backend whose top ten, once chosen, are put in a reranker's order."""


def cross_encoded(collection: Collection) -> list[Candidates]:
    return [Reranked(*collection.bm25)]


@cache
def _opinions(collection: Collection) -> np.ndarray:
    """A reranker's, by query and document.

    It swaps about 26% of the pairs, and losing it costs a sixth of the MRR. For ms-marco-MiniLM
    on the chunks of a speech, those are 29% and a quarter.
    """
    noise = np.random.default_rng(0).standard_normal(collection.relevant.shape, np.float32)
    return 3 * collection.relevant + noise


class HitLife(Life):
    """`reported` has the top scores and retries of the latest run."""

    failing_attempts = 0.0
    reported: dict[Measure, Floats]
    _alter: Alter = staticmethod(list)

    @cached_property
    def passages(self) -> Judgments:
        """In place of ids, the longest sentence of each of a query's best documents."""
        texts = dict(zip(self.collection.doc_ids, self.collection.texts, strict=True))
        passages = {}
        for query, grades in self.judgments.grades.items():
            best = sorted(grades, key=grades.__getitem__, reverse=True)[:_PASSAGES_A_QUERY]
            passages[query] = tuple(Passage(max(texts[d].split(". "), key=len)) for d in best)
        return replace(self.judgments, grades={query: {} for query in passages}, passages=passages)

    def alter(self, alter: Alter) -> None:
        """From now on, each answer's hits go through this."""
        self._alter, self.deployment = alter, replace(self.deployment)

    def answers(self) -> dict[str, Answer]:
        answers, top_scores = zip(*super().answers().values(), strict=True)
        retried = self.random.random(len(answers)) < self.failing_attempts
        self.reported = {Measure(TOP_SCORE): np.array(top_scores), Measure(RETRIES): 1.0 * retried}
        return dict(zip(self.judgments.query_ids, answers, strict=True))

    def _top(self, found: Candidates) -> Candidates:
        top = super()._top(found)
        if not isinstance(found, Reranked):
            return top
        opinions = _opinions(self.collection)[self.rows[:, None], top.docs] - np.arange(DEPTH) / 4
        order = np.argsort(np.where(top.scores > 0, -opinions, np.inf), axis=1)
        return top._replace(docs=np.take_along_axis(top.docs, order, axis=1))

    def _replies(self, top: Candidates) -> list[tuple[Answer, float]]:
        ids, texts, replies = self.deployment.ids, self.collection.texts, []
        for row in zip(top.docs.tolist(), top.scores.tolist(), strict=True):
            found = [Hit(d, ids[d], texts[d], s) for d, s in zip(*row, strict=True) if s > 0]
            hits = sorted(self._alter(found), key=lambda hit: -hit.score)[:DEPTH]
            answer = Answer(tuple(h.id for h in hits), texts=tuple(h.text for h in hits))
            replies.append((answer, hits[0].score if hits else np.nan))
        return replies
