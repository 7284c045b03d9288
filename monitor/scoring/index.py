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

from monitor.model.judgments import is_relevant
from monitor.model.measure import Floats

Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]


class Hits(NamedTuple):
    """Judged documents in rankings, ordered by query and then by rank, which starts at 1.

    `entry` is a place in the index's arrays. `returned` is each ranking's length, and none is
    longer than `deepest`.
    """

    query: Ints
    rank: Ints
    entry: Ints
    returned: Ints
    deepest: int

    def only(self, keep: Flags) -> "Hits":
        at = keep.nonzero()[0]
        if len(at) == len(keep):
            return self
        return Hits(self.query[at], self.rank[at], self.entry[at], self.returned, self.deepest)

    def top(self, k: int | None) -> "Hits":
        return self if k is None or k >= self.deepest else self.only(self.rank <= k)

    def total(self, weights: Floats | Flags | None = None) -> Floats:
        """For each query, the sum of its hits' weights, or their number."""
        return np.bincount(self.query, weights, len(self.returned)).astype(np.float64, copy=False)

    def ordinals(self) -> Ints:
        """For each hit, how many of its query's hits stand at its rank or above."""
        return np.arange(1, len(self.query) + 1) - _starts(np.bincount(self.query))[self.query]


class Index:
    """Every judgment as one entry in flat arrays, query after query."""

    def __init__(self, grades: Sequence[Mapping[str, float]], relevant_from: float | None) -> None:
        sizes = _lengths(grades)
        self._place_finders = [dict(zip(judged, count(1))).get for judged in grades]
        self._before = _starts(sizes) - 1  # Plus a place, this gives an entry.
        self._sizes = sizes
        self._numbers = np.arange(len(grades))
        self.query = self._numbers.repeat(sizes)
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
        deepest = int(returned.max(initial=0))
        if depth is not None and deepest > depth:
            read = map(islice, rankings, repeat(depth))
            returned, deepest = np.minimum(returned, depth), depth
        places = self._look_up(read)
        at = (places != 0).nonzero()[0]
        query = self._numbers.repeat(returned)[at]
        rank = at - (_starts(returned) - 1)[query]
        entry = self._before[query] + places[at]
        return self._without_repeats(Hits(query, rank, entry, returned, deepest))

    def _without_repeats(self, hits: Hits) -> Hits:
        """A repeated id keeps its slot and earns nothing."""
        found = np.zeros(len(self.grade), np.bool_)
        found[hits.entry] = True
        if np.count_nonzero(found) == len(hits.entry):
            return hits
        first_rank = np.full(len(self.grade), hits.deepest)
        np.minimum.at(first_rank, hits.entry, hits.rank)
        return hits.only(first_rank[hits.entry] == hits.rank)

    def _look_up(self, rankings: Iterable[Iterable[object]]) -> Ints:
        """Each id's place among its query's judgments, counted from 1; 0 if it has none."""
        # The one step that touches every id. The f-string costs next to nothing for text, and
        # lets the number 42 match "42".
        places = [
            place_of(f"{doc}", 0)
            for place_of, ranking in zip(self._place_finders, rankings, strict=True)
            for doc in ranking
        ]
        return np.fromiter(places, np.intp, len(places))

    @cached_property
    def ideal(self) -> Hits:
        """Each query's judged documents, from the highest grade down."""
        rank = np.arange(len(self.query)) - self._before[self.query]
        entry = np.lexsort((-self.grade, self.query))
        return Hits(self.query, rank, entry, self._sizes, int(self._sizes.max(initial=0)))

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
        discounts = np.log2(np.arange(1.0, hits.deepest + 2))
        return hits.total(gain[hits.entry] / discounts[hits.rank])

    def best_gain(self, k: int | None, exponential: bool) -> Floats:
        if (exponential, k) not in self._best_gains:
            self._best_gains[exponential, k] = self.discounted_gain(self.ideal.top(k), exponential)
        return self._best_gains[exponential, k]


def _lengths(items: Sequence[Mapping[str, float] | Sequence[str]]) -> Ints:
    return np.fromiter(map(len, items), np.intp, len(items))


def _starts(sizes: Ints) -> Ints:
    starts: Ints = sizes.cumsum() - sizes
    return starts
