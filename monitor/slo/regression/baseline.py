"""What the recent good runs have in common, and how another run departs from it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from monitor.model.run import Floats
from monitor.slo.regression.runs import (
    ABSENT,
    NOTHING,
    RANKS,
    TOP,
    Docs,
    Flags,
    Positions,
    RankedRun,
    Ranks,
    above,
    ranks_in,
)

# A query is compared once this many of the runs have answered it.
ENOUGH_ANSWERS = 5


class Baseline:
    """Each query's latest answer and score, and how much they vary over `runs`, oldest first.

    A document is steady when every run returned it, and its rank either never moved or stayed
    further from the end of the answer than it ever moved.
    """

    def __init__(self, runs: Sequence[RankedRun]) -> None:
        self.runs = runs
        self._scores = np.array([run.scores for run in runs])
        answered = ~np.isnan(self._scores)
        self.answers = answered.sum(axis=0)
        later = self.answers - answered.cumsum(axis=0)
        self.level = _mean_where(self._scores, answered & (later < 2))
        self._deviations = np.where(answered, self._scores - _mean_where(self._scores, answered), 0)
        self.docs = _latest(runs)
        self.length = (self.docs != NOTHING).sum(axis=0)

        ranks = self._ranks = np.array([ranks_in(self.docs, run.docs) for run in runs])
        worst = (ranks * answered[:, None]).max(axis=0)
        spread = worst - ranks.min(axis=0)
        self.steady: Flags = (worst < ABSENT) & (worst + spread < self.length.max(initial=0))
        # Neighbours with nearly equal scores swap places whenever term statistics shift.
        self.lowest = worst + spread + 1
        empty = np.array([run.docs[0] == NOTHING for run in runs]) & answered
        self.never_empty: Flags = ~empty.any(axis=0)

    @cached_property
    def disorder(self) -> Floats:
        """For each run but the latest, and each query, how far its order is from the latest."""
        return np.array([_disorder(ranks) for ranks in self._ranks[:-1]])

    def noise(self, at: Positions) -> float:
        """The standard deviation of the summed score, whether queries vary apart or together."""
        deviations = self._deviations.take(at, axis=1)
        apart, together = np.square(deviations).sum(), np.square(deviations.sum(axis=1)).sum()
        return float(np.sqrt(max(apart, together) / max(len(self.runs) - 1, 1)))


class Change:
    """One run against a baseline. Flags by rank refer to the baseline's answers."""

    def __init__(self, baseline: Baseline, run: RankedRun, enough: int = ENOUGH_ANSWERS) -> None:
        self.baseline, self.run = baseline, run
        self.compared: Flags = run.answered & (baseline.answers >= enough)
        self.falls: Floats = baseline.level - run.scores
        ranks = self._ranks = ranks_in(baseline.docs, run.docs)
        self._sources = ranks_in(run.docs, baseline.docs)
        kept = ranks < ABSENT
        watched = baseline.steady & self.compared
        empty = run.docs[0] == NOTHING

        self.emptied: Flags = self.compared & empty & baseline.never_empty
        # New documents push old ones off the end. One that left from above another is missing.
        self.vanished: Flags = watched & ~kept & above(kept)
        newcomers = (self._sources == ABSENT).cumsum(axis=0, dtype=np.int8)
        overtaken_by = np.take_along_axis(newcomers, np.minimum(ranks, ABSENT - 1), axis=0)
        self.in_place: Flags = kept & (ranks - overtaken_by <= baseline.lowest)
        self.replaced: Flags = watched.any(axis=0) & ~kept.any(axis=0) & ~empty
        fell = watched & ~self.in_place & (kept | self.replaced)
        self.displaced: Flags = self.vanished | fell

    def among(self, at: Positions) -> Positions:
        return at[self.compared[at]]

    @cached_property
    def extra_disorder(self) -> Floats:
        """How much further each query's order is from the baseline's than its own runs were."""
        extra: Floats = _disorder(self._ranks) - self.baseline.disorder.mean(axis=0)
        return extra

    @cached_property
    def arrived(self) -> Flags:
        """Places in the run where a document never seen before stands above a steady one."""
        new: Flags = self.run.docs != NOTHING
        for earlier in self.baseline.runs:
            new &= ranks_in(self.run.docs, earlier.docs) == ABSENT
        sources = np.minimum(self._sources, RANKS[-1])
        steady = np.take_along_axis(self.baseline.steady, sources, axis=0)
        return new & above(steady & (self._sources < ABSENT))


def _disorder(ranks: Ranks) -> Floats:
    """The share of pairs of surviving documents that changed places. Churn changes none."""
    kept = ranks < ABSENT
    higher = ranks * kept
    swapped = sum((higher[:at] > ranks[at]).sum(axis=0, dtype=np.int8) for at in range(1, TOP))
    survivors = kept.sum(axis=0)
    share: Floats = swapped / np.maximum(survivors * (survivors - 1) / 2, 1)
    return share


def _mean_where(scores: Floats, chosen: Flags) -> Floats:
    mean: Floats = np.where(chosen, scores, 0).sum(axis=0) / np.maximum(chosen.sum(axis=0), 1)
    return mean


def _latest(runs: Sequence[RankedRun]) -> Docs:
    docs, missing = runs[-1].docs.copy(), ~runs[-1].answered
    for run in reversed(runs[:-1]):
        if (found := missing & run.answered).any():
            docs[:, found] = run.docs[:, found]
            missing &= ~found
    return docs
