"""Lists inside a cell: in brackets as JSON, Python or numpy print them, or with separators."""

import re
import warnings
from ast import literal_eval
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from monitor.judgments.formats.trees import parse_json, parse_json_or_yaml
from monitor.judgments.values import UnreadableError, could_be_grade, quote
from monitor.model.errors import InputError

FILE_OR_URL = re.compile(
    r"^\w+://\S+$|\.(?:pdf|md|mdx|txt|html?|docx?|pptx?|xlsx?|rst|json|csv|xml|ya?ml|py|[jt]sx?"
    r"|java|go|rs|cpp|ipynb|hwp|png|jpe?g)(?:[#:]\S*)?$",
    re.IGNORECASE,
)
_PRINTED = re.compile(
    r"""[\s,]*(?:(?P<text>(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!['"]))"""
    r"|(?P<number>-?\d+(?:\.\d+)?)\.?(?![\w.:-])|(?P<pair>:)|(?P<word>None|nan|True|False)"
    r"|(?P<open>[\[{(])|(?P<call>array\(|np\.\w+\(|list\()|(?P<close>[\]})])|dtype=[\w'<]+)"
)
_JSON_START = re.compile(r'[\[{\s]+"')
_WORDS = {"True": True, "False": False}
_CUT_SHORT = re.compile(r"""[\d'"],?\s+\.\.\.,?\s+[-\d'"]|, \.\.\.\]$""")
_LINES = re.compile(r"[\n;]")
_MARKS = re.compile(r"[\n;|]")
# Inside a URL, a comma separates ids only before a space or another URL.
_URL_COMMA = re.compile(r",(?=\s|https?://)")
_NUMBERED_WORD = re.compile(r"[^\s\d]*\d\S*")
# After a ?, an = belongs to a URL.
_GRADED = re.compile(r"(.+?\s*:|[^?]+?=)\s*(-?\d+(?:[.,]\d+)?)")


def is_bracketed(cell: str) -> bool:
    ends = cell[:1] + cell[-1:]
    return ends == "[]" or (ends == "{}" and ":" in cell) or cell[:2] + cell[-1:] in ("{'}", "(')")


def unbracket(cell: object) -> object:
    """The list or mapping that a cell spells in JSON, Python or YAML, or else the cell."""
    if not isinstance(cell, str) or not is_bracketed(cell):
        return cell
    # What starts as JSON is read as JSON first, which is faster and has other escapes.
    if _JSON_START.match(cell):
        with suppress(ValueError):
            return parse_json(cell, Path()).data
    with suppress(ValueError, SyntaxError):
        return _printed(cell)
    if _CUT_SHORT.search(cell):
        raise UnreadableError(f"the list {quote(cell)} was cut short when it was printed")
    try:
        return parse_json_or_yaml(cell, Path()).data
    except InputError:
        raise UnreadableError(f'cannot read the list {quote(cell)}; write ["a", "b"]') from None


def unbracket_if_valid(cell: object) -> object:
    """As `unbracket`, but text that only starts and ends with brackets stays text."""
    try:
        return unbracket(cell)
    except UnreadableError:
        return cell


def _printed(cell: str) -> object:
    """What Python or numpy printed. Numbers stay as typed, and commas are optional."""
    stack: list[list[object]] = [[]]
    openers: list[str] = []
    position = 0
    while position < len(cell):
        token = _PRINTED.match(cell, position)
        if token is None or (token["close"] and not openers):
            raise ValueError(cell)
        position, kind = token.end(), token.lastgroup
        if kind in ("open", "call"):
            stack.append([])
            openers.append(token[kind])
        elif kind == "pair":
            if openers[-1:] not in (["{"], [":"]):
                raise ValueError(cell)
            openers[-1] = ":"
        elif kind == "close":
            items, opener = stack.pop(), openers.pop()
            if opener == ":":
                stack[-1].append(dict(zip(map(str, items[::2]), items[1::2], strict=True)))
            else:
                stack[-1] += items if len(opener) > 1 else [items]
        elif kind:
            value = token[kind]
            stack[-1].append(
                _string(value) if kind == "text" else _WORDS.get(value) if kind == "word" else value
            )
    if openers or len(stack[0]) != 1:
        raise ValueError(cell)
    return stack[0][0]


def _string(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1]
    # A backslash that starts no escape, as in a typed Windows path, stays.
    with warnings.catch_warnings(action="ignore"):
        text: str = literal_eval(literal)
    return text.encode("utf-16", "surrogatepass").decode("utf-16")


def flattened(value: object) -> Iterator[object]:
    """The items of a list, and of the lists in it. Any other value is its own one item."""
    if isinstance(value, list):
        for item in value:
            yield from flattened(item)
    else:
        yield value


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
            return [doc for line in _LINES.split(cell) for doc in self._at_bars(line)]
        if "," in cell:
            parts = _URL_COMMA.split(cell) if "://" in cell else cell.split(",")
            parts = [part.strip() for part in parts]
            if not self._plural:
                return parts if all(map(_is_plainly_an_id, parts)) else [cell]
            return [cell] if self._marked and any(" " in part for part in parts) else parts
        words = cell.split()
        return (
            words
            if self._plural and words and all(map(_NUMBERED_WORD.fullmatch, words))
            else [cell]
        )

    def _at_bars(self, text: str) -> list[str]:
        """A bar between spaces is also how a page's title ends, as in `Plans | Acme.html`."""
        text = text.strip().rstrip(",")
        parts = [part.strip().rstrip(",") for part in text.split("|")]
        are_slugs = text.islower() and not any(" " in part for part in parts)
        if " | " not in text or are_slugs or all(map(_is_plainly_an_id, filter(None, parts))):
            return parts
        is_one_file = FILE_OR_URL.search(text) and not _is_plainly_an_id(parts[0])
        return parts if self._plural and not is_one_file else [text]


def _is_plainly_an_id(text: str) -> bool:
    return bool(_NUMBERED_WORD.fullmatch(text) or FILE_OR_URL.search(text))
