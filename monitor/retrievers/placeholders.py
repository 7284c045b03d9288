"""`{{query}}` and the other placeholders, which are filled in as values."""

import re
from collections.abc import Callable, Iterator
from typing import Annotated, Any, NamedTuple, TypeVar
from uuid import uuid4

import orjson
from pydantic import AfterValidator

from monitor.model.judgments import Judgments, Query
from monitor.net.errors import RequestError
from monitor.settings import JsonValue

T = TypeVar("T")

PLACEHOLDER = re.compile(r"\{\{\s*(fields\.[^{}]*[^{}\s]|[\w.-]+)\s*\}\}")
BUILT_IN = ("query", "query_id", "k", "vector", "nonce")
FIELDS = "fields."


class QueryRequest(NamedTuple):
    """One query to send, with its place in the query set and the number of hits wanted."""

    position: int
    query: Query
    k: int
    vector: list[float] | None = None


def value_of(name: str, ask: QueryRequest) -> Any:
    """The placeholder's value, which is None for a field that the query lacks."""
    match name:
        case "query":
            return ask.query.text
        case "query_id":
            return ask.query.id
        case "k":
            return ask.k
        case "vector":
            return ask.vector
        case "nonce":
            return uuid4().hex
    return ask.query.fields.get(name.removeprefix(FIELDS)) or None


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return ",".join(value) if isinstance(value, tuple) else orjson.dumps(value).decode()


def fill_text(template: str, ask: QueryRequest, escape: Callable[[str], str] = str) -> str:
    """The text with its placeholders filled in. `escape` is applied to their values only."""

    def filled(found: re.Match[str]) -> str:
        if (value := value_of(found[1], ask)) is None:
            raise RequestError(f"the query has no value for {{{{{found[1]}}}}}")
        return escape(as_text(value))

    return PLACEHOLDER.sub(filled, template)


def fill_value(template: Any, ask: QueryRequest) -> Any:
    """A JSON value. A whole-value placeholder keeps its type, or is left out if it has no value."""
    if isinstance(template, str):
        whole = PLACEHOLDER.fullmatch(template)
        return value_of(whole[1], ask) if whole else fill_text(template, ask)
    if isinstance(template, list):
        return [
            value
            for item in template
            if (value := fill_value(item, ask)) is not None or item is None
        ]
    if isinstance(template, dict):
        return {
            fill_text(key, ask): value
            for key, item in template.items()
            if (value := fill_value(item, ask)) is not None or item is None
        }
    return template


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
                " {{k}}, {{vector}}, {{nonce}} and {{fields.NAME}}"
            )
    return template


def field_names(placeholders: set[str]) -> set[str]:
    return {name.removeprefix(FIELDS) for name in placeholders if name.startswith(FIELDS)}


def unknown_fields(wanted: set[str], judgments: Judgments) -> list[str]:
    known = {field for query in judgments.queries for field in query.fields} if wanted else set()
    there = f"their fields are {', '.join(sorted(known))}" if known else "they have no fields"
    return [
        f"{{{{fields.{field}}}}} names a field that no query has; {there}. A column that differs "
        "between the rows of one query is no field, unless you give those rows their own ids"
        for field in sorted(wanted - known)
    ]


Template = Annotated[JsonValue, AfterValidator(known_placeholders)]
