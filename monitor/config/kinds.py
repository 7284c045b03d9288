"""Sections whose `type` decides their other keys."""

from collections.abc import Mapping

from monitor.config.environment import Expanded
from monitor.config.node import Model, Node
from monitor.config.wording import suggest


def read_kind(
    node: Node, kinds: Mapping[str, type[Model]], *, also: tuple[str, ...] = ()
) -> Model | None:
    kind = node["type"].value
    if not isinstance(node.value, dict):
        node.error(f"write a mapping here, with `type` set to one of {', '.join(kinds)}")
    elif not isinstance(kind, str):
        node["type"].error(f"add a `type`, one of {', '.join(kinds)}")
    elif kind not in kinds:
        typed = kind.typed if isinstance(kind, Expanded) else kind
        node["type"].error(f"unknown type `{typed}`; {suggest(kind, kinds)}")
    else:
        return node.read(kinds[kind], also=also)
    return None
