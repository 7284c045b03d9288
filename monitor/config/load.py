"""From a config file to a `Config`, or to all that is wrong with it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from monitor.config.include import (
    MonitorFile,
    include_patterns,
    open_included,
    owners_first,
    read_monitors,
    settings_of,
)
from monitor.config.models import BrokenMonitor, Config, Monitor, Receiver
from monitor.config.monitors import with_labels
from monitor.config.node import Findings, Node
from monitor.config.receivers import LabelValues, possible_labels, read_receivers, read_windows
from monitor.config.sections import ConfigFile
from monitor.config.values import database_url
from monitor.delivery.heartbeat import HeartbeatSettings
from monitor.model.alert import AlertPolicy
from monitor.model.errors import InputError, Problem
from monitor.model.secrets import Secrets
from monitor.slo.feasibility import ceiling_problem

_MOST_RECEIVERS = 100  # in one file


def unreachable(config: Config, monitor_name: str | None = None) -> list[Problem]:
    """The rules that no ranking could meet. Commands refuse them; the daemon runs on."""
    return [
        Problem(f"{monitor.name}: {problem}", *monitor.rule_places[rule.key])
        for monitor in config.monitors
        if monitor_name in (None, monitor.name)
        for rule in monitor.rules
        if not monitor.live and (problem := ceiling_problem(rule, monitor.judgments))
    ]


def load_config(
    path: Path,
    *,
    strict_secrets: bool = True,
    isolate: bool = False,
    running: Config | None = None,
) -> Config:
    """Raises InputError with every problem. Without `strict_secrets`, unset variables only warn.

    With `isolate`, a problem of one monitor or one included file only puts that in `broken`.
    `running` is the config in force, if this is a reload.
    """
    findings = Findings(strict_secrets)
    top = Node.open(path, findings)
    if not isinstance(top.value, dict):
        raise InputError(Problem("a config is a mapping with a `monitors` list", path, top.line))
    top = settings_of(top)
    section = top.read_with_defaults(ConfigFile)
    config = _read_config(top, section, running) if section else None
    secrets = _secrets(findings.secrets, config)
    if config is None or findings.errors or (config.broken and not isolate):
        problems = [*findings.errors, *(config.problems() if config else ())]
        raise InputError(*_sorted_problems(problems, path, secrets))
    return replace(
        config,
        secrets=secrets,
        unset_variables=tuple(findings.unset),
        files=tuple(dict.fromkeys(findings.files)),
        warnings=_sorted_problems(findings.warnings, path, secrets),
        broken=tuple(
            one._replace(problems=_sorted_problems(one.problems, path, secrets))
            for one in config.broken
        ),
    )


def _read_config(top: Node, section: ConfigFile, running: Config | None) -> Config:
    policy = with_labels(AlertPolicy(), section)
    main = MonitorFile(top.path.name, top.path, top.findings, policy, top)
    included = open_included(top["include"], section.include, policy, running)
    read_monitors([main, *owners_first(included, running)])
    read = [monitor for file in (main, *included) for monitor in file.monitors]
    if not (read or top.findings.errors or any(file.findings.errors for file in included)):
        lack = "empty" if top["monitors"].given else "missing"
        top["monitors"].error(f"`monitors` is {lack}; add one: a name, judgments and a retriever")
    possible = possible_labels(monitor for monitor in read if isinstance(monitor, Monitor))
    receivers = _read_receivers(main, included, possible)
    usable = [main, *(file for file in included if not file.findings.errors)]
    broken_files = [file for file in included if file.findings.errors]
    # A window may name a monitor whose file cannot be read.
    names = None if broken_files else [monitor.name for monitor in read]
    top.findings.secrets.update(filter(None, (section.password, section.rater_password)))
    if section.rater_password and (
        section.rater_password == section.password or not top["password"].given
    ):
        top["rater_password"].error("set a different `password` too, or raters can do everything")
    return Config(
        path=top.path,
        id=section.id or top.path.name,
        previous_ids=section.previous_ids,
        monitors=tuple(m for file in usable for m in file.monitors if isinstance(m, Monitor)),
        broken=(
            *(monitor for monitor in read if isinstance(monitor, BrokenMonitor)),
            *(file.as_broken() for file in broken_files),
        ),
        include=include_patterns(top.folder, section.include),
        database=_read_database(top["database"], section.database),
        listen=section.listen,
        external_url=section.external_url and section.external_url.rstrip("/"),
        password=section.password,
        rater_password=section.rater_password,
        receivers=receivers,
        maintenance=read_windows(top["maintenance"], names, possible),
        heartbeat=_read_heartbeat(top["heartbeat"]),
        retention=section.retention,
    )


def _read_receivers(
    main: MonitorFile, included: list[MonitorFile], possible: LabelValues
) -> tuple[Receiver, ...]:
    items = [item for file in (main, *included) for item in file.items("alerts", _MOST_RECEIVERS)]
    teams = {file.path: file for file in included}
    return tuple(
        teams[receiver.file].scoped(receiver) if receiver.file in teams else receiver
        for receiver in read_receivers(items, possible)
    )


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


def _sorted_problems(
    problems: Iterable[Problem], path: Path, secrets: Secrets
) -> tuple[Problem, ...]:
    """Each problem once, with no secret, in the order of a reader who starts at the config."""
    redacted = dict.fromkeys(replace(p, message=secrets.redact(p.message)) for p in problems)
    return tuple(sorted(redacted, key=lambda p: (p.path != path, str(p.path), p.line or 0)))
