"""Judgments laid out in arrays, and rankings joined to them.

Only the judged hits are kept, end to end with no padding, so the cost follows the number of ids
however unequal the rankings' lengths.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain, count, islice, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.model.answers import Floats
from monitor.model.judgments import is_relevant

Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


class Hits(NamedTuple):
    """Judged documents in rankings, ordered by query and then by rank, which starts at 1.

    `entry` is a place in the index's arrays. `returned` is each ranking's length.
    """

    query: Ints
    rank: Ints
    entry: Ints
    returned: Ints

    def only(self, keep: Flags) -> "Hits":
        at = keep.nonzero()[0]
        return Hits(self.query[at], self.rank[at], self.entry[at], self.returned)

    def top(self, k: int | None) -> "Hits":
        return self if k is None else self.only(self.rank <= k)

    def total(self, weights: Floats | None = None) -> Floats:
        """For each query, the sum of its hits' weights, or their number."""
        return np.bincount(self.query, weights, len(self.returned)).astype(np.float64, copy=False)

    def ordinals(self) -> Ints:
        """For each hit, how many of its query's hits stand at its rank or above."""
        sizes = np.bincount(self.query, minlength=len(self.returned))
        return np.arange(1, len(self.query) + 1) - _starts(sizes)[self.query]


class Index:
    """Every judgment as one entry in flat arrays, query after query."""

    def __init__(self, grades: Sequence[Mapping[str, float]], relevant_from: float | None) -> None:
        sizes = _lengths(grades)
        self._finders = [dict(zip(judged, count(1))).get for judged in grades]
        self._starts = _starts(sizes)
        self._fits_a_byte = sizes.max(initial=0) <= 255
        self._sizes = sizes
        self.query = np.repeat(np.arange(len(grades)), sizes)
        self.grade = np.fromiter(chain.from_iterable(g.values() for g in grades), np.float64)
        levels, level = np.unique(self.grade, return_inverse=True)
        self.relevant = np.array([is_relevant(g, relevant_from) for g in levels], np.bool_)[level]
        self.relevant_count = self.count(self.relevant)
        self.scorable = self.relevant_count > 0
        self._best_gains: dict[tuple[bool, int | None], Floats] = {}

    def count(self, entries: Flags) -> Floats:
        """For each query, how many of its entries are flagged."""
        return np.bincount(self.query, entries, len(self._sizes)).astype(np.float64, copy=False)

    def join(self, rankings: Sequence[Sequence[str]], depth: int | None) -> Hits:
        """The judged hits down to `depth`, given a ranking for each query in order."""
        returned = _lengths(rankings)
        read: Iterable[Iterable[str]] = rankings
        if depth is not None and returned.max(initial=0) > depth:
            read, returned = map(islice, rankings, repeat(depth)), np.minimum(returned, depth)
        # The one step that touches every id. It runs no Python code, and bytes() is the fastest
        # way to drain it.
        lookups = chain.from_iterable(map(map, self._finders, read, repeat(repeat(0))))  # type: ignore[arg-type]
        places = (
            np.frombuffer(bytes(lookups), np.uint8)
            if self._fits_a_byte
            else np.fromiter(lookups, np.int32, returned.sum())
        )
        at = (places != 0).nonzero()[0]
        starts = _starts(returned)
        query = np.repeat(np.arange(len(starts)), np.diff(at.searchsorted(starts), append=len(at)))
        entry = self._starts[query] + places[at] - 1
        return self._without_repeats(Hits(query, at - starts[query] + 1, entry, returned))

    def _without_repeats(self, hits: Hits) -> Hits:
        first_rank = np.full(len(self.grade), np.iinfo(np.intp).max)
        np.minimum.at(first_rank, hits.entry, hits.rank)
        first = first_rank[hits.entry] == hits.rank
        return hits if first.all() else hits.only(first)

    @cached_property
    def ideal(self) -> Hits:
        """Each query's judged documents, from the highest grade down."""
        rank = np.arange(1, len(self.query) + 1) - self._starts[self.query]
        return Hits(self.query, rank, np.lexsort((-self.grade, self.query)), self._sizes)

    @cached_property
    def rejected(self) -> Flags:
        """Judged not relevant. For trec_eval's bpref a negative grade is no judgment."""
        return ~self.relevant & (self.grade >= 0)

    @cached_property
    def _linear_gain(self) -> Floats:
        return np.maximum(self.grade, 0)

    @cached_property
    def _exponential_gain(self) -> Floats:
        # 2**grade - 1, over 2**(the query's top grade): nDCG is the same, and click counts used
        # as grades do not overflow.
        grade, top = self._linear_gain, np.zeros(len(self._sizes))
        np.maximum.at(top, self.query, grade)
        gain: Floats = np.exp2(grade - top[self.query]) * -np.expm1(-grade * np.log(2))
        return gain

    def discounted_gain(self, hits: Hits, exponential: bool) -> Floats:
        gain = self._exponential_gain if exponential else self._linear_gain
        return hits.total(gain[hits.entry] / np.log2(hits.rank + 1))

    def best_gain(self, k: int | None, exponential: bool) -> Floats:
        if (exponential, k) not in self._best_gains:
            self._best_gains[exponential, k] = self.discounted_gain(self.ideal.top(k), exponential)
        return self._best_gains[exponential, k]


def _lengths(items: Sequence[Mapping[str, float] | Sequence[str]]) -> Ints:
    return np.fromiter(map(len, items), np.intp, len(items))


def _starts(sizes: Ints) -> Ints:
    return sizes.cumsum() - sizes
