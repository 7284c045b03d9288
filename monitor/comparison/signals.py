"""The ways in which a change can be harm: a table of tests over a comparison."""

import math
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monitor.comparison import gauges
from monitor.comparison.comparison import Comparison, z_score
from monitor.comparison.ranking import FULL_ANSWER, NOTHING
from monitor.model.regression import Signal
from monitor.scoring.index import Flags
from monitor.scoring.statistics import TOLERANCE
from monitor.text import counted

# A smaller share of the results or of the score than this is ordinary editing.
_NOTICEABLE = 0.02
# New shards, a rebuilt graph or a refreshed boost replace less than this share of the results.
_OTHER_RANKER, _OTHER_RANKER_UNJUDGED = 0.2, 0.25
# Another embedding model replaces more than this share of the results.
_OTHER_MODEL = 0.1
# No other ranker replaces this share of the hits. They were chunked anew.
_RECHUNKED = 0.75
# Similarities and cosine distances stay under this. BM25's scores do not, and move with any boost.
_LARGEST_SIMILARITY = 2

# Harm that can build up over several runs.
GRADUAL = frozenset(
    {Signal.LOST, Signal.SHORTER, Signal.TEXT_LOST, Signal.DUPLICATES, Signal.WORSE}
)
# Harm that noise can hide in a single run.
STEADY = GRADUAL | {Signal.TAKEOVER, Signal.WIPED}
# Harm that the corpus does not mimic as it moves on.
LASTING = frozenset(Signal) - {Signal.TAKEOVER, Signal.REPLACED, Signal.REORDERED}


class Limits(NamedTuple):
    """Which `signals` are looked for, and how much evidence they need.

    `z` is in standard errors. With `over_time`, the runs are far apart, and the corpus has moved
    on between them. With `known`, the fault is open already, and one query can show it.
    """

    signals: frozenset[Signal] = frozenset(Signal)
    z: float = 3.0
    over_time: bool = False
    known: bool = False

    def among(self, groups: int) -> "Limits":
        """The limits at which so many groups together alert no more often than one."""
        return self._replace(z=math.sqrt(self.z**2 + 2 * math.log(groups)))


class Harm(NamedTuple):
    """A signal that a comparison shows, with the evidence in words."""

    signal: Signal
    evidence: str


class _Row(NamedTuple):
    """`test` gives the evidence, if there is enough. `gauge` measures what the harm took."""

    test: Callable[[Comparison, Limits], str]
    gauge: Callable[[Comparison], gauges.Gauge]


def find_harms(change: Comparison, limits: Limits) -> list[Harm]:
    """Every signal that the change shows, the most telling first."""
    if not change.size:
        return []
    rows = ((s, row) for s, row in _ROWS.items() if s in limits.signals)
    found = (Harm(signal, row.test(change, limits)) for signal, row in rows)
    return [harm for harm in found if harm.evidence]


def loss_of(signal: Signal, change: Comparison) -> gauges.Loss:
    """What a change took, if it is read as this signal."""
    return gauges.Loss(signal, change, _ROWS[signal].gauge(change))


def _emptied(change: Comparison, limits: Limits) -> str:
    """Whatever became of the other queries' scores."""
    count = np.count_nonzero((change.lengths[0] > 0) & (change.lengths[1] == 0))
    if count < _fewest(change, limits, 2):
        return ""
    expected = sum(map(_weight_emptied, _usual_both_ways(change) or [change.backwards()]))
    if not _stands_out(_weight_emptied(change), expected, limits):
        return ""
    return f"{_of_all(count, change)} stopped returning results"


def _weight_emptied(change: Comparison) -> float:
    """An answer that was short counts for less."""
    old, new = change.lengths
    return float((np.minimum(old[new == 0] / FULL_ANSWER, 1) ** 2).sum())


def _text_lost(change: Comparison, limits: Limits) -> str:
    if not change.after[-1].has_text:
        return ""
    losses = np.subtract(*change.means(gauges.texts(change)))
    if z_score(losses) <= limits.z and not _is_share(losses.sum(), change.lengths[0].sum(), 0.2):
        return ""
    return f"the text of {counted(round(losses.sum()), 'top result')} is missing or cut off"


def _duplicated(change: Comparison, limits: Limits) -> str:
    """One copied document is one piece of evidence, however many queries return it."""
    old, new = (
        Counter(key for at in change.at.tolist() for key in side[-1].copies[at])
        for side in (change.before, change.after)
    )
    was, now = old.total(), new.total()
    # Where copies are common, as with a product's variants, their number varies more.
    if not _is_share(now - 1.25 * was, change.lengths[1].sum(), _NOTICEABLE / 2):
        return ""
    if z_score(np.array([new[key] - old[key] for key in old | new], float)) <= limits.z - 0.5:
        return ""
    return f"the top results hold {counted(now, 'duplicate')}, up from {was:,}"


