"""Scoring from Python."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import repeat
from operator import eq
from typing import Any, TypeVar

import numpy as np

from monitor.model.answer import Answer
from monitor.model.judgments import (
    LONGEST_HIT,
    LONGEST_PASSAGE,
    Judgments,
    Passage,
    Query,
    is_relevant,
)
from monitor.model.measure import COVERAGE, WORDS, Floats, Measure
from monitor.scoring.answers import score_stage
from monitor.scoring.index import Index
from monitor.scoring.measures import KINDS, parse_measure, score_rankings
from monitor.text import has_words

_T = TypeVar("_T")
_NO_RANKING = (str, bytes, Mapping, Set)
_NO_RUN = "ids are judged, so pass a run: {query_id: [doc_id, ...]}"


class _ByMeasure(dict[str, _T]):
    """Keyed by a measure's usual name, and also answering to the others, such as `P@3`."""

    def __missing__(self, key: str | Measure) -> _T:
        try:
            name = str(parse_measure(str(key)))
        except ValueError:
            raise KeyError(key) from None
        if name not in self:
            raise KeyError(key)
        return self[name]


@dataclass(frozen=True, eq=False)
class Scores:
    """A run's scores by measure. The arrays in `per_query` follow the order of `query_ids`.

    They hold NaN where a measure skips a query, as coverage does one without passages.
    """

    query_ids: tuple[str, ...]
    mean: dict[str, float]
    per_query: dict[str, Floats]


class Evaluator:
    """Scores any number of runs against `{query_id: {doc_id: grade}}`, or against text.

    A document is relevant when its grade is above 0, or at least `relevant_from`. `passages` and
    `contains` are `{query_id: [text, ...]}`. Queries that no measure scores are left out of
    `query_ids` and listed in `skipped`. Ids are compared as text.
    """

    def __init__(
        self,
        judgments: Mapping[Any, Mapping[Any, float]],
        measures: Iterable[str | Measure],
        relevant_from: float | None = None,
        *,
        passages: Mapping[Any, Iterable[str]] | None = None,
        contains: Mapping[Any, Iterable[str]] | None = None,
    ) -> None:
        names = [measures] if isinstance(measures, str) else measures
        self._measures = [parse_measure(str(name)) for name in names]
        if not self._measures:
            raise ValueError("name at least one measure, such as precision@3")
        grades = {str(query): _checked(query, judged) for query, judged in judgments.items()}
        expected = _expected(passages or {}, contains or {})
        if not expected and any(measure.kind == COVERAGE for measure in self._measures):
            raise ValueError("coverage needs `passages` or `contains`")
        grades |= {query: {} for query in expected if query not in grades}
        for_all = not all(measure.needs_judgments for measure in self._measures)
        kept = {
            query: judged
            for query, judged in grades.items()
            if for_all
            or query in expected
            or (judged and is_relevant(max(judged.values()), relevant_from))
        }
        if not kept:
            raise ValueError("no query has a relevant document; check the grades and relevant_from")
        self.query_ids = tuple(kept)
        self.skipped = tuple(query for query in grades if query not in kept)
        # Ids alone go straight to the arrays, with no object made for each query.
        self._judgments = None
        if expected or any(measure.kind not in KINDS for measure in self._measures):
            queries = tuple(Query(query, "") for query in kept)
            self._judgments = Judgments(queries, kept, relevant_from, expected)
        else:
            self._index = Index(list(kept.values()), relevant_from)

    def evaluate(
        self,
        run: Mapping[Any, Sequence[Any]] | None = None,
        *,
        texts: Mapping[Any, Sequence[str]] | None = None,
    ) -> Scores:
        """Scores `{query_id: [doc_id, ...]}`, best first. An absent query scores 0.

        `texts` gives the hits' text in the same way. It is enough where no id is judged.
        """
        if self._judgments:
            scores = self._score_answers(self._judgments, run, texts)
        elif run is None:
            raise ValueError(_NO_RUN)
        else:
            scores = score_rankings(self._index, self._rankings(run), self._measures)
        per_query = _ByMeasure({str(measure): values for measure, values in scores.items()})
        means = _ByMeasure({name: float(np.nanmean(values)) for name, values in per_query.items()})
        return Scores(self.query_ids, means, per_query)

    def _score_answers(
        self,
        judgments: Judgments,
        run: Mapping[Any, Sequence[Any]] | None,
        texts: Mapping[Any, Sequence[str]] | None,
    ) -> dict[Measure, Floats]:
        kinds = {measure.kind for measure in self._measures}
        ranks = not kinds.isdisjoint(KINDS)
        if texts is None and (kinds & {COVERAGE, WORDS} or (ranks and judgments.by_text)):
            raise ValueError("the hits' text is needed; pass texts={query_id: [text, ...]}")
        if run is None and ranks and any(map(judgments.relevant, self.query_ids)):
            raise ValueError(_NO_RUN)
        answers = {}
        both = zip(self._rankings(run or {}), self._rankings(texts or {}), strict=True)
        for query, (ids, hits) in zip(self.query_ids, both, strict=True):
            hits = _checked_texts(query, hits, LONGEST_HIT)
            # Blank where only ids are given, so that absent text scores 0 as an absent query does.
            answers[query] = Answer(tuple(ids) or hits, texts=hits or ("",) * len(ids))
        return score_stage(judgments, answers, self._measures)

    def _rankings(self, run: Mapping[Any, Sequence[Any]]) -> list[Sequence[Any]]:
        if len(run) == len(self.query_ids) and all(map(eq, run, self.query_ids)):
            rankings = list(run.values())
        else:
            if set(map(type, run)) - {str}:
                run = {str(query): ranking for query, ranking in run.items()}
            rankings = list(map(run.get, self.query_ids, repeat(())))
        for kind in set(map(type, rankings)):
            if issubclass(kind, _NO_RANKING) or not hasattr(kind, "__len__"):
                raise TypeError(f"a ranking is a list of ids, best first, not a {kind.__name__}")
        return rankings


def _expected(
    passages: Mapping[Any, Iterable[str]], contains: Mapping[Any, Iterable[str]]
) -> dict[str, tuple[Passage, ...]]:
    expected: dict[str, tuple[Passage, ...]] = {}
    for by_query, whole in ((passages, False), (contains, True)):
        for query, given in by_query.items():
            listed = [given] if isinstance(given, str) else given
            texts = _checked_texts(query, dict.fromkeys(listed), LONGEST_PASSAGE)
            if not all(map(has_words, texts)):
                raise ValueError(f"query {query!r} has a passage with no letter or digit")
            if texts:
                earlier = expected.get(str(query), ())
                expected[str(query)] = (*earlier, *(Passage(text, whole) for text in texts))
    return expected


def _checked_texts(query: object, given: Iterable[object], longest: int) -> tuple[str, ...]:
    texts = []
    for text in given:
        if not isinstance(text, str):
            raise TypeError(f"query {query!r} has a {type(text).__name__} in place of a text")
        if len(text) > longest:
            raise ValueError(f"query {query!r} has a text over the limit of {longest:,} characters")
        texts.append(text)
    return tuple(texts)


def _checked(query: object, judged: Mapping[Any, float]) -> dict[str, float]:
    try:
        grades = {str(doc): float(grade) for doc, grade in judged.items()}
    except (AttributeError, TypeError, ValueError):
        raise TypeError(f"the judgments of query {query!r} must be {{doc_id: number}}") from None
    if not all(map(math.isfinite, grades.values())):
        raise ValueError(f"query {query!r} has a grade that is not a finite number")
    return grades
