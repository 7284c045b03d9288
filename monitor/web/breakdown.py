"""One run in detail: its distribution, its groups, and a table of its queries."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, isnan

import numpy as np

from monitor.analysis.sweep import Sweep, sweep
from monitor.model.alert import short_hash
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments, Query
from monitor.model.measure import FINAL, LATENCY, Distribution, Floats, Measure
from monitor.model.rule import Rule
from monitor.model.run import RunResult
from monitor.scoring.answers import scorable
from monitor.scoring.statistics import TOLERANCE, distribution, mean
from monitor.slo.groups import Scope, select
from monitor.web.context import Paged, RequestContext

_PER_PAGE, _MOST_PER_PAGE = 25, 1000
_BINS = 10
_GROUPS_PER_PAGE = 8
_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not take these apart into a letter and an accent.
_STROKED = str.maketrans("\xf8\u0142\u0111\u0131", "oldi")
CHANGE, TEXT = "change", "query"


@dataclass(frozen=True)
class QueryRow:
    """One query's scores, without those not measured. `skipped` says that nothing is relevant."""

    id: str
    text: str
    scores: Mapping[str, float]
    change: float | None
    latency: float | None
    failure: str | None
    skipped: bool


@dataclass(frozen=True)
class QueryTable:
    """A page of queries. `sort` is a measure, `change`, `latency` or `query`; `-` reverses it."""

    measures: Sequence[str]
    sort: str
    has_change: bool
    queries: Paged[QueryRow]


def query_table(
    context: RequestContext,
    result: RunResult,
    measure: Measure,
    change: Floats | None = None,
    stage: str = FINAL,
) -> QueryTable:
    """`change` is how far each query's score on `measure` has moved. Latencies are `stage`'s."""
    nothing = np.full(len(result.run.judgments.queries), np.nan)
    scores = {str(each): values for each, values in result.scores.items()}
    columns = {
        **scores,
        CHANGE: nothing if change is None else change,
        LATENCY: result.run.known_latencies(stage) if stage in result.run.latencies else nothing,
    }
    sorts = [sign + name for name in (*columns, TEXT) for sign in ("", "-")]
    sort = context.choice("sort", sorts) or str(measure)
    wanted = _matching(context, result.run.judgments)
    order = [at for at in _ordered(result, columns, sort) if wanted[at]]
    page = context.paged(order, context.limit(_PER_PAGE, _MOST_PER_PAGE))
    judged = scorable(result.run.judgments)

    def row(at: int) -> QueryRow:
        query = result.run.judgments.queries[at]
        own = {name: float(values[at]) for name, values in columns.items() if not isnan(values[at])}
        moved, seconds = own.pop(CHANGE, None), own.pop(LATENCY, None)
        failure = result.failures.get(query.id)
        skipped = measure.needs_judgments and not judged[at]
        return QueryRow(query.id, query.text, own, moved, seconds, failure, skipped)

    return QueryTable(list(scores), sort, change is not None, page.map(row))


def _ordered(result: RunResult, columns: Mapping[str, Floats], sort: str) -> list[int]:
    """Failed queries lead a list of the lowest scores. Whatever else has no value comes last."""
    name, reverse, queries = (
        sort.removeprefix("-"),
        sort.startswith("-"),
        result.run.judgments.queries,
    )
    if name == TEXT:
        texts = [(query.text or query.id).casefold() for query in queries]
        return sorted(range(len(texts)), key=texts.__getitem__, reverse=reverse)
    values = -columns[name] if reverse else columns[name]
    if not reverse and name not in (CHANGE, LATENCY):
        values = np.where([q.id in result.failures for q in queries], -np.inf, values)
    order: list[int] = np.lexsort([*reversed(list(result.scores.values())), values]).tolist()
    return order


def _matching(context: RequestContext, judgments: Judgments) -> list[bool]:
    words = searchable(context.params.get("q", "")).split()
    field, group = context.params.get("by", ""), context.params.get("group")

    def matches(query: Query) -> bool:
        if group and not any(group in (name, short_hash(name)) for name in query.groups(field)):
            return False
        text = searchable(f"{query.id} {query.text}") if words else ""
        return all(word in text for word in words)

    return list(map(matches, judgments.queries))


def searchable(text: str) -> str:
    """Without case or accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKED)


@dataclass(frozen=True)
class GroupScore:
    """The mean score of the queries that share a field's value."""

    name: str
    queries: int
    failed: int
    mean: float | None


@dataclass(frozen=True)
class ScoreBreakdown:
    """What lies behind one run's mean: the distribution, the groups, and each depth.

    `histogram` counts the queries in each tenth from 0 to `top`. `groups` are one page of those
    by `by`, lowest first.
    """

    measure: str
    distribution: Distribution | None
    histogram: Sequence[int]
    top: int
    fields: Sequence[str]
    by: str | None
    groups: Sequence[GroupScore]
    group_count: int
    group_page: int
    group_pages: int
    depths: Sweep | None


def score_breakdown(
    context: RequestContext, result: RunResult, measure: Measure, rules: Sequence[Rule]
) -> ScoreBreakdown:
    """Fields that rules group by are offered first."""
    ruled = {rule.by for rule in rules}
    scores = result.scores[measure]
    measured = scores[~np.isnan(scores)]
    top = 1 if measure.needs_judgments else _BINS * ceil(measured.max(initial=1) / _BINS)
    bins = ((measured / top + TOLERANCE) * _BINS).astype(int).clip(max=_BINS - 1)
    names = dict.fromkeys(name for query in result.run.judgments.queries for name in query.fields)
    fields = sorted(names, key=lambda name: name not in ruled)
    by = context.choice("by", fields) or next(iter(fields), None)
    groups = context.paged(
        _groups(result, measure, by) if by else [], _GROUPS_PER_PAGE, "groups_page"
    )
    try:
        depths = sweep(result.run.judgments, result.run.answers.get(measure.stage, {}))
    except InputError:  # nothing was scored
        depths = None
    return ScoreBreakdown(
        measure=str(measure),
        distribution=distribution(scores),
        histogram=np.bincount(bins, minlength=_BINS).tolist(),
        top=top,
        fields=fields,
        by=by,
        groups=groups.rows,
        group_count=groups.total,
        group_page=groups.page,
        group_pages=groups.pages,
        depths=depths,
    )


def _groups(result: RunResult, measure: Measure, by: str) -> list[GroupScore]:
    scores, scope = result.scores[measure], Scope(by, (), not measure.needs_judgments)
    members = select(result.run.judgments, scope).groups
    groups = [
        GroupScore(name, len(at), int(np.isnan(scores[at]).sum()), mean(scores[at]))
        for name, at in members.items()
    ]
    return sorted(groups, key=lambda group: -1 if group.mean is None else group.mean)
