"""Answers that broke as a whole: empty, cut short, renamed, or meant for another query."""

import re
from collections import Counter, defaultdict
from functools import cached_property

from monitor.diagnosis.findings import Cause
from monitor.diagnosis.subject import Ranking, Subject, returned
from monitor.slo.regression.trial import FULL_ANSWER

_COMPARED = 10
_ID_PARTS = re.compile(r"[^\W\d_]+|\d+")


class Shapes:
    """`queries` holds the changed queries by the way they broke; None is for ordinary changes."""

    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self.queries: dict[Cause | None, list[str]] = defaultdict(list)
        for query in subject.query_ids:
            old, new = subject.old_ranking(query), subject.ranking(query)
            if old != new:
                self.queries[self._shape(query, old, new)].append(query)
        self._notice_reindexing()
        self._notice_losses()

    def _shape(self, query: str, old: Ranking, new: Ranking) -> Cause | None:
        subject = self._subject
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
        cut = len(new) < len(subject.top(old))
        if cut and 2 * len(set(old[: len(new)]).intersection(new)) > len(new):
            missing = len(subject.top(old)) - len(new)
            full = len(old) >= self._depth
            return Cause.SHORT_ANSWERS if missing > 1 and (full or missing > len(new)) else None
        return None

    def _is_renamed(self, query: str, old: Ranking, new: Ranking) -> bool:
        """Whether a relevant document's place now holds a stranger with a similar id."""
        subject = self._subject
        kept = set(new)
        lost = [d for d in subject.top(old) if d not in kept and subject.is_relevant(query, d)]
        strangers = [_parts(doc) for doc in new[:_COMPARED] if lost and doc not in self.known]
        originals = map(_parts, lost[:_COMPARED] if strangers else ())
        return any(_resembles(doc, other) for doc in originals for other in strangers)

    def _is_crossed(self, query: str, old: Ranking, new: Ranking) -> bool:
        top = set(new[:_COMPARED])
        if len(top) < FULL_ANSWER or 5 * len(top.intersection(old)) > len(top):
            return False
        # A filler that pads many answers says nothing about whose answer this is.
        owners = [
            self._owners[doc] for doc in top if len(self._owners.get(doc, ())) in range(1, 50)
        ]
        votes = Counter(owner for found in owners for owner in found if owner != query)
        return 3 * max(votes.values(), default=0) >= 2 * len(top)

    def _notice_reindexing(self) -> None:
        """Most answers made wholly of ids never seen before have been given new ones."""
        subject = self._subject
        changed = [*self.queries[Cause.DIFFERENT_RESULTS], *self.queries[None]]
        strange = {query for query in changed if self.known.isdisjoint(subject.ranking(query))}
        answered = sum(bool(subject.ranking(query)) for query in subject.query_ids)
        if 2 * (len(strange) + len(self.queries[Cause.IDS_CHANGED])) <= answered:
            return
        for shape in (Cause.DIFFERENT_RESULTS, None):
            self.queries[Cause.IDS_CHANGED] += [q for q in self.queries[shape] if q in strange]
            self.queries[shape] = [q for q in self.queries[shape] if q not in strange]

    def _notice_losses(self) -> None:
        """An answer did not break by itself if its documents left sound answers too."""
        subject = self._subject
        shapes = (Cause.EMPTY_ANSWERS, Cause.SHORT_ANSWERS, Cause.DIFFERENT_RESULTS)
        if not any(self.queries[shape] for shape in shapes):
            return
        in_sound = {doc for query in self.queries[None] for doc in subject.old_ranking(query)}
        for shape in shapes:
            suspects, self.queries[shape] = self.queries[shape], []
            for query in suspects:
                missing = set(subject.old_ranking(query)).difference(subject.ranking(query))
                lost = missing.isdisjoint(subject.returned) and not missing.isdisjoint(in_sound)
                self.queries[None if lost else shape].append(query)

    @cached_property
    def known(self) -> set[str]:
        """Documents that were returned before, or are judged for any query."""
        subject = self._subject
        assert subject.before is not None
        return returned(subject.before).union(*subject.judgments.grades.values())

    @cached_property
    def _depth(self) -> int:
        return max(len(self._subject.old_ranking(query)) for query in self._subject.query_ids)

    @cached_property
    def _owners(self) -> dict[str, list[str]]:
        subject, owners = self._subject, defaultdict(list)
        assert subject.before is not None
        for query, answer in subject.before.answers[subject.measure.stage].items():
            for doc in answer.ids[:_COMPARED]:
                owners[doc].append(query)
        return owners


def _resembles(old: str, new: str) -> bool:
    return bool(old.strip() and new.strip()) and (old in new or new in old)


def _parts(doc: str) -> str:
    """An id without case, padding and punctuation, so that `KB_007#2` holds `kb-7`."""
    parts = (part.lstrip("0") or "0" for part in _ID_PARTS.findall(doc.casefold()))
    return f" {' '.join(parts)} "
