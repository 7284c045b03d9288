"""From a reply to ranked ids: the settings that say where they are, and their reader."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import repeat
from sys import intern
from typing import Annotated, Any, NamedTuple, Self
from uuid import UUID

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from monitor.model.answer import Answer, Outcome
from monitor.model.ids import TEXT_ID, are_canonical, canonical_id, text_id
from monitor.model.judgments import LONGEST_HIT, Document, Query
from monitor.model.measure import TOP_SCORE, TOTAL
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor
from monitor.retrievers.flags import Flag
from monitor.retrievers.replies import Expression, JsonPath, Reply, dig, parse
from monitor.retrievers.reply_errors import reported_error
from monitor.settings import Settings

_FIRST_CHUNKS_PER_DOCUMENT = 4
_MOST_CHUNKS_PER_DOCUMENT = 20
_USUAL_ENGINE_LIMIT = 1000
_LONGEST_TITLE = 300
_LONGEST_FIELD = 2000
_PAGE_CAPS = (25, 50, 100)
_SCORE_DIGITS = 4  # every run's top scores are stored
# Databases refuse NUL, and a lone surrogate has no UTF-8 form.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is not a regular expression: {error}") from None
    return text


class DocumentSettings(Settings):
    """How to get from a chunk to the document that was judged."""

    field: Expression | None = None
    """JMESPath inside a hit to its document's id. By default, the hit's own id."""
    pattern: Annotated[str, AfterValidator(_pattern)] | None = None
    """A regular expression whose first group is the document's id, such as `^(.+)#`."""
    max_chunks: int | None = Field(None, ge=1)
    """The most hits to ask for. By default 20 times the depth, up to 1,000."""

    @model_validator(mode="after")
    def _has_mapping(self) -> Self:
        if not self.field and not self.pattern:
            raise ValueError("give `field`, `pattern` or both")
        return self

    def chunks_to_ask(self, depth: int, asked: int = 0) -> int:
        """The first number of hits to ask for, or the next after `asked` gave too few documents."""
        most = self.max_chunks or min(depth * _MOST_CHUNKS_PER_DOCUMENT, _USUAL_ENGINE_LIMIT)
        return max(depth, min((asked or depth) * _FIRST_CHUNKS_PER_DOCUMENT, most))


def _field_alone(value: object) -> object:
    return {"field": value} if isinstance(value, str) else value


class ReplyPaths(Settings):
    """Where the hits, and their ids, titles and text, are in a reply."""

    hits: Expression = "@"
    """JMESPath to the list of hits."""
    id: Expression = "id"
    """JMESPath inside a hit. A bare string or number is its own id."""
    document: Annotated[
        DocumentSettings | None,
        BeforeValidator(_field_alone, json_schema_input_type=DocumentSettings | str | None),
    ] = None
    """Maps chunks to the judged documents: a field of the hit, or `{field, pattern}`."""
    title: Expression | None = None
    """JMESPath inside a hit to a title, kept for display."""
    text: Expression | None = None
    """JMESPath inside a hit to its text, which is matched with passages, watched and shown."""
    score: Expression | None = None
    """JMESPath inside a hit to its own score, which gives the measure `top_score`."""
    total: Expression | None = None
    """JMESPath in the reply to the number of matches, which gives the measure `total`."""
    show: dict[str, Expression] = Field({})
    """Fields to keep with each document, such as `image` and `link`, each with its JMESPath."""

    @property
    def id_path(self) -> str:
        return (self.document and self.document.field) or self.id

    @property
    def fail_if_keys(self) -> frozenset[str]:
        """The keys of a reply that the user's own check reads, and so decides about."""
        return frozenset()

    @property
    def hit_paths(self) -> list[str]:
        """All that is read from a hit."""
        paths = (self.id_path, self.title, self.text, self.score, *self.show.values())
        return [path for path in paths if path]


