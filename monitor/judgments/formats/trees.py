"""JSON, JSON Lines and YAML as one kind of tree, in which numbers stay as they were typed."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from monitor.files.tables import json_problem
from monitor.files.yaml_file import parse_yaml
from monitor.judgments.values import quote
from monitor.model.errors import InputError, Problem

_SPACE = re.compile(r"(?:\s+|#.*)*+")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_JSON_START = re.compile(r'[\s\[]*\{?\s*"')
_JSON_SUFFIXES = frozenset({".json", ".jsonl", ".ndjson"})


class Tree(NamedTuple):
    """Parsed data, the name of its syntax, and a function from a location to its line."""

    data: Any
    syntax: str
    line: Callable[[tuple[str | int, ...]], int | None]


class _RepeatedKeyError(Exception):
    pass


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise _RepeatedKeyError(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return mapping


_DECODER = json.JSONDecoder(
    object_pairs_hook=_mapping,
    parse_int=str,
    parse_float=str,
    parse_constant=lambda word: None if word == "NaN" else word,
    strict=False,
)


def parse_json_or_yaml(text: str, path: Path) -> Tree:
    """YAML also reads JSON as people type it: with trailing commas, comments or single quotes."""
    if not text.startswith(("{", "[", "//", "/*"), _after_space(text, 0)):
        return _parse_yaml(text, path)
    try:
        return parse_json(text, path)
    except json.JSONDecodeError as error:
        is_json = _JSON_START.match(text) or _JSON_SUFFIXES.intersection(path.suffixes)
        problem = json_problem(error, path)
        if text.startswith(("//", "/*"), error.pos):  # YAML would take the comment for text
            raise InputError(problem) from None
    try:
        return _parse_yaml(text, path)
    except InputError:
        if is_json:
            raise InputError(problem) from None
        raise


def _parse_yaml(text: str, path: Path) -> Tree:
    file = parse_yaml(text, path)
    return Tree(file.data, "YAML", file.line)


def parse_json(text: str, path: Path) -> Tree:
    """JSON or JSON Lines. Raises `json.JSONDecodeError` for bad syntax."""
    values, starts = [], []
    position = _after_space(text, 0)
    has_surrogates = bool(_SURROGATE.search(text))
    while position < len(text):
        starts.append(position)
        try:
            value, position = _DECODER.raw_decode(text, position)
        except _RepeatedKeyError as error:
            raise InputError(_repeated_key(error.args[0], text, position, path)) from None
        except RecursionError:
            raise InputError(Problem("values are nested too deep", path)) from None
        if has_surrogates and _SURROGATE.search(text, starts[-1], position):
            _refuse_half_characters(value, text, starts[-1], path)
        values.append(value)
        position = _after_space(text, position)

    def line_of_record(location: tuple[str | int, ...]) -> int | None:
        index = location[0] if location else None
        return text.count("\n", 0, starts[index]) + 1 if isinstance(index, int) else None

    def line_in_document(location: tuple[str | int, ...]) -> int | None:
        try:
            return _parse_yaml(text, path).line(location)
        except InputError:
            return None

    if len(values) > 1:
        return Tree(values, "JSON Lines", line_of_record)
    return Tree(values[0], "JSON", line_in_document)


def _repeated_key(key: str, text: str, start: int, path: Path) -> Problem:
    line = text.count("\n", 0, start) + 1
    try:
        _parse_yaml(text[start:], path)
    except InputError as error:
        # The JSON parser does not know where the key stands; the YAML parser does.
        if "repeated" in (problem := error.problems[0]).message:
            line += (problem.line or 1) - 1
    return Problem(f"the key {quote(key)} is repeated; keep one", path, line)


def _refuse_half_characters(value: Any, text: str, start: int, path: Path) -> None:
    """JSON can spell half of a surrogate pair, which no request or database accepts."""
    try:
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        escape = ascii(error.object[error.start]).strip("'")
        line = text.count("\n", 0, max(start, text.lower().find(escape, start))) + 1
        raise InputError(
            Problem(f"{escape} is half of a character; remove it", path, line)
        ) from None


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
