"""What left the answers, what came, and what became of the scores, between two sets of runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from monitor.comparison.ranking import ABSENT, NOTHING, RANKS, TOP, Docs, Ranking, Ranks, ranks_in
from monitor.model.measure import Floats
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE

# By rank, with 0 for ABSENT. The last places count least, as they change hands by chance.
WEIGHTS = 1 - np.arange(ABSENT + 1) / TOP
# So many changes from one run to the next show how the answers vary by themselves.
USUAL_STEPS = 3
# With no earlier change to go by, this share of the results may be noise.
_UNKNOWN_NOISE = 0.4


def z_score(differences: Floats, allowance: float = 0.0) -> float:
    """A sign-flip test: the sum, in standard errors, if each difference could as well be a gain."""
    error = float(differences @ differences) ** 0.5
    return (float(differences.sum()) - allowance) / error if error > TOLERANCE else 0.0


def weigh(places: Flags) -> Floats:
    """For each query, the weight of some places in its answer."""
    return WEIGHTS[:TOP] @ places


@dataclass(frozen=True, eq=False)
class Comparison:
    """Some runs against earlier ones, on the queries at the positions `at`.

    An array has a column for each of those queries and, if it is about results, a row for each
    rank in the last run of its side. `recent` holds consecutive runs that show the usual noise.
    The comparison of one group of queries knows the `whole` that it is part of.
    """

    before: Sequence[Ranking]
    after: Sequence[Ranking]
    at: Ints
    recent: Sequence[Ranking] = ()
    whole: "Comparison | None" = None

    @classmethod
    def of(
        cls,
        before: Sequence[Ranking],
        after: Sequence[Ranking],
        among: Flags | bool = True,
        recent: Sequence[Ranking] = (),
    ) -> "Comparison":
        """On the queries `among` these that the last run of each side answered."""
        at = np.flatnonzero(before[-1].answered & after[-1].answered & among)
        return cls(before, after, at, recent)

    def within(self, positions: Ints) -> "Comparison":
        at = np.intersect1d(self.at, positions, assume_unique=True)
        return replace(self, at=at, whole=self)

    def backwards(self) -> "Comparison":
        return replace(self, before=self.after, after=self.before)

    @property
    def size(self) -> int:
        return len(self.at)

    @property
    def is_judged(self) -> bool:
        return self.after[-1].view.measure.needs_judgments

    def docs(self, run: Ranking) -> Docs:
        return run.docs.take(self.at, axis=1)

    def mean(self, gauge: Callable[[Ranking], Floats], runs: Sequence[Ranking]) -> Floats:
        """For each query, over the runs that answered it."""
        if len(runs) == 1:
            return gauge(runs[0])
        answered = [run.answered[self.at] for run in runs]
        total = sum(np.where(ok, gauge(run), 0) for run, ok in zip(runs, answered, strict=True))
        means: Floats = total / np.maximum(sum(answered), 1)
        return means

    def means(self, gauge: Callable[[Ranking], Floats]) -> tuple[Floats, Floats]:
        return self.mean(gauge, self.before), self.mean(gauge, self.after)

    @cached_property
    def scores(self) -> tuple[Floats, Floats]:
        return self.means(lambda run: run.scores[self.at])

    @cached_property
    def falls(self) -> Floats:
        """How much score each query lost."""
        return np.subtract(*self.scores)

    @cached_property
    def old(self) -> Docs:
        return self.docs(self.before[-1])

    @cached_property
    def new(self) -> Docs:
        return self.docs(self.after[-1])

    @cached_property
    def lengths(self) -> tuple[Ints, Ints]:
        return self.before[-1].lengths[self.at], self.after[-1].lengths[self.at]

    @cached_property
    def changed(self) -> Flags:
        """The queries with other top results, or another order."""
        flags: Flags = (self.old != self.new).any(axis=0)
        return flags

    @cached_property
    def ranks(self) -> Ranks:
        """Where each of `old` stands in `new`."""
        return ranks_in(self.old, self.new)

    @cached_property
    def sources(self) -> Ranks:
        """Where each of `new` stood in `old`."""
        return ranks_in(self.new, self.old)

    @cached_property
    def left(self) -> Flags:
        """The results that every earlier run has, and no later one."""
        return self._only_in(self.old, self.ranks, self.before, self.after)

    @cached_property
    def entered(self) -> Flags:
        """The results that every later run has, and no earlier one."""
        return self._only_in(self.new, self.sources, self.after, self.before)

    @cached_property
    def vanished(self) -> Flags:
        """Those that left from above one that stayed, and so did not just slip off the end."""
        return self.left & _above(self.ranks != ABSENT)

    @cached_property
    def arrived(self) -> Flags:
        """Those that entered above one that stayed, and so did not just fill a free place."""
        return self.entered & _above(self.sources != ABSENT)

    @cached_property
    def held(self) -> Floats:
        """The weight of each query's earlier results."""
        return weigh(self.old != NOTHING)

    def share(self, places: Flags) -> float:
        """The weight of some places, as a share of that of all earlier results."""
        return float(weigh(places).sum() / max(self.held.sum(), TOLERANCE))

    @cached_property
    def losses_by_document(self) -> Floats:
        """For each document, the weight with which it vanished, less that with which it arrived.

        One document behind many queries is thus one piece of evidence.
        """
        docs = np.concatenate([self.old[self.vanished], self.new[self.arrived]])
        lost, gained = (WEIGHTS[places.nonzero()[0]] for places in (self.vanished, self.arrived))
        numbers = np.unique(docs, return_inverse=True)[1]
        return np.bincount(numbers, np.concatenate([lost, -gained])).astype(np.float64)

    @cached_property
    def overlaps(self) -> Floats:
        """For each query, the share of the longer answer's results that both have."""
        kept, longer = (self.ranks != ABSENT).sum(axis=0), np.maximum(*self.lengths)
        shares: Floats = np.divide(kept, longer, out=np.ones(self.size), where=longer > 0)
        return shares

    @cached_property
    def turnover(self) -> float:
        """The share of the earlier results that left, by weight."""
        return self.share(self.left)

    @cached_property
    def exchanged(self) -> float:
        """The share that left, or that came if it is larger."""
        return max(self.turnover, self.share(self.entered))

    @cached_property
    def replaced(self) -> float:
        """The turnover beyond that which is usual."""
        noise = self.usual.turnover if self.usual else _UNKNOWN_NOISE
        return max(self.turnover - noise, 0) / max(1 - noise, TOLERANCE)

    @cached_property
    def disorder(self) -> float:
        """Of the pairs of results that both sides have, the share that changed places."""
        higher, lower = self.ranks[:, None], self.ranks[None]
        pairs = (higher != ABSENT) & (lower != ABSENT) & (RANKS[:, None] < RANKS)
        return int(np.count_nonzero(pairs & (higher > lower))) / max(
            int(np.count_nonzero(pairs)), 1
        )

    @property
    def moved(self) -> float:
        """Roughly the share of the results that left, came or changed places."""
        return min(self.exchanged + self.disorder, 1.0)

    @property
    def is_unusual(self) -> bool:
        """Whether the results moved clearly more than they do by themselves."""
        return self.usual is None or self.moved > 1.5 * self.usual.moved

    @cached_property
    def usual(self) -> "Comparison | None":
        """The middling one of the latest changes from run to run, so that no one change sets it."""
        if self.whole:
            return self.whole.usual and self.whole.usual.within(self.at)
        among = np.zeros_like(self.after[-1].answered)
        among[self.at] = True
        steps = (Comparison.of([old], [new], among) for old, new in pairwise(self.recent))
        ordered = sorted((step for step in steps if step.size), key=lambda step: step.exchanged)
        return ordered[(len(ordered) - 1) // 2] if ordered else None

    @cached_property
    def relevant_left(self) -> int:
        """How many of the results that left are relevant."""
        return self._grades(self.before[-1], self.left).count(True)

    @cached_property
    def unjudged_arrived(self) -> float:
        """The share of the results that arrived which nobody has judged."""
        grades = self._grades(self.after[-1], self.arrived)
        return grades.count(None) / max(len(grades), 1)

    def _grades(self, run: Ranking, places: Flags) -> list[bool | None]:
        return [
            grade
            for column in np.flatnonzero(places.any(axis=0)).tolist()
            for grade, marked in zip(run.grades(self.at[column]), places[:, column], strict=False)
            if marked
        ]

    def _only_in(
        self, docs: Docs, ranks: Ranks, side: Sequence[Ranking], other: Sequence[Ranking]
    ) -> Flags:
        """Of the `docs` of a side's last run, which stand at `ranks` in the other side's last."""
        only: Flags = (ranks == ABSENT) & (docs != NOTHING)
        for run in side[:-1]:
            only &= (ranks_in(docs, self.docs(run)) != ABSENT) | ~run.answered[self.at]
        for run in other[:-1]:
            only &= ranks_in(docs, self.docs(run)) == ABSENT
        return only


def _above(places: Flags) -> Flags:
    lowest: Ranks = (places * RANKS).max(axis=0)
    return lowest > RANKS
