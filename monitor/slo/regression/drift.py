"""A loss too slow to show between one run and the next."""

import math
from collections.abc import Sequence
from functools import cached_property, reduce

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


class Drift:
    """The latest runs against some from `age` runs ago, by the same rule in both directions.

    Jitter and balanced churn look the same played backwards, so they make as many documents come
    as leave. That needs no estimate of their rates, which a slow loss would itself inflate.
    """

    def __init__(self, then: Sequence[RankedRun], now: Sequence[RankedRun], age: int) -> None:
        self.then, self.now, self.age = then, now, age
        self.level: Floats = reduce(np.add, [run.scores for run in then]) / len(then)
        self.falls: Floats = self.level - now[-1].scores
        self.compared: Flags = reduce(np.logical_and, [run.answered for run in (*then, *now)])

    @cached_property
    def held(self) -> Flags:
        return _held(self.then)

    @cached_property
    def left(self) -> Flags:
        return self.held & _missing(self.then[-1], self.now)

    @cached_property
    def came(self) -> Flags:
        return _held(self.now) & _missing(self.now[-1], self.then)

    def balance(self, at: Ints) -> tuple[int, int]:
        """How many documents left the answers of some queries, and how many came."""
        at = at[self.compared[at]]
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
    """More results left than arrived, or the score sank further than their turnover explains."""
    at = comparison.at[drift.compared[comparison.at]]
    fall, level = float(drift.falls[at].sum()), drift.level[at]
    if fall <= CHURN * level.sum() + TOLERANCE and not comparison.is_bare:
        return None
    held, (left, came) = distinct(drift.then[-1].docs, drift.held, at), drift.balance(at)
    against = tuple(run.id for run in drift.then)
    ordinary = compounded(CHURN, drift.age) * held
    if left - came > _SHRINKAGE * held and _outnumber(left, came, ordinary, comparison.limits):
        evidence = f"{left} of {held} top results vanished and only {came} arrived"
        return Detection(Signal.SHRUNK, f"over {drift.age} runs {evidence}", against)
    if comparison.is_bare:
        return None

    usual = max(
        comparison.usual_churn, churn_rate(comparison.usual.get(Signal.ARRIVED, SignalCount()))
    )
    turnover = max(left, came) / max(held, 1) + CHURN
    share = min(turnover, compounded(usual, drift.age))
    allowed = math.hypot(
        comparison.limits.churn_cost(level, 2 * share), comparison.limits.sigmas * comparison.noise
    )
    if fall <= allowed + TOLERANCE:
        return None
    evidence = fall_evidence(fall, allowed, len(at))
    return Detection(Signal.SANK, f"over {drift.age} runs {evidence}", against)
