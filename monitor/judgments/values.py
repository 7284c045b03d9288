"""Ids, grades and fields, from the values that a cell or a key holds."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from math import isfinite
from typing import Any

from monitor.files.text import Unquoted
from monitor.files.yaml_file import flow
from monitor.model.judgments import FieldValue
from monitor.text import listed, truncate

GRADE_WORDS = dict.fromkeys(("true", "yes", "y", "relevant"), 1.0) | dict.fromkeys(
    ("false", "no", "n", "irrelevant", "not relevant", "non-relevant", "nonrelevant"), 0.0
)
# Each scale's words, best first. The last has grade 0, and each one before it has one more.
_SCALES = (
    ("exact", "partial", "irrelevant"),
    ("exact", "substitute", "complement", "irrelevant"),
    ("e", "s", "c", "i"),
    ("perfect", "excellent", "good", "fair", "bad"),
    ("relevant", "partially relevant", "not relevant"),
    ("highly relevant", "relevant", "not relevant"),
    ("highly relevant", "relevant", "partially relevant", "not relevant"),
    ("perfectly relevant", "highly relevant", "related", "not relevant"),
)
_SAME_WORD = {"irrelevant": "not relevant", "somewhat relevant": "partially relevant"}
_UNSEEN = re.compile("[\u00ad\u200b\u2060\ufeff]")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f]")
_BLANKS = {"", "-", "\N{EN DASH}", "?", "~", "null", "none", "nan", "na", "n/a", "#n/a"}
_NUMBER = re.compile(r"([-+]?(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?0?\d)?)(?: *[-:(] *[a-z].*)?")
_THOUSANDS_OR_FRACTION = re.compile(r"[1-9]\d{0,2},(?!000)\d{3}")
_FIELD_HOLDERS = {"fields", "metadata", "options"}
_TOTAL = re.compile(
    r"(?:(?:Grand|GRAND) )?(?:Totals?|TOTALS?|Gesamt(?:ergebnis)?|Summe):?|Grand total"
)
_SHOWN_LENGTH = 60


class UnreadableError(Exception):
    """An error in the value being read. `ParsedFile.reading` adds its file and line.

    `candidates` are settings of which any one would resolve it; the message lists them.
    """

    def __init__(self, message: str, candidates: Sequence[Mapping[str, Any]] = ()) -> None:
        lines = " or ".join(f"`{setting(candidate)}`" for candidate in candidates)
        super().__init__(f"{message}; beside `path`, add {lines}" if lines else message)
        self.candidates = [dict(candidate) for candidate in candidates]


def setting(values: Mapping[str, Any]) -> str:
    """Settings as they are typed in a config, on one line."""
    return flow(dict(values))[1:-1]


def is_null(value: object) -> bool:
    return value is None or (type(value) is Unquoted and value in ("null", "Null", "NULL", "~"))


def is_blank(cell: str) -> bool:
    """Whether a cell is empty, or says that it is, as `N/A` does."""
    return cell.strip().lower() in _BLANKS


def is_total(label: str) -> bool:
    """Whether this is what a spreadsheet calls its row of sums. A query is seldom capitalised."""
    return bool(_TOTAL.fullmatch(label.strip()))


def text_of(value: object, what: str) -> str:
    """The value as trimmed text. `what` names it in the error for a list or a mapping."""
    if isinstance(value, str):
        return str(value.strip())
    if isinstance(value, bool):
        return str(value).lower()
    if value is None:
        return ""
    raise UnreadableError(f"{what} must be text, not {quote(value)}")


def as_typed(value: Any) -> Any:
    """A typed value as a file would spell it, with its numbers and dates as text."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, float | Decimal):
        return (str(int(value)) if value == int(value) else str(value)) if isfinite(value) else None
    if isinstance(value, list | tuple):
        return list(map(as_typed, value))
    if isinstance(value, Mapping):
        return {str(key): as_typed(inner) for key, inner in value.items()}
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def grade_of(value: object) -> float | None:
    """The grade, or None for a blank one."""
    return parse_grade(value if isinstance(value, str) else text_of(value, "a grade"))


