"""Settings that say where the ranking stands in a reply."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from monitor.retrievers.paths import Expression
from monitor.settings import Settings

_FIRST_CHUNKS_PER_DOCUMENT = 4
_MOST_CHUNKS_PER_DOCUMENT = 20
_USUAL_ENGINE_LIMIT = 1000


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


class Reading(Settings):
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
    """JMESPath inside a hit to its text, kept for display and judging."""

    @property
    def id_path(self) -> str:
        return (self.document and self.document.field) or self.id

    @property
    def hit_paths(self) -> list[str]:
        """All that is read from a hit."""
        return [path for path in (self.id_path, self.title, self.text) if path]
