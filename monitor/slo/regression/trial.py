"""One group of queries in one run, measured against the baseline."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.slo.regression.baseline import Change
from monitor.slo.regression.limits import CHURN, ROUNDING, Limits, compounded
from monitor.slo.regression.memory import Signal, Tallies, Tally
from monitor.slo.regression.runs import Positions, distinct

# Churn can empty an answer of one or two results, but not a longer one.
FULL_ANSWER = 3


class Finding(NamedTuple):
    """`evidence` says what was seen against what is usual."""

    signal: Signal
    evidence: str
    against: tuple[int, ...] = ()


def beyond_churn(fall: float, allowed: float, queries: int) -> str:
    return f"it fell by {fall / queries:.2g}, where noise and churn explain {allowed / queries:.2g}"


@dataclass(frozen=True)
class Trial:
    """One group's queries, `at`, in a run that came `runs_since` runs after the last good one.

    `turnover` is the share of steady documents that had already gone by the run before this one.
    """

    change: Change
    at: Positions
    usual: Tallies
    limits: Limits
    is_relevant: Callable[[int, int], bool]
    is_whole: bool
    runs_since: int = 1
    turnover: float = 0.0

    @cached_property
    def fall(self) -> float:
        return float(self.change.falls[self.at].sum())

    @cached_property
    def noise(self) -> float:
        """The standard deviation of `fall`: one run against the mean of two."""
        return self.change.baseline.noise(self.at) * math.sqrt(1.5)

    @cached_property
    def level(self) -> float:
        return float(self.change.baseline.level[self.at].sum())

    @cached_property
    def error(self) -> float:
        """The standard error of `fall`, if each query was as likely to gain as to lose."""
        return float(np.linalg.norm(self.change.falls[self.at]))

    @cached_property
    def fell(self) -> bool:
        """Whether the score points down, for a change that other evidence has proved."""
        beyond_churn = self.fall - CHURN * self.level - ROUNDING
        return beyond_churn > 0 and beyond_churn > self.noise

    @cached_property
    def observed(self) -> Tallies:
        change, docs = self.change, self.change.baseline.docs
        steady = distinct(docs, change.baseline.steady, self.at)
        collapsed = change.emptied & (change.baseline.length >= FULL_ANSWER)
        return {
            Signal.EMPTIED: Tally(int(collapsed[self.at].sum()), len(self.at)),
            Signal.VANISHED: Tally(distinct(docs, change.vanished, self.at), steady),
            Signal.DISPLACED: Tally(distinct(docs, change.displaced, self.at), steady),
        }

    @property
    def usual_churn(self) -> float:
        return self.usual.get(Signal.VANISHED, Tally()).churn

    def share(self, signal: Signal) -> float:
        """The share of documents, or of queries, that a healthy run may show `signal` for."""
        usual = self.usual.get(signal, Tally())
        if signal is Signal.EMPTIED:
            return usual.rate
        return min(compounded(usual.churn, self.runs_since), self.turnover + usual.churn)

    def expected(self, signal: Signal) -> float:
        return self.share(signal) * self.observed[signal].chances

    def is_unusual(self, signal: Signal) -> bool:
        return self.limits.is_unusual(int(self.observed[signal].events), self.expected(signal))

    def finding(self, signal: Signal, seen: str) -> Finding:
        usual, chances = self.usual.get(signal, Tally()), self.observed[signal].chances
        mean = chances * usual.habitual / usual.chances if usual.chances else 0
        habit = f"about {mean:.0f}" if mean >= 0.5 else "none"
        return Finding(signal, f"{seen}, where usually {habit} would")
