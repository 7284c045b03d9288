"""A file's columns: their usual names, the words in other names, and what each one holds."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from monitor.judgments.cells import FILE_OR_URL, flattened, unbracket_if_valid
from monitor.judgments.parsed import Place
from monitor.judgments.values import is_null

Row = dict[str, Any]
_NOT_NAME = re.compile(r"\([^()]*\)|[\W_]")
_REMARK = re.compile(r"\([^()]*\)")
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]+")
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


def names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# The usual names of each role, most telling first, as `normalise` gives them.
QUERY = names(
    "query querytext question questiontext userinput searchquery userquery querystring "
    "searchterm searchterms searchtext searchphrase keyword keywords queries questions q search "
    "input prompt term inputs pregunta pergunta frage anfrage suchbegriff requête domanda vraag "
    "вопрос запрос 问题 查询 質問 질문"
)
QUERY_ID = names("queryid qid questionid topicid queryno querynumber")
# These name the query only in a file that has none of the above.
QUERY_FALLBACK = names("text title")
QUERY_ID_FALLBACK = names("topic userid")
ANY_ID = ("id",)
DOC_LISTS = (
    "relevant",
    *(
        kind + noun
        for kind in names("relevant expected gold golden correct groundtruth positive target")
        for noun in names(
            "docids documentids chunkids passageids productids ids docs documents chunks "
            "passages products results urls sources files skus"
        )
    ),
    *names("referencecontextids referencedocids docids documentids chunkids qrels"),
)
DOC = (
    *names("docid documentid corpusid docno did"),
    *DOC_LISTS,
    *(
        kind + noun
        for kind in names("relevant expected gold correct")
        for noun in names("docid documentid chunkid id doc document chunk url source result")
    ),
    *names("productid itemid passageid pid chunkid articleid resultid nodeid objectid sku asin"),
    *names("doc document docs documents ratings judgments judgements link url uri urls"),
)
GRADE = names(
    "finalrating finalgrade rating grade relevance relevancegrade relevancescore relevancelabel "
    "relevancy judgment judgement rel gain isrelevant relevant label score target grades "
    "labels scores escilabel isselected"
)
RANK = names("rank position docposition prediction")
LABELLED_BY = names("labelledby labeledby")


class Records(NamedTuple):
    """Rows of a table, or mappings in a list. `rows` may be called more than once."""

    columns: list[str]
    rows: Callable[[], Iterator[tuple[Place, Row]]]


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """A name without case, spacing, punctuation or a remark in brackets."""
    return _NOT_NAME.sub("", name.casefold())


@lru_cache(maxsize=4096)
def words_in(name: str) -> tuple[str, ...]:
    """A name's words, in lower case and the singular: `expectedDocIDs` is expected, doc, id."""
    words = map(str.lower, _WORD.findall(_REMARK.sub("", name)))
    return tuple(word[:-1] if word[-1] == "s" and len(word) > 2 else word for word in words)


def matching(usual: Iterable[str], present: Iterable[str]) -> list[str]:
    """The present names that are among the usual ones, most telling first."""
    spellings: dict[str, list[str]] = {}
    for name in present:
        spellings.setdefault(normalise(name), []).append(name)
    return [name for wanted in usual for name in spellings.get(wanted, ())]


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
        self.key = normalise(path[-1])
        self.own_words = words_in(path[-1])
        self.words = frozenset(word for key in path for word in words_in(key))
        self.rows = rows

    @property
    def is_nested(self) -> bool:
        return len(self.path) > 1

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
        return any(map(last_question, self.values))

    @cached_property
    def kind(self) -> Kind:
        """The commonest kind of item. Prose counts double, as short passages pass for phrases."""
        counts = Counter(map(kind_of, self.items))
        counts[Kind.PROSE] *= 2
        return max(counts, key=counts.__getitem__) if self.items else Kind.EMPTY

    @cached_property
    def distinct(self) -> int:
        return len(set(map(str, self.items)))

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
