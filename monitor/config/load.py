"""From a config file to a `Config`, or to all that is wrong with it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from monitor.config.models import Config, Monitor
from monitor.config.monitors import MonitorReader
from monitor.config.node import Findings, Node
from monitor.config.receivers import possible_labels, read_receivers, read_windows
from monitor.config.sections import ConfigFile
from monitor.config.values import database_url
from monitor.delivery.heartbeat import HeartbeatSettings
from monitor.judgments.load import LoadedJudgments
from monitor.model.errors import InputError, Problem
from monitor.model.secrets import Secrets
from monitor.slo.feasibility import ceiling_problem

_MOST_MONITORS = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class LoadedConfig(Config):
    """A config with its origins: judgments by monitor, and places by monitor and rule key."""

    origins: Mapping[str, LoadedJudgments]
    rule_places: Mapping[tuple[str, str], tuple[Path, int]]


def unreachable(config: LoadedConfig, monitor_name: str | None = None) -> list[Problem]:
    """The rules that no ranking could meet. Commands refuse them; the daemon runs on."""
    return [
        Problem(f"{monitor.name}: {problem}", *config.rule_places[monitor.name, rule.key])
        for monitor in config.select(monitor_name)
        for rule in monitor.rules
        if (problem := ceiling_problem(rule, monitor.judgments))
    ]


def load_config(path: Path, *, strict_secrets: bool = True) -> LoadedConfig:
    """Raises InputError with every problem. Without `strict_secrets`, unset variables only warn."""
    findings = Findings(strict_secrets)
    top = Node.open(path, findings)
    if not isinstance(top.value, dict):
        raise InputError(Problem("a config is a mapping with a `monitors` list", path, top.line))
    # As in Compose files, keys that start with x- are a place for YAML anchors.
    top = top.without(*(key for key in top.value if key.startswith("x-")))
    section = top.read_with_defaults(ConfigFile, monitors=None)
    config = _read_config(top, section) if section else None
    secrets = _secrets(findings.secrets, config)
    if config is None or findings.errors:
        raise InputError(*_sorted_problems(findings.errors, path, secrets))
    return replace(
        config,
        secrets=secrets,
        unset_variables=tuple(findings.unset),
        files=tuple(dict.fromkeys(findings.files)),
        warnings=_sorted_problems(findings.warnings, path, secrets),
    )


def _read_config(top: Node, section: ConfigFile) -> LoadedConfig:
    reader = MonitorReader(section)
    names, monitors = _read_monitors(top["monitors"], reader)
    possible = possible_labels(monitors)
    if section.password:
        top.findings.secrets.add(section.password)
    return LoadedConfig(
        path=top.path,
        monitors=monitors,
        database=_read_database(top["database"], section.database),
        listen=section.listen,
        external_url=section.external_url and section.external_url.rstrip("/"),
        password=section.password,
        receivers=read_receivers(top["alerts"], possible),
        maintenance=read_windows(top["maintenance"], names, possible),
        heartbeat=_read_heartbeat(top["heartbeat"]),
        retention=section.retention,
        origins=reader.origins,
        rule_places=reader.rule_places,
    )


def _read_monitors(node: Node, reader: MonitorReader) -> tuple[list[str], tuple[Monitor, ...]]:
    """The names of all monitors, and those that could be read."""
    if node.value == []:
        node.error("`monitors` is empty; add one with a name, judgments and a retriever")
    lines: dict[str, int] = {}
    items = node.items(_MOST_MONITORS)
    for name in (item["name"] for item in items if isinstance(item["name"].value, str)):
        if first := lines.get(text := name.value.strip()):
            name.error(f"the monitor on line {first} is also named `{text}`; rename one")
        lines.setdefault(text, name.line)
    return list(lines), tuple(monitor for item in items if (monitor := reader.read(item)))


def _read_database(node: Node, text: str) -> str:
    url = ""
    with node.reporting():
        url, passwords = database_url(text, node.folder)
        node.findings.secrets |= passwords
    return url


def _read_heartbeat(node: Node) -> HeartbeatSettings | None:
    heartbeat = node.read(HeartbeatSettings) if node.given else None
    if heartbeat:
        node.findings.secrets.update(heartbeat.secret_values())
    return heartbeat


def _secrets(values: set[str], config: Config | None) -> Secrets:
    """Hiding what names and labels show anyway would garble them, and so point at the secret."""
    shown = "\n".join(_public_texts(config)) if config else ""
    return Secrets(value for value in values if value not in shown)


def _public_texts(config: Config) -> Iterable[str]:
    yield config.external_url or ""
    yield from (receiver.route.receiver for receiver in config.receivers)
    for monitor in config.monitors:
        yield from (monitor.name, monitor.policy.runbook or "", *monitor.policy.labels.values())
        for rule in monitor.rules:
            yield from (rule.name, rule.runbook or "", *rule.labels.values())


def _sorted_problems(problems: list[Problem], path: Path, secrets: Secrets) -> tuple[Problem, ...]:
    """Each problem once, with no secret, in the order of a reader who starts at the config."""
    redacted = dict.fromkeys(replace(p, message=secrets.redact(p.message)) for p in problems)
    return tuple(sorted(redacted, key=lambda p: (p.path != path, str(p.path), p.line or 0)))
