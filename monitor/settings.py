"""Building blocks for the settings models of retrievers, senders and the config.

The config is loaded with every scalar as text; these types convert it.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from functools import reduce
from operator import or_
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidationInfo,
    WithJsonSchema,
)
from pydantic_core import CoreSchema

from monitor.files.text import Unquoted
from monitor.text import parse_duration

_JSON_NUMBER = re.compile(r"-?(0|[1-9]\d*)(?P<fraction>(\.\d+)?([eE][-+]?\d{1,2})?)")
_JSON_WORDS = {"true": True, "false": False, "null": None, "~": None}


class Settings(BaseModel):
    """A section of the config. `config.schema` makes descriptions of its attribute docstrings."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        defer_build=True,
        hide_input_in_errors=True,
        coerce_numbers_to_str=True,
    )


_Kind = TypeVar("_Kind", bound=Settings)


class Kinds(Mapping[str, type[_Kind]]):
    """Settings models by their `type`, given as `module:Class`. Each is imported when asked for."""

    def __init__(self, package: str, **models: str) -> None:
        self._paths = {name: f"{package}.{model}" for name, model in models.items()}

    def __getitem__(self, name: str) -> type[_Kind]:
        model: type[_Kind] = resolve_name(self._paths[name])
        return model

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)

    def schema(self, _source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        """That of a section of any of these kinds."""
        union = reduce(or_, self.values())
        return handler.generate_schema(Annotated[union, Field(discriminator="type")])


def _duration(value: object) -> timedelta:
    return value if isinstance(value, timedelta) else parse_duration(str(value))


def _ratio(value: object) -> object:
    if isinstance(value, str) and value.endswith("%"):
        try:
            return float(value[:-1]) / 100
        except ValueError:
            raise ValueError("write a share as 5% or 0.05") from None
    return value


def beside(folder: Path, typed: str) -> Path:
    """Only `~/` means home: `Path.expanduser` raises on a name such as `~rules.yaml`."""
    return Path(typed).expanduser() if typed.startswith("~/") else folder / typed


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return beside(folder, str(path))


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    if number := _JSON_NUMBER.fullmatch(value):
        return float(value) if number["fraction"] else int(value)
    return _JSON_WORDS.get(value.lower(), str(value))


Duration = Annotated[
    timedelta,
    BeforeValidator(_duration),
    WithJsonSchema({"type": "string", "examples": ["500ms", "10s", "5m", "30d"]}),
]
Ratio = Annotated[
    float,
    Field(ge=0, le=1),
    BeforeValidator(_ratio),
    WithJsonSchema({"type": ["number", "string"], "examples": ["5%", 0.05]}),
]
# Relative to the config file: validate with context={"folder": ...}.
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
# Part of a request, in which unquoted numbers, booleans and null keep their JSON types.
JsonValue = Annotated[Any, BeforeValidator(_as_json)]
OneOrMore = Annotated[
    tuple[str, ...],
    BeforeValidator(_as_list, json_schema_input_type=str | float | list[str | float]),
]
