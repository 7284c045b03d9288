"""How a list or a mapping gives a query's documents and their grades."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from monitor.judgments import names
from monitor.judgments.cells import flattened
from monitor.judgments.parsed import ParsedFile, ParsedQuery
from monitor.judgments.values import (
    UnreadableError,
    is_null,
    quoted_list,
    text_of,
)

Pairs = Iterator[tuple[object, object]]
_LISTED = "1"
_DOC_KEYS = (*names.DOC[:1], "id", *(n for n in names.DOC[1:] if n != "relevant"))


def add_judged(
    parsed: ParsedFile, entry: ParsedQuery, value: object, grade: object = _LISTED
) -> None:
    """Adds an id, a list or a mapping of documents. `grade` is for those that have none."""
    if isinstance(value, dict):
        if parsed.grade_at_once(entry, value):
            return
        pairs = _from_mapping(parsed, value)
    elif isinstance(value, list):
        pairs = _from_list(parsed, value, grade)
    else:
        pairs = iter(() if is_null(value) or value == "" else [(value, grade)])
    for doc, given in pairs:
        parsed.grade(entry, text_of(doc, "a document id"), parsed.grade_of(given))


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
            grade_key = _key(tuple(value), parsed.source.columns.grade, names.GRADE)
            yield key, value[grade_key] if grade_key else _LISTED
        else:
            yield key, value


def _from_list(parsed: ParsedFile, items: list[Any], grade: object) -> Pairs:
    items = list(flattened(items))
    if isinstance(grade, list):
        grade = list(flattened(grade))
        if len(grade) != len(items):
            raise UnreadableError(f"there are {len(items)} documents but {len(grade)} grades")
        pairs = zip(items, grade, strict=True)
        yield from (pair for pair in pairs if pair[0] is not None)
        return
    keys = tuple({key: None for item in items if isinstance(item, dict) for key in item})
    doc_key = _key(keys, parsed.source.columns.doc, _DOC_KEYS) if keys else None
    grade_key = _key(keys, parsed.source.columns.grade, names.GRADE) if keys else None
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
    return next(iter(names.matching(usual, keys)), None)
