"""The `alerts` list. Undelivered messages name their receiver, so names must outlast edits."""

from collections import Counter
from collections.abc import Iterable

from monitor.config.environment import as_typed, texts_within
from monitor.config.kinds import read_kind
from monitor.config.matching import LabelValues, check_match
from monitor.config.models import Receiver
from monitor.config.node import Node
from monitor.delivery.senders.base import SenderSettings
from monitor.delivery.senders.kinds import SENDERS
from monitor.model.alert import Route, short_hash

_MOST_RECEIVERS = 100
# The keys that say where messages go. Editing any other key keeps the receiver's name.
_DESTINATION = ("url", "urls", "routing_key")


def read_receivers(node: Node, possible: LabelValues) -> tuple[Receiver, ...]:
    read = [(item, read_kind(item, SENDERS)) for item in node.items(_MOST_RECEIVERS)]
    senders = [(item, settings) for item, settings in read if settings is not None]
    receivers: dict[str, Receiver] = {}
    for (item, settings), name in zip(senders, _names(senders), strict=True):
        check_match(item["match"], settings.match, possible)
        item.findings.secrets.update(settings.secret_values())
        if name in receivers:
            item["name"].error(f"two receivers are named `{name}`; give each its own `name`")
        destination = f"{settings.type}:{short_hash(_destination(item))[:6]}"
        route = Route(name, settings.match, settings.reminder, destination)
        receivers[name] = Receiver(route, settings)
    return tuple(receivers.values())


def _names(senders: list[tuple[Node, SenderSettings]]) -> Iterable[str]:
    """The given name, or else the type with no more of a suffix than tells it from the others."""
    options = [[s.name] if s.name else _default_names(item, s) for item, s in senders]
    uses = Counter(name for names in options for name in names)
    return [next((name for name in names if uses[name] == 1), names[-1]) for names in options]


def _destination(node: Node) -> list[str]:
    """As typed, so that rotating the secret behind a ${NAME} changes nothing."""
    return sorted(as_typed(text) for _, text in texts_within([node[k].value for k in _DESTINATION]))


def _default_names(node: Node, settings: SenderSettings) -> list[str]:
    destination = _destination(node)
    match = sorted((label, sorted(values)) for label, values in settings.match.items())
    suffixes = short_hash(destination)[:6], short_hash(destination, match)[:6]
    return [settings.type, *(f"{settings.type}-{suffix}" for suffix in suffixes)]
