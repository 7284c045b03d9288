"""The shapes in which a value lists a query's documents."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from monitor.judgments import columns
from monitor.judgments.draft import Draft, Entry
from monitor.judgments.values import UnreadableError, grade_of, is_null, listed, text_of

Pairs = Iterator[tuple[object, object]]
_MODEL = re.compile(r"\s*(model|llm)\b", re.IGNORECASE)
_LISTED = "1"


def is_model(labelled_by: object) -> bool:
    return isinstance(labelled_by, str) and bool(_MODEL.match(labelled_by))


def add_judged(draft: Draft, entry: Entry, value: object, grade: object = _LISTED) -> None:
    """Adds an id, a list or a mapping of documents. `grade` is for those that have none."""
    if isinstance(value, dict):
        pairs = _from_mapping(draft, value)
    elif isinstance(value, list):
        pairs = _from_list(draft, value, grade)
    else:
        pairs = iter(() if is_null(value) or value == "" else [(value, grade)])
    for doc, given in pairs:
        draft.grade(entry, text_of(doc, "a document id"), grade_of(given))


def merge_raters(grades: list[float], *, rounded: bool) -> float | None:
    """Quepid's rule: the mean of one or two grades, or the third highest of more."""
    if not grades:
        return None
    merged = sum(grades) / len(grades) if len(grades) < 3 else sorted(grades)[-3]
    return (merged + 0.5) // 1 if rounded else merged


def _from_mapping(draft: Draft, mapping: dict[str, Any]) -> Pairs:
    for key, value in mapping.items():
        if isinstance(value, list):
            yield from ((doc, key) for doc in value)
        elif isinstance(value, dict):
            grade_key = _key(tuple(value), draft.source.columns.grade, columns.GRADE)
            yield key, value[grade_key] if grade_key else _LISTED
        else:
            yield key, value


def _from_list(draft: Draft, items: list[Any], grade: object) -> Pairs:
    if isinstance(grade, list):
        if len(grade) != len(items):
            raise UnreadableError(f"there are {len(items)} documents but {len(grade)} grades")
        yield from zip(items, grade, strict=True)
        return
    keys = tuple({key: None for item in items if isinstance(item, dict) for key in item})
    doc_key = _key(keys, draft.source.columns.doc, _DOC_KEYS) if keys else None
    grade_key = _key(keys, draft.source.columns.grade, columns.GRADE) if keys else None
    for item in items:
        if not isinstance(item, dict):
            if not is_null(item) and item != "":
                yield item, grade
        elif doc_key:
            yield item.get(doc_key), item.get(grade_key) if grade_key else grade
        elif len(item) == 1:
            yield from item.items()
        else:
            raise UnreadableError(f"none of the keys {listed(item)} is known to hold a document id")


_DOC_KEYS = (*columns.DOC[:1], *columns.ANY_ID, *(n for n in columns.DOC[1:] if n != "relevant"))


def _key(keys: tuple[str, ...], chosen: str | None, usual: tuple[str, ...]) -> str | None:
    return chosen if chosen in keys else _usual_key(keys, usual)


@lru_cache(maxsize=64)
def _usual_key(keys: tuple[str, ...], usual: tuple[str, ...]) -> str | None:
    return next(iter(columns.matching(usual, keys)), None)
