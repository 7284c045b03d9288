"""A loss too slow to show between one run and the next."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from statistics import fmean

import numpy as np

from monitor.model.measure import Floats
from monitor.model.regression import Signal, SignalCount
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.regression.comparison import GroupComparison
from monitor.slo.regression.detect import Detection, fall_evidence
from monitor.slo.regression.limits import CHURN, ChanceLimits, churn_rate, compounded
from monitor.slo.regression.ranked import ABSENT, NOTHING, RankedRun, above, distinct, ranks_in

# The share of the top documents that a corpus may shrink by, net of arrivals, before it counts:
# the smallest loss that the drill must catch when it comes at once.
_SHRINKAGE = 0.05


@dataclass(frozen=True)
class Drift:
    """The latest runs against some from `age` runs ago, by the same rule in both directions.

    Jitter and balanced churn look the same played backwards, so they make as many documents come
    as leave. That needs no estimate of their rates, which a slow loss would itself inflate. Over
    a short time few come, and the runs as much `earlier` again show whether that is chance.
    """

    then: Sequence[RankedRun]
    now: Sequence[RankedRun]
    age: int
    earlier: Sequence[RankedRun] = ()

    @cached_property
    def level(self) -> Floats:
        level: Floats = reduce(np.add, [run.scores for run in self.then]) / len(self.then)
        return level

    @cached_property
    def falls(self) -> Floats:
        return self.level - self.now[-1].scores

    @cached_property
    def compared(self) -> Flags:
        return reduce(np.logical_and, [run.answered for run in (*self.then, *self.now)])

    @cached_property
    def held(self) -> Flags:
        return _held(self.then)

    @cached_property
    def left(self) -> Flags:
        return self.held & _missing(self.then[-1], self.now)

    @cached_property
    def came(self) -> Flags:
        return _held(self.now) & _missing(self.now[-1], self.then)

    def among(self, at: Ints) -> Ints:
        return at[self.compared[at]]

    def count_held(self, at: Ints) -> int:
        return distinct(self.then[-1].docs, self.held, at)

    def detection(self, signal: Signal, evidence: str) -> Detection:
        against = tuple(run.id for run in self.then)
        return Detection(signal, f"over {self.age} runs {evidence}", against)

    def balance(self, at: Ints) -> tuple[int, int]:
        """How many documents left the answers of some queries, and how many came."""
        at = self.among(at)
        return distinct(self.then[-1].docs, self.left, at), distinct(
            self.now[-1].docs, self.came, at
        )


def _held(runs: Sequence[RankedRun]) -> Flags:
    """The places in the last of the runs whose document is in all of them."""
    docs = runs[-1].docs
    held: Flags = docs != NOTHING
    for run in runs[:-1]:
        held &= ranks_in(docs, run.docs) < ABSENT
    return held


def _missing(run: RankedRun, others: Sequence[RankedRun]) -> Flags:
    """The places whose document is in none of `others`, though a lower one is in all of them."""
    kept = np.array([ranks_in(run.docs, other.docs) < ABSENT for other in others])
    missing: Flags = ~kept.any(axis=0) & above(np.logical_and.reduce(kept))
    return missing


def _outnumber(left: int, came: int, ordinary: float, limits: ChanceLimits) -> bool:
    """Where arrivals show ordinary churn, its known rate is a steadier yardstick than they are."""
    if limits.is_lopsided(left, came):
        return True
    return came <= ordinary + 2 * math.sqrt(ordinary) and left > limits.count(max(came, ordinary))


def find_drift(comparison: GroupComparison, drift: Drift) -> Detection | None:
    at = drift.among(comparison.at)
    if comparison.is_bare:
        return _shrunk(comparison, drift, at)
    beyond_churn = float((drift.falls - CHURN * drift.level)[at].sum()) - TOLERANCE
    # Noise may lift the score of a run that lacks documents.
    if beyond_churn + 2 * comparison.noise <= 0:
        return None
    return _shrunk(comparison, drift, at) or (
        _sank(comparison, drift, at) if beyond_churn > 0 else None
    )


def _shrunk(comparison: GroupComparison, drift: Drift, at: Ints) -> Detection | None:
    """More results left than arrived."""
    held, (left, came) = drift.count_held(at), drift.balance(at)
    if left - came <= _SHRINKAGE * held:
        return None
    usual = Drift(drift.earlier, drift.then, drift.age).balance(at) if drift.earlier else (0,)
    ordinary = max(compounded(CHURN, drift.age) * held, fmean(usual))
    if not _outnumber(left, came, ordinary, comparison.limits):
        return None
    evidence = f"{left} of {held} top results vanished and only {came} arrived"
    return drift.detection(Signal.SHRUNK, evidence)


def _sank(comparison: GroupComparison, drift: Drift, at: Ints) -> Detection | None:
    """The score sank further than the turnover of the results explains."""
    usual = max(
        comparison.usual_churn, churn_rate(comparison.usual.get(Signal.ARRIVED, SignalCount()))
    )
    turnover = max(drift.balance(at)) / max(drift.count_held(at), 1) + CHURN
    share = min(turnover, compounded(usual, drift.age))
    by_churn = comparison.limits.churn_cost(drift.level[at], 2 * share)
    allowed = math.hypot(by_churn, comparison.limits.sigmas * comparison.noise)
    if (fall := float(drift.falls[at].sum())) <= allowed + TOLERANCE:
        return None
    return drift.detection(Signal.SANK, fall_evidence(fall, allowed, len(at)))
