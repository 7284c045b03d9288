"""The tests for a regression in one group of queries: a sudden fault, or slow drift."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from monitor.model.regression import Signal, SignalCount, SignalCounts
from monitor.model.run import Floats
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.regression.baseline import (
    ABSENT,
    NOTHING,
    Change,
    RankedRun,
    above,
    distinct,
    ranks_in,
)
from monitor.slo.regression.limits import (
    CHURN,
    CONFIRMING,
    ChanceLimits,
    churn_rate,
    compounded,
    usual_rate,
)

# Churn can empty an answer of one or two results, but not a longer one.
FULL_ANSWER = 3
# A rebuilt index breaks ties anew, and moves a few results to no purpose. Beyond these shares of
# the steady documents, or of the pairs in an answer, the ranker itself has changed.
_MAJOR_CHANGE = 0.1
_SHUFFLE = 0.05
# Ten times what churn may cost: for such a fall, half of the confirming standard errors will do.
_STEEP_FALL = 0.05
# Too few queries prove nothing by their number, so a fall of this share of the score is enough.
# It is one relevant document in a set of five queries.
_LARGE_FALL = 0.2
# A rule may have many small groups, and churn will strike one of them, so a group needs more.
_LARGE_GROUP_FALL = 0.5
_LARGE_GROUP_QUERIES = 3
# The share of the top documents that a corpus may shrink by, net of arrivals, before it counts:
# the smallest loss that the drill must catch when it comes at once.
_SHRINKAGE = 0.05


class Detection(NamedTuple):
    """A regression that a test found. `evidence` says what was seen against what is usual."""

    signal: Signal
    evidence: str
    against: tuple[int, ...] = ()
    query_ids: tuple[str, ...] = ()


def _fall_evidence(fall: float, allowed: float, queries: int) -> str:
    return f"it fell by {fall / queries:.2g}, where noise and churn explain {allowed / queries:.2g}"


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
    is_relevant: Callable[[int, int], bool]
    is_whole: bool
    runs_since: int = 1
    turnover: float = 0.0
    is_bare: bool = False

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
        beyond_churn = self.fall - CHURN * self.level - TOLERANCE
        return self.is_bare or beyond_churn > max(self.noise, 0)

    @cached_property
    def observed(self) -> SignalCounts:
        change, docs = self.change, self.change.baseline.docs
        steady = distinct(docs, change.baseline.steady, self.at)
        collapsed = change.emptied & (change.baseline.length >= FULL_ANSWER)
        return {
            Signal.EMPTIED: SignalCount(int(collapsed[self.at].sum()), len(self.at)),
            Signal.VANISHED: SignalCount(distinct(docs, change.vanished, self.at), steady),
            Signal.DISPLACED: SignalCount(distinct(docs, change.displaced, self.at), steady),
        }

    @property
    def usual_churn(self) -> float:
        return churn_rate(self.usual.get(Signal.VANISHED, SignalCount()))

    def share(self, signal: Signal) -> float:
        """The share of documents, or of queries, that a healthy run may show `signal` for."""
        usual = self.usual.get(signal, SignalCount())
        if signal is Signal.EMPTIED:
            return usual_rate(usual)
        return min(
            compounded(churn_rate(usual), self.runs_since), self.turnover + churn_rate(usual)
        )

    def expected(self, signal: Signal) -> float:
        return self.share(signal) * self.observed[signal].chances

    def is_unusual(self, signal: Signal) -> bool:
        return self.limits.is_unusual(int(self.observed[signal].events), self.expected(signal))

    def detection(self, signal: Signal, seen: str) -> Detection:
        usual, chances = self.usual.get(signal, SignalCount()), self.observed[signal].chances
        mean = chances * usual.recurring / usual.chances if usual.chances else 0
        usually = f"about {mean:.0f}" if mean >= 0.5 else "none"
        return Detection(signal, f"{seen}, where usually {usually} would")


def find_sudden(comparison: GroupComparison) -> Detection | None:
    """A fault that struck since the baseline's last run."""
    if not len(comparison.at):
        return None
    # The detection decides what has to come back, so the one that lost more results goes first.
    change = comparison.change
    lost_by_emptying = change.baseline.length[comparison.at[change.emptied[comparison.at]]].sum()
    first = _emptied if lost_by_emptying >= comparison.observed[Signal.DISPLACED].events else _moved
    second = _moved if first is _emptied else _emptied
    return first(comparison) or second(comparison) or _fallen(comparison) or _shuffled(comparison)


