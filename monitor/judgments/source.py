"""What the readers are given: judgments' place, and how to read them.

`settings.py` validates and describes each choice. These are plain values, so that a command with no
config does not wait for pydantic.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from monitor.model.errors import InputError, Problem

Content = bytes | Sequence[Mapping[str, Any]]
Candidate = dict[str, Any]


class Columns(NamedTuple):
    """The column that was chosen for each role, if any."""

    query: str | None = None
    doc: str | None = None
    grade: str | None = None
    id: str | None = None
    passage: str | None = None
    contains: str | None = None

    @property
    def has_positions(self) -> bool:
        return any(name and name.isdecimal() for name in self)

    def chosen(self) -> dict[str, str]:
        return {role: name for role, name in self._asdict().items() if name is not None}


class JudgmentSource(NamedTuple):
    """A file or BEIR folder. With `content`, a file's bytes or a table's rows that `path` names."""

    path: Path
    content: Content | None = None
    queries: Path | None = None
    format: str | None = None
    columns: Columns = Columns()
    relevant_from: float | None = None
    split: str = "test"
    sheet: str | None = None
    separator: str | None = None
    duplicates: str | None = None
    grades: Mapping[str, float] = {}
    match: Literal["id", "text"] = "id"
    encoding: str | None = None


class AmbiguityError(InputError):
    """A file that can be read in several ways.

    Each of `candidates`, likeliest first, holds the settings to add to the source for one of
    them, such as `{"columns": {"doc": "sku"}}`.
    """

    def __init__(self, problem: Problem, candidates: Sequence[Candidate]) -> None:
        super().__init__(problem)
        self.candidates = tuple(candidates)
