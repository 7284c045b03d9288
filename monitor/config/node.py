"""Validating the parts of a YAML file. It goes on past an error, to report all at once."""

import os
import re
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import filterfalse
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from monitor.config.env import Expansion, Location, Unset, as_typed, holds_unset
from monitor.config.errors import describe_fault
from monitor.config.models import UnsetVariable
from monitor.files.text import MIB, Unquoted, read_text
from monitor.files.yaml_file import YamlFile, parse_yaml
from monitor.model.errors import InputError, Problem
from monitor.retrievers.base import RetrieverSettings
from monitor.retrievers.kinds import RETRIEVERS
from monitor.text import did_you_mean

Model = TypeVar("Model", bound=BaseModel)

_LARGEST_FILE = 4 * MIB


@dataclass
class Findings:
    """The errors, warnings, files and secrets found so far while loading a config."""

    strict_secrets: bool = True
    errors: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    unset: list[UnsetVariable] = field(default_factory=list)

    def for_part(self) -> "Findings":
        """Findings for a monitor or an included file, whose errors are kept apart."""
        return replace(self, errors=[])


@dataclass(frozen=True)
class Node:
    """A value in a YAML file, with its location, so that an error can name its line."""

    value: Any
    path: Path
    file: YamlFile
    findings: Findings
    location: Location = ()

    @classmethod
    def open(cls, path: Path, findings: Findings, *, skip: str = "") -> "Node":
        """The top of a file, with its environment references filled in.

        The lines of the key to `skip` are not parsed, so a syntax error there does no harm.
        """
        findings.files.append(path)
        text = read_text(path, limit=_LARGEST_FILE)
        if skip:
            section = rf"(?ms)^{skip}\b.*?(?=^[A-Za-z]|\Z)"
            text = re.sub(section, lambda found: "\n" * found[0].count("\n"), text)
        file = parse_yaml(text, path)
        expansion = Expansion(os.environ)
        top = cls(expansion.expand(file.data), path, file, findings)
        findings.secrets |= expansion.values
        for location in expansion.malformed:
            replace(top, location=location).error(
                "write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${"
            )
        for location, name in expansion.unset:
            node = replace(top, location=location)
            findings.unset.append(UnsetVariable(name, path, node.line, location))
            (node.error if findings.strict_secrets else node.warn)(
                f"the environment variable {name} is unset or empty; "
                f"set it, or give a default as ${{{name}:-value}}"
            )
        return top

    def __getitem__(self, key: str | int) -> "Node":
        """The part under `key`, whose value is None when it is absent."""
        value = self.value[key] if _holds(self.value, key) else None
        return replace(
            self, value=None if _is_null(value) else value, location=(*self.location, key)
        )

    @property
    def given(self) -> bool:
        return self.value is not None

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self.path.parent

    @property
    def line(self) -> int:
        return self.file.line(self.location)

    def error(self, message: str) -> None:
        self.findings.errors.append(Problem(message, self.path, self.line))

    def warn(self, message: str) -> None:
        self.findings.warnings.append(Problem(message, self.path, self.line))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Records an error from the block as a fault of this place, or of a file it names."""
        try:
            yield
        except InputError as error:
            self.findings.errors += map(self._with_location, error.problems)
        except ValueError as error:
            if not isinstance(self.value, Unset):
                self.error(str(error))
        except OSError as error:
            self.error(f"cannot read the file: {error.strerror}; check the path")

    def _with_location(self, problem: Problem) -> Problem:
        if problem.path is None:
            return Problem(problem.message, self.path, self.line)
        if problem.line is None:
            return replace(problem, message=f"{problem.message} (named at {self.path}:{self.line})")
        return problem

    def one_or_more(self) -> list["Node"]:
        """The items of a list, or the value alone."""
        if isinstance(self.value, list):
            return [self[index] for index in range(len(self.value))]
        return [self] if self.given else []

    def items(self, most: int) -> list["Node"]:
        """The items of a list."""
        name = self.location[-1] if self.location else "the file"
        if self.given and not isinstance(self.value, list):
            self.error(f"`{name}` must be a list; start each item with a dash")
        elif self.given and len(self.value) > most:
            self.error(f"`{name}` has {len(self.value):,} items; the limit is {most:,}")
        else:
            return self.one_or_more()
        return []

    def without(self, *keys: str) -> "Node":
        return replace(self, value={k: v for k, v in self.value.items() if k not in keys})

    def read(self, model: type[Model], *, also: tuple[str, ...] = ()) -> Model | None:
        """The value as `model`, or None after reporting why not. `also` are keys read elsewhere."""
        data = self._settings(also)
        settings, faults = self._validate(model, data)
        self._report(model, faults, also)
        if faults and isinstance(data, dict) and all(map(self._is_from_unset, faults)):
            return self._construct(model, data, _faulty_keys(faults))
        return settings

    def read_with_defaults(self, model: type[Model], **required: object) -> Model | None:
        """Like `read`, but a faulty key takes its default, or else its value in `required`."""
        data = self._settings()
        settings, faults = self._validate(model, data)
        self._report(model, faults, ())
        if settings is not None or not isinstance(data, dict):
            return settings
        faulty = _faulty_keys(faults)
        valid = {key: value for key, value in data.items() if key not in faulty}
        return self._validate(model, required | valid)[0]

    def _validate(self, model: type[Model], data: Any) -> tuple[Model | None, list[ErrorDetails]]:
        try:
            return model.model_validate(data, context=self._context), []
        except ValidationError as error:
            return None, error.errors(include_url=False)

    @property
    def _context(self) -> dict[str, Path]:
        return {"folder": self.folder}

    def _settings(self, also: tuple[str, ...] = ()) -> Any:
        if not isinstance(self.value, dict):
            return self.value
        return {k: v for k, v in self.value.items() if not _is_null(v) and k not in also}

    def _construct(self, model: type[Model], data: dict[str, Any], faulty: Container[Any]) -> Model:
        """A section with unset variables. Their keys take the default, or else stay as typed."""
        values = {}
        for name, about in model.model_fields.items():
            key = about.alias or name
            if key in data and key not in faulty:
                adapter: TypeAdapter[Any] = TypeAdapter(about.rebuild_annotation())
                values[name] = adapter.validate_python(data[key], context=self._context)
            elif about.is_required():
                values[name] = data[key]
        return model.model_construct(**values)

    def _is_from_unset(self, fault: ErrorDetails) -> bool:
        """Whether setting a variable might fix the fault. None fixes a key, or a value's type."""
        if fault["type"] == "missing" or fault["type"].endswith(("_forbidden", "_type")):
            return False
        value = reduce(getitem, _existing(self.value, fault["loc"]), self.value)
        return fault["loc"][-1:] != ("[key]",) and holds_unset(value)

    def _report(
        self, model: type[BaseModel], faults: list[ErrorDetails], also: tuple[str, ...]
    ) -> None:
        """Leaves out the faults of unset variables, which `open` has reported."""
        for fault in filterfalse(self._is_from_unset, faults):
            place = replace(self, location=(*self.location, *_existing(self.value, fault["loc"])))
            if message := describe_fault(fault, faults, model, place.location, also):
                place.error(message)


