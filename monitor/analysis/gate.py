"""Whether a treatment may ship: searches that stopped working, and a limit on the drop."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from monitor.diagnosis.hits import judged_by_text, relevant_hits
from monitor.model.answer import Answer, Outcome
from monitor.model.errors import InputError
from monitor.model.judgments import Judgments
from monitor.model.measure import Floats, Measure
from monitor.scoring.answers import scorable
from monitor.scoring.statistics import TOLERANCE

# Users read the first page, and two or three results at the least.
_FIRST_PAGE, _FEWEST = 10, 3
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
    any result counts. `overlaps` has the share of each query's top that both sides have.
    """

    k: int
    broken: tuple[str, ...]
    fixed: tuple[str, ...]
    beyond_jitter: bool
    overlaps: Mapping[str, float]

    @property
    def is_offset(self) -> bool:
        return len(self.fixed) >= _LIKE_GAIN * len(self.broken)


class _Top(NamedTuple):
    """The top of an answer: what its hits are known by, and the places of the relevant ones."""

    keys: Sequence[str]
    relevant: Sequence[int]


def find_breakage(
    judgments: Judgments,
    control: Mapping[str, Answer],
    treatment: Mapping[str, Answer],
    measures: Sequence[Measure],
) -> Breakage:
    lead = _first_page(measures)
    k = max(lead.k or _FIRST_PAGE, _FEWEST)
    tops = {
        query: (
            _top(judgments, query, control[query], lead, k, judged=judged),
            _top(judgments, query, treatment[query], lead, k, judged=judged),
        )
        for query, judged in zip(judgments.query_ids, scorable(judgments), strict=True)
        if all(query in side and side[query].outcome == Outcome.OK for side in (control, treatment))
    }
    broken = [query for query, (old, new) in tops.items() if _stops_working(old, new, k)]
    fixed = [query for query, (old, new) in tops.items() if _stops_working(new, old, k)]
    turnover = _turnover([tops[query] for query in tops.keys() - broken], k)
    chances = {q: turnover[old.relevant].prod() for q, (old, _) in tops.items() if old.relevant}
    unlikely = _is_unlikely([chances[query] for query in broken], list(chances.values()))
    overlaps = {query: overlap(old.keys, new.keys) for query, (old, new) in tops.items()}
    return Breakage(k, tuple(broken), tuple(fixed), unlikely, overlaps)


def overlap(old: Sequence[str], new: Sequence[str]) -> float:
    return len(set(old) & set(new)) / max(len(set(old)), len(set(new)), 1) if old or new else 1.0


def _first_page(measures: Sequence[Measure]) -> Measure:
    """The deepest measure that stays within the first page, or else the shallowest."""
    ordered = sorted(measures, key=lambda measure: measure.k or _FIRST_PAGE)
    return [ordered[0], *(m for m in ordered if (m.k or _FIRST_PAGE) <= _FIRST_PAGE)][-1]


def _top(
    judgments: Judgments, query: str, answer: Answer, measure: Measure, k: int, *, judged: bool
) -> _Top:
    by_text = judged_by_text(judgments, query, measure) or not judged
    keys = (answer.keys if by_text else answer.ids)[:k]
    flags = relevant_hits(judgments, query, answer, measure) if judged else [True] * len(keys)
    return _Top(keys, [at for at, relevant in enumerate(flags[:k]) if relevant])


def _stops_working(old: _Top, new: _Top, k: int) -> bool:
    if not old.relevant or new.relevant:
        return False
    # A result that slips off the end of much the same answer is a tie broken the other way.
    return 2 * old.relevant[0] < k or overlap(old.keys, new.keys) < 0.5


def _turnover(pairs: Sequence[tuple[_Top, _Top]], k: int) -> Floats:
    """By rank, the chance that jitter takes a hit out of the top: as often as it brings one in.

    Arrivals are counted, as a loss of documents brings them only at the end. Where most results
    differ, the two sides are not one system with jitter, and the chance is 0.
    """
    arrived, seen = np.zeros(k), np.zeros(k)
    for old, new in pairs:
        known = set(old.keys)
        arrived[: len(new.keys)] += [key not in known for key in new.keys]
        seen[: len(new.keys)] += 1
    overall = arrived.sum() / max(seen.sum(), 1)
    if overall > 0.5:
        return np.zeros(k)
    return np.maximum.accumulate((arrived + overall) / (seen + 1))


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
