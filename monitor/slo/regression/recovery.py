"""Whether most of what a regression lost is back."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.model.measure import Floats
from monitor.model.regression import Regression, Signal
from monitor.model.rule import Verdict
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.groups import left_the_rule
from monitor.slo.regression.baseline import Change
from monitor.slo.regression.comparison import FULL_ANSWER, SAME_RANKER, GroupComparison
from monitor.slo.regression.drift import Drift
from monitor.slo.regression.limits import CONFIRMED, CONFIRMING, compounded
from monitor.slo.regression.ranked import NOTHING, RANKS, distinct, ranks_in
from monitor.text import counted

# The share of a loss that must be back: over half, with room for what churn has taken for good.
_MOST = 0.6
# The share of a clear fall that may remain when it is made up by other results.
_LEFT_OVER = 0.2
# Untouched results show how much churn has taken since the onset. Past this, they show a new fault.
_LEAST_SURVIVAL = 1 / 3
# The usual churn counts for this many untouched results, so that it decides when there are none.
_PRIOR_WEIGHT = 3
# The runs in a row that must score no lower than the normal to show that a change did no harm.
_HARMLESS_RUNS = 5
# Something is missing, whatever the score says.
_LOSSES = (Signal.EMPTIED, Signal.TEXT_LOST, Signal.VANISHED, Signal.SHRUNK)


class Recovery(NamedTuple):
    """The outcome of a check. `unrepaired` holds the queries that still lack something."""

    verdict: Verdict
    evidence: str
    unrepaired: Ints
    by_edit: bool = False
    harmless_runs: int = 0

    def counted(self, regression: Regression) -> Regression:
        """The regression as the next run takes it up."""
        return replace(regression, harmless_runs=self.harmless_runs)


class _Damage(NamedTuple):
    """For each query, how much was lost and how much is back.

    `attainable` is the share that a repair brings back, and `unaided` what churn does without one.
    """

    lost: Floats
    back: Floats
    what: str
    attainable: float = 1.0
    unaided: float = 0.0


@dataclass(frozen=True)
class RecoveryCheck:
    """Tests whether an open regression is over.

    `onset` and `now` are its first run and the present one, against one baseline. `missing` is the
    same check for the queries that have since left the rule, as they stood in that first run.
    """

    regression: Regression
    onset: Change
    now: Change
    comparison: GroupComparison
    missing: "RecoveryCheck | None" = None

    @cached_property
    def at(self) -> Ints:
        return self.onset.among(self.comparison.at)

    def recovery(self) -> Recovery:
        loss, at = self._loss, self.at
        lost, answered = loss.lost[at], self.now.compared[at]
        back = np.where(answered, loss.back[at], 0)
        unrepaired = at[back < lost - TOLERANCE]
        # Queries that left still count as lost, and nothing of theirs is back.
        missing = self.missing._loss.lost[self.missing.at] if self.missing else np.zeros(0)
        total, unseen = lost.sum() + missing.sum(), lost[~answered].sum() + missing.sum()
        needed = sum(part._needed for part in self._parts) - TOLERANCE
        if back.sum() >= needed > 0 and not self._is_still_shrunk():
            return Recovery(Verdict.PASS, "", unrepaired)
        if self._is_undone_by_edit():
            return Recovery(Verdict.PASS, "", unrepaired, by_edit=True)
        if needed <= 0 or (lost.sum() >= _MOST * total and self._is_made_up()):
            return Recovery(Verdict.PASS, "", unrepaired)
        is_harmless = lost.sum() >= _MOST * total and self._is_harmless()
        harmless_runs = self.regression.harmless_runs + 1 if is_harmless else 0
        if harmless_runs >= _HARMLESS_RUNS:
            return Recovery(Verdict.PASS, "", unrepaired, harmless_runs=harmless_runs)
        if back.sum() < needed <= back.sum() + unseen:
            evidence = "the queries that had regressed are failing"
            if gone := int((missing > TOLERANCE).sum()):
                evidence = left_the_rule(gone, "that had regressed")
            return Recovery(Verdict.UNKNOWN, evidence, unrepaired)
        share = max(back.sum() / total, 0)
        evidence = f"when it began, {self.regression.evidence}; {share:.0%} of {loss.what} back"
        return Recovery(Verdict.BREACH, evidence, unrepaired, harmless_runs=harmless_runs)

    @property
    def _parts(self) -> "list[RecoveryCheck]":
        return [self, self.missing] if self.missing else [self]

    @property
    def _needed(self) -> float:
        lost, _, _, attainable, unaided = self._loss
        unaided = min(unaided, attainable / 2)
        return float((unaided + _MOST * (attainable - unaided)) * lost[self.at].sum())

    @cached_property
    def _loss(self) -> _Damage:
        onset, now = self.onset, self.now
        match self.regression.signal:
            case Signal.EMPTIED:
                lost = onset.emptied.astype(np.float64)
                return _Damage(lost, lost * ~now.emptied, "them are")
            case Signal.TEXT_LOST:
                back = np.maximum(onset.text_lost - now.text_lost, 0) * ~now.emptied
                return _Damage(onset.text_lost, back, "that text is")
            case Signal.BROKEN:
                lost = (onset.broken != NOTHING).astype(np.float64)
                return _Damage(lost, lost * (now.broken == NOTHING), "them are")
            case Signal.TAKEOVER:
                taken = onset.new & np.less(RANKS, onset.leading)
                ceded = taken & (ranks_in(onset.run.docs, now.run.docs) >= onset.leading)
                lost, back = taken.sum(axis=0, dtype=float), ceded.sum(axis=0, dtype=float)
                return _Damage(lost, back, "those places are")
            case Signal.VANISHED:
                return self._document_loss(onset.vanished)
            case Signal.DISPLACED:
                return self._document_loss(onset.displaced)
            case Signal.SHUFFLED:
                extra = onset.extra_disorder
                return _Damage(extra, extra - now.extra_disorder, "the usual order is")
            case Signal.SHRUNK:
                # As many of the slow losses as there were arrivals were churn, and stay gone.
                left, came = self._drift.balance(self.at)
                loss = self._document_loss(self._drift.left & self._drift.compared)
                return loss._replace(attainable=loss.attainable * (left - came) / max(left, 1))
        return self._score_loss()

    def _score_loss(self) -> _Damage:
        onset, now = self.onset, self.now
        worse = onset.falls > TOLERANCE
        others = now.among(self.at[~worse[self.at]])
        survival = self._survival(now.run.scores[others].sum(), onset.baseline.level[others].sum())
        lost = np.where(worse, onset.falls, 0)
        back = np.where(worse, now.run.scores - onset.run.scores, 0)
        eroded = (1 - survival) * onset.baseline.level[self.at[worse[self.at]]].sum()
        attainable = max(1 - eroded / max(lost[self.at].sum(), TOLERANCE), _LEAST_SURVIVAL)
        return _Damage(lost, back, "the lost score is", attainable)

    def _document_loss(self, named: Flags) -> _Damage:
        onset, now, at = self.onset, self.now, self.at
        # A lower `depth` cuts off places for good.
        depth = int((now.run.docs != NOTHING).any(axis=1).sum())
        visible = np.less(RANKS, depth if depth >= now.queries.view.cut else len(RANKS))
        named = named & visible
        others = onset.baseline.steady & onset.in_place & visible & now.compared
        survival = self._survival((others & now.in_place)[:, at].sum(), others[:, at].sum())
        lost, back = named.sum(axis=0, dtype=float), (named & now.in_place).sum(axis=0, dtype=float)
        # An edit to a lost document indexes it again.
        return _Damage(lost, back, "those results are", survival, unaided=1 - survival)

    def _survival(self, now: float, then: float) -> float:
        usual = 1 - compounded(self.comparison.usual_churn, self.comparison.runs_since)
        survival = (now + _PRIOR_WEIGHT * usual) / (then + _PRIOR_WEIGHT)
        return min(max(survival, _LEAST_SURVIVAL), 1.0)

    @cached_property
    def _drift(self) -> Drift:
        """The comparison that found the drift."""
        then, last_good = self.onset.baseline.runs, self.comparison.change.baseline.runs[-1]
        now = [self.onset.run] if len(then) == 1 else [last_good, self.onset.run]
        return Drift(then, now, age=0)

    def _is_still_shrunk(self) -> bool:
        """Documents that churn took may return by themselves, and must not pass for the repair."""
        if self.regression.signal != Signal.SHRUNK:
            return False
        left, came = Drift(self._drift.then[-1:], [self.now.run], age=0).balance(self.at)
        left_then, came_then = self._drift.balance(self.at)
        remainder = (1 - _MOST) * (left_then - came_then)
        return left - came > max(remainder, CONFIRMING * math.sqrt(left + came))

    def _is_undone_by_edit(self) -> bool:
        """Whether edits to the judgments have since undone most of the fall."""
        falls = np.concatenate([part.onset.falls[part.at] for part in self._parts])
        recorded = self.regression.fall
        return recorded > TOLERANCE and bool(falls.sum() < (1 - _MOST) * recorded * len(falls))

    def _is_harmless(self) -> bool:
        """Whether the score is no lower than its normal, after a change that lost no documents."""
        signal, at = self.regression.signal, self.at
        if self.comparison.is_bare or signal in _LOSSES or not self.now.compared[at].all():
            return False
        if self.now.falls[at].sum() > TOLERANCE:
            return False
        onset = replace(self.comparison, change=self.onset, at=at, runs_since=1, turnover=0)
        # Another ranker trades some queries for others. Under the same one, they lost something.
        if signal == Signal.BROKEN and onset.replaced <= SAME_RANKER:
            return False
        return onset.count(Signal.VANISHED) <= 2 * onset.count(Signal.ARRIVED)

    def _is_made_up(self) -> bool:
        """Whether the score recovered by other means, such as a new ranker with other results."""
        if self.comparison.is_bare or not self.now.compared[self.at].all():
            return False
        falls = self.now.falls[self.at]
        if self.regression.signal in (Signal.DISPLACED, Signal.SHUFFLED):
            # Another ranker, or other chunks, will not score exactly as the old ones did.
            lost = self.onset.falls[self.at]
            is_clear = lost.sum() > CONFIRMING * np.linalg.norm(lost)
            left_over = _LEFT_OVER * lost.sum() if is_clear else 0
            return bool(falls.sum() <= left_over + TOLERANCE - 2 * self.comparison.noise)
        return bool(
            -falls.sum() > self.comparison.limits.sigmas * np.linalg.norm(falls) + TOLERANCE
        )


def moved_on(group: GroupComparison, previous: Change) -> str:
    """The evidence, if any, that a loss only went to other queries, as that of one bad pod does."""
    change, (vanished, steady, _) = group.change, group.observed[Signal.VANISHED]
    struck = int((_lost_whole(change) & ~_lost_whole(previous))[group.at].sum())
    if CONFIRMED.is_unusual(struck, group.expected(Signal.EMPTIED) + group.expected(Signal.BROKEN)):
        return (
            f"most of what it lost is back, but {counted(struck, 'other query')} lost all results"
        )
    fresh = distinct(change.baseline.docs, change.vanished & previous.in_place, group.at)
    is_unusual = CONFIRMED.is_unusual(fresh, group.usual_churn * steady)
    if not is_unusual or vanished <= group.count(Signal.ARRIVED):
        return ""
    return f"most of what it lost is back, but {fresh} other steady top results vanished"


def _lost_whole(change: Change) -> Flags:
    """The queries that have none of their results left, and had too many for churn to take."""
    return (change.replaced | change.emptied) & (change.baseline.length >= FULL_ANSWER)
