"""How ordinary answers changed: documents that left, changed order, or arrived on top."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from monitor.diagnosis.subject import Ranking, Subject, ok_ranking

# Results lower than this drift in and out of an answer by chance.
_PROMINENT = 5
_WITNESSES = 4


class Effect(NamedTuple):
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


def _effect(first: Mapping[str, float], then: Mapping[str, float], ids: Sequence[str]) -> Effect:
    return Effect({query: round(first[query] - then[query], 12) for query in ids})


class Moves:
    """Scores each kind of change by itself: documents leaving, reordering, and arriving.

    `gone` holds, by query, the documents that left its answer and are in no other. The sets hold
    prominent documents: `vanished` are gone, `strayed` are still returned somewhere, and `arrived`
    are new to an answer. `entered` holds the queries that those arrived in.
    """

    def __init__(self, subject: Subject, query_ids: Sequence[str]) -> None:
        self._subject = subject
        start = subject.before.run_id if subject.before else 0
        self._witnesses = [run for run in subject.earlier if run.run_id < start][-_WITNESSES:]
        self.gone: dict[str, list[str]] = {}
        self.vanished: set[str] = set()
        self.strayed: set[str] = set()
        self.arrived: set[str] = set()
        self.entered: set[str] = set()
        steps = {query: self._steps(query) for query in query_ids}
        thinned, reordered, undisturbed = (
            subject.score({query: rankings[step] for query, rankings in steps.items()})
            for step in range(3)
        )
        self.leaving = _effect(subject.was, thinned, query_ids)
        self.reordering = _effect(thinned, reordered, query_ids)
        self.arriving = _effect(undisturbed, subject.now, query_ids)

    def _steps(self, query: str) -> tuple[Ranking, Ranking, Ranking]:
        """The old answer less what is gone; that reordered; the new less what came on top."""
        old, new = self._subject.old_ranking(query), self._subject.ranking(query)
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
        steady = self._steady(query, missing)
        gone = steady - self._subject.returned
        self.gone[query] = [doc for doc in dict.fromkeys(old) if doc in gone]

        prominent = steady.intersection(old[: min(last + 1, _PROMINENT)])
        self.vanished |= prominent & gone
        self.strayed |= prominent - gone
        arrivals = new[: min(reach, _PROMINENT)]
        if unseen := self._unseen(query, {doc for doc in arrivals if doc not in in_old}):
            self.arrived |= unseen
            self.entered.add(query)

        thinned = tuple(doc for doc in dict.fromkeys(old) if doc not in gone)
        order = iter(dict.fromkeys(survivors))
        reordered = tuple(next(order) if doc in in_new else doc for doc in thinned)
        return thinned, reordered, (*survivors, *pushed, *new[reach:])

    def _is_shallow(self, ranking: Ranking) -> bool:
        k = self._subject.measure.k
        return k is not None and len(ranking) >= k

    def _earlier(self, query: str) -> Iterable[Ranking]:
        stage = self._subject.measure.stage
        return filter(None, (ok_ranking(run, stage, query) for run in self._witnesses))

    def _steady(self, query: str, docs: set[str]) -> set[str]:
        return docs.intersection(*self._earlier(query)) if docs else docs

    def _unseen(self, query: str, docs: set[str]) -> set[str]:
        return docs.difference(*self._earlier(query)) if docs else docs

    @property
    def mostly_vanished(self) -> bool:
        return len(self.vanished) > 2 * (len(self.arrived) + len(self.strayed))

    @property
    def index_shrank(self) -> bool:
        """Whether far more documents vanished than a change of ranking would balance."""
        vanished, others = len(self.vanished), len(self.arrived) + len(self.strayed)
        return self.mostly_vanished and vanished - others > 2 * math.sqrt(vanished + others)

    @cached_property
    def gone_counts(self) -> Counter[str]:
        """Each gone document, with the number of queries that lost a relevant result by it.

        Those that stood highest come first, as they are the least likely to have just slipped out.
        """
        counts: Counter[str] = Counter()
        subject = self._subject
        places = [
            (subject.old_ranking(query).index(doc), doc, query)
            for query, docs in self.gone.items()
            for doc in docs
        ]
        for _, doc, query in sorted(places):
            counts[doc] += subject.is_relevant(query, doc)
        return counts
