"""Merging several files' queries and grades. Where they disagree, the earlier file wins."""

from collections.abc import Sequence

from monitor.judgments.parsed import ParsedFile, ParsedQuery
from monitor.judgments.values import as_seen, folded, quote, quoted_list, unpadded
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Vote
from monitor.text import counted, listed


def merge(files: Sequence[ParsedFile]) -> list[ParsedQuery]:
    """The queries in order of first appearance, each with all of its grades in `grades`."""
    merged: list[ParsedQuery] = []
    index = _QueryIndex()
    # By merged query, each earlier file's name and grades.
    given: dict[int, list[tuple[str, dict[str, float]]]] = {}
    for position, parsed in enumerate(files, 1):
        # A file's queries are matched with those of earlier files only, never with each other.
        entries = parsed.entries.values()
        matches = [(entry, index.find(entry, parsed) if merged else None) for entry in entries]
        _check_texts(parsed, matches)
        conflicts = []
        for entry, earlier in matches:
            graded = parsed.path.name, entry.grades
            if earlier is None:
                merged.append(entry)
            else:
                conflicts += _add_conflicts(earlier, [*given[id(earlier)], graded])
                _merge_into(earlier, entry)
            if position < len(files):
                index.add(entry, earlier or entry)
                given.setdefault(id(earlier or entry), []).append(graded)
        if conflicts:
            parsed.note(
                f"an earlier file, which wins, gives other grades to "
                f"{counted(len(conflicts), 'pair')}: {listed(conflicts)}. "
                "The rating page and `judgments export` show them all"
            )
    for entry in merged:
        if entry.derived_grades:
            entry.origins = {d: one for d, one in entry.origins.items() if d not in entry.grades}
            entry.grades = _earlier_first(entry.grades, entry.derived_grades)
    return merged


def _add_conflicts(kept: ParsedQuery, files: Sequence[tuple[str, dict[str, float]]]) -> list[str]:
    """Records the grades of the last file that lose to an earlier one's, and describes them."""
    lost = {doc: one for doc, one in files[-1][1].items() if kept.grades.get(doc, one) != one}
    for doc in lost:
        kept.conflicts[doc] = tuple(Vote(by, grades[doc]) for by, grades in files if doc in grades)
    return [
        f"{quote(doc)} for {quote(kept.name)} ({grade:g} here, {kept.grades[doc]:g} there)"
        for doc, grade in lost.items()
    ]


class _QueryIndex:
    """The queries of earlier files, by id and by text."""

    def __init__(self) -> None:
        self._by_name: dict[str, ParsedQuery] = {}
        self._by_number: dict[str, ParsedQuery] = {}
        self._by_text: dict[str, dict[int, ParsedQuery]] = {}

    def add(self, entry: ParsedQuery, kept: ParsedQuery) -> None:
        self._by_name.setdefault(entry.name, kept)
        if entry.id:
            self._by_number.setdefault(unpadded(entry.id), kept)
        if kept.text:
            self._by_text.setdefault(as_seen(kept.text), {})[id(kept)] = kept

    def find(self, entry: ParsedQuery, parsed: ParsedFile) -> ParsedQuery | None:
        same_text = list(self._by_text.get(as_seen(entry.text), {}).values())
        if entry.id:
            found = self._by_name.get(entry.id) or self._by_number.get(unpadded(entry.id))
            return found or next((other for other in same_text if not other.id), None)
        if len(same_text) > 1:
            message = (
                f"{quote(entry.text)} is the text of the queries "
                f"{quoted_list(other.name for other in same_text)}; "
                "add a query_id column to say which"
            )
            raise InputError(Problem(message, parsed.path))
        return same_text[0] if same_text else self._by_name.get(entry.text)


def _check_texts(parsed: ParsedFile, matches: list[tuple[ParsedQuery, ParsedQuery | None]]) -> None:
    differing = [(a, b) for a, b in matches if b and a.text and b.text and _differ(a, b)]
    unrelated = [(a, b) for a, b in differing if not _words(a) & _words(b) and not parsed.from_pool]
    if not differing:
        return
    entry, earlier = (unrelated or differing)[0]
    clash = f"the query {quote(entry.name)} is {quote(entry.text)} here, but {quote(earlier.text)}"
    fix = 'to join by text instead, set `columns.id` to ""'
    if unrelated:
        raise InputError(
            Problem(f"{clash} in an earlier file; change the id or, {fix}", parsed.path)
        )
    parsed.note(f"{clash} in an earlier file, which wins; {fix}")


def _differ(one: ParsedQuery, other: ParsedQuery) -> bool:
    return as_seen(one.text) != as_seen(other.text)


def _words(entry: ParsedQuery) -> set[str]:
    return set(folded(entry.text).split())


def _merge_into(earlier: ParsedQuery, later: ParsedQuery) -> None:
    earlier.text = earlier.text or later.text
    earlier.passages = tuple(dict.fromkeys(earlier.passages + later.passages))
    earlier.forbid_as(later)
    earlier.fields = later.fields | earlier.fields
    earlier.grades = _earlier_first(earlier.grades, later.grades)
    earlier.derived_grades = _earlier_first(earlier.derived_grades, later.derived_grades)
    earlier.origins = later.origins | earlier.origins


def _earlier_first(earlier: dict[str, float], later: dict[str, float]) -> dict[str, float]:
    return earlier | {doc: grade for doc, grade in later.items() if doc not in earlier}
