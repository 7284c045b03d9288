"""How a cell or a value lists a query's documents and their grades."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from monitor.judgments import columns
from monitor.judgments.formats.trees import parse_json_or_yaml
from monitor.judgments.parsed import ParsedFile, ParsedQuery
from monitor.judgments.values import (
    UnreadableError,
    could_be_grade,
    grade_of,
    is_null,
    quote,
    quoted_list,
    text_of,
)
from monitor.model.errors import InputError

Pairs = Iterator[tuple[object, object]]
_LISTED = "1"
_DOC_KEYS = (*columns.DOC[:1], *columns.ANY_ID, *(n for n in columns.DOC[1:] if n != "relevant"))
_MARKS = re.compile(r"[\n;|]")
# Inside a URL, a comma separates ids only before a space or another URL.
_URL_COMMA = re.compile(r",(?=\s|https?://)")
_NUMBERED_WORD = re.compile(r"[^\s\d]*\d\S*")
# After a ?, an = belongs to a URL.
_GRADED = re.compile(r"(.+?\s*:|[^?]+?=)\s*(-?\d+(?:[.,]\d+)?)")


def add_judged(
    parsed: ParsedFile, entry: ParsedQuery, value: object, grade: object = _LISTED
) -> None:
    """Adds an id, a list or a mapping of documents. `grade` is for those that have none."""
    if isinstance(value, dict):
        pairs = _from_mapping(parsed, value)
    elif isinstance(value, list):
        pairs = _from_list(parsed, value, grade)
    else:
        pairs = iter(() if is_null(value) or value == "" else [(value, grade)])
    for doc, given in pairs:
        parsed.grade(entry, text_of(doc, "a document id"), grade_of(given))


def merge_raters(grades: list[float], *, rounded: bool) -> float | None:
    """Quepid's rule: the mean of one or two grades, or the third highest of more."""
    if not grades:
        return None
    merged = sum(grades) / len(grades) if len(grades) < 3 else sorted(grades)[-3]
    return (merged + 0.5) // 1 if rounded else merged


def _from_mapping(parsed: ParsedFile, mapping: dict[str, Any]) -> Pairs:
    for key, value in mapping.items():
        if isinstance(value, list):
            yield from ((doc, key) for doc in value)
        elif isinstance(value, dict):
            grade_key = _key(tuple(value), parsed.source.columns.grade, columns.GRADE)
            yield key, value[grade_key] if grade_key else _LISTED
        else:
            yield key, value


def _from_list(parsed: ParsedFile, items: list[Any], grade: object) -> Pairs:
    if isinstance(grade, list):
        if len(grade) != len(items):
            raise UnreadableError(f"there are {len(items)} documents but {len(grade)} grades")
        yield from zip(items, grade, strict=True)
        return
    keys = tuple({key: None for item in items if isinstance(item, dict) for key in item})
    doc_key = _key(keys, parsed.source.columns.doc, _DOC_KEYS) if keys else None
    grade_key = _key(keys, parsed.source.columns.grade, columns.GRADE) if keys else None
    for item in items:
        if not isinstance(item, dict):
            if not is_null(item) and item != "":
                yield item, grade
        elif doc_key:
            yield item.get(doc_key), item.get(grade_key) if grade_key else grade
        elif len(item) == 1:
            yield from item.items()
        else:
            raise UnreadableError(
                f"none of the keys {quoted_list(item)} is known to hold a document id"
            )


def _key(keys: tuple[str, ...], chosen: str | None, usual: tuple[str, ...]) -> str | None:
    return chosen if chosen in keys else _usual_key(keys, usual)


@lru_cache(maxsize=64)
def _usual_key(keys: tuple[str, ...], usual: tuple[str, ...]) -> str | None:
    return next(iter(columns.matching(usual, keys)), None)


def is_bracketed(cell: str) -> bool:
    return (ends := cell[:1] + cell[-1:]) == "[]" or (ends == "{}" and ":" in cell)


def unbracket(cell: object) -> object:
    """The list or mapping that a cell spells in JSON, Python or YAML, or else the cell."""
    if not isinstance(cell, str) or not is_bracketed(cell):
        return cell
    try:
        return parse_json_or_yaml(cell, Path()).data
    except InputError:
        raise UnreadableError(f'cannot read the list {quote(cell)}; write ["a", "b"]') from None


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
    """Splits the ids in the cells of one column, in the way that the column's cells suggest."""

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
