"""Whether a rule can be judged, and met, with a given set of judgments."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.measure import Floats
from monitor.model.rule import Bound, Expectation, Rule
from monitor.scoring.answers import ceilings
from monitor.scoring.cache import per_judgments
from monitor.slo.groups import (
    Scope,
    aggregate,
    is_minimum,
    matches,
    meets,
    select,
    wants_high_scores,
    worst_of,
)
from monitor.text import listed

_MOST_LISTED = 12
# The nearest measure on which a perfect ranking always scores 1.
_UNCAPPED = {
    "precision": "capped_precision",
    "recall": "capped_precision",
    "f1": "capped_precision",
    "r_precision": "capped_precision",
    "map": "ndcg",
    "bpref": "ndcg",
}


class _Ceiling(NamedTuple):
    ceiling: float | None = None
    problem: str | None = None


def selection_problem(rule: Rule, judgments: Judgments) -> str | None:
    """Why the rule's `by` or `where` leaves nothing to judge, if so."""
    return _selection_problem(judgments, Scope.of(rule))


def ceiling_problem(rule: Rule, judgments: Judgments) -> str | None:
    """Why no ranking could meet the rule, with one that would work, if so."""
    return _reach(judgments, rule.expect, Scope.of(rule)).problem


def rule_ceiling(rule: Rule, judgments: Judgments) -> float | None:
    """The rule's value under a perfect ranking. None for latency, or if it asks for low scores."""
    return _reach(judgments, rule.expect, Scope.of(rule)).ceiling


def quoted_list(names: Iterable[str], most: int = _MOST_LISTED) -> str:
    """Names for a message, with a count in place of any past the first few."""
    return listed([repr(name) for name in names], most)


@per_judgments
def _selection_problem(judgments: Judgments, scope: Scope) -> str | None:
    fields = {name for query in judgments.queries for name in query.fields}
    named = [("where", field) for field, _ in scope.where]
    # A set with no fields at all is one group, so that a shared rule file still fits it.
    for key, field in [("by", scope.by), *named] if scope.by and fields else named:
        if field not in fields:
            known = (
                f"the fields are {quoted_list(sorted(fields))}" if fields else "they have no fields"
            )
            return f"`{key}` names the field {field!r}, which none of the queries has; {known}"
    if len(select(judgments, scope).positions):
        return None
    if any(matches(query, scope.where) for query in judgments.queries) or not scope.where:
        chosen = "query that `where` selects" if scope.where else "query"
        if scope.needs_passages:
            return f"coverage needs `passages` or `contains`, which no {chosen} has"
        return f"no {chosen} has a relevant document, so there is nothing to score"
    found = "; ".join(
        f"{field} has the values {quoted_list(_values(judgments, field))}"
        for field, _ in scope.where
    )
    return f"`where` selects no query: {found}"


def _values(judgments: Judgments, field: str) -> list[str]:
    return sorted({value for query in judgments.queries for value in query.groups(field)})


@per_judgments
def _reach(judgments: Judgments, expect: Expectation, scope: Scope) -> _Ceiling:
    if not expect.measure.is_scored or _selection_problem(judgments, scope):
        return _Ceiling()
    best = _best_values(judgments, expect, scope)
    worst_group = worst_of(best, expect)
    limit = float(best[worst_group])
    ceiling = limit if wants_high_scores(expect) and limit < math.inf else None
    if expect.threshold is None or (reached := meets(best, expect.threshold)).all():
        return _Ceiling(ceiling)
    place = ""
    if scope.by is not None:
        place = f" for {scope.by} {list(select(judgments, scope).groups)[worst_group]!r}"
        if (short := int((~reached).sum())) > 1:
            place += f" ({short} of {len(best)} groups fall short)"
    name = "ceiling" if is_minimum(expect.threshold) else "least possible value"
    problem = (
        f"no ranking can meet {expect} with these judgments: "
        f"the {name} is {_apart(expect, limit, expect.threshold.value)}{place}"
    )
    working = [
        str(other)
        for other in _alternatives(expect, expect.threshold, limit)
        if other.threshold and meets(_best_values(judgments, other, scope), other.threshold).all()
    ]
    advice = f". A rule that would work: {' or '.join(working)}" if working else ""
    return _Ceiling(ceiling, problem + advice)


def _best_values(judgments: Judgments, expect: Expectation, scope: Scope) -> Floats:
    perfect = ceilings(judgments, [expect.measure])[expect.measure]
    scores = perfect if wants_high_scores(expect) else np.zeros(len(perfect))
    return aggregate(expect, scores, select(judgments, scope))


def _alternatives(expect: Expectation, threshold: Bound, limit: float) -> Iterator[Expectation]:
    if kind := _UNCAPPED.get(expect.measure.kind):
        yield replace(expect, measure=expect.measure._replace(kind=kind))
    # Nine tenths of the way from the worst value to the best, since no real ranking is perfect.
    room = 0.9 * (limit if is_minimum(threshold) else 1 - limit)
    if room > 0:
        digits = 1 - math.floor(math.log10(room))
        room = math.floor(room * 10**digits) / 10**digits
        eased = room if is_minimum(threshold) else round(1 - room, digits)
        yield replace(expect, threshold=threshold._replace(value=eased))


def _apart(expect: Expectation, value: float, other: float) -> str:
    """The value to three digits, or to as many as tell it from the other."""
    for digits in (".3g", ".4g", ".6g"):
        if expect.format(value, digits) != expect.format(other, digits):
            return expect.format(value, digits)
    return expect.format(value, ".10g")