class DerivedSettings(ReplyPaths):
    """A stage read from an earlier stage's reply. Paths that it does not set are that stage's."""

    model_config = ConfigDict(validate_by_name=True)

    source: str = Field(alias="from")
    """The earlier stage whose reply also holds this ranking."""

    def over(self, source: ReplyPaths) -> ReplyPaths:
        """These paths, with the source's for those that are not set."""
        own = {name: getattr(self, name) for name in self.model_fields_set - {"source"}}
        if "id" in own and source.document and source.document.field:
            # An inherited field would be read in place of the id that was asked for.
            own.setdefault("document", None)
        return source.model_copy(update=own)


class _RoundedIdError(Exception):
    """An id was parsed as a float, which may have lost digits."""


class TextUse(NamedTuple):
    """What a run needs of its hits' text.

    Text that is `scored` must be there, and whole. Where it `replaces_ids`, as no id is judged, a
    hit needs none. `known` is the last run's text, shared so that it is in memory only once.
    """

    scored: bool = False
    replaces_ids: bool = False
    known: Mapping[str, str] = {}


class RankingReader:
    """Reads one stage's answers, and collects the documents and the text that they show."""

    def __init__(
        self,
        reading: ReplyPaths,
        depth: int,
        redactor: Redactor,
        use: TextUse,
        flags: Sequence[Flag] = (),
    ) -> None:
        self.flags = flags
        self.documents: dict[str, Document] = {}
        self.texts: dict[str, str] = {}
        self._use = use
        self._text_miss = ""
        self._has_text = False
        self._depth = depth
        self._redactor = redactor
        self._hits = JsonPath(reading.hits)
        self._envelopes = self._hits.parents
        self._left_to_fail_if = reading.fail_if_keys
        self._id = JsonPath(reading.id_path)
        self._mapping = reading.document
        pattern = reading.document and reading.document.pattern
        self._pattern = re.compile(pattern) if pattern else None
        self._title = JsonPath(reading.title) if reading.title else None
        self._text = JsonPath(reading.text) if reading.text else None
        self._score = JsonPath(reading.score) if reading.score else None
        self._total = JsonPath(reading.total) if reading.total else None
        self._show = {name: JsonPath(path) for name, path in reading.show.items()}
        own_ids = "id" in reading.model_fields_set or reading.document
        self._text_for_id = bool(use.replaces_ids and reading.text and not own_ids)

    @property
    def text_error(self) -> str:
        """Why the run has no text to score, if `text` has matched nothing in any hit."""
        return self._text_miss if self._use.scored and not self._has_text else ""

    def read(self, reply: Reply, query: Query | None = None) -> Answer:
        """The ranking in a reply, or why it cannot be scored. Flags need its `query`."""
        try:
            if not reply.fault:
                self._raise_reported_error(reply.data)
            try:
                answer = self._answer(reply.data, query)
            except _RoundedIdError:
                data = reply.exact() if reply.exact else reply.data
                answer = self._answer(data, query, exact=True)
        except RequestError as error:
            return Answer((), Outcome.FAILED, reply.fault or self._redactor.excerpt(str(error)))
        if fault := reply.fault or self._capped_page(reply.data, len(answer.ids)):
            return answer._replace(outcome=Outcome.PARTIAL, reason=fault)
        return answer

    def _capped_page(self, data: Any, count: int) -> str:
        """Google's APIs lower a page size without a word, which would understate recall."""
        if count in _PAGE_CAPS and count < self._depth and dig(data, "nextPageToken"):
            return f"the service gives at most {count} hits a page; measure no deeper than that"
        return ""

    def numbers(self, reply: Reply) -> Iterator[tuple[str, float]]:
        """The top score and the total of a reply that was read whole, where they have a path."""
        if self._score:
            hits = self._hits.find(reply.data)
            score = _as_number(_find(self._score, hits[0])) if hits else math.nan
            yield TOP_SCORE, float(f"{score:.{_SCORE_DIGITS}g}")
        if self._total:
            yield TOTAL, _as_number(_find(self._total, reply.data))

    def first_k(self) -> int:
        """How many hits to ask for at first."""
        return self._mapping.chunks_to_ask(self._depth) if self._mapping else self._depth

    def next_k(self, reply: Reply, asked: int) -> int:
        """More than `asked` when chunks used up the reply before it gave enough documents."""
        if not self._mapping:
            return asked
        answer = self.read(reply)
        if answer.outcome is not Outcome.OK or len(answer.ids) >= self._depth:
            return asked
        if len(self._hits.find(reply.data)) < asked:
            return asked
        return self._mapping.chunks_to_ask(self._depth, asked)

    def _raise_reported_error(self, data: Any) -> None:
        """Only what surrounds the hits is read: a hit's own `error` field is just data."""
        for steps in self._envelopes:
            if error := reported_error(dig(data, *steps) if steps else data, self._left_to_fail_if):
                raise RequestError(error)

    def _answer(self, data: Any, query: Query | None, *, exact: bool = False) -> Answer:
        hits = self._hits.find(data)
        if type(hits) is not list:
            raise RequestError(self._no_list(data))
        top = hits[: self._depth]
        texts = tuple(map(self._hit_text, top)) if self._text else ()
        if self._mapping:
            hit_ids = self._document_ids(hits, exact)
        elif self._text_for_id:
            hit_ids = tuple(map(self._id_or_hash, top, texts, repeat(exact)))
        else:
            hit_ids = tuple([self._hit_id(hit, exact) for hit in top])
        if len(hits) == 1 and hit_ids:
            _refuse_packed_hits(
                texts[0] if texts and hit_ids[0].startswith(TEXT_ID) else hit_ids[0]
            )
        if not are_canonical(hit_ids):
            hit_ids = tuple(map(canonical_id, hit_ids))
        # Most ids are in memory already, from other queries and earlier runs.
        hit_ids = tuple(map(intern, hit_ids))
        if self._title or self._text or self._show:
            self._add_documents(hit_ids, hits, texts)
        answer = Answer(hit_ids, texts=texts)
        if self._mapping:
            ids, text_ids = tuple(dict.fromkeys(hit_ids)), hit_ids[: len(texts)]
            answer = Answer(
                ids, texts=texts, text_ids=text_ids if texts and text_ids != ids else ()
            )
        if not (self.flags and query):
            return answer
        place = partial(self._place, hits, answer.ids, exact)
        return answer._replace(flags=tuple(flag.test(hits, query, place) for flag in self.flags))

    def _place(
        self, hits: list[Any], ids: tuple[str, ...], exact: bool, at: int
    ) -> tuple[int, str]:
        """The rank and id of a hit, which may lie past the depth. A chunk has its document's."""
        if self._mapping:
            doc = canonical_id(self._document_ids([hits[at]], exact)[0])
            return (ids.index(doc) if doc in ids else at) + 1, doc
        if self._text_for_id:
            return at + 1, canonical_id(self._id_or_hash(hits[at], self._hit_text(hits[at]), exact))
        return at + 1, canonical_id(self._hit_id(hits[at], exact))

    def _hit_text(self, hit: Any) -> str:
        assert self._text
        value = _find(self._text, hit)
        if type(value) is not str:
            if not _is_text(value) and not _is_null(self._text, hit):
                self._text_miss = self._text_miss or self._no_text(self._text, hit)
                return ""
            value = _as_text(value)
        self._has_text = True
        if len(value) > LONGEST_HIT:
            if self._use.scored:
                raise RequestError(
                    f"a hit's text is over the limit of {LONGEST_HIT:,} characters; "
                    "point `text` at the chunk, not the whole document"
                )
            value = value[:LONGEST_HIT]
        if (text := self.texts.get(value)) is None:
            text = self._use.known.get(value) or _storable(value)
            text = self.texts.setdefault(text, text)
        return text

    def _no_text(self, path: JsonPath, hit: Any) -> str:
        there = path.describe_miss(hit, "the hit")
        return self._redactor.excerpt(f"no hit has text at `{path.expression}`; {there}")

    def _id_or_hash(self, hit: Any, text: str, exact: bool) -> str:
        """A hit that has no id, or is nothing but text, gets one made from its text."""
        value = self._id.find(hit) if isinstance(hit, dict | list) else hit
        if value in (None, "", text):
            return text_id(text)
        return self._hit_id(hit, exact)

    def _hit_id(self, hit: Any, exact: bool) -> str:
        value = self._id.find(hit) if isinstance(hit, (dict, list)) else hit
        if type(value) is str and value.isprintable() and value:
            return value
        if type(value) is int:
            return str(value)
        if isinstance(value, float) and not exact:
            raise _RoundedIdError
        if found := _as_id(value):
            return found
        there = self._id.describe_miss(hit, "the hit")
        raise RequestError(f"a hit has no id at `{self._id.expression}`; {there}")

    def _document_ids(self, hits: list[Any], exact: bool) -> tuple[str, ...]:
        """Each hit's document, until there are enough different ones."""
        ids, distinct = [], set()
        for hit in hits:
            document = self._hit_id(hit, exact)
            if self._pattern and (match := self._pattern.search(document)):
                document = match[1 if self._pattern.groups else 0] or document
            ids.append(document)
            distinct.add(document)
            if len(distinct) == self._depth:
                break
        return tuple(ids)

    def _add_documents(self, ids: tuple[str, ...], hits: list[Any], texts: tuple[str, ...]) -> None:
        for at, document in enumerate(ids):
            if document not in self.documents:
                title = _display_text(self._title, hits[at], _LONGEST_TITLE)
                text = texts[at] if at < len(texts) else _display_text(self._text, hits[at])
                fields = {
                    name: self._without_token(value)
                    for name, path in self._show.items()
                    if (value := _display_text(path, hits[at], _LONGEST_FIELD))
                }
                if title or text or fields:
                    self.documents[document] = Document(title, text, fields)

    def _without_token(self, shown: str) -> str:
        """A service may put the caller's key into the links that it returns."""
        address, mark, query = shown.partition("?")
        return address + mark + self._redactor.redact(query) if query else shown

    def _no_list(self, data: Any) -> str:
        path = self._hits.expression
        where = "the reply is no list, so set `hits`" if path == "@" else f"no list at `{path}`"
        return reported_error(data) or f"{where}; {self._hits.describe_miss(data, 'the reply')}"


