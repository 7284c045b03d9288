"""The queries and grades read from one file, which every format's reader adds to."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from monitor.judgments.source import JudgmentSource
from monitor.judgments.values import (
    UnreadableError,
    fields_of,
    list_of,
    mapping_of,
    shown,
    text_of,
)
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import FieldValue

Location = tuple[str | int, ...]
Place = int | Location | None

_SETTLE: dict[str, Callable[[list[float]], float]] = {
    "first": lambda grades: grades[0],
    "last": lambda grades: grades[-1],
    "highest": max,
    "lowest": min,
    "mean": lambda grades: sum(grades) / len(grades),
}


@dataclass(slots=True)
class Entry:
    """One query. Its id or its text may be empty."""

    id: str
    text: str
    fields: dict[str, FieldValue] = field(default_factory=dict)
    grades: dict[str, float] = field(default_factory=dict)
    model_grades: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.id or self.text

    def add_fields(self, values: Iterable[tuple[str, object]]) -> None:
        for name, value in values:
            for key, text in fields_of(name, value):
                self.fields.setdefault(key, text)


class Draft:
    """Readers add queries and grades, and keep `place` current for the sake of messages."""

    def __init__(self, source: JudgmentSource, path: Path, *, queries_only: bool = False) -> None:
        self.source = source
        self.path = path
        self.queries_only = queries_only
        self.format = ""
        self.files = [path]
        self.notes: list[Problem] = []
        self.place: Place = None
        self.locate: Callable[[Location], int | None] = lambda _: None
        self.by_model = False
        # Set for the files that `pool` and `judge` write, which only copy their queries' text.
        self.follow_up = False
        self.entries: dict[tuple[str, str], Entry] = {}
        self._repeats: dict[tuple[int, str], tuple[Entry, dict[str, float], list[float]]] = {}

    def query(self, query_id: object, text: object) -> Entry:
        """The query with this id or, without one, with this text."""
        query_id, text = text_of(query_id, "a query's id"), text_of(text, "a query")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        key = (query_id, "" if query_id else text)
        entry = self.entries.get(key)
        if entry is None:
            if not query_id and not text:
                raise UnreadableError("the query is missing here; every row or entry needs its own")
            entry = self.entries[key] = Entry(query_id, text)
        elif text and entry.text != text:
            if entry.text:
                raise UnreadableError(
                    f"the id {shown(query_id)} is given to both {shown(entry.text)} and "
                    f"{shown(text)}; give each query its own, or name the ids' column in "
                    "`columns.id`"
                )
            entry.text = text
        return entry

    def grade(self, entry: Entry, doc: str, grade: float | None) -> None:
        if grade is None:
            return
        if not doc:
            raise UnreadableError("there is a grade but no document id; add the id or remove it")
        grades = entry.model_grades if self.by_model else entry.grades
        if doc in grades:
            repeat = self._repeats.setdefault((id(grades), doc), (entry, grades, [grades[doc]]))
            repeat[2].append(grade)
        else:
            grades[doc] = grade

    def each(
        self, owner: dict[str, Any], key: str, at: Location = ()
    ) -> Iterator[tuple[Location, dict[str, Any]]]:
        """The mappings listed under a key, each becoming the current place."""
        for index, item in enumerate(list_of(owner.get(key), f"`{key}`")):
            self.place = location = (*at, key, index)
            yield location, mapping_of(item, f"each entry of `{key}`")

    def note(self, message: str) -> None:
        self.notes.append(Problem(message, self.path))

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Gives faults their file and line, and settles repeated judgments at the end."""
        try:
            yield
        except UnreadableError as error:
            line = self.locate(self.place) if isinstance(self.place, tuple) else self.place
            raise InputError(Problem(str(error), self.path, line)) from None
        except RecursionError:
            raise InputError(Problem("values are nested too deep", self.path)) from None
        self._settle_repeats()

    def _settle_repeats(self) -> None:
        conflicts = []
        for (_, doc), (entry, grades, given) in self._repeats.items():
            if len(set(given)) > 1:
                grades[doc] = _SETTLE[self.source.duplicates](given)
                conflicts.append((entry, doc, given))
        if conflicts and "duplicates" not in self.source.model_fields_set:
            entry, doc, given = conflicts[0]
            self.note(
                f"conflicting grades for {len(conflicts):,} of the pairs, such as {shown(doc)} for "
                f"{shown(entry.name)} ({min(given):g} and {max(given):g}). The first stands; "
                "`duplicates` can be first, last, highest, lowest or mean"
            )
