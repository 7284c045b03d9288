"""Scoring from Python."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from monitor.model.judgments import is_relevant
from monitor.model.rule import Measure
from monitor.model.run import Floats
from monitor.scoring.index import Index
from monitor.scoring.measures import parse_measure, score_rankings

_T = TypeVar("_T")
_NO_RANKING = (str, bytes, Mapping, Set)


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
    """A run's scores by measure. The arrays in `per_query` follow the order of `query_ids`."""

    query_ids: tuple[str, ...]
    mean: dict[str, float]
    per_query: dict[str, Floats]


class Evaluator:
    """Scores any number of runs against `{query_id: {doc_id: grade}}`.

    A document is relevant when its grade is above 0, or at least `relevant_from`. Queries with
    nothing relevant are left out of `query_ids` and listed in `skipped`. Ids are compared as text.
    """

    def __init__(
        self,
        judgments: Mapping[Any, Mapping[Any, float]],
        measures: Iterable[str | Measure],
        relevant_from: float | None = None,
    ) -> None:
        names = [measures] if isinstance(measures, str) else measures
        self._measures = [parse_measure(str(name)) for name in names]
        self._names = [str(measure) for measure in self._measures]
        if not self._measures:
            raise ValueError("name at least one measure, such as precision@3")
        grades = {str(query): _checked(query, judged) for query, judged in judgments.items()}
        kept = {
            query: judged
            for query, judged in grades.items()
            if judged and is_relevant(max(judged.values()), relevant_from)
        }
        if not kept:
            raise ValueError("no query has a relevant document; check the grades and relevant_from")
        self.query_ids = tuple(kept)
        self.skipped = tuple(query for query in grades if query not in kept)
        self._index = Index(list(kept.values()), relevant_from)

    def evaluate(self, run: Mapping[Any, Sequence[Any]]) -> Scores:
        """Scores `{query_id: [doc_id, ...]}`, best first. An absent query scores 0."""
        scores = score_rankings(self._index, self._rankings(run), self._measures)
        per_query = _ByMeasure(
            zip(self._names, map(scores.__getitem__, self._measures), strict=True)
        )
        means = np.add.reduce([*per_query.values()], axis=-1) / len(self.query_ids)
        return Scores(
            self.query_ids, _ByMeasure(zip(per_query, means.tolist(), strict=True)), per_query
        )

    def _rankings(self, run: Mapping[Any, Sequence[Any]]) -> list[Sequence[Any]]:
        if tuple(run) == self.query_ids:
            rankings = list(run.values())
        else:
            if set(map(type, run)) - {str}:
                run = {str(query): ranking for query, ranking in run.items()}
            rankings = list(map(run.get, self.query_ids, repeat(())))
        for kind in set(map(type, rankings)):
            if issubclass(kind, _NO_RANKING) or not hasattr(kind, "__len__"):
                raise TypeError(f"a ranking is a list of ids, best first, not a {kind.__name__}")
        return rankings


def _checked(query: object, judged: Mapping[Any, float]) -> dict[str, float]:
    try:
        grades = {str(doc): float(grade) for doc, grade in judged.items()}
    except (AttributeError, TypeError, ValueError):
        raise TypeError(f"the judgments of query {query!r} must be {{doc_id: number}}") from None
    if not all(map(math.isfinite, grades.values())):
        raise ValueError(f"query {query!r} has a grade that is not a finite number")
    return grades
