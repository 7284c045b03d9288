"""Catching a `match` that no alert could meet, since its typo would lose pages in silence."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import get_args

from monitor.config.models import Monitor
from monitor.config.node import Node
from monitor.config.wording import suggest
from monitor.model.alert import AlertName
from monitor.model.rule import Severity

LabelValues = Mapping[str, set[str]]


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
    """Our own fixed values are errors. Others only warn: they may be for a monitor yet to come."""
    for name, values in match.items():
        if not values:
            node[name].error(f"`{name}` lists no value, so nothing would match; give it one")
        elif name not in possible:
            node[name].warn(f"no alert has the label `{name}`; {suggest(name, possible)}")
            continue
        report = node[name].error if name in ("alertname", "severity") else node[name].warn
        for value in values:
            if value and value not in possible[name]:
                report(f"no alert has {name} `{value}`; {suggest(value, sorted(possible[name]))}")
