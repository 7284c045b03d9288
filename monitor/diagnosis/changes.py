"""How the answers changed between two runs: as a whole, and document by document."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from monitor.diagnosis.run_pair import Ids, RunPair, ok_ranking, returned
from monitor.model.diagnosis import Cause
from monitor.slo.regression.detect import FULL_ANSWER

# Answers are matched with each other by this many top results.
_COMPARED = 10
# Results lower than this drift in and out of an answer by chance.
_PROMINENT = 5
# So many runs before the earlier one show which results come and go by themselves.
_EARLIER_RUNS = 4
_ID_PARTS = re.compile(r"[^\W\d_]+|\d+")


class AnswerFaults:
    """The queries whose answers changed, sorted by the way that they broke.

    In `queries`, None is the key of those with ordinary changes.
    """

    def __init__(self, pair: RunPair) -> None:
        self._subject = pair
        self.queries: dict[Cause | None, list[str]] = defaultdict(list)
        for query in pair.query_ids:
            old, new = pair.old_ranking(query), pair.ranking(query)
            if old != new:
                self.queries[self._fault(query, old, new)].append(query)
        self._find_reindexing()
        self._find_lost_documents()

    def _fault(self, query: str, old: Ids, new: Ids) -> Cause | None:
        pair = self._subject
        if not new:
            return Cause.EMPTY_ANSWERS
        if self._is_renamed(query, old, new):
            return Cause.IDS_CHANGED
        if self._is_crossed(query, old, new):
            return Cause.CROSSED_ANSWERS
        if len(old) < FULL_ANSWER:
            return None
        if set(old).isdisjoint(new):
            return Cause.DIFFERENT_RESULTS
        # When documents leave the index the rest close up, and only the end shows a cut.
        cut = len(new) < len(pair.top(old))
        if cut and 2 * len(set(old[: len(new)]).intersection(new)) > len(new):
            missing = len(pair.top(old)) - len(new)
            full = len(old) >= self._depth
            return Cause.SHORT_ANSWERS if missing > 1 and (full or missing > len(new)) else None
        return None

    def _is_renamed(self, query: str, old: Ids, new: Ids) -> bool:
        """Whether a relevant document's place now holds a new document with a similar id."""
        pair = self._subject
        kept = set(new)
        lost = [d for d in pair.top(old) if d not in kept and pair.is_relevant(query, d)]
        unknown = [_parts(doc) for doc in new[:_COMPARED] if lost and doc not in self.known]
        originals = map(_parts, lost[:_COMPARED] if unknown else ())
        return any(_resembles(doc, other) for doc in originals for other in unknown)

    def _is_crossed(self, query: str, old: Ids, new: Ids) -> bool:
        top = set(new[:_COMPARED])
        if len(top) < FULL_ANSWER or 5 * len(top.intersection(old)) > len(top):
            return False
        # A filler that pads many answers says nothing about whose answer this is.
        owners = [
            self._owners[doc] for doc in top if len(self._owners.get(doc, ())) in range(1, 50)
        ]
        votes = Counter(owner for found in owners for owner in found if owner != query)
        return 3 * max(votes.values(), default=0) >= 2 * len(top)

    def _find_reindexing(self) -> None:
        """Most answers made wholly of ids never seen before have been given new ones."""
        pair = self._subject
        changed = [*self.queries[Cause.DIFFERENT_RESULTS], *self.queries[None]]
        unknown = {query for query in changed if self.known.isdisjoint(pair.ranking(query))}
        answered = sum(bool(pair.ranking(query)) for query in pair.query_ids)
        if 2 * (len(unknown) + len(self.queries[Cause.IDS_CHANGED])) <= answered:
            return
        for fault in (Cause.DIFFERENT_RESULTS, None):
            self.queries[Cause.IDS_CHANGED] += [q for q in self.queries[fault] if q in unknown]
            self.queries[fault] = [q for q in self.queries[fault] if q not in unknown]

    def _find_lost_documents(self) -> None:
        """An answer did not break by itself if its documents left ordinary answers too."""
        pair = self._subject
        faults = (Cause.EMPTY_ANSWERS, Cause.SHORT_ANSWERS, Cause.DIFFERENT_RESULTS)
        if not any(self.queries[fault] for fault in faults):
            return
        in_ordinary = {doc for query in self.queries[None] for doc in pair.old_ranking(query)}
        for fault in faults:
            suspects, self.queries[fault] = self.queries[fault], []
            for query in suspects:
                missing = set(pair.old_ranking(query)).difference(pair.ranking(query))
                lost = missing.isdisjoint(pair.returned) and not missing.isdisjoint(in_ordinary)
                self.queries[None if lost else fault].append(query)

    @cached_property
    def known(self) -> set[str]:
        """Documents that were returned before, or are judged for any query."""
        pair = self._subject
        assert pair.before is not None
        return returned(pair.before).union(*pair.judgments.grades.values())

    @cached_property
    def _depth(self) -> int:
        return max(len(self._subject.old_ranking(query)) for query in self._subject.query_ids)

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        pair, owners = self._subject, defaultdict(list)
        assert pair.before is not None
        for query, answer in pair.before.answers[pair.measure.stage].items():
            for doc in answer.ids[:_COMPARED]:
                owners[doc].append(query)
        return owners


