"""A run's top results and scores as arrays."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Judgments, is_relevant
from monitor.model.measure import COVERAGE, TOP_SCORE, Floats, Measure
from monitor.model.run import Run
from monitor.scoring.answers import in_order, score_run, still_asked
from monitor.scoring.cache import per_run
from monitor.scoring.duplicates import duplicate_places
from monitor.scoring.index import Flags, Ints
from monitor.scoring.passages import match_answer
from monitor.text import has_words

# Both have a row for each rank and a column for each query. A document is 32 bits of a hash, so
# two in one answer collide once in 40 million.
Docs = NDArray[np.int32]
Ranks = NDArray[np.int8]
# Lost documents show at the top of the answers as well as anywhere, and move least there by chance.
TOP = 10
# Editing the corpus can empty or renew an answer of one or two results, but not a longer one.
FULL_ANSWER = 3
NOTHING = 0  # the document in an empty place
ABSENT = TOP  # the rank of a document that is not in the top
RANKS = np.arange(TOP, dtype=np.int8)[:, None]
# A text that fills this share of all places, and repeats in so many answers, is a stub.
_STUB_SHARE, _STUB_ANSWERS = 0.05, 3


class View(NamedTuple):
    """How runs are read: by which measure, how deep, and whether a hit is known by its text."""

    measure: Measure
    depth: int = TOP
    by_text: bool = False

    @classmethod
    def of(cls, measure: Measure, judgments: Judgments, runs: Sequence[Run]) -> "View":
        """The view that all of these runs can show."""
        depth = min(TOP, *(run.depths.get(measure.stage, TOP) for run in runs))
        if measure.needs_judgments:
            return cls(measure, depth, measure.kind == COVERAGE or bool(judgments.by_text))
        return cls(measure, depth, all(_has_text(run, measure.stage) for run in runs))


@dataclass(frozen=True, eq=False)
class Ranking:
    """A run under some judgments, in the order of their queries.

    A query that failed, was skipped or was not asked has a NaN score. Without judgments, every
    other query scores 0. `top_scores` are the retriever's own, or NaN.
    """

    run_id: int
    judgments: Judgments
    view: View
    answers: Sequence[Answer]
    scores: Floats
    top_scores: Floats

    @cached_property
    def answered(self) -> Flags:
        return ~np.isnan(self.scores)

    @cached_property
    def has_text(self) -> bool:
        return any(answer.texts for answer in self.answers)

    @cached_property
    def docs(self) -> Docs:
        tops = list(map(self._top, self.answers))
        filled = np.fromiter(map(len, tops), np.int8, len(tops))[:, None] > RANKS.T
        docs = np.zeros((len(tops), TOP), np.int32)
        docs[filled] = np.fromiter(map(hash, chain.from_iterable(tops)), np.int64).astype(np.int32)
        return np.ascontiguousarray(docs.T)

    @cached_property
    def lengths(self) -> Ints:
        counts: Ints = np.count_nonzero(self.docs, axis=0)
        return counts

    @cached_property
    def copies(self) -> list[tuple[str, ...]]:
        """For each query, the key of each top hit that repeats a higher one."""
        return [
            tuple(one.keys[at] for at in duplicate_places(self.judgments, one, self.view.depth))
            for one in self.answers
        ]

    @cached_property
    def stubs(self) -> frozenset[str]:
        """Texts such as `None` or `[object Object]`, which stand in for those of many hits."""
        tops = [answer.texts[:TOP] for answer in self.answers]
        places = Counter(chain.from_iterable(tops))
        least = _STUB_SHARE * places.total()
        common = (text for text, count in places.items() if count >= least)
        return frozenset(
            t for t in common if sum(top.count(t) > 1 for top in tops) >= _STUB_ANSWERS
        )

    def lacks_text(self, text: str) -> bool:
        return not has_words(text) or text in self.stubs

    def hits(self, position: int) -> list[tuple[str, str]]:
        """The id and text of each of a query's top results, as `docs` has them."""
        answer, retired = self.answers[position], self.judgments.retired_ids
        hits = (self.view.by_text and answer.chunks) or [(doc, "") for doc in answer.ids]
        return [hit for hit in hits[: self.view.depth] if hit[0] not in retired]

    def grades(self, position: int) -> list[bool | None]:
        """Whether each of a query's top results is relevant, or None where nobody has said."""
        judgments, hits = self.judgments, self.hits(position)
        query = judgments.query_ids[position]
        if self.view.measure.kind == COVERAGE or query in judgments.by_text:
            texts = tuple(text for _, text in hits)
            return list(map(bool, match_answer(judgments, query, texts).relevant))
        grades, least = judgments.grades[query], judgments.relevant_from
        return [is_relevant(grades[doc], least) if doc in grades else None for doc, _ in hits]

    def _top(self, answer: Answer) -> Sequence[str]:
        """Retired documents are left out, so that their leaving is no change."""
        by_text, retired = self.view.by_text, self.judgments.retired_ids
        keys = (answer.keys if by_text else answer.ids)[: self.view.depth]
        if retired.isdisjoint(answer.ids):
            return keys
        ids = (by_text and answer.text_ids) or answer.ids
        return [key for key, doc in zip(keys, ids, strict=False) if doc not in retired]


