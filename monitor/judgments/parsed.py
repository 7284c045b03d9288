"""The queries and grades read from one file, which every format's reader adds to."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Any

from monitor.files.text import Unquoted
from monitor.judgments.source import AmbiguityError, Candidate, JudgmentSource
from monitor.judgments.values import (
    UnreadableError,
    are_few,
    as_seen,
    fields_of,
    grade_of,
    list_of,
    mapping_of,
    parse_grade,
    quote,
    text_of,
)
from monitor.model.errors import InputError, Problem
from monitor.model.ids import are_canonical, canonical_id
from monitor.model.judgments import LONGEST_PASSAGE, FieldValue, Passage, Vote

Location = tuple[str | int, ...]
Place = int | Location | None

_TEXT = frozenset({str, Unquoted})
_DUPLICATE_POLICIES: dict[str, Callable[[list[float]], float]] = {
    "first": lambda grades: grades[0],
    "last": lambda grades: grades[-1],
    "highest": max,
    "lowest": min,
    "mean": lambda grades: sum(grades) / len(grades),
}


class Origin(StrEnum):
    """Where grades come from, when not from a person. `labelled_by` starts with the value."""

    MODEL = "model-labelled"
    GENERATED = "generated"
    CLICKS = "from clicks"


_ORIGIN = re.compile(
    r"\s*(?:(?P<MODEL>model|llm)|(?P<GENERATED>generated)|(?P<CLICKS>(?:from )?clicks))\b", re.I
)


def origin_of(labelled_by: object) -> Origin | None:
    found = _ORIGIN.match(labelled_by) if isinstance(labelled_by, str) else None
    return Origin[found.lastgroup] if found and found.lastgroup else None


@dataclass(slots=True)
class ParsedQuery:
    """One query as a file gives it, with its grades. Its id or its text may be empty."""

    id: str
    text: str
    fields: dict[str, FieldValue] = field(default_factory=dict)
    grades: dict[str, float] = field(default_factory=dict)
    derived_grades: dict[str, float] = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict)  # of `derived_grades`
    passages: tuple[Passage, ...] = ()
    forbidden: tuple[str, ...] = ()
    forbidden_text: tuple[str, ...] = ()
    conflicts: dict[str, tuple[Vote, ...]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.id or self.text

    def forbid_as(self, other: "ParsedQuery") -> None:
        self.forbidden += other.forbidden
        self.forbidden_text += other.forbidden_text

    def add_fields(self, values: Iterable[tuple[str, object]]) -> None:
        for name, value in values:
            for key, text in fields_of(name, value):
                self.fields.setdefault(key, text)


class ParsedFile:
    """The queries and grades read from one file so far.

    Readers keep `place` current, so that an error can name its line.
    """

    def __init__(self, source: JudgmentSource, path: Path, *, queries_only: bool = False) -> None:
        self.source = source
        self.path = path
        self.queries_only = queries_only
        self.needs_text = True
        self.format = ""
        self.files = [path]
        self.notes: list[Problem] = []
        self.place: Place = None
        self.unreadable_grades: list[Problem] = []
        self.locate: Callable[[Location], int | None] = lambda _: None
        # Where the grades being read come from; None for a person.
        self.origin: Origin | None = None
        self.origins: set[Origin] = set()
        self.grade_words = {word.strip().lower(): grade for word, grade in source.grades.items()}
        self.alternatives: list[Candidate] = []
        # The settings that would read the file as it is being read, with nothing guessed.
        self.choices: Candidate = {}
        # Set for the files that `pool` and `judge` write, which only copy their queries' text.
        self.from_pool = False
        self.retired: set[str] = set()
        self.entries: dict[tuple[str, str], ParsedQuery] = {}
        self._duplicates: dict[
            tuple[int, str], tuple[ParsedQuery, dict[str, float], list[float]]
        ] = {}

    def query(self, query_id: object, text: object) -> ParsedQuery:
        """The query with this id or, without one, with this text."""
        query_id, text = text_of(query_id, "a query's id"), text_of(text, "a query")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        key = (query_id, "" if query_id else as_seen(text))
        entry = self.entries.get(key)
        if entry is None:
            if not query_id and not text:
                raise UnreadableError("the query is missing here; every row or entry needs its own")
            entry = self.entries[key] = ParsedQuery(query_id, text)
        elif text and entry.text != text:
            if entry.text and as_seen(entry.text) != as_seen(text):
                raise UnreadableError(
                    f"the id {quote(query_id)} is given to both {quote(entry.text)} and "
                    f"{quote(text)}; give each query its own, or name the ids' column in "
                    "`columns.id`"
                )
            # Of two spellings that look the same, the plain one names the query.
            entry.text = text if text == as_seen(text) else entry.text or text
        return entry

    def grade_of(self, value: object) -> float | None:
        """The grade that a number or a word stands for in this file, or None for a blank.

        Many people may edit a live source, so a slip in one of its grades is noted and skipped.
        """
        if self.grade_words and (word := str(value).strip().lower()) in self.grade_words:
            return self.grade_words[word]
        try:
            return parse_grade(value) if type(value) is str else grade_of(value)
        except UnreadableError as error:
            if self.source.content is None:
                raise
            self.unreadable_grades.append(Problem(str(error), self.path, self._line(self.place)))
            return None

    def passage(self, text: str, *, whole: bool) -> Passage:
        """A passage, checked to be one that hits can match."""
        if len(text) > LONGEST_PASSAGE:
            raise UnreadableError(
                f"the passage {quote(text)} has {len(text):,} characters, over the limit of "
                f"{LONGEST_PASSAGE:,}; keep the part that answers the query"
            )
        if not any(map(str.isalnum, text)):
            raise UnreadableError(f"{quote(text)} has no letter or digit, so no text can match it")
        return Passage(text, whole)

    def grade(self, entry: ParsedQuery, doc: str, grade: float | None) -> None:
        """Adds one judgment. A blank grade is skipped."""
        if grade is None:
            return
        if not doc:
            raise UnreadableError("there is a grade but no document id; add the id or remove it")
        if not doc.isascii() or ".0" in doc:
            doc = canonical_id(doc)
        grades = entry.grades
        if self.origin:
            grades = entry.derived_grades
            self.origins.add(self.origin)
            entry.origins.setdefault(doc, self.origin)
        if doc in grades:
            repeat = self._duplicates.setdefault((id(grades), doc), (entry, grades, [grades[doc]]))
            repeat[2].append(grade)
        else:
            grades[doc] = grade

    def grade_at_once(self, entry: ParsedQuery, given: dict[Any, Any]) -> bool:
        """Adds a query's first judgments, unless one needs what `grade` does. Says if it did."""
        if entry.grades or self.origin or self.grade_words:
            return False
        if not _TEXT.issuperset(map(type, chain(given, given.values()))):
            return False
        grades: dict[str, Any]
        try:
            grades = dict(zip(map(str.strip, given), map(parse_grade, given.values()), strict=True))
        except UnreadableError:
            return False
        is_whole = len(grades) == len(given) and "" not in grades and None not in grades.values()
        if is_usual := is_whole and are_canonical(list(grades)):
            entry.grades = grades
        return is_usual

    def each(
        self, owner: dict[str, Any], key: str, at: Location = ()
    ) -> Iterator[tuple[Location, dict[str, Any]]]:
        """The mappings listed under a key, each becoming the current place."""
        for index, item in enumerate(list_of(owner.get(key), f"`{key}`")):
            self.place = location = (*at, key, index)
            yield location, mapping_of(item, f"each entry of `{key}`")

    def note(self, message: str, place: Place = None) -> None:
        """Adds a warning about the file."""
        self.notes.append(Problem(message, self.path, self._line(place)))

    def _line(self, place: Place) -> int | None:
        return self.locate(place) if isinstance(place, tuple) else place

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Gives errors their file and line, and resolves duplicate judgments at the end."""
        try:
            yield
        except UnreadableError as error:
            problem = Problem(str(error), self.path, self._line(self.place))
            if error.candidates:
                raise AmbiguityError(problem, error.candidates) from None
            raise InputError(problem) from None
        except RecursionError:
            raise InputError(Problem("values are nested too deep", self.path)) from None
        self._resolve_duplicates()
        if unreadable := self.unreadable_grades:
            read = sum(len(e.grades) + len(e.derived_grades) for e in self.entries.values())
            if not are_few(len(unreadable), len(unreadable) + read):
                raise InputError(unreadable[0])

    def _resolve_duplicates(self) -> None:
        conflicts = []
        for (_, doc), (entry, grades, given) in self._duplicates.items():
            if len(set(given)) > 1:
                grades[doc] = _DUPLICATE_POLICIES[self.source.duplicates or "first"](given)
                conflicts.append((entry, doc, given))
        if conflicts and self.source.duplicates is None:
            entry, doc, given = conflicts[0]
            self.note(
                f"conflicting grades for {len(conflicts):,} of the pairs, such as {quote(doc)} for "
                f"{quote(entry.name)} ({min(given):g} and {max(given):g}). The first wins; "
                "`duplicates` can be first, last, highest, lowest or mean"
            )
