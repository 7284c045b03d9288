"""Cells that hold several values."""

import re
from collections.abc import Iterable
from pathlib import Path

from monitor.judgments.trees import parse_json_or_yaml
from monitor.judgments.values import UnreadableError, shown
from monitor.model.errors import InputError

_MARKS = re.compile(r"[\n;|]")
# Inside a URL, a comma parts ids only before a space or another URL.
_URL_COMMA = re.compile(r",(?=\s|https?://)")
_NUMBERED_WORD = re.compile(r"[^\s\d]*\d\S*")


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
