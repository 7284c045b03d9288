"""The ways in which a whole answer can break between two runs."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from monitor.comparison.ranking import FULL_ANSWER
from monitor.diagnosis.ranks import overlap
from monitor.diagnosis.run_pair import Ids, RunPair
from monitor.model.cause import Cause

# Answers are matched with each other by this many top results.
_COMPARED = 10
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
        usual = (pair.rankings(run).get(query, old) for run in pair.normal)
        if any(
            len(one) == len(new) and overlap(one, new) > overlap(old, new) + 0.5 for one in usual
        ):
            return None
        if not new:
            return Cause.EMPTY_ANSWERS
        if not pair.by_text(query) and self._is_renamed(query, old, new):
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
        lost = [doc for doc in pair.top(old) if doc not in kept]
        lost = [doc for doc in lost if not pair.scored or pair.is_relevant(query, doc)]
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
        by_id = (query for query in changed if not pair.by_text(query))
        unknown = {query for query in by_id if self.known.isdisjoint(pair.ranking(query))}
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
        return pair.returned_in(pair.before).union(*pair.judgments.grades.values())

    @cached_property
    def _depth(self) -> int:
        return max(len(self._subject.old_ranking(query)) for query in self._subject.query_ids)

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        pair, owners = self._subject, defaultdict(list)
        assert pair.before is not None
        for query, ranking in pair.rankings(pair.before).items():
            for doc in ranking[:_COMPARED]:
                owners[doc].append(query)
        return owners


def _resembles(old: str, new: str) -> bool:
    return bool(old.strip() and new.strip()) and (old in new or new in old)


def _parts(doc: str) -> str:
    """An id without case, padding and punctuation, so that `KB_007#2` holds `kb-7`."""
    parts = (part.lstrip("0") or "0" for part in _ID_PARTS.findall(doc.casefold()))
    return f" {' '.join(parts)} "