def _resembles(old: str, new: str) -> bool:
    return bool(old.strip() and new.strip()) and (old in new or new in old)


def _parts(doc: str) -> str:
    """An id without case, padding and punctuation, so that `KB_007#2` holds `kb-7`."""
    parts = (part.lstrip("0") or "0" for part in _ID_PARTS.findall(doc.casefold()))
    return f" {' '.join(parts)} "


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


def _loss_between(
    first: Mapping[str, float], then: Mapping[str, float], ids: Sequence[str]
) -> Loss:
    return Loss({query: round(first[query] - then[query], 12) for query in ids})


class DocumentChanges:
    """Scores each kind of change by itself: documents leaving, reordering, and arriving.

    `gone` holds, by query, the documents that left its answer and are in no other. The sets hold
    prominent documents: `vanished` are gone, `moved` are still returned somewhere, and `arrived`
    are new to an answer. `entered` holds the queries that those arrived in.
    """

    def __init__(self, pair: RunPair, query_ids: Sequence[str]) -> None:
        self._subject = pair
        start = pair.before.run_id if pair.before else 0
        self._earlier_runs = [run for run in pair.earlier if run.run_id < start][-_EARLIER_RUNS:]
        self.gone: dict[str, list[str]] = {}
        self.vanished: set[str] = set()
        self.moved: set[str] = set()
        self.arrived: set[str] = set()
        self.entered: set[str] = set()
        steps = {query: self._steps(query) for query in query_ids}
        thinned, reordered, undisturbed = (
            pair.score({query: rankings[step] for query, rankings in steps.items()})
            for step in range(3)
        )
        self.leaving = _loss_between(pair.was, thinned, query_ids)
        self.reordering = _loss_between(thinned, reordered, query_ids)
        self.arriving = _loss_between(undisturbed, pair.now, query_ids)

    def _steps(self, query: str) -> tuple[Ids, Ids, Ids]:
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
        stage = self._subject.measure.stage
        return filter(None, (ok_ranking(run, stage, query) for run in self._earlier_runs))

    def _steady(self, query: str, docs: set[str]) -> set[str]:
        return docs.intersection(*self._earlier(query)) if docs else docs

    def _unseen(self, query: str, docs: set[str]) -> set[str]:
        return docs.difference(*self._earlier(query)) if docs else docs

    @property
    def mostly_vanished(self) -> bool:
        return len(self.vanished) > 2 * (len(self.arrived) + len(self.moved))

    @property
    def index_shrank(self) -> bool:
        """Whether far more documents vanished than a change of ranking would balance."""
        vanished, others = len(self.vanished), len(self.arrived) + len(self.moved)
        return self.mostly_vanished and vanished - others > 2 * math.sqrt(vanished + others)

    @cached_property
    def gone_queries(self) -> dict[str, list[str]]:
        """Each gone document, with the queries that lost a relevant result by it.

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
            queries[doc] += [query] if pair.is_relevant(query, doc) else []
        return queries

    @cached_property
    def gone_counts(self) -> Counter[str]:
        return Counter({doc: len(queries) for doc, queries in self.gone_queries.items()})
