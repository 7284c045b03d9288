"""What on-call should check and run for an incident, and what they can do from its page."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from monitor.analysis.accept import figures_to_accept, judgments_wait, shown, waiting_rules
from monitor.analysis.archive import Archive
from monitor.diagnosis.advice import Advice, Command
from monitor.model.alert import AlertName
from monitor.model.incident import Incident
from monitor.model.rule import Rule
from monitor.model.schedule import Window
from monitor.store.events import silences_of
from monitor.web.context import RequestContext

LONGEST_REASON = 200

_ASK_NOW = Command("Ask every query now", "check")
_VALIDATE = Command("See what each monitor loads", "validate")
_RECENT_RUNS = Command("List the recent runs", "history")
# For alerts with no diagnosis: what to check, and what to run unless a query can be repeated.
_ADVICE = {
    AlertName.UNAVAILABLE: (
        "Check that the retriever is up, and that the monitor can reach it with its credentials.",
        _ASK_NOW,
    ),
    AlertName.QUERIES_FAILING: (
        "Check the retriever's log for these queries, and what they share: their length, special "
        "characters or a filter.",
        _ASK_NOW,
    ),
    AlertName.JUDGMENTS: (
        "Check the judgments' source and last edit. Restore them, or accept the smaller set.",
        _VALIDATE,
    ),
    AlertName.UNDECIDED: (
        "Check why queries fail or have no score. Until then the rule cannot page.",
        _ASK_NOW,
    ),
    AlertName.BUDGET: (
        "Check which incidents spent the budget, and whether the threshold suits the usual value.",
        Command("See the incidents and the budget", "report"),
    ),
    AlertName.BROKEN: ("Fix the file that the alert names. The daemon reloads it.", _VALIDATE),
    AlertName.BREACH: (
        "Check the retriever's load, its caches and its last deploy.",
        _RECENT_RUNS,
    ),
}


class NextStep(NamedTuple):
    """A command line, and what it is for."""

    purpose: str
    command: str


class Silence(NamedTuple):
    """A silence in force or, with no `id`, an open maintenance window."""

    id: int | None
    ends_at: datetime
    reason: str
    scope: str


class Acceptable(NamedTuple):
    """What accepting an incident would change: the normal of these rules, or of the judgments."""

    rules: Sequence[Rule]
    judgments: bool

    def __bool__(self) -> bool:
        return bool(self.rules or self.judgments)


@dataclass(frozen=True)
class NextSteps:
    """`accepts` names the rules that accepting would resolve; the others stay firing.

    `new_normal` has the figures of the latest run that it would make normal.
    """

    check: str
    steps: Sequence[NextStep]
    silences: Sequence[Silence]
    can_accept: bool = False
    accepts: Sequence[str] = ()
    new_normal: Sequence[str] = ()


def general_advice(name: AlertName, query_id: str | None) -> Advice:
    """For an alert that has no diagnosis. `query_id` is a query that shows the fault."""
    check, command = _ADVICE.get(name, ("", _RECENT_RUNS))
    if query_id is not None:
        command = Command("Repeat a query", "explain", ("--query", query_id, "--live"))
    return Advice(check, (command,))


def next_steps(
    archive: Archive, context: RequestContext, incident: Incident, advice: Advice
) -> NextSteps:
    monitor = archive.monitor

    def step(command: Command) -> NextStep:
        chosen = () if command == _VALIDATE else ("--monitor", monitor.name)
        words = ("retrieval-monitor", command.name, str(context.config.path), *chosen)
        return NextStep(command.purpose, shlex.join([*words, *command.options]))

    found = acceptable(archive, incident)
    figures = figures_to_accept(archive, found.rules, archive.latest_id, judgments=found.judgments)
    return NextSteps(
        advice.check,
        list(map(step, advice.commands)),
        silences_in_force(archive.connection, context, incident),
        bool(found),
        [rule.name for rule in found.rules],
        [f"{name} at {shown(value)}" for name, value in figures.items()],
    )


def acceptable(archive: Archive, incident: Incident) -> Acceptable:
    firing = [each for each in incident.firings if each.alert.ends_at is None]
    keys = {each.rule_key for each in firing}
    waiting = waiting_rules(archive.monitor, archive.state)
    shrunk = any(each.alert.labels["alertname"] == AlertName.JUDGMENTS for each in firing)
    return Acceptable(
        [r for r in waiting if r.key in keys], shrunk and judgments_wait(archive.state)
    )


def silences_in_force(
    connection: Connection, context: RequestContext, incident: Incident | None = None
) -> list[Silence]:
    """The config's silences and open windows: all, or those that hold an alert of the incident."""

    def is_wanted(window: Window) -> bool:
        return incident is None or any(
            window.covers(each.alert.labels, incident.id)
            for each in incident.firings
            if each.alert.ends_at is None
        )

    windows: list[tuple[int | None, Window]] = [(None, w) for w in context.config.maintenance]
    windows += silences_of(connection, context.config.names, context.now).items()
    return [
        Silence(number, ends_at, window.reason, window.scope)
        for number, window in windows
        if (ends_at := window.open_until(context.now)) and is_wanted(window)
    ]
