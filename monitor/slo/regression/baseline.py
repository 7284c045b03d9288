"""What a rule's good runs have in common, and how another run departs from that."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from monitor.model.answer import Answer
from monitor.model.measure import Floats
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.regression.queries import RuleQueries
from monitor.slo.regression.ranked import (
    ABSENT,
    NOTHING,
    RANKS,
    TOP,
    Docs,
    RankedRun,
    Ranks,
    above,
    ranks_in,
)
from monitor.slo.regression.text import TextChange, text_change

# A query is compared once this many runs have answered it: most of a window, and enough to tell
# steady results from those that come and go.
ENOUGH_ANSWERS = 5
# The first places of an answer, which users read and which chance seldom empties.
LEADING = 3
# More results than this are compared one run at a time, to bound the memory needed.
_MOST_STACKED = 500_000


class Baseline:
    """Each query's latest answer and score, and how much they vary over `runs`, oldest first.

    A result is steady when every run returned it, and its rank either never moved or stayed
    further from the end of the answer than it ever moved.

    The runs from `changed_at` on follow a harmless change, and alone give the normal scores. The
    earlier ones still show how much results vary, so they count for the queries that varied then.
    """

    def __init__(self, runs: Sequence[RankedRun], changed_at: int | None = None) -> None:
        self.runs = runs
        since = next((at for at, run in enumerate(runs) if run.id == changed_at), 0)
        self._periods = [slice(since), slice(since, None)] if since else [slice(None)]
        self._scores = np.array([run.scores for run in runs])
        answered = self._answered = ~np.isnan(self._scores)
        self.answers = _count(answered)
        self.docs = _latest(runs)
        self.length = _count(self.docs != NOTHING)

        current = self.counted = answered
        if since:
            outdated = (np.arange(len(runs)) < since)[:, None] & answered[since:].any(axis=0)
            current = answered & ~outdated
            self.counted = answered & ~(outdated & _never_varied(runs[:since]))
        later = _count(current) - current.cumsum(axis=0, dtype=np.int8)
        self.level = _mean_where(self._scores, current & (later < 2))

        ranks, counted = _ranks_in_each(self.docs, runs), self.counted[:, None]
        worst = (ranks * counted).max(axis=0)
        spread = worst - np.where(counted, ranks, np.int8(ABSENT)).min(axis=0)
        self.steady: Flags = (worst < ABSENT) & (worst + spread < self.length.max(initial=0))
        # Neighbours with nearly equal scores swap places whenever term statistics shift.
        self.lowest = worst + spread + 1
        self.never_empty = self._never(np.array([run.docs[0] == NOTHING for run in runs]))
        self.always_scored = self._never(self._scores <= TOLERANCE)
        self.never_scored = self._never(self._scores > TOLERANCE)

    @cached_property
    def always_full(self) -> Flags:
        """The queries whose answers were always as long as any, if that is more than a few."""
        longest = int(self.length.max(initial=0))
        short = np.array([run.docs[longest - 1] == NOTHING for run in self.runs])
        return self._never(short) & (longest > LEADING)

    def answer(self, position: int) -> Answer:
        """A query's latest answer."""
        return next(run for run in reversed(self.runs) if run.answered[position]).answers[position]

    def noise(self, at: Ints) -> float:
        """The standard deviation of the summed score, whether queries vary apart or together."""
        deviations = self._deviations.take(at, axis=1)
        apart, together = np.square(deviations).sum(), np.square(deviations.sum(axis=1)).sum()
        return float(np.sqrt(max(apart, together) / max(len(self.runs) - len(self._periods), 1)))

    def expected_gaps(self, at: Ints) -> float:
        """How many steady results the next run may lack by chance, with no base rate to go by.

        It is as many as each run so far has been alone in lacking.
        """
        ranks = _ranks_in_each(self.docs, self.runs)[:, :, at]
        lacked = (ranks == ABSENT) & self.counted[:, None, at]
        worst, best = np.where(ranks == ABSENT, 0, ranks).max(axis=0), ranks.min(axis=0)
        nearly_steady = (lacked.sum(axis=0) == 1) & (2 * worst - best < self.length.max())
        return float(nearly_steady.sum() / max(len(self.runs) - 1, 1))

    def usual_overlap(self, at: Ints) -> float:
        """The share of one run's results that another run has too."""
        pairs = [(run.answered[at], ranks[:, at], last[:, at]) for run, ranks, last in self._pairs]
        kept = sum(int((ranks < ABSENT).sum()) for _, ranks, _ in pairs)
        places = sum(int(((last != NOTHING) & answered).sum()) for answered, _, last in pairs)
        return (kept + 1) / (places + 1)

    @cached_property
    def disorder(self) -> Floats:
        """For each earlier run and each query, how far its order is from the latest."""
        return np.array([_disorder(ranks) for _, ranks, _ in self._pairs])

    @cached_property
    def _pairs(self) -> list[tuple[RankedRun, Ranks, Docs]]:
        """Each run with the ranks in it of the latest results, never across a change."""
        pairs = []
        for runs in (self.runs[period] for period in self._periods):
            last = _latest(runs)
            ranks = _ranks_in_each(last, runs[:-1])
            pairs += [(run, found, last) for run, found in zip(runs, ranks, strict=False)]
        return pairs

    @cached_property
    def _deviations(self) -> Floats:
        parts = ((self._scores[period], self._answered[period]) for period in self._periods)
        return np.vstack([np.where(has, s - _mean_where(s, has), 0) for s, has in parts])

    def _never(self, flags: Flags) -> Flags:
        never: Flags = ~(flags & self.counted).any(axis=0)
        return never


