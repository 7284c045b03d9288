"""What one hit shares with one passage: runs of letters, a few words long or more.

A set of a passage's letters is an integer, with bit `n` for letter `n`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, compress, count, pairwise
from typing import NamedTuple

from monitor.model.judgments import Passage
from monitor.scoring.text import WholeText, count_ideographs, letters, sentences

# About four words. A Chinese or Japanese character counts as three letters.
_SHORTEST_RUN = 20
_LETTERS_PER_IDEOGRAPH = 3
# Past this many blocks it is quicker to index the hit than to search it for each.
_MOST_SEARCHES = 200
# Between texts of this many blocks, a run that counts holds two in a row or the last one, or else
# there are many runs. So every other block shows whether they are related, as most are not.
_LONG_BLOCKS = 30
# A block that recurs more often, as in a table, is reached from a rarer one beside it.
_MOST_OCCURRENCES = 6


class _Run(NamedTuple):
    """Letters that are the same from `start` in the passage and from `at` in the hit."""

    start: int
    at: int
    length: int


class _Fork(NamedTuple):
    """A place in the passage before or after which the hit has other text."""

    after: bool
    place: int
    other_text: str


class Overlap(NamedTuple):
    """The letters of a passage that a hit holds, and how many letters the hit has."""

    found: int
    hit_size: int
    forks: tuple[_Fork, ...] = ()


def bits(start: int, length: int) -> int:
    return ((1 << length) - 1) << start


def stretches(found: int) -> Iterator[tuple[int, int]]:
    """The start and end of each stretch of set bits."""
    end = 0
    while found:
        gap = (found & -found).bit_length() - 1
        found >>= gap
        length = (~found & (found + 1)).bit_length() - 1
        found >>= length
        yield end + gap, (end := end + gap + length)


class Pattern:
    """A passage prepared for matching. One of under four words is matched whole, as one letter."""

    __slots__ = ("_block", "_letters", "_whole", "all", "shortest_run", "size")

    def __init__(self, passage: Passage) -> None:
        self._letters = text = letters(passage.text)
        weight = 1 + (_LETTERS_PER_IDEOGRAPH - 1) * count_ideographs(text) / max(len(text), 1)
        # Any run of twice a block's length holds one of the passage's blocks whole.
        self._block = round(_SHORTEST_RUN / 2 / weight)
        self.shortest_run = 2 * self._block
        is_whole = passage.whole or len(text) < self.shortest_run
        self._whole = WholeText(passage.text) if is_whole else None
        self.size = 1 if is_whole else len(text)
        self.all = bits(0, self.size)

    @property
    def is_whole(self) -> bool:
        return self._whole is not None

    def overlaps(self, hits: Sequence[tuple[str, str]]) -> list[Overlap | None]:
        """What each hit shares with the passage, given its text and its letters."""
        if self._whole:
            return [Overlap(1, 1) if self._whole.is_in(text) else None for text, _ in hits]
        text, size = self._letters, self._block
        blocks = [text[start : start + size] for start in range(0, len(text) - size + 1, size)]
        return [self._overlap(hit, blocks) for _, hit in hits]

    def _overlap(self, hit: str, blocks: list[str]) -> Overlap | None:
        text = self._letters
        if text in hit:
            return Overlap(self.all, len(hit))
        if len(hit) >= self._block and (start := text.find(hit)) >= 0:
            return Overlap(bits(start, len(hit)), len(hit))
        edges = self._edges(hit)
        runs = self._runs(hit, blocks)
        if runs and not self._is_chance(runs, len(hit)):
            found = edges | self._between(runs, hit)
            for run in runs:
                found |= bits(run.start, run.length)
            return Overlap(found, len(hit), tuple(self._forks(runs, hit)))
        return Overlap(edges, len(hit)) if edges else None

    def _runs(self, hit: str, blocks: list[str]) -> list[_Run]:
        """The shared runs, in the passage's order."""
        text, size = self._letters, self._block
        holds: Callable[[str], bool] = hit.__contains__
        if len(blocks) > _MOST_SEARCHES:
            grams = (hit[at : at + size] for at in range(len(hit) - size + 1))
            holds = set(blocks).intersection(grams).__contains__
        is_long = min(len(text), len(hit)) >= _LONG_BLOCKS * size
        if is_long and not (any(map(holds, blocks[::2])) or holds(blocks[-1])):
            return []
        runs, reached = [], 0
        for start in compress(count(0, size), map(holds, blocks)):
            if start + size > reached:
                run = _longest_run(text, start, hit, size)
                if run.length >= self.shortest_run:
                    runs.append(run)
                    reached = run.start + run.length
        return self._without_repeats(runs) if len(runs) > 1 else runs

    def _without_repeats(self, runs: list[_Run]) -> list[_Run]:
        """A phrase that the passage repeats is found only as often as the hit has it."""
        kept, used = [], 0
        for run in sorted(runs, key=lambda run: -run.length):
            in_hit = bits(run.at, run.length)
            if (in_hit & ~used).bit_count() >= self._block:
                kept.append(run)
                used |= in_hit
        return sorted(kept)

    def _is_chance(self, runs: list[_Run], hit_size: int) -> bool:
        """Whether the runs are only stock phrases, which any two texts on a subject share.

        Chunking cuts runs at the ends of the passage and of the hit, so there less will do.
        """
        for run in runs:
            opens, closes = run.start == 0, run.start + run.length == self.size
            is_cut = (opens and run.at + run.length == hit_size) or (closes and run.at == 0)
            if is_cut or run.length >= self._block * (3 if opens or closes else 4):
                return False
        return 2 * sum(run.length for run in runs) < min(self.size, hit_size)

    def _edges(self, hit: str) -> int:
        """The passage's first words if the hit ends with them, and its last if it begins so."""
        text, size, found = self._letters, self._block, 0
        at = hit.find(text[:size], -self.shortest_run)
        if at >= 0 and text.startswith(hit[at:]):
            found = bits(0, len(hit) - at)
        at = hit.find(text[-size:], 0, self.shortest_run)
        if at >= 0 and text.endswith(hit[: at + size]):
            found |= bits(self.size - at - size, at + size)
        return found

    def _between(self, runs: list[_Run], hit: str) -> int:
        """Words too few for a run that lie between two insertions, such as footnote marks."""
        reach, found = 2 * self.shortest_run, 0
        opening = _Run(0, max(runs[0].at - reach, 0), 0)
        closing = _Run(self.size, runs[-1].at + runs[-1].length + reach, 0)
        for before, after in pairwise([opening, *runs, closing]):
            gap = self._letters[(start := before.start + before.length) : after.start]
            if 0 < len(gap) < reach and hit.find(gap, before.at + before.length, after.at) >= 0:
                found |= bits(start, len(gap))
        return found

    def _forks(self, runs: list[_Run], hit: str) -> Iterator[_Fork]:
        first, last, least = runs[0], runs[-1], self._block
        if min(first.start, first.at) >= least:
            yield _Fork(False, first.start, hit[max(first.at - 4 * least, 0) : first.at])
        end, hit_end = last.start + last.length, last.at + last.length
        if min(self.size - end, len(hit) - hit_end) >= least:
            yield _Fork(True, end, hit[hit_end : hit_end + 4 * least])

    def short_gaps(self, found: int) -> list[tuple[int, int]]:
        """The stretches beside found text that a chunk's edge may have left too short to match."""
        gaps = stretches(self.all & ~found)
        return [(start, end) for start, end in gaps if end - start < 2 * self.shortest_run]

    def fills(self, start: int, end: int, hit: str) -> bool:
        """Whether a hit, given as letters, holds one of the `short_gaps`."""
        gap = self._letters[start:end]
        return (
            (len(gap) >= self._block and gap in hit)
            or (start == 0 and hit.endswith(gap))
            or (end == self.size and hit.startswith(gap))
            or gap == hit
        )

    def boilerplate_in(self, overlaps: Iterable[Overlap]) -> int:
        """The letters that two hits share with the passage, each beside other text of its own.

        Chunks of the passage's own document go on as the passage does, or stop.
        """
        forks = sorted((fork, one.found) for one in overlaps for fork in one.forks)
        found = 0
        for (one, its_letters), (other, others_letters) in pairwise(forks):
            same_place = one.after == other.after and other.place - one.place < self._block
            if same_place and not _same_text(one, other):
                found |= its_letters & others_letters
        return found


