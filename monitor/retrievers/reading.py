"""Where the ranking stands in a reply: the settings, and their JMESPath expressions."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

import jmespath
from jmespath.exceptions import JMESPathError
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from monitor.net.errors import RequestError
from monitor.settings import Settings

_MOST_KEYS_SHOWN = 12
_DOUBLE_QUOTED_OPERAND = re.compile(r'[=!]=\s*"')
_KINDS = {str: "text", list: "a list", bool: "true or false", type(None): "null"}


def dig(data: Any, *keys: str) -> Any:
    """None when it is not there."""
    try:
        for key in keys:
            data = data[key]
    except (KeyError, TypeError):
        return None
    return data


class JsonPath:
    """`keys` is set for a plain chain of names, which is many times faster to follow."""

    def __init__(self, expression: str) -> None:
        self.expression = expression
        self._compiled = jmespath.compile(expression)
        self.keys = _plain_keys(self._compiled.parsed)

    def find(self, data: Any) -> Any:
        """None when it is not there."""
        if self.keys is None:
            try:
                return self._compiled.search(data)
            except (ValueError, TypeError, ArithmeticError, RecursionError):
                raise RequestError(f"`{self.expression}` met a value of the wrong type") from None
        return dig(data, *self.keys)

    def describe_miss(self, data: Any, subject: str) -> str:
        """What stands where the path gives out."""
        followed = []
        for key in self.keys or ():
            if not isinstance(data, dict) or key not in data:
                break
            followed.append(key)
            data = data[key]
        place = f"`{'.'.join(followed)}`" if followed else subject
        if not isinstance(data, dict):
            return f"{place} is {'empty ' * (data == '')}{_KINDS.get(type(data), 'a number')}"
        keys = sorted(map(str, data))
        shown = ", ".join(keys[:_MOST_KEYS_SHOWN]) + (", ..." if keys[_MOST_KEYS_SHOWN:] else "")
        return f"{place} has the keys {shown}" if keys else f"{place} is an empty object"


def _plain_keys(node: Any) -> tuple[str, ...] | None:
    if node["type"] in ("current", "field"):
        return (node["value"],) if node["type"] == "field" else ()
    if node["type"] != "subexpression":
        return None
    chains = [_plain_keys(child) for child in node["children"]]
    return None if None in chains else tuple(key for chain in chains for key in chain or ())


def _nodes(node: Any) -> Iterator[Any]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child)


def _valid(expression: str) -> str:
    try:
        nodes = list(_nodes(jmespath.compile(expression).parsed))
    except (JMESPathError, RecursionError):
        raise ValueError(
            "this is not JMESPath; write a path as data.results or [0], a name with other signs"
            " as \"doc-id\", and a comparison as failed > `0` or status == 'error'"
        ) from None
    # Both are valid, but compare with a key that is not there, and so are silently wrong.
    operands = [child for n in nodes if n["type"] == "comparator" for child in n["children"]]
    if any(_plain_keys(operand) in [("true",), ("false",), ("null",)] for operand in operands):
        raise ValueError("in JMESPath, write `true`, `false` and `null` between backticks")
    if _DOUBLE_QUOTED_OPERAND.search(expression):
        raise ValueError("in JMESPath, text takes single quotes: status == 'error'")
    return expression


Expression = Annotated[str, AfterValidator(_valid)]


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


class DerivedSettings(Reading):
    """Paths that are not set here are those of the stage that it comes from."""

    model_config = ConfigDict(validate_by_name=True)

    source: str = Field(alias="from")
    """The earlier stage whose reply also holds this ranking."""

    def over(self, source: Reading) -> Reading:
        own = {name: getattr(self, name) for name in self.model_fields_set - {"source"}}
        if "id" in own and source.document and source.document.field:
            # An inherited field would be read in place of the id that was asked for.
            own.setdefault("document", None)
        return source.model_copy(update=own)