class Change:
    """One run against a baseline. Flags by rank are of the baseline's places, unless they say."""

    def __init__(
        self, queries: RuleQueries, baseline: Baseline, run: RankedRun, enough: int = ENOUGH_ANSWERS
    ) -> None:
        self.queries, self.baseline, self.run = queries, baseline, run
        self.compared: Flags = run.answered & (baseline.answers >= enough)
        self.falls: Floats = baseline.level - run.scores
        ranks = self.ranks = ranks_in(baseline.docs, run.docs)
        self.sources = ranks_in(run.docs, baseline.docs)
        kept = ranks < ABSENT
        watched = baseline.steady & self.compared
        empty = run.docs[0] == NOTHING

        self.emptied: Flags = self.compared & empty & baseline.never_empty
        if queries.is_bare:  # no score shows what a short answer costs
            is_halved = 2 * run.scores <= baseline.level + TOLERANCE
            self.emptied |= self.compared & is_halved & baseline.always_full
        # New documents push old ones off the end. One that left from above another is missing.
        self.vanished: Flags = watched & ~kept & above(kept)
        overtaken_by = _count_down_to(self.sources == ABSENT, ranks)
        self.in_place: Flags = kept & (ranks - overtaken_by <= baseline.lowest)
        self.replaced: Flags = watched.any(axis=0) & ~kept.any(axis=0) & ~empty
        fell = watched & ~self.in_place & (kept | self.replaced)
        # Several that left the end of an answer were displaced too, unless they were pushed off.
        pushed = (overtaken_by * kept).max(axis=0)
        dropped = watched & ~kept & ~above(kept) & (RANKS + pushed < baseline.length) & ~empty
        self.displaced: Flags = self.vanished | fell | (dropped & (_count(dropped) > 1))

    def among(self, at: Ints) -> Ints:
        return at[self.compared[at]]

    @cached_property
    def overlap(self) -> Floats:
        """The share of each query's normal results that the run returned."""
        length = self.baseline.length
        kept = np.where(length, (self.ranks < ABSENT).sum(axis=0) / np.maximum(length, 1), 1)
        return np.where(self.compared, kept, np.nan)

    @cached_property
    def losses(self) -> Floats:
        """What each query lost: of its score, or of its normal results if it has none."""
        return 1 - self.overlap if self.queries.is_bare else self.falls

    @cached_property
    def extra_disorder(self) -> Floats:
        """How much further each query's order is from the baseline's than its own runs were."""
        extra: Floats = _disorder(self.ranks) - self.baseline.disorder.mean(axis=0)
        return extra

    @cached_property
    def new(self) -> Flags:
        """The run's places that hold a document never seen for that query."""
        new: Flags = (self.run.docs != NOTHING) & (self.sources == ABSENT) & self.compared
        if not new.any():
            return new
        ranks, columns = new.nonzero()
        docs = self.run.docs[ranks, columns]
        earlier = np.array([run.docs.take(columns, axis=1) for run in self.baseline.runs])
        seen = (earlier == docs).any(axis=1) & self.baseline.counted.take(columns, axis=1)
        new[ranks, columns] = ~seen.any(axis=0)
        return new

    @cached_property
    def arrived(self) -> Flags:
        """The run's places where a new document stands above a steady one."""
        if not self.new.any():
            return self.new
        sources = np.minimum(self.sources, RANKS[-1])
        steady = np.take_along_axis(self.baseline.steady, sources, axis=0)
        return self.new & above(steady & (self.sources < ABSENT))

    @cached_property
    def leading(self) -> int:
        return min(LEADING, self.queries.view.cut)

    @cached_property
    def broken(self) -> Docs:
        """For each query that stopped working, the best document that it lost; or else NOTHING.

        It has none of its results left, or had a relevant one in the lead and now scores nothing.
        Without judgments, the first result is taken for the relevant one.
        """
        baseline, first = self.baseline, self.baseline.docs[0]
        if self.queries.is_bare:
            lost = baseline.steady[0] & (self.ranks[0] == ABSENT) & self.compared
            return np.where(lost | self.replaced, first, np.int32(NOTHING))
        found: Docs = first * (self.replaced & (self.falls > -TOLERANCE))
        dead = self.compared & baseline.always_scored & (self.run.scores <= TOLERANCE)
        for position in dead.nonzero()[0].tolist():
            relevant = self.queries.relevant(position, baseline.answer(position))[: self.leading]
            if True in relevant:
                found[position] = baseline.docs[relevant.index(True), position]
        return found

    def gained(self, at: Ints) -> int:
        """How many of some queries did the reverse of breaking."""
        if self.queries.is_bare:
            return int((self.new[0] & self.baseline.steady[0] & (self.ranks[0] < ABSENT))[at].sum())
        better = self.falls[at] < -TOLERANCE
        return sum(
            self.replaced[position]
            or True in self.queries.relevant(position, self.run.answers[position])[: self.leading]
            for position in at[better & (self.baseline.never_scored | self.replaced)[at]].tolist()
        )

    @cached_property
    def texts(self) -> Mapping[int, TextChange]:
        """By position, for the queries whose hits have other text than they had."""
        if not self.run.has_text:
            return {}
        pairs = (
            (position, self.baseline.answer(position), self.run.answers[position])
            for position in self.compared.nonzero()[0].tolist()
        )
        return {at: text_change(a, b) for at, a, b in pairs if a.texts and a.texts != b.texts}

    @cached_property
    def text_lost(self) -> Floats:
        """How many of each query's hits are blank or cut off."""
        lost = np.zeros(len(self.falls))
        lost[list(self.texts)] = [len(one.blank) + len(one.cut) for one in self.texts.values()]
        return lost