def _same_text(one: _Fork, other: _Fork) -> bool:
    agree = str.startswith if one.after else str.endswith
    return agree(one.other_text, other.other_text) or agree(other.other_text, one.other_text)


def _longest_run(text: str, start: int, hit: str, size: int) -> _Run:
    """The longest run that holds the block of `size` letters at `start`."""
    block, best, at = text[start : start + size], _Run(start, 0, 0), -1
    for _ in range(_MOST_OCCURRENCES):
        if (at := hit.find(block, at + 1)) < 0:
            break
        before = _same_before(text, start, hit, at)
        length = before + size + _same_after(text, start + size, hit, at + size)
        if length > best.length:
            best = _Run(start - before, at - before, length)
    return best


def _same_after(text: str, start: int, hit: str, at: int) -> int:
    """How many letters agree from these places on. The step doubles, and halves on a miss."""
    same, step, most = 0, 1, len(text) - start
    while step:
        if same + step <= most and hit.startswith(
            text[start + same : start + same + step], at + same
        ):
            same, step = same + step, step * 2
        else:
            step //= 4 if step > 3 else 2
    return same


def _same_before(text: str, start: int, hit: str, at: int) -> int:
    same, most = 0, min(start, at)
    while same < most and text[start - same - 1] == hit[at - same - 1]:
        same += 1
    return same


def boilerplate(passages: Iterable[Passage]) -> Mapping[Passage, int]:
    """The letters of each passage that recur in others, in different surroundings.

    Excerpts of one place in a document share sentences too, but their surroundings agree.
    """
    distinct = [passage for passage in dict.fromkeys(passages) if not passage.whole]
    places: defaultdict[str, dict[Passage, tuple[str, int]]] = defaultdict(dict)
    for passage in distinct:
        parts = sentences(passage.text)
        text = "".join(parts)
        for part, start in zip(parts, accumulate(map(len, parts), initial=0), strict=False):
            places[part].setdefault(passage, (text, start))
    found: defaultdict[Passage, int] = defaultdict(int)
    for part, holders in places.items():
        if len(holders) > 1 and _recurs(part, list(holders.values())):
            for passage, (_, start) in holders.items():
                found[passage] |= bits(start, len(part))
    return dict(found)


def _recurs(sentence: str, holders: list[tuple[str, int]]) -> bool:
    """Whether two of the texts that hold a sentence differ before it, or after it."""
    weighted = len(sentence) + (_LETTERS_PER_IDEOGRAPH - 1) * count_ideographs(sentence)
    before = sorted(text[:start][::-1] for text, start in holders)
    after = sorted(text[start:] for text, start in holders)
    return 2 * weighted >= _SHORTEST_RUN and any(
        not b.startswith(a) for side in (before, after) for a, b in pairwise(side)
    )
