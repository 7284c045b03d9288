"""The tests for sudden harm to one group of queries."""

import math
from itertools import islice
from typing import NamedTuple

import numpy as np

from monitor.model.regression import Signal, SignalCount
from monitor.scoring.index import Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.regression.comparison import OTHER_RANKER, SAME_RANKER, GroupComparison
from monitor.slo.regression.limits import (
    CHURN,
    CONFIRMED,
    ONCE_MOVED,
    compounded,
    usual_rate,
)
from monitor.slo.regression.ranked import NOTHING, TOP

# Too few queries prove nothing by their number, so a fall of this share of the score is enough.
# It is one relevant document in a set of five queries.
_LARGE_FALL = 0.2
# A rule may have many small groups, and churn will strike one of them, so a group needs more.
_LARGE_GROUP_FALL = 0.5
_LARGE_GROUP_QUERIES = 3
# The share of pairs that may change places among the same results. Ties broken anew move fewer.
_RERANKED = 0.1


class Detection(NamedTuple):
    """A regression that a test found. `evidence` says what was seen against what is usual."""

    signal: Signal
    evidence: str
    against: tuple[int, ...] = ()
    query_ids: tuple[str, ...] = ()


def find_sudden(group: GroupComparison) -> Detection | None:
    """A fault that struck since the baseline's last run."""
    if not len(group.at):
        return None
    tests = [_text_lost, _documents_lost, _taken_over, _queries_broken, _ranked_worse, _large_fall]
    # The first detection decides what has to come back, so it should name most of the loss.
    change = group.change
    lost_by_emptying = change.baseline.length[group.at[change.emptied[group.at]]].sum()
    tests.insert(0 if lost_by_emptying >= group.count(Signal.DISPLACED) else -1, _emptied)
    return next(filter(None, (test(group) for test in tests)), None)


def find_while_learning(group: GroupComparison) -> Detection | None:
    """The faults that show before the usual noise is known, so that they are not learned."""
    baseline = group.change.baseline
    if not len(group.at):
        return None
    is_flaky = (~baseline.never_empty & (baseline.length > 0))[group.at].any()
    if found := (None if is_flaky else _emptied(group)) or _text_lost(group):
        return found
    if not (found := _documents_lost(group)):
        return None
    gaps = baseline.expected_gaps(group.at)
    return found if group.limits.eased.is_unusual(group.count(Signal.VANISHED), gaps) else None


def find_at_first(group: GroupComparison) -> Detection | None:
    """A loss that one or two runs suffice to show: noise brings as many results as it takes."""
    if not len(group.at):
        return None
    vanished, arrived = group.count(Signal.VANISHED), group.count(Signal.ARRIVED)
    is_one_sided = group.limits.is_lopsided(vanished, arrived) or (
        not arrived and group.is_unusual(Signal.VANISHED)
    )
    return _documents_lost(group) if is_one_sided else None


def fall_evidence(fall: float, allowed: float, queries: int) -> str:
    return f"it fell by {fall / queries:.2g}, where noise and churn explain {allowed / queries:.2g}"


def _emptied(group: GroupComparison) -> Detection | None:
    emptied = int(group.change.emptied[group.at].sum())
    if not _are_several(emptied, group) or _rose(group):
        return None
    expected = group.expected(Signal.EMPTIED)
    if not group.count(Signal.EMPTIED) or group.turnover:
        lengths = group.change.baseline.length[group.at]
        expected += float(np.sum(group.share(Signal.VANISHED) ** lengths[lengths > 0]))
    is_short = (group.change.emptied & (group.change.run.docs[0] != NOTHING))[group.at].any()
    if is_short:  # as behind a query rewriter, other answers' lengths may vary by themselves
        runs = group.change.baseline.runs
        expected += np.sum(np.ptp([run.scores[group.at] for run in runs], axis=0) > 0) / len(runs)
    if not group.limits.is_unusual(emptied, expected):
        return None
    what = "returned half as many results, or fewer" if is_short else "stopped returning results"
    seen = f"{emptied} of {len(group.at)} queries {what}"
    return _against_usual(group, Signal.EMPTIED, seen)