def _count(marked: Flags) -> Ints:
    """Marks by query. Adding bytes is several times as fast as adding flags."""
    counts: Ints = marked.view(np.int8).sum(axis=0, dtype=np.int8).astype(np.intp)
    return counts


def _count_down_to(marked: Flags, ranks: Ranks) -> Ranks:
    """For each rank, how many places of its query are marked there or above."""
    below = ranks >= RANKS[:, None]
    below &= marked[:, None]
    counts: Ranks = below.view(np.int8).sum(axis=0, dtype=np.int8)
    return counts


def _ranks_in_each(docs: Docs, runs: Sequence[RankedRun]) -> Ranks:
    """Most queries have the same answer in every run, and are searched once."""
    if len(runs) > 1 and docs.size * len(runs) > _MOST_STACKED:
        return np.concatenate([_ranks_in_each(docs, [run]) for run in runs])
    stack = np.array([run.docs for run in runs], np.int32).reshape(len(runs), *docs.shape)
    at = (stack != docs).any(axis=(0, 1)).nonzero()[0]
    if 2 * len(at) > docs.shape[1]:
        return np.array([ranks_in(docs, other) for other in stack])
    ranks = ranks_in(docs, docs)[None].repeat(len(runs), axis=0)
    ranks[:, :, at] = ranks_in(docs.take(at, axis=1), stack.take(at, axis=2))
    return ranks


def _never_varied(runs: Sequence[RankedRun]) -> Flags:
    last = _latest(runs)
    same: Flags = np.all([(run.docs == last).all(axis=0) | ~run.answered for run in runs], axis=0)
    return same


def _disorder(ranks: Ranks) -> Floats:
    """The share of pairs of surviving documents that changed places. Churn changes none."""
    kept = ranks < ABSENT
    higher = ranks * kept
    swapped = sum((higher[:at] > ranks[at]).sum(axis=0, dtype=np.int8) for at in range(1, TOP))
    survivors = kept.sum(axis=0)
    share: Floats = swapped / np.maximum(survivors * (survivors - 1) / 2, 1)
    return share


def _mean_where(scores: Floats, chosen: Flags) -> Floats:
    mean: Floats = np.where(chosen, scores, 0).sum(axis=0) / np.maximum(_count(chosen), 1)
    return mean


def _latest(runs: Sequence[RankedRun]) -> Docs:
    docs, missing = runs[-1].docs.copy(), ~runs[-1].answered
    for run in reversed(runs[:-1]):
        if not missing.any():
            break
        if (found := missing & run.answered).any():
            docs[:, found] = run.docs[:, found]
            missing &= ~found
    return docs