def _refuse_packed_hits(only_hit: str) -> None:
    """MCP servers send a whole ranking as one JSON string, which would score as one large hit."""
    if not only_hit.lstrip().startswith(("[", "{")):
        return
    try:
        data = parse(only_hit.encode())
    except RequestError:
        return
    if isinstance(data, list) or _holds_objects(data):
        raise RequestError(
            "the only hit is JSON that holds a list of hits; read it with from_json, "
            "as in `hits: from_json(result.content[0].text)`"
        )


def _holds_objects(data: Any) -> bool:
    if isinstance(data, dict):
        return any(map(_holds_objects, data.values()))
    return isinstance(data, list) and any(isinstance(item, dict) for item in data)


def _as_id(value: Any) -> str:
    """Empty when the value cannot be an id."""
    if isinstance(value, list) and len(value) == 1:  # Solr's fields hold lists by default
        value = value[0]
    if isinstance(value, str):
        return _storable(value)
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal | UUID):
        return ""
    if isinstance(value, float | Decimal) and not Decimal(value).is_finite():
        return ""
    whole = _WHOLE_NUMBER.fullmatch(str(value))
    return whole[1] if whole else str(value)


def _as_number(value: Any) -> float:
    """NaN unless it is a finite number, or one written as text."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return number if math.isfinite(number) else math.nan


def _display_text(path: JsonPath | None, hit: Any, longest: int = LONGEST_HIT) -> str:
    """What is only for show never fails a query."""
    return _storable(_as_text(_find(path, hit))[:longest]) if path else ""


def _find(path: JsonPath, hit: Any) -> Any:
    try:
        return path.find(hit)
    except RequestError:
        return None


def _is_text(value: Any) -> bool:
    if isinstance(value, list):
        return not any(isinstance(part, dict | list) for part in value)
    return not isinstance(value, dict | None)


def _is_null(path: JsonPath, hit: Any) -> bool:
    """Whether the path is right, and the hit's field is there with no value."""
    if not path.keys:
        return False
    holder = dig(hit, *path.keys[:-1])
    return isinstance(holder, dict) and holder.get(path.keys[-1], "") is None


def _as_text(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return " ".join(str(part) for part in parts if not isinstance(part, dict | list | None))


def _storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)
