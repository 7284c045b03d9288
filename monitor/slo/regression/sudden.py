"""The tests for a fault that struck since the last good run."""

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
_FULL_ANSWER = 3
# Too few queries prove nothing by their number, so a fall of this share of the score is enough.
_PLAIN_FALL = 0.2
# A rule may have many small groups, and churn will strike one of them, so a group needs more.
_PLAIN_GROUP_FALL = 0.5
_PLAIN_GROUP_QUERIES = 3


class Finding(NamedTuple):
    """`evidence` says what was seen against what is usual."""

    signal: Signal
    evidence: str
    against: tuple[int, ...] = ()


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
    def observed(self) -> Tallies:
        change, docs = self.change, self.change.baseline.docs
        steady = distinct(docs, change.baseline.steady, self.at)
        return {
            Signal.EMPTIED: Tally(int(change.emptied[self.at].sum()), len(self.at)),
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

    def counted(self, signal: Signal, what: str) -> Finding:
        seen, usual = self.observed[signal], self.usual.get(signal, Tally())
        mean = seen.chances * usual.events / usual.chances if usual.chances else 0
        habit = f"about {mean:.0f} would" if mean >= 0.5 else "none would"
        return Finding(signal, f"{seen.events} of {seen.chances} {what}, where usually {habit}")


def find_sudden(trial: Trial) -> Finding | None:
    if not len(trial.at):
        return None
    return _emptied(trial) or _moved(trial) or _fallen(trial)


def _emptied(trial: Trial) -> Finding | None:
    emptied = trial.at[trial.change.emptied[trial.at]]
    if len(emptied) <= max(1, 2 * CHURN * len(trial.at)) or _rose(trial):
        return None
    lengths = trial.change.baseline.length[emptied]
    by_churn = float(np.sum(trial.share(Signal.VANISHED) ** trial.change.baseline.length[trial.at]))
    by_habit = trial.expected(Signal.EMPTIED)
    expected = by_habit if lengths.max() >= _FULL_ANSWER else by_habit + by_churn
    if not trial.limits.is_unusual(len(emptied), expected):
        return None
    return trial.counted(Signal.EMPTIED, "queries stopped returning results")


def _moved(trial: Trial) -> Finding | None:
    vanished = trial.is_unusual(Signal.VANISHED)
    if not vanished and not trial.is_unusual(Signal.DISPLACED):
        return None
    level = float(trial.change.baseline.level[trial.at].sum())
    fell = trial.fall > trial.noise + CHURN * level + ROUNDING
    if vanished and _one_sided(trial) and (fell or (not _rose(trial) and _lost_relevant(trial))):
        return trial.counted(Signal.VANISHED, "steady top results vanished")
    return trial.counted(Signal.DISPLACED, "steady top results left or fell") if fell else None


def _one_sided(trial: Trial) -> bool:
    """A new ranker, or a burst of churn, brings about as many documents in as it takes out."""
    arrived = distinct(trial.change.run.docs, trial.change.arrived, trial.at)
    return trial.observed[Signal.VANISHED].events > 2 * arrived


def _rose(trial: Trial) -> bool:
    """Whether the queries that gained outweigh those that lost by more than a standard error."""
    falls = trial.change.falls[trial.at]
    return -trial.fall > math.sqrt(falls @ falls) + ROUNDING


def _lost_relevant(trial: Trial) -> bool:
    ranks, columns = trial.change.vanished.take(trial.at, axis=1).nonzero()
    queries = trial.at[columns]
    docs = trial.change.baseline.docs[ranks, queries]
    return any(map(trial.is_relevant, queries.tolist(), docs.tolist()))


def _fallen(trial: Trial) -> Finding | None:
    by_noise = trial.limits.sigmas * trial.noise if trial.fall > ROUNDING else math.inf
    if trial.fall <= by_noise:
        return None
    level = trial.change.baseline.level[trial.at]
    # A query loses score when its documents leave, and also when new ones arrive above them.
    by_churn = trial.limits.churn_cost(level, 2 * trial.share(Signal.VANISHED))
    allowed = math.hypot(by_churn, by_noise)
    if trial.fall > allowed + ROUNDING:
        evidence = f"noise and churn explain a fall of at most {allowed / len(trial.at):.2g}"
        return Finding(Signal.SCORE, evidence)
    if _is_plain(trial, float(level.sum())):
        evidence = f"it usually varies by {trial.noise / len(trial.at):.2g}"
        return Finding(Signal.PLAIN, evidence)
    return None


def _is_plain(trial: Trial, level: float) -> bool:
    # Over a long incident the corpus moves on, and takes its share of the score.
    fall = trial.fall - 2 * (trial.share(Signal.VANISHED) - trial.usual_churn) * level + ROUNDING
    if trial.is_whole:
        return fall >= _PLAIN_FALL * level
    worse = int((trial.change.falls[trial.at] > ROUNDING).sum())
    return fall >= _PLAIN_GROUP_FALL * level and worse >= _PLAIN_GROUP_QUERIES
