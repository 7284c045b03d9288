"""A run as arrays: its top documents and its scores, under today's judgments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from monitor.model.judgments import Judgments
from monitor.model.rule import Measure
from monitor.model.run import Answer, Answers, Floats, Outcome, Run
from monitor.scoring.answers import score_stage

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


def _still_asked(snapshot: Run, judgments: Judgments, stage: str) -> _Stage:
    """A stored run's answers to the queries that still have the text they had then."""
    answers = snapshot.answers.get(stage, {})
    if snapshot.judgments is judgments:
        return answers
    texts = {query.id: query.text for query in snapshot.judgments.queries}
    kept = (query.id for query in judgments.queries if texts.get(query.id) == query.text)
    return {query_id: answers[query_id] for query_id in kept if query_id in answers}


_stored: WeakKeyDictionary[Run, dict[Measure, tuple[Judgments, RankedRun]]] = WeakKeyDictionary()
# The run being judged comes back as the latest stored one, and need not be scored twice.
_judged: WeakKeyDictionary[Judgments, dict[Measure, tuple[_Stage, RankedRun]]] = WeakKeyDictionary()


def present_run(
    answers: Answers, scores: Floats, judgments: Judgments, measure: Measure
) -> RankedRun:
    of_stage = dict(answers.get(measure.stage, {}))
    run = _as_judged(of_stage, judgments, measure) or _encode(judgments, measure, of_stage, scores)
    _judged.setdefault(judgments, {})[measure] = of_stage, run
    return run


def stored_run(snapshot: Run, judgments: Judgments, measure: Measure) -> RankedRun:
    """A stored run, scored again with `judgments`. The result is kept while the snapshot lives."""
    known = _stored.setdefault(snapshot, {})
    if (entry := known.get(measure)) and entry[0] is judgments:
        return entry[1]
    answers = _still_asked(snapshot, judgments, measure.stage)
    run = _as_judged(answers, judgments, measure) or _encode(
        judgments, measure, answers, score_stage(judgments, answers, [measure])[measure]
    )
    run = replace(run, id=snapshot.run_id)
    known[measure] = judgments, run
    return run


def _as_judged(answers: _Stage, judgments: Judgments, measure: Measure) -> RankedRun | None:
    entry = _judged.get(judgments, {}).get(measure)
    return entry[1] if entry and entry[0] == answers else None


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
