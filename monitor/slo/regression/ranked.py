"""A run's top results and scores as arrays."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Judgments
from monitor.model.measure import Floats, Measure
from monitor.model.regression import PRESENT
from monitor.model.rule import RuleStatus
from monitor.model.run import Run
from monitor.scoring.answers import changed_positions, score_run, still_asked
from monitor.scoring.cache import per_judgments, per_run
from monitor.scoring.index import Flags, Ints

# Both have a row for each rank and a column for each query. A document is 32 bits of a hash:
# they are matched within one query's top ten, where a collision is one in 40 million.
Docs = NDArray[np.int32]
Ranks = NDArray[np.int8]
# Lost documents show at the top of the answers as well as anywhere, and move least there by chance.
TOP = 10
NOTHING = 0  # the document in an empty place
ABSENT = TOP  # the rank of a document that is not in the top
RANKS = np.arange(TOP, dtype=np.int8)[:, None]
_HEIGHTS = (TOP - RANKS)[:, None]
_Stage = Mapping[str, Answer]
_UNASKED = Answer(reason="not asked")


class View(NamedTuple):
    """How a rule reads runs: down to which depth, and whether a hit is known by its text."""

    measure: Measure
    depth: int = TOP
    by_text: bool = False

    @property
    def cut(self) -> int:
        """The number of top places that the measure looks at."""
        return min(self.measure.k or TOP, self.depth)


@dataclass(frozen=True, eq=False)
class RankedRun:
    """A run under today's judgments, in the order of their queries.

    A query that failed, was skipped or was not asked has a NaN score and no documents. Without a
    measure, a score is the share of the top places that are filled. Consecutive runs with the same
    answers share all but their `id`, also the `passed` statuses that rules have given them.
    """

    id: int
    answers: Sequence[Answer]
    docs: Docs
    scores: Floats
    failed: Flags
    has_text: bool
    passed: dict[str, RuleStatus] = field(default_factory=dict)

    @cached_property
    def answered(self) -> Flags:
        return ~np.isnan(self.scores)


def has_text(answers: Iterable[Answer]) -> bool:
    """Whether a stage sets `text`. With no hit at all, nothing says that it does not."""
    return next((bool(answer.texts) for answer in answers if answer.ids), True)


def present_run(run: Run, scores: Floats | None, view: View) -> RankedRun:
    """The run being judged, which has no id yet."""
    answers, last = run.answers.get(view.measure.stage, {}), _last_judged(run.judgments)
    before, ranked = last.get(view, (None, None))
    if ranked is None or before != answers:
        ranked = _encode(run.judgments, view, answers, scores)
    last[view] = answers, ranked
    return ranked


@per_run
def ranked_run(run: Run, judgments: Judgments, view: View) -> RankedRun:
    measure = view.measure
    answers, ranked = _last_judged(judgments).get(view, (None, None))
    asked = still_asked(run, judgments, measure.stage)
    if ranked is None or answers is not asked:
        scores = score_run(run, judgments, measure) if measure.is_scored else None
        ranked = _encode(judgments, view, asked, scores)
    return replace(ranked, id=run.run_id)


@per_judgments
def _last_judged(_judgments: Judgments) -> dict[View, tuple[_Stage, RankedRun]]:
    """The run being judged comes back as the latest stored one, and need not be scored twice."""
    return {}


def _encode(judgments: Judgments, view: View, answers: _Stage, scores: Floats | None) -> RankedRun:
    """Only the answers that differ from those last judged are read."""
    ordered = list(map(answers.get, judgments.query_ids, repeat(_UNASKED)))
    _, last = _last_judged(judgments).get(view, (None, None))
    if last and scores is not None and np.isnan(scores).all() != np.isnan(last.scores).all():
        last = None  # one of the runs is too shallow for the measure, and has no documents
    at = changed_positions(last.answers, ordered) if last else list(range(len(ordered)))
    docs = last.docs.copy() if last else np.zeros((TOP, len(ordered)), np.int32)
    failed = last.failed.copy() if last else np.zeros(len(ordered), np.bool_)
    changed, ok = [ordered[position] for position in at], Outcome.OK
    tops = [(answer.keys if view.by_text else answer.ids)[: view.depth] for answer in changed]
    lengths = np.fromiter(map(len, tops), np.int8, len(tops))
    failed[at] = [answer.outcome != ok for answer in changed]
    if scores is None:
        scores = last.scores.copy() if last else np.zeros(len(ordered))
        unasked = np.array([answer is _UNASKED for answer in changed], np.bool_)
        scores[at] = np.where(failed[at] | unasked, np.nan, lengths / view.depth)
    by_query = np.zeros((len(tops), TOP), np.int32)
    hashes = np.fromiter(map(hash, chain.from_iterable(tops)), np.int64)
    by_query[lengths[:, None] > RANKS.T] = hashes.astype(np.int32)
    by_query[np.isnan(scores[at])] = NOTHING
    docs[:, at] = by_query.T
    return RankedRun(PRESENT, ordered, docs, scores, failed, has_text(ordered))


def ranks_in(docs: Docs, other: Docs) -> Ranks:
    """Where each document stands in the same query's answer in `other`, or ABSENT.

    `other` may be a stack of runs.
    """
    same = (docs == other[..., None, :]).view(np.int8)
    same *= _HEIGHTS
    heights: Ranks = same.max(axis=-3)
    ranks: Ranks = TOP - heights * (docs != NOTHING)
    return ranks


def above(marked: Flags) -> Flags:
    """The places that have a marked place somewhere below them."""
    lowest: Ranks = (marked * RANKS).max(axis=0)
    return lowest > RANKS


def distinct(docs: Docs, marked: Flags, at: Ints) -> int:
    """How many different documents are marked, so that one behind many queries counts once."""
    if not marked.any():
        return 0
    found = docs.take(at, axis=1)[marked.take(at, axis=1)]
    found.sort()
    return int(np.count_nonzero(found[1:] != found[:-1])) + 1 if len(found) else 0