def _text_lost(group: GroupComparison) -> Detection | None:
    if not group.is_unusual(Signal.TEXT_LOST):
        return None
    seen = f"the text of {group.count(Signal.TEXT_LOST)} top results is missing or cut off"
    return Detection(Signal.TEXT_LOST, seen)


def _documents_lost(group: GroupComparison) -> Detection | None:
    """A new ranker, or a burst of churn, brings about as many documents in as it takes out."""
    vanished, arrived = group.count(Signal.VANISHED), group.count(Signal.ARRIVED)
    if not group.limits.eased.is_unusual(vanished, group.expected(Signal.VANISHED)):
        return None
    if vanished <= (2 if CONFIRMED.is_lopsided(vanished, arrived) else 5) * arrived:
        return None
    if not (group.is_bare or group.fell or _fell_but_for_luck(group)):
        return None
    return _moved_results(group, Signal.VANISHED, "vanished")


def _fell_but_for_luck(group: GroupComparison) -> bool:
    """Whether relevant documents vanished, and only chance kept the score up in their absence."""
    change = group.change
    ranks, columns = change.vanished.take(group.at, axis=1).nonzero()
    relevant = (
        change.queries.relevant(position, change.baseline.answer(position))[rank]
        for rank, position in zip(ranks.tolist(), group.at[columns].tolist(), strict=True)
    )
    # Churn may take one while junk is cleared out, so one allows for less luck than several.
    errors = len(list(islice(filter(None, relevant), 2)))
    return errors > 0 and -group.fall <= errors * group.error + TOLERANCE


def _taken_over(group: GroupComparison) -> Detection | None:
    """An ingest spreads its documents over the ranks. These all took one of the first places."""
    if not group.is_unusual(Signal.TAKEOVER):
        return None
    counts, filled = group.new_by_rank, (group.change.run.docs[:, group.at] != NOTHING).sum(axis=1)
    rank = int(counts[: group.change.leading].argmax())
    others = (2 * filled > filled[rank]) & (np.arange(TOP) != rank)
    elsewhere = np.median(counts[others] / filled[others]) if others.any() else 1
    if not group.limits.is_unusual(int(counts[rank]), float(elsewhere * filled[rank])):
        return None
    if not (group.is_bare or _lost_score(group, group.at[group.change.new[rank, group.at]])):
        return None
    seen = f"a new result took rank {rank + 1} in {counts[rank]} of {len(group.at)} queries"
    return _against_usual(group, Signal.TAKEOVER, seen)


def _queries_broken(group: GroupComparison) -> Detection | None:
    """More queries stopped working than started to, and than the change elsewhere explains."""
    change, at = group.change, group.at
    if not _are_several(group.count(Signal.BROKEN), group) or group.is_rechunked:
        return None
    is_broken = change.broken[at] != NOTHING
    net = group.count(Signal.BROKEN) - change.gained(at)
    if not _are_several(net, group) or not (group.is_bare or _lost_score(group, at[is_broken])):
        return None
    at_risk = int(change.baseline.always_scored[at].sum())
    by_chance = at_risk * _chance_of_leaving(group, at[~is_broken & ~change.replaced[at]])
    limits = ONCE_MOVED if group.movement and group.is_whole else group.limits.eased
    if not limits.is_unusual(net, max(by_chance, group.expected(Signal.BROKEN))):
        return None
    what = "lost their first result" if group.is_bare else "lost their best results"
    return _against_usual(group, Signal.BROKEN, f"{is_broken.sum()} of {len(at)} queries {what}")


