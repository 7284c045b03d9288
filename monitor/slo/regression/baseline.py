"""Runs as arrays, what the good ones have in common, and how another run departs from that."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from monitor.model.judgments import Judgments
from monitor.model.regression import PRESENT
from monitor.model.rule import Measure
from monitor.model.run import Answer, Answers, Floats, Outcome, Run
from monitor.scoring.answers import score_run, still_asked
from monitor.scoring.cache import per_judgments, per_run
from monitor.scoring.index import Flags, Ints

# Both have a row for each rank and a column for each query. A document is 32 bits of its id's
# hash: ids are matched within one query's top ten, where a collision is one in 40 million.
Docs = NDArray[np.int32]
Ranks = NDArray[np.int8]
# Lost documents show at the top of the answers as well as anywhere, and move least there by chance.
TOP = 10
NOTHING = 0  # the document in an empty place
ABSENT = TOP  # the rank of a document that is not in the top
RANKS = np.arange(TOP, dtype=np.int8)[:, None]
_Stage = Mapping[str, Answer]
_UNASKED = Answer()
# A query is compared once this many runs have answered it: most of a window, and enough to tell
# steady results from those that come and go.
ENOUGH_ANSWERS = 5


@dataclass(frozen=True, eq=False)
class RankedRun:
    """A run's top documents and scores as arrays, under today's judgments.

    A query that failed, was skipped or was not asked has a NaN score and no documents.
    `cut` is the number of top places that the measure looks at.
    """

    id: int
    docs: Docs
    scores: Floats
    failed: Flags
    cut: int

    @cached_property
    def answered(self) -> Flags:
        return ~np.isnan(self.scores)


def as_docs(ids: Iterable[str]) -> Docs:
    return np.fromiter(map(hash, ids), np.int64).astype(np.int32)


def _encode(
    judgments: Judgments, measure: Measure, answers: _Stage, scores: Floats | None
) -> RankedRun:
    ordered, ok = [answers.get(query_id, _UNASKED) for query_id in judgments.query_ids], Outcome.OK
    if scores is None:
        scores = np.array(
            [
                1 if q in answers and answers[q].outcome == ok else np.nan
                for q in judgments.query_ids
            ]
        )
    tops = [answer.ids[:TOP] for answer in ordered]
    docs = np.zeros((len(tops), TOP), np.int32)
    filled = np.fromiter(map(len, tops), np.int8, len(tops))[:, None] > RANKS.T
    docs[filled] = as_docs(chain.from_iterable(tops))
    docs[np.isnan(scores)] = NOTHING
    failed = np.array([answer.outcome != ok for answer in ordered], np.bool_)
    return RankedRun(
        PRESENT, np.ascontiguousarray(docs.T), scores, failed, min(measure.k or TOP, TOP)
    )


def present_run(
    answers: Answers, scores: Floats | None, judgments: Judgments, measure: Measure
) -> RankedRun:
    ranked = _encode(judgments, measure, answers.get(measure.stage, {}), scores)
    _last_judged(judgments)[measure] = answers, ranked
    return ranked


@per_run
def ranked_run(run: Run, judgments: Judgments, measure: Measure) -> RankedRun:
    answers, ranked = _last_judged(judgments).get(measure, (None, None))
    if ranked is None or answers is not run.answers or judgments is not run.judgments:
        asked = still_asked(run, judgments, measure.stage)
        ranked = _encode(
            judgments,
            measure,
            asked,
            score_run(run, judgments, measure) if measure.is_scored else None,
        )
    return replace(ranked, id=run.run_id)


@per_judgments
def _last_judged(_judgments: Judgments) -> dict[Measure, tuple[Answers, RankedRun]]:
    """The run being judged comes back as the latest stored one, and need not be scored twice."""
    return {}


def ranks_in(docs: Docs, other: Docs) -> Ranks:
    """Where each document stands in the same query's answer in `other`, or ABSENT."""
    same = docs[None] == other[:, None]
    heights: Ranks = (same.view(np.int8) * (TOP - RANKS)[:, None]).max(axis=0)
    ranks: Ranks = TOP - heights * (docs != NOTHING)
    return ranks


def above(marked: Flags) -> Flags:
    """The places that have a marked place somewhere below them."""
    lowest: Ranks = (marked * RANKS).max(axis=0)
    return lowest > RANKS


def distinct(docs: Docs, marked: Flags, at: Ints) -> int:
    """How many different documents are marked, so that one behind many queries counts once."""
    found = docs.take(at, axis=1)[marked.take(at, axis=1)]
    found.sort()
    return int(np.count_nonzero(found[1:] != found[:-1])) + 1 if len(found) else 0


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

    def noise(self, at: Ints) -> float:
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

    @cached_property
    def overlap(self) -> Floats:
        """The share of each query's normal results that the run returned."""
        length = self.baseline.length
        kept = np.where(length, (self._ranks < ABSENT).sum(axis=0) / np.maximum(length, 1), 1)
        return np.where(self.compared, kept, np.nan)

    def among(self, at: Ints) -> Ints:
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
