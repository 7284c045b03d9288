"""A run's queries as a table that can be searched, sorted and paged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np

from monitor.model.judgments import Judgments, Query
from monitor.model.rule import LATENCY, Measure
from monitor.model.run import Answers, Floats, Outcome
from monitor.scoring.answers import scorable
from monitor.web.views.visit import Paged, Visit

_PER_PAGE, _MOST_PER_PAGE = 25, 1000
CHANGE, TEXT = "change", "query"


@dataclass(frozen=True, eq=False)
class ScoredRun:
    """Arrays follow the judged queries. `latencies` are those of one stage."""

    judgments: Judgments
    answers: Answers
    scores: Mapping[Measure, Floats]
    latencies: Floats | None


@dataclass(frozen=True)
class QueryRow:
    """A score that was not measured is absent. `skipped` says that nothing is relevant."""

    id: str
    text: str
    scores: Mapping[str, float]
    change: float | None
    latency: float | None
    failure: str | None
    skipped: bool


@dataclass(frozen=True)
class QueryTable:
    """`sort` is a measure, `change`, `latency` or `query`, after a `-` when reversed."""

    measures: Sequence[str]
    sort: str
    has_change: bool
    queries: Paged[QueryRow]


def query_table(
    visit: Visit, run: ScoredRun, measure: Measure, change: Floats | None = None
) -> QueryTable:
    """`change` is how far each query's score on `measure` has moved."""
    nothing = np.full(len(run.judgments.queries), np.nan)
    scores = {str(each): values for each, values in run.scores.items()}
    columns = {
        **scores,
        CHANGE: nothing if change is None else change,
        LATENCY: nothing if run.latencies is None else run.latencies,
    }
    sorts = [sign + name for name in (*columns, TEXT) for sign in ("", "-")]
    sort = visit.choice("sort", sorts) or str(measure)
    wanted = _matching(visit, run.judgments)
    order = [at for at in _ordered(run, columns, sort) if wanted[at]]
    page = visit.paged(order, _PER_PAGE, _MOST_PER_PAGE)
    judged = scorable(run.judgments)

    def row(at: int) -> QueryRow:
        query = run.judgments.queries[at]
        own = {name: float(values[at]) for name, values in columns.items() if not isnan(values[at])}
        moved, seconds = own.pop(CHANGE, None), own.pop(LATENCY, None)
        failure = failure_of(run.answers, query.id)
        return QueryRow(query.id, query.text, own, moved, seconds, failure, not judged[at])

    rows = Paged(list(map(row, page.rows)), page.total, page.page, page.pages)
    return QueryTable(list(scores), sort, change is not None, rows)


def failure_of(answers: Answers, query_id: str) -> str | None:
    found = (stage[query_id] for stage in answers.values())
    return next((a.reason or str(a.outcome) for a in found if a.outcome is not Outcome.OK), None)


def _ordered(run: ScoredRun, columns: Mapping[str, Floats], sort: str) -> list[int]:
    """Failed queries lead a list of the lowest scores. Whatever else has no value comes last."""
    name, reverse, queries = sort.removeprefix("-"), sort.startswith("-"), run.judgments.queries
    if name == TEXT:
        texts = [(query.text or query.id).casefold() for query in queries]
        return sorted(range(len(texts)), key=texts.__getitem__, reverse=reverse)
    values = -columns[name] if reverse else columns[name]
    if not reverse and name not in (CHANGE, LATENCY):
        values = np.where(
            [failure_of(run.answers, q.id) is not None for q in queries], -np.inf, values
        )
    order: list[int] = np.lexsort([*reversed(list(run.scores.values())), values]).tolist()
    return order


def _matching(visit: Visit, judgments: Judgments) -> list[bool]:
    words = visit.asked.get("q", "").casefold().split()
    field, group = visit.asked.get("by", ""), visit.asked.get("group")

    def matches(query: Query) -> bool:
        text = f"{query.id} {query.text}".casefold()
        return all(w in text for w in words) and (not group or group in query.groups(field))

    return list(map(matches, judgments.queries))