@lru_cache(maxsize=1024)
def parse_grade(typed: str) -> float | None:
    text = typed.strip().lower().replace("\N{MINUS SIGN}", "-").removeprefix("'")
    if text in _BLANKS:
        return None
    if text in GRADE_WORDS:
        return GRADE_WORDS[text]
    if _THOUSANDS_OR_FRACTION.fullmatch(text):
        fix = f"write {text.replace(',', '.')} or {text.replace(',', '')}"
        raise UnreadableError(f"the grade {text} can be read in two ways; {fix}")
    if number := _NUMBER.fullmatch(text):
        return float(number[1].replace(",", "."))
    raise UnreadableError(
        f"the grade {quote(typed)} is not a number; write one such as 0, 1 or 2.5, or leave it "
        f"blank. To give each word a number, add `{setting({'grades': {typed.strip()[:40]: 1}})}`; "
        "if the grades are in another column, name it in `columns.grade`"
    )


def known_scale(values: Iterable[object]) -> dict[str, float]:
    """The grade of each word, if the values are words of one well-known scale."""
    words = {str(value).strip().lower() for value in values} - _BLANKS
    if words <= GRADE_WORDS.keys():
        return {}
    spelled = {word: word.replace("_", " ") for word in words | {*_SAME_WORD}}
    for scale in _SCALES:
        grades = {word: float(grade) for grade, word in enumerate(reversed(scale))}
        grades |= {word: grades[same] for word, same in _SAME_WORD.items() if same in grades}
        if all(spelled[word] in grades for word in words):
            return grades | {word: grades[spelled[word]] for word in words}
    return {}


def could_be_grade(value: object) -> bool:
    """Whether this is blank, yes or no, or a number on a usual scale."""
    try:
        return abs(grade_of(value) or 0) <= 10
    except UnreadableError:
        return False


def fields_of(name: str, value: object) -> Iterator[tuple[str, FieldValue]]:
    """The fields that a key gives. A mapping gives one for each of its keys."""
    if isinstance(value, dict):
        prefix = "" if name in _FIELD_HOLDERS else f"{name}."
        for key, inner in value.items():
            yield from fields_of(prefix + key, inner)
    elif isinstance(value, list):
        items = (text_of(item, name) for item in value if isinstance(item, str | bool))
        if texts := tuple(map(as_seen, filter(None, items))):
            yield name, texts
    elif not is_null(value) and (text := text_of(value, name)):
        yield name, as_seen(text)


def mapping_of(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict) and not is_null(value):
        raise UnreadableError(f"{what} must be a mapping, not {quote(value)}")
    return value if isinstance(value, dict) else {}


def list_of(value: object, what: str) -> list[Any]:
    if not isinstance(value, list) and not is_null(value):
        raise UnreadableError(f"{what} must be a list, not {quote(value)}")
    return value if isinstance(value, list) else []


def unpadded(query_id: str) -> str:
    """The id by which topic 051, query 51 and a data frame's 51.0 are the same."""
    number = query_id.removesuffix(".0")
    return (number.lstrip("0") or "0") if number.isdecimal() else query_id


def as_seen(text: str) -> str:
    """Text without the differences that nobody can see: no-break spaces and Unicode form."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", _UNSEEN.sub("", text))).strip()


def folded(text: str) -> str:
    """Text without the differences that a reader hardly sees: case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def quote(value: object) -> str:
    """A value for a message: quoted, short and free of control characters."""
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return repr(truncate("" if value is None else str(value), _SHOWN_LENGTH))


def quoted_list(values: Iterable[object], most: int = 12) -> str:
    """The first few values, quoted, and a count of the rest."""
    items = list(values)
    return listed([quote(value) for value in items[:most]], most, len(items))


def are_few(count: int, total: int) -> bool:
    """Whether so many faulty entries are slips to skip, and not how the file is laid out."""
    return count * 4 <= total or (count == 1 and total > 2)
