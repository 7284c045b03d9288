"""The verdict of a threshold rule on one run.

Every expression moves one way when a query's value rises. So giving the failed queries their
lowest and their highest possible values brackets whatever they would really have scored.
"""

from dataclasses import replace

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.measure import LATENCY, Floats
from monitor.model.rule import Bound, Expectation, GroupResult, Rule, RuleStatus, Verdict
from monitor.scoring.answers import ceilings
from monitor.scoring.index import Flags
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.feasibility import ceiling_problem, quoted_list, rule_ceiling
from monitor.slo.groups import (
    Scope,
    Selection,
    aggregate,
    meets,
    select,
    wants_high_scores,
    worst_of,
)

_WORST_QUERIES = 5
_NAMED_GROUPS = 5


class _GroupValues:
    """A rule's value on each group: as measured, and with the failed queries at both extremes."""

    def __init__(self, rule: Rule, bound: Bound, judgments: Judgments, scores: Floats) -> None:
        self.rule, self.scores = rule, scores
        expect = rule.expect
        self.selection = selection = select(judgments, Scope.of(rule))
        self.highest = _highest_possible(expect, judgments)
        values = aggregate(expect, scores, selection)
        self.values = np.where(abs(values - bound.value) <= TOLERANCE, bound.value, values)
        self.measured = ~np.isnan(values)
        self.failed = np.isnan(scores)
        self.extremes = [values, values]
        if self.failed[selection.positions].any():
            filled = np.where(self.failed, 0.0, scores), np.where(self.failed, self.highest, scores)
            self.extremes = [aggregate(expect, each, selection) for each in filled]
        low, high = (meets(extreme, bound) for extreme in self.extremes)
        self.passed = low & high & self.measured
        self.breached = ~low & ~high & self.measured

    @property
    def verdict(self) -> Verdict:
        return _verdict(bool(self.passed.all()), bool(self.breached.any()))

    def results(self) -> tuple[GroupResult, ...]:
        verdicts = map(_verdict, self.passed.tolist(), self.breached.tolist())
        values = np.where(np.isnan(self.values), None, self.values).tolist()  # type: ignore[call-overload]
        return tuple(map(GroupResult, self.selection.groups, verdicts, values))

    def value(self, among: Flags) -> float | None:
        values = self.values[among & ~np.isnan(self.values)]
        return float(values[worst_of(values, self.rule.expect)]) if len(values) else None

    def worst_queries(self, among: Flags) -> list[int]:
        """Positions, worst first. A query that could do no better is not to blame."""
        high = wants_high_scores(self.rule.expect)
        room = self.highest - self.scores if high else self.scores
        at = np.flatnonzero(_members(self.selection, among, len(room)) & (room > TOLERANCE))
        order = np.lexsort((-room[at], self.scores[at] if high else -self.scores[at]))
        positions: list[int] = at[order[:_WORST_QUERIES]].tolist()
        return positions

    def reason(self) -> str:
        if not self.measured.any():
            return "No query has a value for this rule in this run, so nothing was measured."
        by, names = self.rule.by, list(self.selection.groups)
        if self.breached.any():
            breached = quoted_list(
                (names[at] for at in np.flatnonzero(self.breached)), _NAMED_GROUPS
            )
            return f"Breached for {by} {breached}." if by else self._doubt(0, "")
        if self.passed.all():
            return ""
        first, *others = np.flatnonzero(~self.passed).tolist()
        more = f" Also undecided: {quoted_list((names[at] for at in others), _NAMED_GROUPS)}."
        place = f" for {by} {names[first]!r}" if by else ""
        return self._doubt(first, place) + (more if others else "")

    def _doubt(self, group: int, place: str) -> str:
        failed = self.failed[self.selection.positions[self.selection.group == group]]
        if not failed.any():
            return ""
        if failed.all():
            return f"Every query{place} failed."
        low, high = sorted(float(extreme[group]) for extreme in self.extremes)
        show = self.rule.expect.format
        span = f"from {show(low)} to {show(high)}" if high < np.inf else f"{show(low)} or more"
        return (
            f"{failed.sum():,} of {len(failed):,} queries{place} failed; "
            f"with them the value would be {show(low) if low == high else span}."
        )


def judge_threshold(rule: Rule, bound: Bound, judgments: Judgments, scores: Floats) -> RuleStatus:
    """Judges per-query values, NaN where missing, by a rule that selects at least one query."""
    groups = _GroupValues(rule, bound, judgments, scores)
    blamed = groups.breached if groups.breached.any() else groups.measured
    worst = groups.worst_queries(blamed)
    result = RuleStatus(
        groups.verdict,
        groups.value(blamed),
        groups=groups.results() if rule.by else (),
        reason=groups.reason(),
        worst=tuple((judgments.query_ids[at], float(groups.scores[at])) for at in worst),
        ceiling=rule_ceiling(rule, judgments),
    )
    if problem := ceiling_problem(rule, judgments):
        unknown = tuple(group._replace(verdict=Verdict.UNKNOWN) for group in result.groups)
        reason = as_sentence(problem)
        return replace(
            result, verdict=Verdict.UNKNOWN, groups=unknown, reason=reason, unreachable=True
        )
    return result


def as_sentence(problem: str) -> str:
    return f"{problem[0].upper()}{problem[1:]}."


def _highest_possible(expect: Expectation, judgments: Judgments) -> Floats:
    if expect.measure.kind == LATENCY:
        return np.full(len(judgments.queries), np.inf)
    return ceilings(judgments, [expect.measure])[expect.measure]


def _verdict(passed: bool, breached: bool) -> Verdict:
    return Verdict.BREACH if breached else Verdict.PASS if passed else Verdict.UNKNOWN


def _members(selection: Selection, groups: Flags, size: int) -> Flags:
    flags = np.zeros(size, np.bool_)
    flags[selection.positions[groups[selection.group]]] = True
    return flags
