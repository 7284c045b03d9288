"""YAML with every scalar kept as typed, and the line of any place in it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from monitor.files.text import Unquoted, read_text
from monitor.model.errors import InputError, Problem

MAX_DEPTH = 64
MAX_ALIASED_VALUES = 2_000_000
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NO_BREAK_AT_KEY = re.compile(r"[ -]*(?:[\w.]+(?: *\xa0[ \xa0]*:|: *\xa0)|\xa0)", re.ASCII)
_NO_BREAK = "there is a no-break space here, as text copied from a web page has; type a plain space"
# Text that every YAML reader takes as text. All else is written as JSON, which is YAML too.
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)$)[A-Za-z_][\w./-]*", re.ASCII)
_MERGE = "<<"
_STANDARD_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class YamlFile:
    """A parsed YAML file.

    Dicts, lists and text. A plain scalar is `Unquoted`, and an empty value is None.
    """

    path: Path
    data: Any
    text: str

    def line(self, location: Sequence[str | int]) -> int:
        """The line of the deepest part of the location that exists; other parts are skipped."""
        node = self._root
        if node is None:
            return 1
        mark = node.start_mark
        for part in location:
            if found := _child(node, part):
                mark, node = found[0].start_mark, found[1]
        return int(mark.line) + 1

    @cached_property
    def _root(self) -> Any:
        # Nodes cost several times the data's memory, so they are made only to report a fault.
        return next(yaml.compose_all(self.text, _Loader), None)


def load_yaml(path: Path) -> YamlFile:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, path: Path) -> YamlFile:
    try:
        return YamlFile(path, _Builder(text, path).document(), text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        near = [number for number in _no_break_spaces(text) if line - 2 <= number <= line]
        problem = Problem(_NO_BREAK, path, near[0] + 1) if near else None
        raise InputError(problem or _syntax_problem(error, text, path)) from None
    except yaml.reader.ReaderError as error:
        character = chr(error.character)
        line = text.count("\n", 0, max(text.find(character), 0)) + 1
        message = f"YAML does not allow the character {character!a}; remove it"
        raise InputError(Problem(message, path, line)) from None


def flow(value: Any) -> str:
    """The value as YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(flow, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def _no_break_spaces(text: str) -> dict[int, int]:
    """The lines with a no-break space in their indentation or beside their key, and its column."""
    lines = enumerate(text.split("\n")) if "\xa0" in text else ()
    return {n: found.end() for n, line in lines if (found := _NO_BREAK_AT_KEY.match(line))}


def _child(node: Any, part: str | int) -> tuple[Any, Any] | None:
    """The node that marks the part's place, and the node of its value."""
    if isinstance(node, yaml.SequenceNode):
        exists = isinstance(part, int) and 0 <= part < len(node.value)
        return (node.value[part], node.value[part]) if exists else None
    if not isinstance(node, yaml.MappingNode):
        return None
    merged: list[Any] = []
    for key, value in node.value:
        if key.value == str(part):
            return key, value
        if key.value == _MERGE:
            merged = value.value if isinstance(value, yaml.SequenceNode) else [value]
    return next(filter(None, (_child(source, part) for source in merged)), None)


def _syntax_problem(error: yaml.MarkedYAMLError, text: str, path: Path) -> Problem:
    mark, context = error.problem_mark, error.context_mark
    lines = text.split("\n")
    number = min(mark.line, len(lines) - 1) if mark else 0
    message = f"not valid YAML: {error.problem}"
    if context and context.line != number:
        message += f" ({error.context} from line {context.line + 1})"
    if lines[number].lstrip(" ").startswith("\t"):
        fix = "indent with spaces, not tabs"
    else:
        fix = "check the indentation, and put quotes around text that holds : # { [ or *"
    return Problem(f"{message}; {fix}", path, number + 1)


class _Builder:
    """Builds data straight from the parser's events, counting what aliases stand for."""

    def __init__(self, text: str, path: Path) -> None:
        self._next: Any = _Loader(text).get_event
        self._path = path
        self._no_breaks = _no_break_spaces(text)
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._values = 0
        self._aliased = 0
        self._deepest = 0

    def document(self) -> Any:
        data = None
        self._next()
        while isinstance(start := self._next(), yaml.DocumentStartEvent):
            value = self._value(self._next(), 0)
            self._next()
            if value is not None and data is not None:
                raise self._fault("a second YAML document starts here; remove the ---", start)
            data = data if value is None else value
        return data

    def _value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event, depth)
        if event.tag and not event.tag.startswith(_STANDARD_TAG):
            raise self._fault(f"the tag {event.tag} is not known; put the text in quotes", event)
        if event.anchor:
            return self._anchored(event, depth)
        self._values += 1
        if kind is yaml.ScalarEvent:
            if event.style or event.tag == f"{_STANDARD_TAG}str":
                return event.value
            if self._no_breaks and "\xa0" in event.value:
                self._refuse_no_break(event)
            return Unquoted(event.value) if event.value else None
        self._reach(depth + 1, event)
        return self._mapping(depth + 1) if kind is yaml.MappingStartEvent else self._list(depth + 1)

    def _refuse_no_break(self, event: Any) -> None:
        if event.start_mark.column < self._no_breaks.get(event.start_mark.line, 0):
            raise self._fault(_NO_BREAK, event)

    def _anchored(self, event: Any, depth: int) -> Any:
        name, event.anchor = event.anchor, None
        values, deepest, self._deepest = self._values, self._deepest, depth
        value = self._value(event, depth)
        if name in self._anchors:
            raise self._fault(f"the anchor &{name} is set twice; rename one", event)
        self._anchors[name] = value, self._values - values, self._deepest - depth
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            message = f"no anchor &{event.anchor} ends before this; quote text that starts with *"
            raise self._fault(message, event)
        value, size, height = self._anchors[event.anchor]
        self._values += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_VALUES:
            raise self._fault(f"aliases stand for more than {MAX_ALIASED_VALUES:,} values", event)
        self._reach(depth + height, event)
        return value

    def _reach(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            raise self._fault(f"values are nested more than {MAX_DEPTH} deep", event)
        self._deepest = max(self._deepest, depth)

    def _list(self, depth: int) -> list[Any]:
        items = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._value(event, depth)
            if not isinstance(key, str):
                message = 'a key must be text; put quotes around a placeholder, as in "{{query}}"'
                raise self._fault(message, event)
            if key in own:
                raise self._fault(f"the key {key!r} is repeated; keep one", event)
            value = self._value(self._next(), depth)
            if key == _MERGE and isinstance(key, Unquoted):
                merged = self._merged(value, event) | merged
            else:
                own[str(key)] = value
        return merged | own if merged else own

    def _merged(self, value: Any, event: Any) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        for source in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(source, dict):
                raise self._fault("<< takes a mapping or a list of them, as in <<: *name", event)
            merged |= source
        return merged

    def _fault(self, message: str, event: Any) -> InputError:
        return InputError(Problem(message, self._path, event.start_mark.line + 1))
