"""The queries that a rule speaks of, split by its `by`, and its value on each group."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monitor.model.judgments import Judgments, Query
from monitor.model.measure import COVERAGE, Floats, Measure
from monitor.model.rule import Bound, Expectation, Rule, Statistic
from monitor.scoring.answers import scorable
from monitor.scoring.cache import per_judgments
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.text import counted

Where = tuple[tuple[str, tuple[str, ...]], ...]

_QUANTILES = {Statistic.MIN: 0.0, Statistic.MEDIAN: 0.5, Statistic.MAX: 1.0}


class Scope(NamedTuple):
    """What decides a rule's queries. Some measures need no judgments, and one needs passages."""

    by: str | None
    where: Where
    with_skipped: bool
    needs_passages: bool = False

    @classmethod
    def of(cls, rule: Rule) -> "Scope":
        where = tuple((field, tuple(values)) for field, values in rule.where.items())
        measure = rule.expect.measure
        return cls(rule.by, where, not measure.needs_judgments, measure.kind == COVERAGE)


class Selection(NamedTuple):
    """Groups of query positions, and the same laid end to end for work on all groups at once.

    `group` numbers the group of each of the `positions`; `starts` is where each group begins.
    """

    groups: Mapping[str, Ints]
    positions: Ints
    group: Ints
    starts: Ints


def select_groups(rule: Rule, judgments: Judgments) -> Mapping[str, Ints]:
    """Query positions by group, in order of name; one group named "" without `by`.

    A ranking rule leaves out skipped queries, and so any group that has no others.
    """
    return select(judgments, Scope.of(rule)).groups


def selected(rule: Rule, judgments: Judgments) -> Flags:
    """Which queries the rule speaks of, in any group."""
    flags = np.zeros(len(judgments.queries), np.bool_)
    flags[select(judgments, Scope.of(rule)._replace(by=None)).positions] = True
    return flags


def find_again(old: Judgments, at: Ints, new: Judgments, among: Flags) -> tuple[Flags, Ints]:
    """Which of some old queries are `among` the new ones, in the same words, and where they are."""
    if old is new:
        return among[at], at[among[at]]

    def position(query: Query) -> int:
        found = new.positions.get(query.id, -1)
        return (
            found if found >= 0 and among[found] and new.queries[found].text == query.text else -1
        )

    positions = np.array([position(old.queries[one]) for one in at], np.intp)
    return positions >= 0, positions[positions >= 0]


def left_on_purpose(old: Judgments, new: Judgments) -> Flags:
    """Which old queries no rule waits for: the retired, and those that a live source replaced."""
    before, now = old.positions.keys(), new.positions.keys()
    gone = before - now
    replaced = gone if new.live and len(now - before) >= len(gone) else set()
    return np.array([query in replaced or query in new.retired for query in old.query_ids], bool)


def left_the_rule(count: int, which: str) -> str:
    """Why a breach cannot be called over, and what to do."""
    return (
        f"the rule no longer measures {counted(count, 'query')} {which}; restore the judgments or "
        "the rule's `where`, or run `accept` if that is intended"
    )


def matches(query: Query, where: Where) -> bool:
    return all(any(group in values for group in query.groups(field)) for field, values in where)


@per_judgments
def select(judgments: Judgments, scope: Scope) -> Selection:
    members = _members(judgments, scope)
    sizes = np.array([len(found) for found in members.values()], np.intp)
    positions = np.array([at for found in members.values() for at in found], np.intp)
    positions.flags.writeable = False
    starts = sizes.cumsum() - sizes
    groups = dict(zip(members, np.split(positions, starts[1:]), strict=False))
    return Selection(groups, positions, np.repeat(np.arange(len(sizes)), sizes), starts)


def _members(judgments: Judgments, scope: Scope) -> dict[str, list[int]]:
    queries = judgments.queries
    chosen = list(range(len(queries)))
    if not scope.with_skipped:
        measure = Measure(COVERAGE) if scope.needs_passages else None
        chosen = scorable(judgments, measure).nonzero()[0].tolist()
    if scope.where:
        chosen = [at for at in chosen if matches(queries[at], scope.where)]
    if scope.by is None:
        return {"": chosen}
    # A query with several values of the field joins only the groups that `where` asks for.
    asked = dict(scope.where).get(scope.by)
    members = defaultdict(list)
    for at in chosen:
        for group in queries[at].groups(scope.by):
            if asked is None or group in asked:
                members[group].append(at)
    return dict(sorted(members.items()))


def meets(values: Floats, bound: Bound) -> Flags:
    """A value within rounding error of the bound is equal to it. NaN meets nothing."""
    beyond = values - bound.value if is_minimum(bound) else bound.value - values
    return beyond >= -TOLERANCE if bound.operator.endswith("=") else beyond > TOLERANCE


def is_minimum(bound: Bound | None) -> bool:
    """Whether the bound asks for high values, as a regression rule does without having one."""
    return bound is None or bound.operator.startswith(">")


def wants_high_scores(expect: Expectation) -> bool:
    """Whether it helps the rule when one query's value rises."""
    return is_minimum(expect.threshold) == is_minimum(expect.floor)


def worst_of(values: Floats, expect: Expectation) -> int:
    """The place of the group value that does the rule least good. Not all may be NaN."""
    return int((values if is_minimum(expect.threshold) else -values).argsort(kind="stable")[0])


def aggregate(expect: Expectation, per_query: Floats, selection: Selection) -> Floats:
    """Each group's value over its queries that have one, or NaN if none has."""
    values = per_query[selection.positions]
    present = ~np.isnan(values)
    counts = np.bincount(selection.group[present], minlength=len(selection.starts))
    if expect.percentile is not None:
        return _quantiles(values, counts, selection, expect.percentile / 100)
    if expect.statistic in _QUANTILES:
        return _quantiles(values, counts, selection, _QUANTILES[expect.statistic])
    terms = (meets(values, expect.floor) if expect.floor else values)[present].tolist()
    edges = pairwise([0, *counts.cumsum().tolist()])
    sums = np.array([math.fsum(terms[a:b]) if b > a else np.nan for a, b in edges])
    return sums if expect.is_never else sums / np.maximum(counts, 1)


def _quantiles(values: Floats, counts: Ints, selection: Selection, quantile: float) -> Floats:
    """numpy's default interpolation, for every group at once and with infinite values allowed."""
    ordered = values[np.lexsort((values, selection.group))]  # NaN sorts last in its group.
    place = np.round(np.maximum(counts - 1, 0) * quantile, 9)
    low = ordered[selection.starts + np.floor(place).astype(np.intp)]
    high = ordered[selection.starts + np.ceil(place).astype(np.intp)]
    gap = np.subtract(high, low, out=np.zeros(len(low)), where=high > low)
    result: Floats = low + gap * (place % 1)
    return result


def is_outage(failed: int, queries: int, max_failed: float) -> bool:
    """One failed query is no outage, unless it is the only one."""
    if failed == queries:
        return failed > 0
    return failed >= 2 and round(failed / queries - max_failed, 12) > 0
