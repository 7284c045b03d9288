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
from monitor.retrievers.placeholders import Ask, names_in, unknown_fields
from monitor.retrievers.pool import Pace
from monitor.retrievers.reading import Reading
from monitor.retrievers.replies import Reply


class Use(NamedTuple):
    """What a retriever is opened for. With no `readings`, the whole reply is wanted."""

    secrets: Secrets = Secrets()
    readings: Sequence[Reading] = ()

    def reads(self, key: str) -> bool:
        """Whether this part of a hit has to be fetched."""
        paths = [path for reading in self.readings for path in (reading.hits, *reading.hit_paths)]
        return not paths or any(key in path for path in paths)


class Retriever(ABC):
    redactor: Redactor

    async def start_run(self) -> None:  # noqa: B027 - most kinds have nothing to prepare
        """Called before each run's first query. A `RequestError` fails them all."""

    def end_run(self) -> None:  # noqa: B027
        """Called after each run, however it ended."""

    @abstractmethod
    async def fetch(self, asks: Sequence[Ask]) -> Sequence[Reply | RequestError]:
        """One attempt at up to `batch_size` queries."""


class RetrieverSettings(Reading, Pace):
    type: str
    embed: EmbedSettings | None = None
    """An OpenAI-compatible endpoint that fills `{{vector}}`."""

    @abstractmethod
    def open(self, use: Use) -> AbstractAsyncContextManager[Retriever]:
        """Opening does no I/O that can fail; a retriever lives for many runs."""

    @abstractmethod
    def templates(self) -> Any:
        """Everything that is sent and may hold placeholders."""

    def placeholders(self) -> set[str]:
        return set(names_in([self.templates(), self.embed and self.embed.input]))

    def check(self, judgments: Judgments) -> list[str]:
        """Faults that show without sending anything."""
        names = self.placeholders()
        faults = unknown_fields(names, judgments)
        if not names - {"k"}:
            faults.append('every query would send the same request; put "{{query}}" into it')
        if "vector" in names and not self.embed:
            faults.append("{{vector}} needs `embed`, the endpoint that makes it")
        if self.embed and "vector" not in names:
            faults.append('`embed` is set, but its vectors are not sent; use "{{vector}}"')
        return faults
