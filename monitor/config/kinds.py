"""Sections whose `type` decides their other keys."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from monitor.config.environment import Expansion, as_typed
from monitor.config.node import Model, Node
from monitor.config.wording import describe_fault, suggest
from monitor.model.errors import InputError
from monitor.retrievers.base import RetrieverSettings
from monitor.retrievers.kinds import RETRIEVERS


def read_kind(
    node: Node, kinds: Mapping[str, type[Model]], *, also: tuple[str, ...] = ()
) -> Model | None:
    kind = node["type"].value
    if not isinstance(node.value, dict):
        node.error(f"write a mapping here, with `type` set to one of {', '.join(kinds)}")
    elif not isinstance(kind, str):
        node["type"].error(f"add a `type`, one of {', '.join(kinds)}")
    elif kind.lower() not in kinds:
        node["type"].error(f"unknown type `{as_typed(kind)}`; {suggest(kind, kinds)}")
    else:
        lowered = replace(node, value=node.value | {"type": kind.lower()})
        return lowered.read(kinds[kind.lower()], also=also)
    return None


def read_retriever(section: dict[str, Any], expansion: Expansion) -> RetrieverSettings:
    """A retriever's section that stands in no file yet."""
    model = RETRIEVERS[section["type"]]
    try:
        return model.model_validate(expansion.expand(section))
    except ValidationError as error:
        faults = error.errors()
    messages = (describe_fault(fault, faults, model, fault["loc"][:1], ()) for fault in faults)
    raise InputError(*filter(None, messages))