def _chance_of_leaving(group: GroupComparison, others: Ints) -> float:
    """That of a leading result, if the change is blind to relevance, as other queries show it."""
    change = group.change
    cut, leading, steady = change.queries.view.cut, change.leading, change.baseline.steady
    crossed = (change.ranks >= cut).astype(np.int8) + (change.sources >= cut)
    moves = float((crossed * steady)[:leading, others].sum())
    in_lead = (moves + math.sqrt(moves)) / max(2 * steady[:leading, others].sum(), 1)
    # A little churn may have spared the few leading results, and still show further down.
    churned = change.vanished[:, others].sum() + change.arrived[:, others].sum()
    anywhere = 0 if group.movement else min(churned / max(2 * steady[:, others].sum(), 1), CHURN)
    usual = usual_rate(group.usual.get(Signal.VANISHED, SignalCount()))
    return float(max(in_lead, anywhere, compounded(usual, group.runs_since)))


def _ranked_worse(group: GroupComparison) -> Detection | None:
    """The score fell by more than chance or, with none to go by, it looks like another ranker."""
    if group.is_bare:
        return _changed_throughout(group) if group.movement else None
    if not (group.fell and group.is_significant):
        return None
    if not group.movement:
        return Detection(Signal.SCORE, fall_evidence(group.fall, group.allowance, len(group.at)))
    if group.is_ingest:
        return None
    if group.movement is Signal.SHUFFLED:
        return _shuffled(group)
    if group.movement is Signal.ARRIVED:
        seen = f"{group.count(Signal.ARRIVED)} new documents came in above steady results"
        return _against_usual(group, Signal.ARRIVED, seen)
    return _moved_results(group, Signal.DISPLACED, "left or fell")


def _changed_throughout(group: GroupComparison) -> Detection | None:
    far = (SAME_RANKER + OTHER_RANKER) / 2
    if group.replaced > far:
        return _moved_results(group, Signal.DISPLACED, "left or moved down")
    now, most = group.disorder
    return _shuffled(group) if now - most > far or group.reordered > _RERANKED else None


def _shuffled(group: GroupComparison) -> Detection:
    now, most = group.disorder
    seen = f"{now:.0%} of pairs of top results changed places"
    return Detection(Signal.SHUFFLED, f"{seen}, where usually up to {most:.0%} would")


def _large_fall(group: GroupComparison) -> Detection | None:
    if group.fall <= TOLERANCE or group.fall <= group.limits.sigmas * group.noise:
        return None
    # Over a long regression the corpus moves on, and takes its share of the score.
    share = group.fall / group.level
    beyond_churn = share - 2 * (group.share(Signal.VANISHED) - group.usual_churn) + TOLERANCE
    worse = int((group.change.falls[group.at] > TOLERANCE).sum())
    if beyond_churn < (_LARGE_FALL if group.is_whole else _LARGE_GROUP_FALL):
        return None
    if not group.is_whole and worse < _LARGE_GROUP_QUERIES:
        return None
    what = "their length" if group.is_bare else "it"
    return Detection(Signal.LARGE_FALL, f"{what} fell by {share:.0%}")


def _are_several(queries: int, group: GroupComparison) -> bool:
    return queries > max(1, 2 * CHURN * len(group.at))


def _rose(group: GroupComparison) -> bool:
    return -group.fall > group.error + TOLERANCE


def _lost_score(group: GroupComparison, struck: Ints) -> bool:
    """Whether some queries lost score, and the others did not clearly make up for it."""
    return bool(group.change.falls[struck].sum() > TOLERANCE) and not _rose(group)


def _moved_results(group: GroupComparison, signal: Signal, verb: str) -> Detection:
    seen = group.observed[signal]
    return _against_usual(
        group, signal, f"{seen.events} of {seen.chances} steady top results {verb}"
    )


def _against_usual(group: GroupComparison, signal: Signal, seen: str) -> Detection:
    usual, chances = group.usual.get(signal, SignalCount()), group.observed[signal].chances
    mean = chances * usual.recurring / usual.chances if usual.chances else 0
    usually = f"about {mean:.0f}" if mean >= 0.5 else "none"
    return Detection(signal, f"{seen}, where usually {usually} would")