def _lost(change: Comparison, limits: Limits) -> str:
    """Lost documents leave from any rank, and their places are filled from the end."""
    arrivals = change.share(change.arrived)
    net = change.share(change.vanished) - arrivals
    if net <= _NOTICEABLE or z_score(change.losses_by_document) <= limits.z + 0.5:
        return ""
    # A batch that brings many documents may take somewhat more than it brings.
    if change.usual and net <= _NOTICEABLE + arrivals - change.usual.share(change.usual.arrived):
        return ""
    if change.is_judged:
        z = z_score(change.falls)
        if z < -2 or not (z > 0 or change.relevant_left):
            return ""
    vanished, arrived = int(change.vanished.sum()), int(change.arrived.sum())
    return f"{counted(vanished, 'top result')} vanished, and {arrived:,} arrived"


def _shorter(change: Comparison, limits: Limits) -> str:
    before, after = change.means(gauges.lengths(change))
    losses = before - after
    if not _is_share(losses.sum(), before.sum(), _NOTICEABLE) or z_score(losses) <= limits.z:
        return ""
    return f"{_of_all(np.count_nonzero(losses > 0), change)} return fewer results"


def _taken_over(change: Comparison, limits: Limits) -> str:
    """An ingest spreads its documents over the ranks. These all took one of the first places."""
    counts, filled = change.entered.sum(axis=1), (change.new != NOTHING).sum(axis=1)
    rank = gauges.rank_taken(change)
    others = (2 * filled > filled[rank]) & (np.arange(len(counts)) != rank)
    if counts[rank] < _fewest(change, limits, 3) or not others.any():
        return ""
    elsewhere = (counts[others].sum() + 4) / filled[others].sum() * filled[rank]
    if not (
        _stands_out(counts[rank], elsewhere, limits) and _cost_score(change, change.entered[rank])
    ):
        return ""
    return f"a new result took rank {rank + 1} in {_of_all(counts[rank], change)}"


def _wiped(change: Comparison, limits: Limits) -> str:
    """A few queries got quite other answers, as from a canary, and the rest kept theirs."""
    wiped = gauges.wiped(change)
    count = int(wiped.sum())
    if count < _fewest(change, limits, 3) or not (change.usual or limits.known):
        return ""
    if 2 * count > (change.whole or change).size:
        return ""
    # Noise does not take the same results from several runs in a row.
    steps = _usual_both_ways(change) if len(change.after) == 1 else ()
    usual = sum(gauges.wiped(step).sum() for step in steps)
    by_chance = change.size * _turnover_elsewhere(change, wiped) ** 2
    if not _stands_out(count, max(by_chance, usual), limits):
        return ""
    if not (limits.known or _cost_score(change, wiped)):
        return ""
    return f"{_of_all(count, change)} lost most of their results"


def _dead(change: Comparison, limits: Limits) -> str:
    """More queries stopped working than started to, and than the change elsewhere explains."""
    dead = gauges.dead(change)
    count = int(dead.sum() - gauges.dead(change.backwards()).sum())
    if count < _fewest(change, limits, 3):
        return ""
    usual = sum(gauges.dead(step).sum() for step in _usual_both_ways(change))
    by_chance = np.count_nonzero(change.scores[0]) * _turnover_elsewhere(change, dead)
    if not (_stands_out(count, max(by_chance, usual), limits) and _cost_score(change, dead)):
        return ""
    return f"{_of_all(int(dead.sum()), change)} lost all that was relevant"


def _worse(change: Comparison, limits: Limits) -> str:
    """New documents cost score until they are judged, and old ones take theirs when they go."""
    falls, level = change.falls, change.scores[0].sum()
    if z_score(falls) <= limits.z - 0.5:
        return ""
    unjudged = change.share(change.arrived) * change.unjudged_arrived
    if not _is_share(falls.sum(), level, _NOTICEABLE + unjudged / 2):
        return ""
    # Noise is tested in every run, so it needs more. The same results in a worse order need less.
    least = limits.z + (1 if not change.is_unusual else -0.5 if change.turnover < 0.01 else 0)
    if limits.over_time:
        excused = change.share(change.vanished) + change.share(change.arrived)
    else:
        # Shifted scores reorder as many results as they bring in. New documents reorder none.
        excused = max(change.share(change.arrived) - change.disorder, 0) * change.unjudged_arrived
    if z_score(falls, excused * level) <= least:
        return ""
    worse, better = (np.count_nonzero(sign * falls > TOLERANCE) for sign in (1, -1))
    return f"{_of_all(worse, change)} got worse, and {better:,} better"


def _collapsed(change: Comparison, _limits: Limits) -> str:
    """Too few queries prove nothing by their number, so a large fall has to do."""
    fall, level = change.falls.sum(), change.scores[0].sum()
    # A rule may have many small groups, and ordinary editing will strike one of them.
    least, queries = (0.5, FULL_ANSWER) if change.whole else (0.2, 1)
    if not _is_share(fall, level, least) or np.count_nonzero(change.falls > 0) < queries:
        return ""
    noise = 3 * np.linalg.norm(change.usual.falls) if change.usual else level
    if not _is_share(fall, level, least + 2 * change.share(change.arrived)) or fall <= noise:
        return ""
    return f"the score fell by {fall / level:.0%}"


