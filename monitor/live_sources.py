"""Judgments and retired ids that come from a URL or from SQL: their settings, and fetching them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import AfterValidator, ByteSize, Field
from yarl import URL

from monitor.files.text import decode
from monitor.judgments.load import LoadedJudgments, load_judgments
from monitor.judgments.retired import parse_retired, without_retired
from monitor.judgments.settings import FileSource, ReadSettings
from monitor.judgments.source import JudgmentSource
from monitor.model.errors import InputError
from monitor.model.ids import canonical_id
from monitor.model.judgments import Judgments, Query
from monitor.model.secrets import Secrets
from monitor.net.download import download
from monitor.net.errors import RequestError
from monitor.net.settings import HttpSettings, Url
from monitor.retrievers.placeholders import PLACEHOLDER
from monitor.retrievers.replies import Expression, JsonPath
from monitor.retrievers.source import probe
from monitor.retrievers.sql import DatabaseUrl, SqlSettings, Statement
from monitor.settings import Duration, Settings

MOST_ROWS = 1_000_000
# Any lines of text read as a list of queries, those of an error message too.
_FEWEST_QUERIES = 5
# The frames of a traceback are indented, in nearly every language. Queries are not.
_INDENTED_LINE = re.compile(rb"^(\t|  )[ \t]*[A-Za-z/]", re.MULTILINE)
_MOST_INDENTED = 0.25
_FORMAT_SUFFIX = re.compile(r"\.(csv|tsv|ya?ml|jsonl?|ndjson)(?=(\.gz)?$)", re.IGNORECASE)
# These show an error message, a web page or a table. Ids that hold them can come as JSON.
_NOT_IN_ID = re.compile(r"[\s,;<]")
_MOST_RETIRED = 0.5
# An export or a warehouse may take far longer than a search does.
_TIMEOUT = timedelta(seconds=30)


class RefreshSettings(Settings):
    """What every live source has."""

    refresh: Duration = timedelta(hours=1)
    """A run fetches it anew once its copy is this old. Default: 1h."""


class FromUrl(RefreshSettings, HttpSettings):
    """Content at a URL."""

    url: Url = Field(repr=False)
    """Fetched with GET."""
    timeout: Duration = _TIMEOUT
    """For one attempt. Default: 30s."""
    retries: int = Field(1, ge=0, le=10)
    """Further attempts after a timeout, a lost connection, or HTTP 408, 429 or 5xx."""
    max_reply: ByteSize = Field(ByteSize(128 * 2**20), gt=0)
    """The largest reply to accept, after decompression. Default: 128MiB."""

    @property
    def name(self) -> str:
        """The host, and a suffix that tells the format. Any other part may be a credential."""
        url = URL(self.url)
        suffix = _FORMAT_SUFFIX.search(url.name)
        return f"{url.host_port_subcomponent}/***{suffix[0] if suffix else ''}"

    async def fetch(self, secrets: Secrets) -> bytes:
        return await download(self.url, self, secrets)


class UrlSource(FromUrl, ReadSettings):
    """Judgments at a URL, in any format that a file may have."""

    def supplied(self, content: bytes) -> JudgmentSource:
        return self.applied_to(Path(self.name), content)


def _without_placeholders(statement: str) -> str:
    if found := PLACEHOLDER.search(statement):
        raise ValueError(f"this statement runs before any query, so it cannot use {found[0]}")
    return statement


class SqlQuery(Settings):
    """A read-only statement. Its rows are read like those of a table."""

    url: DatabaseUrl = Field(repr=False)
    """An SQLAlchemy URL."""
    statement: Annotated[Statement, AfterValidator(_without_placeholders)]
    """One SELECT, such as `SELECT title AS query, id AS docid FROM articles`."""
    timeout: Duration = _TIMEOUT
    """For the statement. Default: 30s."""


class FromSql(RefreshSettings):
    """Rows from a database."""

    sql: SqlQuery
    """The database and the statement."""

    @property
    def name(self) -> str:
        return "the SQL statement"

    async def fetch(self, secrets: Secrets) -> bytes:
        """The rows as JSON."""
        settings = SqlSettings.model_construct(**dict(self.sql), retries=1)
        rows = (await probe(settings, Query("", ""), MOST_ROWS + 1, secrets)).data
        if len(rows) > MOST_ROWS:
            raise RequestError(f"it gives more than {MOST_ROWS:,} rows; add a LIMIT")
        return orjson.dumps([r if isinstance(r, dict) else {"query": r} for r in rows], default=str)


class SqlSource(FromSql, ReadSettings):
    """Judgments from a database."""

    def supplied(self, content: bytes) -> JudgmentSource:
        rows: list[dict[str, Any]] = orjson.loads(content)
        return self.applied_to(Path(self.name), rows)


class RetiredUrl(FromUrl):
    """Retired ids at a URL: one on each line, or in JSON."""

    ids: Expression | None = None
    """Where the ids are in a JSON reply that is not just their list."""

    def read_ids(self, content: bytes) -> frozenset[str]:
        text = decode(content, Path(self.name))
        if self.ids is None and not text.lstrip().startswith(("[", "{")):
            lines = parse_retired(text)
            if any(map(_NOT_IN_ID.search, lines)):
                raise InputError("it is neither JSON nor one id on each line")
            return _as_ids(lines)
        try:
            found = JsonPath(self.ids or "@").find(orjson.loads(text))
        except orjson.JSONDecodeError as error:
            raise InputError(f"it is not valid JSON: {error.msg}") from None
        except RequestError as error:
            raise InputError(str(error)) from None
        return _as_ids(found, "point `ids` at them, as in `items[?!in_stock].sku`")


class RetiredSql(FromSql):
    """Retired ids from a statement that selects one column."""

    def read_ids(self, content: bytes) -> frozenset[str]:
        rows = orjson.loads(content)
        if any(len(row) != 1 for row in rows):
            raise InputError("it gives several columns; select the id alone")
        return _as_ids([value for row in rows for value in row.values()])


def _as_ids(values: object, fix: str = "give each as text or a number") -> frozenset[str]:
    if not isinstance(values, list) or not {*map(type, values)} <= {str, int, float, NoneType}:
        raise InputError(f"it gives no list of ids; {fix}")
    return frozenset(canonical_id(str(value).strip()) for value in values if value is not None)


LiveSource = UrlSource | SqlSource
AnySource = FileSource | LiveSource
RetiredFeed = RetiredUrl | RetiredSql


class SetSize(NamedTuple):
    queries: int
    labels: int


def size_of(source: LiveSource, content: bytes) -> SetSize:
    """How much the content holds. Raises `InputError` if it is no set of queries."""
    if content.strip() in (b"", b"[]", b"{}"):
        raise InputError("it is empty")
    loaded = load_judgments([source.supplied(content)])
    labels = (*loaded.judgments.grades.values(), *loaded.judgments.passages.values())
    size = SetSize(len(loaded.judgments.queries), sum(map(len, labels)))
    if isinstance(source, UrlSource) and not size.labels:
        if size.queries < _FEWEST_QUERIES:
            raise InputError(
                f"it is under {_FEWEST_QUERIES} queries with no judgments; is it an error message?"
            )
        indented = len(_INDENTED_LINE.findall(content))
        if loaded.format == "queries" and indented > _MOST_INDENTED * size.queries:
            raise InputError("it is plain text with indented lines; is it a traceback?")
    return size


@dataclass(frozen=True)
class LiveJudgments:
    """The sources of a monitor that has live ones, files included, in the config's order.

    `files_digest` stands for what the files held when the config was loaded, and `reads_text` says
    that the monitor can match passages. The only live source may be the `feed` of retired ids.
    """

    sources: tuple[AnySource, ...]
    retired: frozenset[str] = field(repr=False)
    files_digest: str
    feed: RetiredFeed | None = None
    reads_text: bool = True

    @property
    def judgment_sources(self) -> list[LiveSource]:
        return [source for source in self.sources if not isinstance(source, FileSource)]

    @property
    def live_sources(self) -> list[LiveSource | RetiredFeed]:
        return [*self.judgment_sources, *([self.feed] if self.feed else [])]

    def load(self, contents: Sequence[bytes | None]) -> tuple[Judgments, tuple[str, ...]]:
        """The judgments, given what each live source holds, and what could not be read of them.

        A source that has nothing is left out.
        """
        supplied = iter(
            None if content is None else source.supplied(content)
            for source, content in zip(self.judgment_sources, contents, strict=False)
        )
        sources = [
            one.source() if isinstance(one, FileSource) else next(supplied) for one in self.sources
        ]
        loaded = load_present([source for source in sources if source])
        if loaded.judgments.by_text and not self.reads_text:
            raise InputError("they give passages, so the retriever must set `text`")
        retired = self.retired
        if self.feed and contents[-1] is not None:
            retired = self.feed.read_ids(contents[-1])
            _refuse_most_retired(loaded.judgments, retired)
        judgments = without_retired(loaded.judgments, retired)
        skipped = tuple(f"{problem}." for problem in loaded.skipped)
        return replace(judgments, live=bool(self.judgment_sources)), skipped


def _refuse_most_retired(judgments: Judgments, retired: frozenset[str]) -> None:
    """A feed that lists nearly everything would leave the rules nothing to miss."""
    relevant = {doc for query in judgments.query_ids for doc in judgments.relevant(query)}
    if (gone := len(relevant & retired)) > _MOST_RETIRED * len(relevant):
        raise InputError(
            f"`retired` lists {gone:,} of the {len(relevant):,} relevant documents; "
            "if they are really gone, take them out of the judgments"
        )


def load_present(sources: Sequence[JudgmentSource]) -> LoadedJudgments:
    """Like `load_judgments`, but no source at all gives no queries."""
    return load_judgments(sources) if sources else LoadedJudgments(Judgments((), {}), (), "", ())
