"""How the answers changed document by document: what left, what moved and what arrived."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from monitor.diagnosis.ranks import ranks
from monitor.diagnosis.run_pair import Ids, RunPair
from monitor.model.run import Run

# Results lower than this drift in and out of an answer by chance.
_PROMINENT = 5
# Results have kept their order unless this share more of neighbours than usual swapped places.
_IN_ORDER = 0.05
# So many gone documents, confirmed so many times for each that is found, need no other evidence.
_PROOF = 5


class Loss(NamedTuple):
    """The part of the loss that one kind of change explains, by query."""

    by_query: Mapping[str, float]

    @property
    def total(self) -> float:
        return sum(self.by_query.values())

    @property
    def error(self) -> float:
        """How large the total would be if gains and losses were equally likely."""
        return math.sqrt(sum(loss * loss for loss in self.by_query.values()))

    @property
    def worse(self) -> list[str]:
        return [query for query, loss in self.by_query.items() if loss > 0]


class CrossCheck(NamedTuple):
    """What other queries say of the documents that left an answer.

    A document that is not in the index leaves every answer that held it, and each after the first
    counts as `confirmed`. One that some query still returns is `found`, and is in the index.
    """

    confirmed: int
    found: int


def _loss_between(
    first: Mapping[str, float], then: Mapping[str, float], ids: Iterable[str]
) -> Loss:
    return Loss({query: round(first[query] - then[query], 12) for query in ids})


class DocumentChanges:
    """Scores each kind of change by itself: documents leaving, reordering, and arriving.

    By query, `left` holds the documents that were in each normal answer and are not in this one,
    and `gone` those of them that are in no other. The sets hold
    prominent documents: `vanished` are gone, `moved` are still returned somewhere, and `arrived`
    are new to an answer. `entered` holds the queries that those arrived in.
    """

    def __init__(self, pair: RunPair, query_ids: Sequence[str], run: Run | None = None) -> None:
        """With `run`, one of the normal runs takes the place of the later one."""
        self._subject, self._run = pair, run or pair.after
        self._normal = [one for one in pair.normal if one is not run]
        self._returned = pair.returned_in(run) if run else pair.returned
        self.gone: dict[str, list[str]] = {}
        self.vanished: set[str] = set()
        self.moved: set[str] = set()
        self.arrived: set[str] = set()
        self.entered: set[str] = set()
        self.left: dict[str, set[str]] = {}
        self._rankings = {query: self._steps(query) for query in query_ids}

    @cached_property
    def leaving(self) -> Loss:
        return _loss_between(self._subject.was, self._scores[0], self._rankings)

    @cached_property
    def reordering(self) -> Loss:
        return _loss_between(self._scores[0], self._scores[1], self._rankings)

    @cached_property
    def arriving(self) -> Loss:
        return _loss_between(self._scores[2], self._subject.now, self._rankings)

    @cached_property
    def _scores(self) -> list[dict[str, float]]:
        steps = self._rankings.items()
        return [self._subject.score({q: of[step] for q, of in steps}) for step in range(3)]

    def _steps(self, query: str) -> tuple[Ids, Ids, Ids]:
        """The old answer less what is gone; that reordered; the new less what came on top."""
        old, new = self._subject.old_ranking(query), self._subject.rankings(self._run)[query]
        in_old, in_new = set(old), set(new)
        survivors = [doc for doc in new if doc in in_old]
        last = max((at for at, doc in enumerate(old) if doc in in_new), default=-1)
        reach = max((at + 1 for at, doc in enumerate(new) if doc in in_old), default=0)
        on_top = reach - len(survivors)
        # Newcomers above the survivors push as many off the end, and a lower depth cuts off more.
        tail = old[last + 1 :]
        pushed = (
            tail if len(new) < len(old) and self._is_shallow(new) else tail[::-1][:on_top][::-1]
        )
        missing = {doc for doc in old if doc not in in_new}.difference(pushed)
        steady = self.left[query] = self._steady(query, missing)
        gone = steady - self._returned
        self.gone[query] = [doc for doc in dict.fromkeys(old) if doc in gone]

        prominent = steady.intersection(old[: min(last + 1, _PROMINENT)])
        self.vanished |= prominent & gone
        self.moved |= prominent - gone
        arrivals = new[: min(reach, _PROMINENT)]
        if unseen := self._unseen(query, {doc for doc in arrivals if doc not in in_old}):
            self.arrived |= unseen
            self.entered.add(query)

        thinned = tuple(doc for doc in dict.fromkeys(old) if doc not in gone)
        order = iter(dict.fromkeys(survivors))
        reordered = tuple(next(order) if doc in in_new else doc for doc in thinned)
        return thinned, reordered, (*survivors, *pushed, *new[reach:])

    def _is_shallow(self, ranking: Ids) -> bool:
        k = self._subject.measure.k
        return k is not None and len(ranking) >= k

    def _earlier(self, query: str) -> Iterable[Ids]:
        pair = self._subject
        return filter(None, (pair.rankings(run).get(query) for run in self._normal))

    def _steady(self, query: str, docs: set[str]) -> set[str]:
        return docs.intersection(*self._earlier(query)) if docs else docs

    def _unseen(self, query: str, docs: set[str]) -> set[str]:
        return docs.difference(*self._earlier(query)) if docs else docs

    @cached_property
    def _usual(self) -> "DocumentChanges":
        """What changes by itself, from one normal run to the next."""
        pair = self._subject
        if len(pair.normal) < 2:
            return DocumentChanges(pair, ())
        rankings = pair.rankings(run := pair.normal[-1])
        changed = [q for q in pair.query_ids if rankings.get(q, old := pair.old_ranking(q)) != old]
        return DocumentChanges(pair, changed, run)

    @property
    def _others(self) -> int:
        """How many more documents than usual arrived, or left one answer and not another."""
        usual = self._usual
        return max(len(self.arrived) + len(self.moved) - len(usual.arrived) - len(usual.moved), 0)

    @property
    def mostly_vanished(self) -> bool:
        return len(self.vanished) - len(self._usual.vanished) > 2 * self._others

    @property
    def index_shrank(self) -> bool:
        """Whether far more documents vanished than a change of ranking would balance."""
        vanished, others = len(self.vanished), self._others + len(self._usual.vanished)
        return self.mostly_vanished and vanished - others > 2 * math.sqrt(vanished + others)

    @property
    def left_in_order(self) -> bool:
        """Whether documents left and the rest closed up, as opposed to being ranked anew."""
        arrived = len(self.arrived) - len(self._usual.arrived)
        return self._in_order and 2 * max(arrived, 0) < len(self.vanished) + len(self.moved)

    @property
    def may_be_gone(self) -> bool:
        """Whether nothing suggests that the documents that left are still in the index."""
        (confirmed, found), usual = self.cross_check, self._usual.cross_check.found
        by_chance = usual + 2 * math.sqrt(usual + bool(self._usual.left))
        if not self.gone_queries or 2 * (found - by_chance) > confirmed:
            return False
        # Documents leave an index from all answers alike. A filter, or a search that goes astray,
        # takes many from a few, so that the counts vary far more than chance would have them.
        counts = np.array([len(self.gone.get(query, ())) for query in self._subject.query_ids])
        return bool(confirmed > found or counts.var() <= 2 * counts.mean())

    @property
    def are_gone(self) -> bool:
        """Whether the answers show that the index lost documents.

        That leaves the rest in order, unless it changes term statistics or the ranks in a fusion.
        """
        confirmed, found = self.cross_check
        is_proven = min(confirmed / (found + 1), len(self.gone_queries)) >= _PROOF
        return is_proven or (self.index_shrank and self.may_be_gone and self._in_order)

    @property
    def share_gone_earlier(self) -> float:
        """The share of the gone documents that the run before had lost already."""
        pair, gone = self._subject, self.gone_queries.keys()
        return len(gone - pair.returned_in(pair.earlier[-1])) / max(len(gone), 1)

    @cached_property
    def gone_queries(self) -> dict[str, list[str]]:
        """Each gone document, with the queries that lost it: if scored, as a relevant result.

        Those that stood highest come first, as they are the least likely to have just slipped out.
        """
        queries: dict[str, list[str]] = defaultdict(list)
        pair = self._subject
        places = [
            (pair.old_ranking(query).index(doc), doc, query)
            for query, docs in self.gone.items()
            for doc in docs
        ]
        for _, doc, query in sorted(places):
            queries[doc] += [query] if not pair.scored or pair.is_relevant(query, doc) else []
        return queries

    @cached_property
    def cross_check(self) -> CrossCheck:
        left = Counter(doc for docs in self.left.values() for doc in docs)
        found = left.keys() & self._returned
        return CrossCheck(sum(left[doc] - 1 for doc in left.keys() - found), len(found))

    @cached_property
    def _in_order(self) -> bool:
        usual = [self._swapped(run) for run in self._normal[-3:]]
        return self._swapped(self._run) - max(usual, default=0.0) < _IN_ORDER

    def _swapped(self, run: Run) -> float:
        pair, swaps = self._subject, list[bool]()
        for query in pair.query_ids:
            now = ranks(pair.rankings(run).get(query, ()))
            kept = [now[doc] for doc in pair.old_ranking(query) if doc in now]
            swaps += [first > second for first, second in pairwise(kept)]
        return sum(swaps) / max(len(swaps), 1)
