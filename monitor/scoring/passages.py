"""Matching a query's hits with its passages, by their text alone. No text is matched twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from operator import or_
from typing import NamedTuple

from monitor.model.judgments import Judgments, Passage
from monitor.scoring.cache import per_judgments
from monitor.scoring.overlap import Overlap, Pattern, bits, boilerplate, stretches
from monitor.scoring.text import letter_offsets, letters

# What each query remembers: a few answers, and a few answers' worth of hits.
_ANSWERS_KEPT = 4
_FEWEST_HITS_KEPT = 32


class Match(NamedTuple):
    """How one answer meets a query's passages.

    `relevant` has a flag for each hit. For each passage, `covered` has the share of it that the
    hits hold down to each rank, from 0 for no hit; `found_at` is the rank at which that reaches
    a half, or 0.
    """

    relevant: tuple[bool, ...]
    covered: tuple[tuple[float, ...], ...]
    found_at: tuple[int, ...]

    def shares(self, k: int | None = None) -> list[float]:
        """The share of each passage that the top k hold between them."""
        rank = -1 if k is None or k > len(self.relevant) else k
        return [shares[rank] for shares in self.covered]

    def coverage(self, k: int | None = None) -> float:
        return sum(self.shares(k)) / len(self.covered) if self.covered else 0.0


@dataclass(frozen=True)
class MarkedText:
    """A piece of a passage, which the hits hold or lack."""

    text: str
    found: bool


def match_answer(judgments: Judgments, query_id: str, texts: Sequence[str]) -> Match:
    """How hits with these texts, in this order, meet the query's passages."""
    matcher = matchers(judgments).get(query_id)
    return matcher.match(tuple(texts)) if matcher else Match((False,) * len(texts), (), ())


def marked_passages(
    judgments: Judgments, query_id: str, texts: Sequence[str]
) -> list[list[MarkedText]]:
    """Each of the query's passages, cut into the parts that these hits hold and lack."""
    matcher = matchers(judgments).get(query_id)
    return matcher.mark(tuple(texts)) if matcher else []


class Matcher:
    """Matches answers with one query's passages.

    It remembers results under the texts' hashes, so that it keeps no text alive.
    """

    def __init__(self, passages: Sequence[Passage], boilerplate: Sequence[int]) -> None:
        self._passages = passages
        self._patterns = [Pattern(passage) for passage in passages]
        self._boilerplate = boilerplate
        self._answers: dict[int, Match] = {}
        self._hits: dict[int, tuple[Overlap | None, ...]] = {}
        self._no_overlap = (None,) * len(passages)
        self._most_hits = _FEWEST_HITS_KEPT

    def match(self, texts: tuple[str, ...]) -> Match:
        if (match := self._answers.get(key := hash(texts))) is None:
            if len(self._answers) >= _ANSWERS_KEPT:
                self._answers = {}
            match = self._answers[key] = self._match(texts)
        return match

    def mark(self, texts: tuple[str, ...]) -> list[list[MarkedText]]:
        marked = []
        for number, overlaps in enumerate(self._overlaps(texts)):
            pattern, text = self._patterns[number], self._passages[number].text
            found = self._found(number, overlaps, texts, self._counted(number, overlaps))[-1]
            if found in (0, pattern.all):
                marked.append([MarkedText(text, bool(found))])
            else:
                marked.append(list(_parts(text, found)))
        return marked

    def _match(self, texts: tuple[str, ...]) -> Match:
        relevant, covered, found_at = [False] * len(texts), [], []
        for number, overlaps in enumerate(self._overlaps(texts)):
            counted = self._counted(number, overlaps)
            size = counted.bit_count()
            for at, overlap in enumerate(overlaps):
                if overlap and (shared := (overlap.found & counted).bit_count()):
                    hit_size = overlap.hit_size - (overlap.found & ~counted).bit_count()
                    relevant[at] |= 2 * shared >= min(size, hit_size)
            found = self._found(number, overlaps, texts, counted)
            shares = tuple([(part & counted).bit_count() / size if part else 0.0 for part in found])
            covered.append(shares)
            found_at.append(sum(share < 0.5 for share in shares) if shares[-1] >= 0.5 else 0)
        return Match(tuple(relevant), tuple(covered), tuple(found_at))

    def _overlaps(self, texts: tuple[str, ...]) -> list[Sequence[Overlap | None]]:
        """For each passage, what each hit shares with it."""
        self._most_hits = max(self._most_hits, _ANSWERS_KEPT * len(texts))
        known = self._hits
        if new := [(text, letters(text)) for text in texts if hash(text) not in known]:
            if len(known) + len(new) > self._most_hits:
                known = self._hits = {key: known[key] for key in map(hash, texts) if key in known}
            by_hit = zip(*[pattern.overlaps(new) for pattern in self._patterns], strict=True)
            for (text, _), overlaps in zip(new, by_hit, strict=True):
                known[hash(text)] = overlaps if any(overlaps) else self._no_overlap
        by_passage = zip(*[known[hash(text)] for text in texts], strict=True)
        return list(by_passage) if texts else [()] * len(self._patterns)

    def _counted(self, number: int, overlaps: Sequence[Overlap | None]) -> int:
        """The letters of a passage that are its own, or all if it has next to none."""
        pattern = self._patterns[number]
        own = pattern.all & ~self._boilerplate[number]
        if len(forked := [overlap for overlap in overlaps if overlap and overlap.forks]) > 1:
            own &= ~pattern.boilerplate_in(forked)
        return own if 2 * own.bit_count() >= pattern.shortest_run else pattern.all

    def _found(
        self, number: int, overlaps: Sequence[Overlap | None], texts: Sequence[str], counted: int
    ) -> list[int]:
        """The letters of a passage that the hits hold down to each rank, from 0."""
        pattern = self._patterns[number]
        own = [overlap.found if overlap and overlap.found & counted else 0 for overlap in overlaps]
        found = list(accumulate(own, or_, initial=0))
        if found[-1] in (0, pattern.all) or not (gaps := pattern.short_gaps(found[-1])):
            return found
        hits = list(map(letters, texts))
        for start, end in gaps:
            fills = (pattern.fills(start, end, hit) for hit in hits)
            if rank := next((rank for rank, yes in enumerate(fills, 1) if yes), 0):
                found[rank:] = [part | bits(start, end - start) for part in found[rank:]]
        return found


def _parts(text: str, found: int) -> Iterator[MarkedText]:
    offsets = [0, *letter_offsets(text)[1:], len(text)]
    cuts = [0, *(offsets[edge] for edge in chain.from_iterable(stretches(found))), len(text)]
    for number, (start, end) in enumerate(pairwise(cuts)):
        if start < end:
            yield MarkedText(text[start:end], number % 2 == 1)


@per_judgments
def matchers(judgments: Judgments) -> Mapping[str, Matcher]:
    """A matcher for each query that has passages."""
    common = boilerplate(chain.from_iterable(judgments.passages.values()))
    return {
        query_id: Matcher(passages, [common.get(passage, 0) for passage in passages])
        for query_id, passages in judgments.passages.items()
    }
