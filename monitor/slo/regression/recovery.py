"""Whether most of what an incident named is back."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.model.rule import Verdict
from monitor.model.run import Floats
from monitor.slo.regression.baseline import Change
from monitor.slo.regression.limits import CONFIRMING, ROUNDING, compounded
from monitor.slo.regression.memory import Incident, Signal
from monitor.slo.regression.runs import NOTHING, RANKS, Flags, Positions
from monitor.slo.regression.slide import Drift
from monitor.slo.regression.trial import Trial

_MOST = 0.6
# Untouched results show how much churn has taken since the onset. Past this, they show a new fault.
_LEAST_SURVIVAL = 1 / 3
# The usual churn counts for this many untouched results, so that it decides when there are none.
_PRIOR_WEIGHT = 3


class Recovery(NamedTuple):
    """`owing` holds the queries that still lack something that the incident named."""

    verdict: Verdict
    evidence: str
    owing: Positions


class _Claim(NamedTuple):
    """For each query, how much was lost and how much is back; and the share that can come back."""

    lost: Floats
    back: Floats
    what: str
    attainable: float = 1.0


@dataclass(frozen=True)
class Review:
    """`onset` and `now` are the incident's first run and the present one, against one baseline."""

    incident: Incident
    onset: Change
    now: Change
    trial: Trial

    @cached_property
    def at(self) -> Positions:
        return self.onset.among(self.trial.at)

    def recovery(self) -> Recovery:
        claim, at = self._claim(), self.at
        lost, answered = claim.lost[at], self.now.compared[at]
        back = np.where(answered, claim.back[at], 0)
        owing = at[back < lost - ROUNDING]
        needed = _MOST * claim.attainable * lost.sum() - ROUNDING
        if needed <= 0 or self._is_moot() or self._is_outgrown():
            return Recovery(Verdict.PASS, "", owing)
        if back.sum() >= needed and not self._is_still_shrunk():
            return Recovery(Verdict.PASS, "", owing)
        if back.sum() < needed <= back.sum() + lost[~answered].sum():
            return Recovery(Verdict.UNKNOWN, "the queries that had regressed are failing", owing)
        share = max(back.sum() / lost.sum(), 0)
        evidence = f"when it began, {self.incident.evidence}; {share:.0%} of {claim.what} back"
        return Recovery(Verdict.BREACH, evidence, owing)

    def _claim(self) -> _Claim:
        onset, now = self.onset, self.now
        match self.incident.signal:
            case Signal.EMPTIED:
                lost = onset.emptied.astype(np.float64)
                return _Claim(lost, lost * ~now.emptied, "them are")
            case Signal.VANISHED:
                return self._document_claim(onset.vanished)
            case Signal.DISPLACED:
                return self._document_claim(onset.displaced)
            case Signal.SHUFFLED:
                extra = onset.extra_disorder
                return _Claim(extra, extra - now.extra_disorder, "the usual order is")
            case Signal.SHRUNK:
                # As many of a slide's losses as there were arrivals were churn, and stay gone.
                left, came = self._slide.balance(self.at)
                claim = self._document_claim(self._slide.left & self._slide.compared)
                return claim._replace(attainable=claim.attainable * (left - came) / max(left, 1))
        return self._score_claim()

    def _score_claim(self) -> _Claim:
        onset, now = self.onset, self.now
        worse = onset.falls > ROUNDING
        others = now.among(self.at[~worse[self.at]])
        survival = self._survival(now.run.scores[others].sum(), onset.baseline.level[others].sum())
        lost = np.where(worse, onset.falls, 0)
        back = np.where(worse, now.run.scores - onset.run.scores, 0)
        eroded = (1 - survival) * onset.baseline.level[self.at[worse[self.at]]].sum()
        attainable = max(1 - eroded / max(lost[self.at].sum(), ROUNDING), _LEAST_SURVIVAL)
        return _Claim(lost, back, "the lost score is", attainable)

    def _document_claim(self, named: Flags) -> _Claim:
        onset, now, at = self.onset, self.now, self.at
        # A lower `depth` cuts off places for good.
        depth = int((now.run.docs != NOTHING).any(axis=1).sum())
        visible = np.less(RANKS, depth if depth >= now.run.cut else len(RANKS))
        named = named & visible
        others = onset.baseline.steady & onset.in_place & visible & now.compared
        survival = self._survival((others & now.in_place)[:, at].sum(), others[:, at].sum())
        lost, back = named.sum(axis=0, dtype=float), (named & now.in_place).sum(axis=0, dtype=float)
        return _Claim(lost, back, "those results are", survival)

    def _survival(self, now: float, then: float) -> float:
        usual = 1 - compounded(self.trial.usual_churn, self.trial.runs_since)
        survival = (now + _PRIOR_WEIGHT * usual) / (then + _PRIOR_WEIGHT)
        return min(max(survival, _LEAST_SURVIVAL), 1.0)

    @cached_property
    def _slide(self) -> Drift:
        """The comparison that found the slide."""
        then, last_good = self.onset.baseline.runs, self.trial.change.baseline.runs[-1]
        now = [self.onset.run] if len(then) == 1 else [last_good, self.onset.run]
        return Drift(then, now, age=0)

    def _is_still_shrunk(self) -> bool:
        """Documents that churn took may return by themselves, and must not pass for the repair."""
        if self.incident.signal != Signal.SHRUNK:
            return False
        left, came = Drift(self._slide.then[-1:], [self.now.run], age=0).balance(self.at)
        left_then, came_then = self._slide.balance(self.at)
        remainder = (1 - _MOST) * (left_then - came_then)
        return left - came > max(remainder, CONFIRMING * math.sqrt(left + came))

    def _is_moot(self) -> bool:
        """Whether edits to the judgments have since undone most of the fall."""
        fall, recorded = float(self.onset.falls[self.at].mean()), self.incident.fall
        return recorded > ROUNDING and fall < (1 - _MOST) * recorded

    def _is_outgrown(self) -> bool:
        """Whether the score recovered by other means, such as a new ranker with other results."""
        if not self.now.compared[self.at].all():
            return False
        falls = self.now.falls[self.at]
        if self.incident.signal in (Signal.DISPLACED, Signal.SHUFFLED):
            return bool(falls.sum() <= ROUNDING - 2 * self.trial.noise)
        return bool(-falls.sum() > self.trial.limits.sigmas * np.linalg.norm(falls) + ROUNDING)
