"""Whether a treatment may ship: searches that stopped working, and a limit on the drop."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress
from typing import NamedTuple

import numpy as np

from monitor.comparison.comparison import Comparison
from monitor.comparison.ranking import FULL_ANSWER, NOTHING, TOP, View, rank
from monitor.diagnosis.hits import relevant_hits
from monitor.model.answer import Answer
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.model.measure import OVERLAP, Floats, Measure
from monitor.model.run import Run
from monitor.scoring.answers import scorable
from monitor.scoring.index import Flags
from monitor.scoring.statistics import TOLERANCE

# Fixed queries offset broken ones when they are this share of them.
_LIKE_GAIN = 2 / 3
# Broken queries are put down to jitter if it would break as many more often than this.
_BY_CHANCE = 0.002
# Where results vary at all, a whole answer may go astray, as in a rebuilt HNSW graph, this often.
_ASTRAY = 0.05


class MaxDrop(NamedTuple):
    """How far a mean may fall: by a share of the control's if `relative`, or else by points."""

    amount: float
    relative: bool

    @classmethod
    def parse(cls, text: str) -> "MaxDrop":
        relative = text.strip().endswith("%")
        try:
            amount = float(text.strip().removesuffix("%")) / (100 if relative else 1)
        except ValueError:
            amount = math.nan
        if not 0 <= amount < 1:
            raise InputError(
                "--max-drop is a share of the control's mean, such as 5%, "
                f"or points of a score, such as 0.02; not {text!r}"
            )
        return cls(amount, relative)

    def is_exceeded(self, control: float, treatment: float) -> bool:
        return control - treatment > self.amount * (control if self.relative else 1) + TOLERANCE

    def __str__(self) -> str:
        return f"{self.amount * 100:g}%" if self.relative else f"{self.amount:g}"


@dataclass(frozen=True)
class Breakage:
    """The queries that have something relevant in only one side's top `k`.

    `broken` have it in the control's, `fixed` in the treatment's. Where a query has no judgments,
    any result counts. `overlaps` has the share of each query's first page that both sides have.
    """

    k: int
    broken: tuple[str, ...]
    fixed: tuple[str, ...]
    beyond_jitter: bool
    overlaps: Mapping[str, float]

    @property
    def is_offset(self) -> bool:
        return len(self.fixed) >= _LIKE_GAIN * len(self.broken)


def find_breakage(
    judgments: Judgments,
    control: Mapping[str, Answer],
    treatment: Mapping[str, Answer],
    measures: Sequence[Measure],
) -> Breakage:
    lead = _first_page(measures)
    k = max(lead.k or TOP, FULL_ANSWER)
    runs = [Run(judgments, {lead.stage: answers}) for answers in (control, treatment)]
    view = View.of(lead, judgments, runs)._replace(depth=min(k, TOP))
    # Queries without judgments count too, so the rankings are read without scores.
    view = view._replace(measure=Measure(OVERLAP, stage=lead.stage))
    before, after = ([rank(run, judgments, view)] for run in runs)
    change = Comparison.of(before, after)
    ids, judged = [judgments.query_ids[at] for at in change.at], scorable(judgments)[change.at]

    def relevant(answers: Mapping[str, Answer]) -> Flags:
        places = np.zeros((k, change.size), np.bool_)
        for at, query in enumerate(ids):
            answer = answers[query]
            flags = (
                relevant_hits(judgments, query, answer, lead)
                if judged[at]
                else [True] * len(answer.ids)
            )
            places[: len(flags), at] = flags[:k]
        return places

    old, new = relevant(control), relevant(treatment)
    broken, fixed = _stop_working(change, old, new), _stop_working(change, new, old)
    chances = np.where(old, _jitter(change, ~broken, k)[:, None], 1).prod(axis=0)
    unlikely = _is_unlikely(chances[broken].tolist(), chances[old.any(axis=0)].tolist())
    overlaps = dict(zip(ids, change.overlaps.tolist(), strict=True))
    return Breakage(
        k, tuple(compress(ids, broken)), tuple(compress(ids, fixed)), unlikely, overlaps
    )


def _first_page(measures: Sequence[Measure]) -> Measure:
    """The deepest measure that stays within the first page, or else the shallowest."""
    ordered = sorted(measures, key=lambda measure: measure.k or TOP)
    return [ordered[0], *(m for m in ordered if (m.k or TOP) <= TOP)][-1]


def _stop_working(change: Comparison, old: Flags, new: Flags) -> Flags:
    """A result that slips off the end of much the same answer is a tie broken the other way."""
    is_real = (2 * old.argmax(axis=0) < len(old)) | (change.overlaps < 0.5)
    flags: Flags = old.any(axis=0) & ~new.any(axis=0) & is_real
    return flags


def _jitter(change: Comparison, queries: Flags, k: int) -> Floats:
    """By rank, the chance that jitter takes a hit out of the top: as often as it brings one in.

    Arrivals are counted, as a loss of documents brings them only at the end. Where most results
    differ, the two sides are not one system with jitter, and the chance is 0.
    """
    entered, seen = (one[:, queries].sum(axis=1) for one in (change.entered, change.new != NOTHING))
    overall = entered.sum() / max(seen.sum(), 1)
    if overall > 0.5:
        return np.zeros(k)
    chances: Floats = np.maximum.accumulate((entered + overall) / (seen + 1))
    return chances[np.minimum(np.arange(k), TOP - 1)]


def _is_unlikely(broken: Sequence[float], working: Sequence[float]) -> bool:
    """Whether, for any n, the n safest of the broken queries are too many to be jitter.

    Both lists hold each query's chance to break by jitter.
    """
    ordered = sorted(working)
    expected = list(accumulate(ordered, initial=_ASTRAY if any(ordered) else 0.0))
    return any(
        _poisson_tail(expected[bisect_right(ordered, chance)], count) < _BY_CHANCE
        for count, chance in enumerate(sorted(broken), start=1)
    )


def _poisson_tail(expected: float, count: int) -> float:
    """An upper bound on the chance of `count` events or more, close where that is small."""
    if expected >= count:
        return 1.0
    if expected <= 0:
        return 0.0
    exactly = math.exp(count * math.log(expected) - expected - math.lgamma(count + 1))
    return exactly / (1 - expected / (count + 1))