def _emptied(comparison: GroupComparison) -> Detection | None:
    emptied = int(comparison.change.emptied[comparison.at].sum())
    if not _are_several(emptied, comparison) or _rose(comparison):
        return None
    expected = comparison.expected(Signal.EMPTIED)
    if not comparison.observed[Signal.EMPTIED].events or comparison.turnover:
        lengths = comparison.change.baseline.length[comparison.at]
        expected += float(np.sum(comparison.share(Signal.VANISHED) ** lengths[lengths > 0]))
    if not comparison.limits.is_unusual(emptied, expected):
        return None
    what = f"{emptied} of {len(comparison.at)} queries stopped returning results"
    return comparison.detection(Signal.EMPTIED, what)


def _moved(comparison: GroupComparison) -> Detection | None:
    vanished = comparison.is_unusual(Signal.VANISHED)
    if vanished and _one_sided(comparison) and (comparison.fell or _fell_but_for_luck(comparison)):
        return _moved_documents(comparison, Signal.VANISHED, "vanished")
    if not (vanished or comparison.is_unusual(Signal.DISPLACED)) or not comparison.fell:
        return None
    displaced = comparison.observed[Signal.DISPLACED]
    major = displaced.events > _MAJOR_CHANGE * displaced.chances + comparison.expected(
        Signal.DISPLACED
    )
    replaced = _are_several(int(comparison.change.replaced[comparison.at].sum()), comparison)
    if major or replaced or _fell_throughout(comparison):
        return _moved_documents(comparison, Signal.DISPLACED, "left or fell")
    return None


def _moved_documents(comparison: GroupComparison, signal: Signal, verb: str) -> Detection:
    seen = comparison.observed[signal]
    return comparison.detection(
        signal, f"{seen.events} of {seen.chances} steady top results {verb}"
    )


def _are_several(queries: int, comparison: GroupComparison) -> bool:
    return queries > max(1, 2 * CHURN * len(comparison.at))


def _one_sided(comparison: GroupComparison) -> bool:
    """A new ranker, or a burst of churn, brings about as many documents in as it takes out."""
    arrived = distinct(comparison.change.run.docs, comparison.change.arrived, comparison.at)
    return comparison.observed[Signal.VANISHED].events > 3 * arrived


def _rose(comparison: GroupComparison) -> bool:
    return -comparison.fall > comparison.error + TOLERANCE


def _fell_throughout(comparison: GroupComparison) -> bool:
    fall = comparison.fall - 2 * comparison.share(Signal.VANISHED) * comparison.level
    is_steep = fall > max(_STEEP_FALL * comparison.level, CONFIRMING * comparison.noise)
    return fall > CONFIRMING * comparison.error / (2 if is_steep else 1)


def _fell_but_for_luck(comparison: GroupComparison) -> bool:
    """Whether relevant documents vanished, and only chance kept the score up in their absence."""
    ranks, columns = comparison.change.vanished.take(comparison.at, axis=1).nonzero()
    queries = comparison.at[columns]
    docs = comparison.change.baseline.docs[ranks, queries]
    relevant = filter(None, map(comparison.is_relevant, queries.tolist(), docs.tolist()))
    # Churn may take one while junk is cleared out, so one allows for less luck than several.
    errors = len(list(islice(relevant, 2)))
    return errors > 0 and -comparison.fall <= errors * comparison.error + TOLERANCE


