"""What every kind of retriever has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple

from monitor.model.judgments import Judgments
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor
from monitor.retrievers.embedding import EmbedSettings
from monitor.retrievers.placeholders import QueryRequest, field_names, names_in, unknown_fields
from monitor.retrievers.pool import RateSettings
from monitor.retrievers.reading import ReplyPaths
from monitor.retrievers.replies import Reply


class RetrieverContext(NamedTuple):
    """What a retriever is opened with: the secrets to redact, and the paths that will be read.

    With no `readings`, the whole reply is wanted.
    """

    secrets: Secrets = Secrets()
    readings: Sequence[ReplyPaths] = ()

    def reads(self, key: str) -> bool:
        """Whether this part of a hit has to be fetched."""
        paths = [path for reading in self.readings for path in (reading.hits, *reading.hit_paths)]
        paths += [reading.total for reading in self.readings if reading.total]
        return not paths or any(key in path for path in paths)


class Retriever(ABC):
    """An open connection to one retriever, which answers queries."""

    redactor: Redactor

    async def start_run(self) -> None:  # noqa: B027 - most kinds have nothing to prepare
        """Called before each run's first query. A `RequestError` fails them all."""

    def end_run(self) -> None:  # noqa: B027
        """Called after each run, however it ended."""

    @abstractmethod
    async def fetch(self, asks: Sequence[QueryRequest]) -> Sequence[Reply | RequestError]:
        """One attempt at up to `batch_size` queries."""


class RetrieverSettings(ReplyPaths, RateSettings):
    """The settings that every type of retriever has."""

    type: str
    embed: EmbedSettings | None = None
    """An OpenAI-compatible endpoint that fills `{{vector}}`."""

    @abstractmethod
    def open(self, context: RetrieverContext) -> AbstractAsyncContextManager[Retriever]:
        """Opening does no I/O that can fail; a retriever lives for many runs."""

    @abstractmethod
    def templates(self) -> Any:
        """Everything that is sent and may hold placeholders."""

    def placeholders(self) -> set[str]:
        """The names of the placeholders in use."""
        return set(names_in([self.templates(), self.embed and self.embed.input]))

    def query_fields(self) -> set[str]:
        """The fields of a query that shape its request."""
        return field_names(self.placeholders())

    def check(self, judgments: Judgments | None) -> list[str]:
        """Faults that show without sending anything. A live source's queries are not known yet."""
        names = self.placeholders()
        faults = unknown_fields(field_names(names), judgments) if judgments else []
        if not names - {"k", "nonce"}:
            faults.append('every query would send the same request; put "{{query}}" into it')
        if "vector" in names and not self.embed:
            faults.append("{{vector}} needs `embed`, the endpoint that makes it")
        if self.embed and "vector" not in names:
            faults.append('`embed` is set, but its vectors are not sent; use "{{vector}}"')
        return faults