def _scores_shifted(change: Comparison, limits: Limits) -> str:
    """A relative of the index's model still finds much that is relevant, but all of it less alike.

    Another scale for the same ranking is harmless, and so is a ranker that scores better.
    """
    both = np.array([side[-1].top_scores[change.at] for side in (change.before, change.after)])
    old, new = both[:, ~np.isnan(both).any(axis=0)]
    if abs(z_score(old - new)) <= limits.z + 1 or np.nanmax(abs(both)) > _LARGEST_SIMILARITY:
        return ""
    if not _is_share(abs(old.mean() - new.mean()), abs(old.mean()), 0.05):
        return ""
    # Lost documents lower the top scores too, but the others keep their order.
    turnover, disorder = (change.usual.turnover, change.usual.disorder) if change.usual else (0, 0)
    if change.turnover - turnover <= _OTHER_MODEL or change.disorder - disorder <= _OTHER_MODEL / 2:
        return ""
    if z_score(change.falls) < -2:
        return ""
    return f"the mean top score went from {old.mean():.3g} to {new.mean():.3g}"


def _replaced(change: Comparison, _limits: Limits) -> str:
    """Another ranker seldom scores the same, so the more results change, the less has to fall."""
    least = _OTHER_RANKER if change.is_judged else _OTHER_RANKER_UNJUDGED
    if change.turnover <= least or change.size < 10 or change.replaced <= least:
        return ""
    if change.is_judged:
        finds_more = change.backwards().relevant_left > change.relevant_left
        if z_score(change.falls) <= (2 if change.replaced > _RECHUNKED else 1 if finds_more else 0):
            return ""
    return f"{change.turnover:.0%} of the top results were replaced"


def _reordered(change: Comparison, _limits: Limits) -> str:
    """Shifted scores also move results over the end of an answer. A reranker keeps the same."""
    if change.size < 10 or not change.usual or (change.is_judged and z_score(change.falls) <= 1.5):
        return ""
    least = min(0.1 + 2 * change.replaced, _OTHER_RANKER_UNJUDGED)
    if change.disorder <= least or change.disorder - change.usual.disorder <= least:
        return ""
    return f"{change.disorder:.0%} of the pairs of top results changed places"


_ROWS = {
    Signal.EMPTIED: _Row(_emptied, gauges.any_result),
    Signal.TEXT_LOST: _Row(_text_lost, gauges.texts),
    Signal.DUPLICATES: _Row(_duplicated, gauges.copies),
    Signal.LOST: _Row(_lost, gauges.documents),
    Signal.SHORTER: _Row(_shorter, gauges.lengths),
    Signal.TAKEOVER: _Row(_taken_over, gauges.newcomers),
    Signal.WIPED: _Row(_wiped, gauges.wiped_answers),
    Signal.DEAD: _Row(_dead, gauges.dead_scores),
    Signal.WORSE: _Row(_worse, gauges.scores),
    Signal.COLLAPSED: _Row(_collapsed, gauges.scores),
    Signal.SCORES_SHIFTED: _Row(_scores_shifted, gauges.top_scores),
    Signal.REPLACED: _Row(_replaced, gauges.scores_or_places),
    Signal.REORDERED: _Row(_reordered, gauges.scores_or_places),
}


def _stands_out(count: float, expected: float, limits: Limits) -> bool:
    """Whether a count is beyond what chance gives. Rare events have a long tail, hence the 2."""
    return count > expected + (limits.z + 2) * math.sqrt(expected) + (not limits.known)


def _usual_both_ways(change: Comparison) -> tuple[Comparison, ...]:
    return (change.usual, change.usual.backwards()) if change.usual else ()


def _fewest(change: Comparison, limits: Limits, queries: int) -> float:
    """So many queries make a pattern: two in a small set, and 1% of a large one."""
    if limits.known:
        return 1
    size = (change.whole or change).size
    return max(min(queries, round(0.03 * size)), 2, 0.01 * change.size)


def _turnover_elsewhere(change: Comparison, struck: Flags) -> float:
    """The share of the other queries' results that left, in the whole set."""
    whole = change.whole or change
    left = whole.left.sum() - change.left[:, struck].sum()
    return float(left / max(whole.lengths[0].sum() - change.lengths[0][struck].sum(), 1))


def _cost_score(change: Comparison, struck: Flags) -> bool:
    """Whether some queries lost score, and the others did not clearly make up for it."""
    if not change.is_judged:
        return True
    return bool(change.falls[struck].sum() > TOLERANCE) and z_score(change.falls) > -1


def _is_share(part: float, whole: float, share: float) -> bool:
    return part > TOLERANCE and part >= share * whole - TOLERANCE


def _of_all(count: int | np.intp, change: Comparison) -> str:
    return f"{count:,} of {counted(change.size, 'query')}"
