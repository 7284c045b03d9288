"""`${NAME}` references. They are filled in after parsing, so no value changes the structure."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Location = tuple[str | int, ...]

_REFERENCE = re.compile(
    r"(?P<escape>\$\$\{)|\$\{(?P<name>[A-Za-z_]\w*)(:-(?P<default>[^}]*))?\}|\$\{", re.ASCII
)


class Expanded(str):
    """Text that took something from the environment. `typed` is what the file says."""

    typed: str


class Unset(Expanded):
    """Text that names an unset variable, and so cannot be validated."""


@dataclass
class Expansion:
    """Expands one file, and records the values that it took and the references that failed."""

    variables: Mapping[str, str]
    values: set[str] = field(default_factory=set)
    unset: list[tuple[Location, str]] = field(default_factory=list)
    malformed: list[Location] = field(default_factory=list)

    def expand(self, value: Any, location: Location = ()) -> Any:
        if isinstance(value, dict):
            return {key: self.expand(item, (*location, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.expand(item, (*location, index)) for index, item in enumerate(value)]
        if not isinstance(value, str) or "${" not in value:
            return value
        failures = len(self.unset) + len(self.malformed)
        text = _REFERENCE.sub(lambda reference: self._look_up(reference, location), value)
        complete = failures == len(self.unset) + len(self.malformed)
        expanded = Expanded(text) if complete else Unset(text)
        expanded.typed = str(value)
        return expanded

    def _look_up(self, reference: re.Match[str], location: Location) -> str:
        name, default = reference["name"], reference["default"]
        if reference["escape"]:
            return "${"
        if name is None:
            self.malformed.append(location)
            return reference[0]
        # A secret that was made from a file often ends in that file's newline.
        if value := self.variables.get(name, "").rstrip("\r\n"):
            self.values.add(value)
            return value
        if default is not None:
            return default
        self.unset.append((location, name))
        return reference[0]


def texts_within(value: Any, location: Location = ()) -> Iterator[tuple[Location, str]]:
    """Each string within nested lists and mappings, with its location."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_within(item, (*location, key))
    elif isinstance(value, str):
        yield location, value


def holds_unset(value: Any) -> bool:
    """Whether any text within the value names an unset variable."""
    return any(isinstance(text, Unset) for _, text in texts_within(value))


def as_typed(text: str) -> str:
    """The text as the file has it, before its variables were filled in."""
    return text.typed if isinstance(text, Expanded) else text
