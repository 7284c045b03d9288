"""`{{query}}` and the other placeholders, compiled once and filled in as values."""

import re
from collections.abc import Callable, Iterator, Mapping
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, TypeVar

import orjson
from pydantic import AfterValidator

from monitor.model.judgments import Judgments, Query
from monitor.net.errors import RequestError
from monitor.settings import JsonValue

T = TypeVar("T")

PLACEHOLDER = re.compile(r"\{\{\s*(fields\.[^{}]*[^{}\s]|[\w.-]+)\s*\}\}")
FIELDS = "fields."


class QueryRequest(NamedTuple):
    """One query to send, with its place in the query set and the number of hits wanted."""

    position: int
    query: Query
    k: int
    vector: list[float] | None = None


Fill = Callable[[QueryRequest], T]
# For filling in a template that has no placeholders.
NO_QUERY = QueryRequest(0, Query("", ""), 0)

BUILT_IN: Mapping[str, Fill[Any]] = {
    "query": attrgetter("query.text"),
    "query_id": attrgetter("query.id"),
    "k": attrgetter("k"),
    "vector": attrgetter("vector"),
}


def getter(name: str) -> Fill[Any]:
    """The placeholder's value, which is None for a field that the query lacks."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    field = name.removeprefix(FIELDS)
    return lambda ask: ask.query.fields.get(field) or None


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return ",".join(value) if isinstance(value, tuple) else orjson.dumps(value).decode()


def compile_text(template: str, escape: Callable[[str], str] = str) -> Fill[str]:
    """Text with placeholders in it. `escape` is applied to their values only."""
    first, *rest = PLACEHOLDER.split(template)
    parts = [(name, getter(name), after) for name, after in zip(rest[::2], rest[1::2], strict=True)]

    def fill(ask: QueryRequest) -> str:
        text: str = first
        for name, get, after in parts:
            if (value := get(ask)) is None:
                raise RequestError(f"the query has no value for {{{{{name}}}}}")
            text += escape(as_text(value)) + after
        return text

    return fill


def compile_value(template: Any) -> Fill[Any]:
    """A JSON value. A whole-value placeholder keeps its type, or is left out if it has no value."""
    if not any(names_in(template)):
        return lambda _: template
    if isinstance(template, str):
        whole = PLACEHOLDER.fullmatch(template)
        return getter(whole[1]) if whole else compile_text(template)
    if isinstance(template, list):
        items = [(compile_value(item), item is None) for item in template]
        return lambda ask: [v for fill, null in items if (v := fill(ask)) is not None or null]
    if any(names_in(list(template))):
        keys, values = [compile_text(key) for key in template], _compile_object(template)
        renames = dict(zip(template, keys, strict=True))
        return lambda ask: {renames[key](ask): value for key, value in values(ask).items()}
    return _compile_object(template)


def _compile_object(template: dict[str, Any]) -> Fill[dict[str, Any]]:
    varying = [(key, compile_value(item)) for key, item in template.items() if any(names_in(item))]

    def fill(ask: QueryRequest) -> dict[str, Any]:
        filled = template.copy()
        for key, get in varying:
            if (value := get(ask)) is None:
                del filled[key]
            else:
                filled[key] = value
        return filled

    return fill


def names_in(template: Any) -> Iterator[str]:
    if isinstance(template, str):
        yield from PLACEHOLDER.findall(template)
    elif isinstance(template, dict | list | tuple):
        for part in template.items() if isinstance(template, dict) else template:
            yield from names_in(part)


def known_placeholders(template: T) -> T:
    for name in names_in(template):
        if name not in BUILT_IN and not name.startswith(FIELDS):
            raise ValueError(
                f"{{{{{name}}}}} is no placeholder; there are {{{{query}}}}, {{{{query_id}}}},"
                " {{k}}, {{vector}} and {{fields.NAME}}"
            )
    return template


def unknown_fields(names: set[str], judgments: Judgments) -> list[str]:
    wanted = sorted(name.removeprefix(FIELDS) for name in names if name.startswith(FIELDS))
    if not wanted:
        return []
    known = {field for query in judgments.queries for field in query.fields}
    there = f"their fields are {', '.join(sorted(known))}" if known else "they have no fields"
    return [
        f"{{{{fields.{field}}}}} names a field that no query has; {there}"
        for field in wanted
        if field not in known
    ]


Template = Annotated[JsonValue, AfterValidator(known_placeholders)]
