"""Who is told, and when: the `alerts` and `maintenance` lists, and their `match`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from typing import get_args

from monitor.config.env import as_typed, holds_unset, texts_within
from monitor.config.models import Monitor, Receiver
from monitor.config.node import Node, read_kind
from monitor.config.sections import WindowSection
from monitor.delivery.senders.base import SenderSettings
from monitor.delivery.senders.kinds import SENDERS
from monitor.model.alert import AlertName, short_hash
from monitor.model.rule import Severity
from monitor.model.schedule import Cron, Window
from monitor.text import did_you_mean

# The keys that say where messages go. Editing any other key keeps the receiver's name.
_DESTINATION = ("url", "urls", "routing_key")
_MOST_WINDOWS = 1000
LabelValues = Mapping[str, set[str]]


def read_receivers(items: Iterable[Node], possible: LabelValues) -> tuple[Receiver, ...]:
    """The `alerts` list. Undelivered messages name their receiver, so names must outlast edits."""
    read = [(item, read_kind(item, SENDERS)) for item in items]
    senders = [(item, settings) for item, settings in read if settings is not None]
    receivers: dict[str, Receiver] = {}
    for (item, settings), name in zip(senders, _names(senders), strict=True):
        check_match(item["match"], settings.match, possible)
        if name in receivers:
            item["name"].error(f"two receivers are named `{name}`; give each its own `name`")
        destination = ""
        # An address with an unset variable is not validated, and nothing is sent to it.
        if not holds_unset([item[key].value for key in _DESTINATION]):
            item.findings.secrets.update(settings.secret_values())
            destination = settings.destination()
            if any(other.route.reaches(destination) for other in receivers.values()):
                destination = settings.destination(salt=name)  # each gets its own messages
        route = settings.route(name, destination)
        receivers[name] = Receiver(route, settings, item.path)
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


def read_windows(
    node: Node, monitors: list[str] | None, possible: LabelValues
) -> tuple[Window, ...]:
    """The `maintenance` list."""
    windows = []
    for item in node.items(_MOST_WINDOWS):
        section = item.read(WindowSection)
        if section is None:
            continue
        check_match(item["match"], section.match, possible)
        _check_monitors(item["monitors"], section, monitors)
        match = section.match | ({"monitor": section.monitors} if section.monitors else {})
        with item.reporting():
            windows.append(Window(*_times(section), match=match, reason=section.reason))
    return tuple(windows)


def _check_monitors(node: Node, section: WindowSection, monitors: list[str] | None) -> None:
    if node.value == []:
        node.error("`monitors` is empty; name some, or remove the key to cover them all")
    if section.monitors and "monitor" in section.match:
        node.error("give either `monitors` or a `match` on monitor, not both")
    for position, name in enumerate(section.monitors):
        if monitors is not None and name not in monitors:
            node[position].error(f"no monitor is named `{name}`; {did_you_mean(name, monitors)}")


def _times(section: WindowSection) -> tuple[datetime | Cron, timedelta]:
    zone = section.timezone or UTC
    match section.start, section.end, section.cron, section.duration:
        case None, None, str(expression), timedelta() as duration:
            return Cron(expression, zone), duration
        case datetime() as start, None, None, timedelta() as duration:
            return _in_utc(start, zone), duration
        case datetime() as start, datetime() as end, None, None:
            duration = _in_utc(end, zone) - _in_utc(start, zone)
            if duration <= timedelta(0):
                raise ValueError("`end` must come after `start`")
            return _in_utc(start, zone), duration
    raise ValueError("a window takes either `start` and `end`, or `cron` and `duration`")


def _in_utc(moment: datetime, zone: tzinfo) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)


def possible_labels(monitors: Iterable[Monitor]) -> LabelValues:
    """Each label that an alert of these monitors can carry, with its values."""
    values: dict[str, set[str]] = defaultdict(set)
    values.update(alertname=set(map(str, AlertName)), severity=set(get_args(Severity)), rule=set())
    for monitor in monitors:
        values["monitor"].add(monitor.name)
        values["rule"].update(rule.name for rule in monitor.rules)
        for labels in (monitor.policy.labels, *(rule.labels for rule in monitor.rules)):
            for name, value in labels.items():
                values[name].add(value)
    return dict(values)


def check_match(node: Node, match: Mapping[str, tuple[str, ...]], possible: LabelValues) -> None:
    """Reports a `match` that no alert could meet, since its typo would lose pages in silence.

    A wrong alert name or severity is an error. Other values may be for a monitor yet to come.
    """
    for name, values in match.items():
        if not values:
            node[name].error(f"`{name}` lists no value, so nothing would match; give it one")
        elif name not in possible:
            node[name].warn(f"no alert has the label `{name}`; {did_you_mean(name, possible)}")
            continue
        report = node[name].error if name in ("alertname", "severity") else node[name].warn
        for value in values:
            if value and value not in possible[name]:
                report(
                    f"no alert has {name} `{value}`; {did_you_mean(value, sorted(possible[name]))}"
                )