@per_run
def rank(run: Run, judgments: Judgments, view: View) -> Ranking:
    """A run under `judgments`, which may be newer than its own."""
    measure = view.measure
    answers = in_order(judgments, still_asked(run, judgments, measure.stage))
    if measure.needs_judgments:
        scores = score_run(run, judgments, measure)
    else:
        scores = np.where([answer.outcome == Outcome.OK for answer in answers], 0.0, np.nan)
    top_scores = score_run(run, judgments, Measure(TOP_SCORE, stage=measure.stage))
    top_scores = np.where([bool(answer.ids) for answer in answers], top_scores, np.nan)
    return Ranking(run.run_id, judgments, view, answers, scores, top_scores)


@per_run
def rank_with_old_ids(run: Run, judgments: Judgments, view: View) -> Ranking:
    """A run from before a re-ingest, with the scores that it had under the ids of its time.

    A query has none if more than the ids of its judgments have changed.
    """
    old, ranking = run.judgments, rank(run, judgments, view)
    then = dict(zip(old.query_ids, rank(run, old, view).scores, strict=True))

    def grades(of: Judgments, query: str) -> list[float]:
        return sorted(of.grades[query][doc] for doc in of.relevant(query))

    scores = [
        then[query] if query in then and grades(old, query) == grades(judgments, query) else np.nan
        for query in judgments.query_ids
    ]
    return replace(ranking, scores=np.where(ranking.answered, scores, np.nan))


@per_run
def judged_queries(run: Run, judgments: Judgments, stage: str) -> frozenset[str]:
    """The queries for which the run's answer holds an id that the judgments know."""
    answers, retired = still_asked(run, judgments, stage), judgments.retired_ids
    return frozenset(
        query
        for query, one in zip(judgments.query_ids, in_order(judgments, answers), strict=True)
        if not (judgments.grades[query].keys().isdisjoint(one.ids) and retired.isdisjoint(one.ids))
    )


def ranks_in(docs: Docs, other: Docs) -> Ranks:
    """Where each document stands in the same query's answer in `other`, or ABSENT."""
    same = (docs == other[:, None]).view(np.int8)
    same *= (TOP - RANKS)[:, None]
    ranks: Ranks = TOP - same.max(axis=0) * (docs != NOTHING)
    return ranks


def _has_text(run: Run, stage: str) -> bool:
    """Whether a stage sets `text`. With no hit at all, nothing says that it does not."""
    answers = run.answers.get(stage, {}).values()
    return next((bool(answer.texts) for answer in answers if answer.ids), True)
