"""One group of queries against its baseline: what moved, and what came of the score."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monitor.model.regression import Signal, SignalCount, SignalCounts
from monitor.scoring.index import Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.regression.baseline import Change
from monitor.slo.regression.limits import (
    CHURN,
    CONFIRMED,
    CONFIRMING,
    ONCE_MOVED,
    ChanceLimits,
    churn_rate,
    compounded,
    usual_rate,
)
from monitor.slo.regression.ranked import ABSENT, NOTHING, TOP, distinct

# Churn can empty an answer of one or two results, but not a longer one.
FULL_ANSWER = 3
# New shards, a rebuilt graph or a refreshed boost replace up to a fifth of the top results. From
# about a third, it is another ranker.
SAME_RANKER, OTHER_RANKER = 0.2, 0.35
# No other ranker replaces this share of the hits. With the same text gone, it was chunked anew.
_RECHUNKED = 0.75
# For a fall of this share of the score, and for new chunks, two standard errors will do.
_STEEP = 0.1
# A change is one-sided when what went the other way is at most this share of it.
_AGAINST = 0.1


@dataclass(frozen=True)
class GroupComparison:
    """One group of queries in one run, measured against a baseline.

    `at` holds their positions, and `usual` their base rates. The run came `runs_since` runs after
    the baseline's last, and `turnover` is the share of steady documents that had gone meanwhile.
    """

    change: Change
    at: Ints
    usual: SignalCounts
    limits: ChanceLimits
    is_whole: bool
    runs_since: int = 1
    turnover: float = 0.0

    @property
    def is_bare(self) -> bool:
        return self.change.queries.is_bare

    @cached_property
    def observed(self) -> SignalCounts:
        change, at, docs = self.change, self.at, self.change.baseline.docs
        steady = distinct(docs, change.baseline.steady, at)
        collapsed = change.emptied & (change.baseline.length >= FULL_ANSWER)
        broken = len(set(change.broken[at].tolist()) - {NOTHING})
        return {
            Signal.EMPTIED: SignalCount(int(collapsed[at].sum()), len(at)),
            Signal.BROKEN: SignalCount(broken, len(at)),
            Signal.TAKEOVER: SignalCount(int(self.new_by_rank[: change.leading].max()), len(at)),
            Signal.TEXT_LOST: SignalCount(self._texts_lost(), steady),
            Signal.VANISHED: SignalCount(distinct(docs, change.vanished, at), steady),
            Signal.DISPLACED: SignalCount(distinct(docs, change.displaced, at), steady),
            Signal.ARRIVED: SignalCount(distinct(change.run.docs, change.arrived, at), steady),
        }

    def count(self, signal: Signal) -> int:
        return int(self.observed[signal].events)

    def share(self, signal: Signal) -> float:
        """The share of documents, or of queries, that a healthy run may show `signal` for."""
        usual = self.usual.get(signal, SignalCount())
        if signal in (Signal.EMPTIED, Signal.BROKEN):
            return usual_rate(usual)
        rate = churn_rate(usual)
        return min(compounded(rate, self.runs_since), self.turnover + rate)

    def expected(self, signal: Signal) -> float:
        return self.share(signal) * self.observed[signal].chances

    def is_unusual(self, signal: Signal) -> bool:
        return self.limits.is_unusual(self.count(signal), self.expected(signal))

    @property
    def usual_churn(self) -> float:
        return churn_rate(self.usual.get(Signal.VANISHED, SignalCount()))

    @cached_property
    def new_by_rank(self) -> Ints:
        counts: Ints = self.change.new.take(self.at, axis=1).sum(axis=1)
        return counts

    @cached_property
    def movement(self) -> Signal | None:
        """The sign by which the results changed more than they usually do, if they did."""
        for signal in (Signal.VANISHED, Signal.DISPLACED, Signal.ARRIVED):
            if self.is_unusual(signal):
                return signal
        return Signal.SHUFFLED if self._score_moved and self._is_shuffled() else None

    @cached_property
    def replaced(self) -> float:
        """The share of the top results that is gone, beyond what noise and churn take."""
        change, at = self.change, self.at
        kept = (change.ranks[:, at] < ABSENT).sum() / max(change.baseline.length[at].sum(), 1)
        usual = change.baseline.usual_overlap(at) * (1 - self.share(Signal.VANISHED)) ** 2
        return float(1 - kept / usual) if usual > kept else 0.0

    @property
    def is_rechunked(self) -> bool:
        return self.change.queries.view.by_text and not self.is_bare and self.replaced > _RECHUNKED

    @cached_property
    def is_ingest(self) -> bool:
        """Whether the change is a batch of new documents that nobody has judged yet."""
        arrived = self.count(Signal.ARRIVED)
        left = max(1.5 * self.count(Signal.VANISHED), self.count(Signal.DISPLACED) / 2)
        if arrived <= left or self.replaced > SAME_RANKER:
            return False
        change = self.change
        ranks, columns = change.arrived[:, self.at].nonzero()
        places = zip(ranks.tolist(), self.at[columns].tolist(), strict=True)
        judged = sum(change.queries.is_judged(at, change.run.answers[at], r) for r, at in places)
        return 2 * judged < len(ranks)

    @cached_property
    def level(self) -> float:
        """The usual sum of the scores."""
        return float(self.change.baseline.level[self.at].sum())

    @cached_property
    def fall(self) -> float:
        return float(self.change.falls[self.at].sum())

    @cached_property
    def noise(self) -> float:
        """The standard deviation of `fall`: one run against the mean of two."""
        return self.change.baseline.noise(self.at) * math.sqrt(1.5)

    @cached_property
    def error(self) -> float:
        """The standard error of `fall`, if each query was as likely to gain as to lose."""
        return float(np.linalg.norm(self.change.falls[self.at]))

    @property
    def fell(self) -> bool:
        """Whether the score points down, for a change that other evidence has proved."""
        return self.fall > 0 and self._score_moved

    @cached_property
    def is_one_sided(self) -> bool:
        """A sign test: too many queries moved one way for chance, and next to nothing the other.

        A standard error cannot show this on few queries, as n of them give at most its root. A
        change to all answers, such as a re-shard, has many ways to look so, and needs more.
        """
        moves = self.change.falls[self.at] * math.copysign(1, self.fall)
        along, against = moves[moves > TOLERANCE], -moves[moves < -TOLERANCE]
        if against.sum() > _AGAINST * along.sum():
            return False
        limits = ONCE_MOVED if 2 * len(along) > self.changed_answers else CONFIRMED
        # Moves smaller than all that went the other way are no evidence.
        return bool(0.5 ** (along > against.sum()).sum() <= limits.chance)

    @property
    def changed_answers(self) -> int:
        """How many of the queries have other top results, or another order."""
        return int(
            (self.change.run.docs != self.change.baseline.docs)[:, self.at].any(axis=0).sum()
        )

    @cached_property
    def allowance(self) -> float:
        """How far noise and churn may move the sum of the scores."""
        # A query loses score when its documents leave, and also when new ones arrive above them.
        share = self.share(Signal.VANISHED) + self.share(Signal.ARRIVED)
        limits = ONCE_MOVED if self.is_whole and self.is_one_sided else self.limits
        by_churn = limits.churn_cost(self.change.baseline.level[self.at], share)
        return math.hypot(by_churn, self.limits.sigmas * self.noise)

    @cached_property
    def is_significant(self) -> bool:
        """Whether the score moved, up or down, by more than chance.

        Once the results are known to have moved, a paired test over the queries decides. It asks
        for less the more results were replaced, as another ranker seldom scores the same, and for
        little if the change is one-sided.
        """
        if self.is_bare or not self._score_moved:
            return False
        if not self.movement:
            return abs(self.fall) > self.allowance + TOLERANCE
        errors = float(np.interp(self.replaced, (SAME_RANKER, OTHER_RANKER), (CONFIRMING, 0)))
        if self.is_rechunked or (errors > 2 and abs(self.fall) > _STEEP * self.level):
            errors = 2
        if self.is_one_sided:
            errors = min(errors, 1)
        elif errors < 1 and self._is_contradicted():
            errors = 1
        by_churn = 2 * (self.share(Signal.VANISHED) - self.usual_churn) + self._exchanged
        return abs(self.fall) - by_churn * self.level + TOLERANCE >= errors * self.error

    def _is_contradicted(self) -> bool:
        """Whether the number of relevant results went the other way than the score."""
        change, relevant = self.change, self.change.queries.relevant
        lost = sum(
            sum(relevant(at, change.baseline.answer(at))[:TOP])
            - sum(relevant(at, change.run.answers[at])[:TOP])
            for at in self.at.tolist()
        )
        return lost * self.fall < 0

    @property
    def _exchanged(self) -> float:
        """The share of the results that left for new ones, and took their share of the score.

        Shifted scores reorder about as many results as they replace. Turnover reorders none.
        """
        if self.replaced > SAME_RANKER:
            return 0.0
        left, steady, _ = self.observed[Signal.VANISHED]
        share = min(left, self.count(Signal.ARRIVED)) / max(steady, 1)
        return max(share - max(float(self.change.extra_disorder[self.at].mean()), 0), 0)

    @property
    def reordered(self) -> float:
        """The share of pairs that changed places, beyond what shifted scores explain.

        Those also move results over the end of a full answer. A reranker keeps the same ones.
        """
        full = self.at[self.change.baseline.always_full[self.at]]
        return float(self.change.extra_disorder[full].sum()) / len(self.at) - 2 * self.replaced

    @cached_property
    def _score_moved(self) -> bool:
        beyond_churn = abs(self.fall) - CHURN * self.level - TOLERANCE
        return not self.is_bare and beyond_churn > 0 and beyond_churn > self.noise

    @cached_property
    def disorder(self) -> tuple[float, float]:
        """The share of pairs of results that changed places, and the most in a good run."""
        earlier = self.change.baseline.disorder.take(self.at, axis=1).mean(axis=1)
        now = earlier.mean() + self.change.extra_disorder[self.at].mean()
        return float(now), float(earlier.max())

    def _is_shuffled(self) -> bool:
        """Under heavy jitter no one document's move stands out, but the order as a whole does."""
        extra, (now, most) = self.change.extra_disorder[self.at], self.disorder
        return bool(now > most and extra.sum() > self.limits.sigmas * np.linalg.norm(extra))

    def _texts_lost(self) -> int:
        if not (texts := self.change.texts):
            return 0
        changes = [texts[position] for position in self.at.tolist() if position in texts]
        lost = {hit for change in changes for hit in change.blank}
        cut = [hit for change in changes for hit in change.cut]
        # Of smaller chunks, some are the start of an old one and the others are new.
        if len(cut) > 2 * sum(change.new for change in changes):
            lost.update(cut)
        return len(lost)
