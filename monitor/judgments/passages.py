"""The passages and expected keywords in a row."""

import re

from monitor.judgments.cells import (
    flattened,
    unbracket,
    unbracket_if_valid,
)
from monitor.judgments.columns import Column, Row
from monitor.judgments.parsed import ParsedFile, ParsedQuery
from monitor.judgments.roles import Roles
from monitor.judgments.values import (
    UnreadableError,
    is_null,
    text_of,
)
from monitor.model.judgments import Passage, is_relevant

_RAGAS_HOP = re.compile(r"<\d+-hop>\s*")
# A bar between spaces belongs to a Markdown table.
_PASSAGE_BAR = re.compile(r"(?<=[^\s|-])\|(?=[^\s|-])")
_KEYWORD_MARK = re.compile(r"[\n;|\uff1b]")
_KEYWORD_COMMA = re.compile(r",(?!\d{3})|[\uff0c\u3001]")


class PassageReader:
    """Reads a row's passages and expected keywords."""

    def __init__(self, parsed: ParsedFile, roles: Roles) -> None:
        self._parsed = parsed
        self._roles = roles
        self._separator = None if roles.doc else parsed.source.separator
        self._found: dict[int, tuple[ParsedQuery, dict[Passage, None]]] = {}
        # Text that merely stands beside ids must not make their file unreadable.
        self._optional = {
            column
            for column in (roles.passage, roles.contains)
            if column and roles.doc and parsed.source.match == "id"
            if column.name not in ("passages", "contains")
        }

    def add(self, entry: ParsedQuery, row: Row, grade: object) -> None:
        for column in filter(None, (self._roles.passage, self._roles.contains)):
            whole = column is self._roles.contains
            if whole and column in self._optional and not (entry.grades or entry.derived_grades):
                # A question that has no answer expects such words of the refusal.
                continue
            texts = self._texts(column, row.get(column.name), whole=whole)
            grades = list(flattened(unbracket(grade)))
            if len(grades) != len(texts):
                grades = [grades[0] if len(grades) == 1 else "1"] * len(texts)
            for text, typed in zip(texts, grades, strict=True):
                if text and (not self._roles.grades or self._is_relevant(typed)):
                    self._keep(entry, text, whole=whole, optional=column in self._optional)

    def _keep(self, entry: ParsedQuery, text: str, *, whole: bool, optional: bool) -> None:
        try:
            passage = self._parsed.passage(text, whole=whole)
        except UnreadableError:
            if not optional:
                raise
        else:
            self._found.setdefault(id(entry), (entry, {}))[1][passage] = None
            self._parsed.origins.update(filter(None, [self._parsed.origin]))

    def finish(self) -> None:
        for entry, passages in self._found.values():
            entry.passages = tuple(passages)

    def _is_relevant(self, typed: object) -> bool:
        try:
            grade = self._parsed.grade_of(typed)
        except UnreadableError:
            if self._roles.doc:
                return True
            raise
        return grade is not None and is_relevant(grade, self._parsed.source.relevant_from)

    def _texts(self, column: Column, cell: object, *, whole: bool) -> list[str]:
        value = unbracket_if_valid(cell) if column.is_listed else cell
        if isinstance(value, str):
            value = self._split(column, value, whole=whole)
        elif column in self._optional and any(isinstance(v, dict) for v in flattened(value)):
            return []
        texts = ("" if is_null(v) else text_of(v, "a passage") for v in flattened(value))
        return [text[hop.end() :] if (hop := _RAGAS_HOP.match(text)) else text for text in texts]

    def _split(self, column: Column, cell: str, *, whole: bool) -> list[str]:
        if self._separator is not None:
            return cell.split(self._separator) if self._separator else [cell]
        is_plural = column.key.endswith("s") and column.key != "contains"
        is_table = isinstance(self._parsed.place, int)
        if not whole:
            is_deepeval = self._roles.query is not None and self._roles.query.key == "input"
            return _PASSAGE_BAR.split(cell) if is_table and (is_plural or is_deepeval) else [cell]
        if (is_plural or is_table) and _KEYWORD_MARK.search(cell):
            return _KEYWORD_MARK.split(cell)
        return _KEYWORD_COMMA.split(cell) if is_plural else [cell]
