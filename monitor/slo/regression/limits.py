"""How far chance and ordinary churn can move a count or a score."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

from monitor.model.measure import Floats
from monitor.model.regression import SignalCount

# The share of a corpus that may leave in any one run, and as much arrive, however quiet its past.
# It is above ordinary editing, and a tenth of the smallest loss that the drill must catch.
CHURN = 0.005
# The chance that one test takes a healthy run for a regression, shared among a rule's groups. With
# several tests a run, and counts that are only roughly Poisson, it gives under 1 alert in 10,000.
FALSE_ALARM = 1e-6
# Standard errors by which a second measurement must agree. The first has proved a change, so the
# customary three will do.
CONFIRMING = 3
# How much likelier a count may be when it is only one of a test's conditions.
_EASING = 30
# From this mean on, the normal approximation is within two of the Poisson quantile.
_EXACT_BELOW = 50


@dataclass(frozen=True)
class ChanceLimits:
    """The bounds that a healthy run passes only with probability `chance`."""

    chance: float

    @cached_property
    def sigmas(self) -> float:
        return -NormalDist().inv_cdf(self.chance)

    @cached_property
    def eased(self) -> "ChanceLimits":
        """For a test that has a second condition, which a healthy run seldom meets either."""
        return ChanceLimits(_EASING * self.chance)

    def count(self, expected: float) -> float:
        """The most that a Poisson count with this mean reaches, but for `chance`."""
        if expected >= _EXACT_BELOW:
            return expected + self.sigmas * math.sqrt(expected) + (self.sigmas**2 + 2) / 6
        count, term = 0, math.exp(-expected)
        tail = 1 - term
        while tail > self.chance:
            count += 1
            term *= expected / count
            tail -= term
        return count

    def is_unusual(self, count: int, expected: float) -> bool:
        """Beyond chance, and twice the usual, so that a large set does not alert on a trifle."""
        return count > 2 * expected and count > self.count(expected)

    def is_lopsided(self, more: int, fewer: int) -> bool:
        """A sign test of two counts that have the same mean when all is well."""
        return more - fewer - 1 > self.sigmas * math.sqrt(more + fewer)

    def churn_cost(self, scores: Floats, share: float) -> float:
        """The most that the sum of the scores loses when each is wiped out with chance `share`."""
        total, squares = float(scores.sum()), float(scores @ scores)
        if not squares:
            return 0.0
        typical = squares / total
        return typical * self.count(share * total / typical)


# For a second test of a run whose results are known to have moved, which few runs' have.
ONCE_MOVED = ChanceLimits(0.01)
CONFIRMED = ChanceLimits(NormalDist().cdf(-CONFIRMING))


def usual_rate(count: SignalCount) -> float:
    """A signal's rate, raised by its standard error so that a short history raises no alarm."""
    return (count.recurring + math.sqrt(count.recurring)) / count.chances if count.chances else 0.0


def churn_rate(count: SignalCount) -> float:
    return max(usual_rate(count), CHURN)


def compounded(rate: float, runs: int) -> float:
    """The share gone after some runs that each take `rate` of what is left."""
    return 1 - (1 - min(rate, 1.0)) ** runs