def _faulty_keys(faults: list[ErrorDetails]) -> set[str | int]:
    return {fault["loc"][0] for fault in faults if fault["loc"]}


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, Unquoted) and value.lower() in ("null", "~"))


def _holds(container: object, key: str | int) -> bool:
    if isinstance(container, list):
        return isinstance(key, int) and key < len(container)
    return isinstance(container, dict) and key in container


def _existing(value: Any, location: Location) -> Location:
    """`location` without the parts that the file lacks, such as the names of a union's members."""
    found = []
    for key in location:
        if _holds(value, key):
            found.append(key)
            value = value[key]
    return tuple(found)


def read_kind(
    node: Node, kinds: Mapping[str, type[Model]], *, also: tuple[str, ...] = ()
) -> Model | None:
    """A section whose `type` chooses its model from `kinds`."""
    kind = node["type"].value
    if not isinstance(node.value, dict):
        node.error(f"write a mapping here, with `type` set to one of {', '.join(kinds)}")
    elif not isinstance(kind, str):
        node["type"].error(f"add a `type`, one of {', '.join(kinds)}")
    elif kind.lower() not in kinds:
        node["type"].error(f"unknown type `{as_typed(kind)}`; {did_you_mean(kind, kinds)}")
    else:
        lowered = replace(node, value=node.value | {"type": kind.lower()})
        return lowered.read(kinds[kind.lower()], also=also)
    return None


def read_retriever(section: dict[str, Any], expansion: Expansion) -> RetrieverSettings:
    """A retriever's section that is in no file yet, as `init` tries them."""
    model = RETRIEVERS[section["type"]]
    try:
        return model.model_validate(expansion.expand(section))
    except ValidationError as error:
        faults = error.errors()
    messages = (describe_fault(fault, faults, model, fault["loc"][:1], ()) for fault in faults)
    raise InputError(*filter(None, messages))
