"""A file's columns, and what each one holds."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from monitor.judgments import names
from monitor.judgments.cells import FILE_OR_URL, flattened, unbracket_if_valid
from monitor.judgments.parsed import Place
from monitor.judgments.values import could_be_grade, is_null

Row = dict[str, Any]
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_PLAIN_WORD = re.compile(r"""["'(*]*[^\W\d_]+[,.:!?"')*]*""")
_SENTENCE_END = re.compile(r"""[^\W\d_]{2}\. [A-Z]|[.!]["'\u201d)]*$|\n\n""")
# Compiled on first use, as wide ranges take milliseconds.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"
_ID_MARK = re.compile(r"\d|\w[_/#:.-]+\w")
_USER_ROLES = ("user", "human")
_LOOKED_AT = 300
_MOST_KEYS = 40
_DEEPEST = 4
_LARGEST_COUNT = 5
# A space between words, and not after a separator.
_INNER_SPACE = re.compile(r"[^\s,;|] +[^\s|]")
_RECORD_KEYS = {*names.DOC, *names.DOC_NOUNS, *names.TEXT_NOUNS, "id", "answer"}


class Records(NamedTuple):
    """Rows of a table, or mappings in a list. `rows` may be called more than once."""

    columns: list[str]
    rows: Callable[[], Iterator[tuple[Place, Row]]]


class Kind(Enum):
    """What a value looks like."""

    EMPTY = auto()
    FLAG = auto()
    NUMBER = auto()
    FILE = auto()
    CODE = auto()
    WORD = auto()
    PHRASE = auto()
    PROSE = auto()
    MAPPING = auto()


def kind_of(value: object) -> Kind:
    if not isinstance(value, str):
        return Kind.MAPPING if isinstance(value, dict) else Kind.FLAG
    text = value.strip()
    if _NUMBER.fullmatch(text):
        return Kind.NUMBER
    words = text[:1000].split()
    unspaced = 0 if text.isascii() else len(re.findall(_UNSPACED, text[:1000]))
    if FILE_OR_URL.search(text[-300:]) and (len(text) < 300 or not _SENTENCE_END.search(text)):
        return Kind.FILE
    if unspaced >= 30 or (unspaced >= 8 and "\N{IDEOGRAPHIC FULL STOP}" in text):
        return Kind.PROSE
    plain = list(filter(_PLAIN_WORD.fullmatch, words))
    is_long = len(plain) >= 14 and len(plain) * 3 > len(words)
    is_title = len(words) < 25 and sum(word[0].isupper() for word in plain) > len(plain) * 0.6
    if not is_title and (is_long or (len(plain) >= 4 and _SENTENCE_END.search(text))):
        return Kind.PROSE
    if (plain and len(words) > 1) or unspaced >= 8:
        return Kind.PHRASE
    return Kind.CODE if _ID_MARK.search(text) else Kind.WORD


def value_at(value: object, path: tuple[str, ...]) -> object:
    """The value under these keys. A list on the way gives a list, with an item for each."""
    for depth, key in enumerate(path):
        value = unbracket_if_valid(value)
        if isinstance(value, list):
            return [value_at(item, path[depth:]) for item in value]
        value = value.get(key) if isinstance(value, dict) else None
    return value


def last_question(value: object) -> str | None:
    """What the user said last, if the value is a list of chat messages or a request with one."""
    value = unbracket_if_valid(value)
    messages = value.get("messages") if isinstance(value, dict) else value
    if not isinstance(messages, list):
        return None
    for message in reversed(messages):
        if isinstance(message, dict) and message.get("role", message.get("type")) in _USER_ROLES:
            parts = flattened(message.get("content"))
            texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
            return " ".join(text for text in texts if isinstance(text, str))
    return None


class Column:
    """A column, or a key nested in one, and what the first rows hold in it."""

    def __init__(self, path: tuple[str, ...], rows: list[Row]) -> None:
        self.path = path
        self.name = ".".join(path)
        self.key = names.normalise(path[-1])
        self.own_words = names.words_in(path[-1])
        self.words = frozenset(word for key in path for word in names.words_in(key))
        self.rows = rows
        self.is_nested = len(path) > 1
        self.last_word = "".join(self.own_words[-1:])
        # What the name is about: `doc` for `doc_id`, and for `docs.id`.
        nouns = [w for key in path for w in names.words_in(key) if w not in names.ID_WORDS]
        self.noun = "".join(nouns[-1:])
        self.is_expected = bool(self.words & names.EXPECTED)

    @property
    def is_excluded(self) -> bool:
        """Whether the name says that this is a past run's result, a negative or a count."""
        words = self.words - {"retrieved", "returned"} if "expected" in self.words else self.words
        is_number_of = self.own_words[:1] in (("num",), ("number",))
        return bool(words & names.NOT_EXPECTED) or is_number_of or self.key == "retrievalcontext"

    @property
    def is_answer(self) -> bool:
        is_its_text = self.last_word in ("text", "gt") and self.words & {"answer", "generation"}
        is_named = self.last_word in names.ANSWER_NOUNS and self.key != "references"
        return is_named or bool(is_its_text)

    def is_inside(self, other: "Column") -> bool:
        return self is not other and self.path[: len(other.path)] == other.path

    def cells(self, rows: list[Row]) -> list[str]:
        return [str(value_at(row, self.path) or "") for row in rows]

    @cached_property
    def values(self) -> list[Any]:
        """The first values that are not blank, with lists in cells read."""
        found = (value_at(row, self.path) for row in self.rows)
        given = (value for value in found if value not in ("", []) and not is_null(value))
        return list(map(unbracket_if_valid, islice(given, _LOOKED_AT)))

    @cached_property
    def items(self) -> list[Any]:
        items = (item for item in flattened(self.values) if item != "" and not is_null(item))
        return list(islice(items, _LOOKED_AT))

    @cached_property
    def is_listed(self) -> bool:
        return any(isinstance(value, list) for value in self.values)

    @cached_property
    def is_chat(self) -> bool:
        are_turns = self.key in names.TURNS and self.is_listed and self.kind is not Kind.MAPPING
        return are_turns or any(map(last_question, self.values))

    @cached_property
    def kind(self) -> Kind:
        """The commonest kind of item. Prose counts double, as short passages pass for phrases."""
        counts = Counter(map(kind_of, self.items))
        counts[Kind.PROSE] *= 2
        return max(counts, key=counts.__getitem__) if self.items else Kind.EMPTY

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, self.cells(self.rows)))

    @cached_property
    def distinct(self) -> int:
        return len(set(map(str, self.items)))

    @property
    def is_coded(self) -> bool:
        return self.kind in (Kind.FILE, Kind.CODE) or (self.kind is Kind.NUMBER and self.is_listed)

    @property
    def holds_ids(self) -> bool:
        return self.kind in (Kind.FILE, Kind.CODE, Kind.NUMBER)

    @cached_property
    def holds_text(self) -> bool:
        """Sentences, or shorter phrases under a name such as `snippet`."""
        has_words = self.kind is Kind.PHRASE or self.mostly(_INNER_SPACE.search)
        is_named = self.last_word in names.TEXT_NOUNS and self.kind is not Kind.MAPPING
        return self.kind is Kind.PROSE or (is_named and has_words)

    @property
    def is_count(self) -> bool:
        """`expected_sources: 1`: a plural name, but always one small number, and often the same."""
        is_plural = self.key.endswith("s") and not self.key.endswith(("ids", "skus"))
        is_small = all(str(n).isdecimal() and float(n) <= _LARGEST_COUNT for n in self.values)
        return is_plural and is_small and 0 < self.distinct < max(len(self.items), 3)

    @property
    def lists_several(self) -> bool:
        """Whether a row gives all of its query's documents, and not just one."""
        is_typed_list = any(isinstance(row.get(self.name), list | dict) for row in self.rows)
        is_usual = self.key in names.DOC and not self.is_nested
        return is_typed_list or self.key in names.DOC_LISTS or (self.is_listed and not is_usual)

    @cached_property
    def maps_ids_to_grades(self) -> bool:
        """Whether the keys of this column's mappings are data, and not further columns."""
        pairs = [pair for value in self.values if isinstance(value, dict) for pair in value.items()]
        if not pairs or self.is_excluded or any(_is_named_value(*pair) for pair in pairs):
            return False
        is_named = names.LIKE_GRADE.search(self.key) or names.EXPECTED.intersection(self.own_words)
        are_grades = all(isinstance(v, str) and could_be_grade(v) for _, v in pairs)
        return self.key in names.DOC or bool(is_named and are_grades)

    @property
    def holds_judged_documents(self) -> bool:
        """Whether the mappings go from ids to grades, or are listed with an id in each."""
        if any(isinstance(value, dict) for value in self.values):
            return self.maps_ids_to_grades
        items = [item for item in self.items if isinstance(item, dict)]
        keys = names.matching((*names.DOC, "id"), {key: None for item in items for key in item})
        ids = (item[key] for key in keys[:1] for item in items if key in item)
        are_pairs = all(len(item) == 1 and could_be_grade(*item.values()) for item in items)
        return are_pairs or any(kind_of(doc) is not Kind.PROSE for doc in ids)

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(str(item).strip())) for item in self.items) > len(self.items)

    def with_nested(self) -> Iterator["Column"]:
        """This column, then the keys of the mappings in it, and so on down."""
        yield self
        keys = {key: None for item in self.items if isinstance(item, dict) for key in item}
        # Mappings with more keys than this are keyed by data, such as ids.
        if len(keys) <= _MOST_KEYS and len(self.path) < _DEEPEST:
            if self.is_chat:  # a message's own keys, such as `content`, have no role
                keys = {k: None for value in self.values if isinstance(value, dict) for k in value}
            holders = (row for row in self.rows if row.get(self.path[0]))
            rows = list(islice(holders, _LOOKED_AT)) if keys else []
            for key in keys:
                yield from Column((*self.path, key), rows).with_nested()


def _is_named_value(key: str, value: object) -> bool:
    """Whether a key is a name such as `doc_ids` or `quote`, and not an id or a grade."""
    if isinstance(value, list):
        return not key.lstrip("-")[:1].isdigit() and bool(_RECORD_KEYS & {*names.words_in(key)})
    is_usual = names.normalise(key) in _RECORD_KEYS and isinstance(value, str)
    return kind_of(value) is Kind.PROSE or (is_usual and not could_be_grade(value))