def _shuffled(comparison: GroupComparison) -> Detection | None:
    """Under heavy jitter no one document's move stands out, but the order as a whole does."""
    if not comparison.fell:
        return None
    extra = comparison.change.extra_disorder[comparison.at]
    earlier = comparison.change.baseline.disorder.take(comparison.at, axis=1).mean(axis=1)
    usual, now = earlier.mean(), earlier.mean() + extra.mean()
    if now <= earlier.max() or extra.sum() <= comparison.limits.sigmas * np.linalg.norm(extra):
        return None
    if now <= earlier.max() + _SHUFFLE and not _fell_throughout(comparison):
        return None
    evidence = f"{now:.0%} of pairs of top results changed places, where usually {usual:.0%} would"
    return Detection(Signal.SHUFFLED, evidence)


def _fallen(comparison: GroupComparison) -> Detection | None:
    by_noise = (
        comparison.limits.sigmas * comparison.noise if comparison.fall > TOLERANCE else math.inf
    )
    if comparison.fall <= by_noise:
        return None
    level = comparison.change.baseline.level[comparison.at]
    # A query loses score when its documents leave, and also when new ones arrive above them.
    by_churn = comparison.limits.churn_cost(level, 2 * comparison.share(Signal.VANISHED))
    allowed = math.hypot(by_churn, by_noise)
    if comparison.fall > allowed + TOLERANCE:
        evidence = _fall_evidence(comparison.fall, allowed, len(comparison.at))
        return Detection(Signal.SCORE, evidence)
    if _is_large(comparison):
        evidence = f"it fell by {comparison.fall / comparison.level:.0%}"
        return Detection(Signal.LARGE_FALL, evidence)
    return None


def _is_large(comparison: GroupComparison) -> bool:
    level = comparison.level
    # Over a long regression the corpus moves on, and takes its share of the score.
    fall = (
        comparison.fall
        - 2 * (comparison.share(Signal.VANISHED) - comparison.usual_churn) * level
        + TOLERANCE
    )
    if comparison.is_whole:
        return fall >= _LARGE_FALL * level
    worse = int((comparison.change.falls[comparison.at] > TOLERANCE).sum())
    return fall >= _LARGE_GROUP_FALL * level and worse >= _LARGE_GROUP_QUERIES


class Drift:
    """The latest runs against some from `age` runs ago, by the same rule in both directions.

    Jitter and balanced churn look the same played backwards, so they make as many documents come
    as leave. That needs no estimate of their rates, which a slow loss would itself inflate.
    """

    def __init__(self, then: Sequence[RankedRun], now: Sequence[RankedRun], age: int) -> None:
        self.then, self.now, self.age = then, now, age
        self.level: Floats = np.mean([run.scores for run in then], axis=0)
        self.falls: Floats = self.level - now[-1].scores
        self.compared: Flags = np.all([run.answered for run in (*then, *now)], axis=0)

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
    """A loss too slow to show between one run and the next."""
    at = comparison.at[drift.compared[comparison.at]]
    fall, level = float(drift.falls[at].sum()), drift.level[at]
    if fall <= CHURN * level.sum() + TOLERANCE:
        return None
    held, (left, came) = distinct(drift.then[-1].docs, drift.held, at), drift.balance(at)
    against = tuple(run.id for run in drift.then)
    ordinary = compounded(CHURN, drift.age) * held
    if left - came > _SHRINKAGE * held and _outnumber(left, came, ordinary, comparison.limits):
        evidence = f"{left} of {held} top results vanished and only {came} arrived"
        return Detection(Signal.SHRUNK, f"over {drift.age} runs {evidence}", against)

    turnover = max(left, came) / max(held, 1) + CHURN
    share = min(turnover, compounded(comparison.usual_churn, drift.age))
    allowed = math.hypot(
        comparison.limits.churn_cost(level, 2 * share), comparison.limits.sigmas * comparison.noise
    )
    if fall <= allowed + TOLERANCE:
        return None
    evidence = _fall_evidence(fall, allowed, len(at))
    return Detection(Signal.SANK, f"over {drift.age} runs {evidence}", against)
