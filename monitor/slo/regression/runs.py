"""A run as arrays: its top documents and its scores, under today's judgments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from monitor.model.judgments import Judgments
from monitor.model.rule import Measure
from monitor.model.run import Answer, Answers, Floats, Outcome, Run
from monitor.scoring.answers import score_run, still_asked
from monitor.scoring.cache import per_run

Flags = NDArray[np.bool_]
Positions = NDArray[np.intp]
# Both have a row for each rank and a column for each query. A document is 32 bits of its id's
# hash: ids are matched within one query's top ten, where a collision is one in 40 million.
Docs = NDArray[np.int32]
Ranks = NDArray[np.int8]

# Lost documents show at the top of the answers as well as anywhere, and move least there by chance.
TOP = 10
NOTHING = 0
ABSENT = TOP
RANKS = np.arange(TOP, dtype=np.int8)[:, None]
# The id of the run being judged, which the store has not numbered yet.
PRESENT = -1

_Stage = Mapping[str, Answer]
_UNASKED = Answer()


@dataclass(frozen=True, eq=False)
class RankedRun:
    """A query that failed, was skipped or was not asked has a NaN score and no documents.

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


def _encode(judgments: Judgments, measure: Measure, answers: _Stage, scores: Floats) -> RankedRun:
    ordered, ok = [answers.get(query_id, _UNASKED) for query_id in judgments.query_ids], Outcome.OK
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
    answers: Answers, scores: Floats, judgments: Judgments, measure: Measure
) -> RankedRun:
    return _encode(judgments, measure, answers.get(measure.stage, {}), scores)


@per_run
def stored_run(run: Run, judgments: Judgments, measure: Measure) -> RankedRun:
    answers, scores = still_asked(run, judgments, measure.stage), score_run(run, judgments, measure)
    return replace(_encode(judgments, measure, answers, scores), id=run.run_id)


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


def distinct(docs: Docs, marked: Flags, at: Positions) -> int:
    """How many different documents are marked, so that one behind many queries counts once."""
    found = docs.take(at, axis=1)[marked.take(at, axis=1)]
    found.sort()
    return int(np.count_nonzero(found[1:] != found[:-1])) + 1 if len(found) else 0
