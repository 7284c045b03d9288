"""Pydantic's errors in the words of someone who edits YAML. No message repeats a value."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from monitor.config.env import Location
from monitor.config.schema import section_schema
from monitor.text import closest, did_you_mean

_Schema = dict[str, Any]

_MAPPING = "must be a mapping of `key: value` lines"
_NEEDS = {
    "int": "must be a whole number",
    "float": "must be a number",
    "finite_number": "must be a number",
    "bool": "must be true or false",
    "string_type": "must be text",
    "string_too_short": "must not be empty",
    "string_too_long": "must be at most {max_length} characters long",
    "string_pattern_mismatch": "must match the pattern {pattern}",
    "byte": "must be a size such as 64MiB",
    "path_type": "must be a path",
    "list": "must be a list",
    "tuple": "must be a list",
    "dict": _MAPPING,
    "mapping": _MAPPING,
    "model": _MAPPING,
    "too_short": "must have at least {min_length} in its list",
    "too_long": "must have at most {max_length} in its list",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than": "must be below {lt:g}",
    "less_than_equal": "must be at most {le:g}",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "union_tag_not_found": "needs the key {discriminator}",
    "union_tag_invalid": "needs {discriminator} to be one of {expected_tags}",
}


def describe_fault(
    fault: ErrorDetails,
    all_faults: list[ErrorDetails],
    model: type[BaseModel],
    place: Location,
    also: tuple[str, ...],
) -> str | None:
    """A sentence with the fix, or None when another fault's sentence covers this one."""
    if fault["type"] == "extra_forbidden":
        parent, key = fault["loc"][:-1], str(fault["loc"][-1])
        known = [*_keys(model, parent), *(() if parent else also)]
        return _unknown_key(key, known)
    if fault["type"] == "missing":
        return _missing_key(fault, all_faults, model)
    subject = _subject(place)
    if fault["type"] in ("value_error", "assertion_error"):
        reason = str(fault["ctx"]["error"])
        return f"{subject}: {reason}" if fault["loc"] else reason
    need = _NEEDS.get(fault["type"]) or _NEEDS.get(fault["type"].partition("_")[0])
    if need is None:
        return f"{subject}: {fault['msg'].replace('Input', 'it')}"
    return f"{subject} {need.format_map(fault.get('ctx', {}))}{_hint(fault)}"


def _subject(place: Location) -> str:
    if not place:
        return "the file"
    *parents, last = place
    return f"`{last}`" if isinstance(last, str) else f"item {last + 1} of {_subject((*parents,))}"


def _hint(fault: ErrorDetails) -> str:
    value, limits = fault["input"], fault.get("ctx", {})
    if value is None:
        return "; give it a value or remove it"
    if fault["type"] == "string_type" and isinstance(value, dict):
        return "; put it in quotes if it starts with { or holds a colon"
    if 1 in (limits.get("le"), limits.get("lt")):
        return "; write a percentage with its % sign"
    return ""


def _unknown_key(key: str, known: list[str]) -> str:
    name, colon, _ = key.partition(":")
    if colon:
        # In {key:value} the whole is one key, and its second half may be a secret.
        return f"put a space after the colon of `{name}:`"
    return f"unknown key `{key}`; {did_you_mean(key, known)}"


def _missing_key(
    fault: ErrorDetails, all_faults: list[ErrorDetails], model: type[BaseModel]
) -> str | None:
    parent, key = fault["loc"][:-1], str(fault["loc"][-1])
    keys = _keys(model, parent)
    misspelt = (
        closest(str(other["loc"][-1]).partition(":")[0], keys)
        for other in all_faults
        if other["type"] == "extra_forbidden" and other["loc"][:-1] == parent
    )
    if key in misspelt:
        return None
    about = " ".join(keys.get(key, {}).get("description", "").split()).rstrip(".")
    return f"`{key}` is missing; add it" + (f" ({about[0].lower()}{about[1:]})" if about else "")


def _keys(model: type[BaseModel], location: Location) -> dict[str, _Schema]:
    """The keys that `model` takes at `location`, with the schema of each."""
    whole = _schema(model)
    schemas = list(_alternatives(whole, whole))
    for part in location:
        inner = [found for schema in schemas if (found := _inside(schema, part))]
        schemas = [option for schema in inner for option in _alternatives(schema, whole)] or schemas
    return {key: about for schema in schemas for key, about in schema.get("properties", {}).items()}


@cache
def _schema(model: type[BaseModel]) -> _Schema:
    return section_schema(model)


def _inside(schema: _Schema, part: str | int) -> _Schema | None:
    if isinstance(part, int):
        return schema.get("items")
    found = schema.get("properties", {}).get(part) or schema.get("additionalProperties")
    return found if isinstance(found, dict) else None


def _alternatives(schema: _Schema, whole: _Schema) -> Iterator[_Schema]:
    if "$ref" in schema:
        schema = whole["$defs"][schema["$ref"].rpartition("/")[2]]
    yield schema
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from _alternatives(option, whole)
