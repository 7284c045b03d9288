"""Cells that hold several values."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from monitor.judgments.trees import parse_json_or_yaml
from monitor.judgments.values import UnreadableError, could_be_grade, shown
from monitor.model.errors import InputError

_MARKS = re.compile(r"[\n;|]")
# Inside a URL, a comma parts ids only before a space or another URL.
_URL_COMMA = re.compile(r",(?=\s|https?://)")
_NUMBERED_WORD = re.compile(r"[^\s\d]*\d\S*")
# After a ?, an = belongs to a URL.
_GRADED = re.compile(r"(.+?\s*:|[^?]+?=)\s*(-?\d+(?:[.,]\d+)?)")


def is_bracketed(cell: str) -> bool:
    return (ends := cell[:1] + cell[-1:]) == "[]" or (ends == "{}" and ":" in cell)


def unbracket(cell: object) -> object:
    """The list or mapping that a cell spells in JSON, Python or YAML, or else the cell."""
    if not isinstance(cell, str) or not is_bracketed(cell):
        return cell
    try:
        return parse_json_or_yaml(cell, Path()).data
    except InputError:
        raise UnreadableError(f'cannot read the list {shown(cell)}; write ["a", "b"]') from None


def split_grade(part: str) -> tuple[str, str | None]:
    """`d1:3` or `d1=3` as an id and its grade. Anything else is an id with none."""
    found = _GRADED.fullmatch(part)
    return (found[1][:-1].rstrip(), found[2]) if found else (part, None)


def hold_grades(cells: Iterable[Sequence[str]]) -> bool:
    """Whether a column's lists read as `d1:3;d2:1`, and not as ids like `kb:1;kb:2` or `kb:40`."""
    lists = [[split_grade(part) for part in parts] for parts in cells]
    grades = [grade for pairs in lists for _, grade in pairs]
    return (
        any(len(pairs) > 1 for pairs in lists)
        and grades.count(None) <= len(grades) / 2
        and all(map(could_be_grade, grades))
        and all(len({doc for doc, _ in pairs}) == len(set(pairs)) for pairs in lists)
    )


class Splitter:
    """Parts the ids in the cells of one column, in the way that the column's cells suggest."""

    def __init__(self, cells: Iterable[str], *, plural: bool) -> None:
        self._plural = plural
        self._marked = any(_MARKS.search(cell) for cell in cells)

    def __call__(self, cell: str) -> list[str]:
        if _MARKS.search(cell):
            return [part.strip().rstrip(",") for part in _MARKS.split(cell)]
        if "," in cell:
            parts = _URL_COMMA.split(cell) if "://" in cell else cell.split(",")
            parts = [part.strip() for part in parts]
            if not self._plural:
                return parts if all(map(_NUMBERED_WORD.fullmatch, parts)) else [cell]
            return [cell] if self._marked and any(" " in part for part in parts) else parts
        words = cell.split()
        return (
            words
            if self._plural and words and all(map(_NUMBERED_WORD.fullmatch, words))
            else [cell]
        )
