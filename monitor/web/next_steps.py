"""What on-call should check and run for an incident, and what they can do from its page."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from monitor.analysis.accept import judgments_wait, waiting_rules
from monitor.config.models import Monitor
from monitor.cycle.rule_identity import follow_rules
from monitor.diagnosis.advice import Advice, Command
from monitor.model.alert import AlertName
from monitor.model.incident import Incident
from monitor.model.rule import Rule
from monitor.store.events import unexpired_silences
from monitor.store.monitors import MonitorState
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
    """A silence in force. Only one that holds this monitor alone `can_end` from its page."""

    id: int
    ends_at: datetime
    reason: str
    can_end: bool


class Acceptable(NamedTuple):
    """What accepting an incident would change: the normal of these rules, or of the judgments."""

    rules: Sequence[Rule]
    judgments: bool

    def __bool__(self) -> bool:
        return bool(self.rules or self.judgments)


@dataclass(frozen=True)
class NextSteps:
    """`accepts` names the rules that accepting would resolve; the others stay firing."""

    check: str
    steps: Sequence[NextStep]
    silences: Sequence[Silence]
    can_accept: bool = False
    accepts: Sequence[str] = ()


def general_advice(name: AlertName, query_id: str | None) -> Advice:
    """For an alert that has no diagnosis. `query_id` is a query that shows the fault."""
    check, command = _ADVICE.get(name, ("", _RECENT_RUNS))
    if query_id is not None:
        command = Command("Repeat a query", "explain", ("--query", query_id, "--live"))
    return Advice(check, (command,))


def next_steps(
    connection: Connection,
    context: RequestContext,
    monitor: Monitor,
    state: MonitorState,
    incident: Incident,
    advice: Advice,
) -> NextSteps:
    def step(command: Command) -> NextStep:
        chosen = () if command == _VALIDATE else ("--monitor", monitor.name)
        words = ("retrieval-monitor", command.name, str(context.config.path), *chosen)
        return NextStep(command.purpose, shlex.join([*words, *command.options]))

    found = acceptable(monitor, state, incident)
    return NextSteps(
        advice.check,
        list(map(step, advice.commands)),
        silences_over(connection, context, incident),
        bool(found),
        [rule.name for rule in found.rules],
    )


def acceptable(monitor: Monitor, state: MonitorState, incident: Incident) -> Acceptable:
    firing = [each for each in incident.firings if each.alert.ends_at is None]
    keys = {each.rule_key for each in firing}
    waiting = waiting_rules(monitor, follow_rules(state, monitor.rules))
    shrunk = any(each.alert.labels["alertname"] == AlertName.JUDGMENTS for each in firing)
    return Acceptable([r for r in waiting if r.key in keys], shrunk and judgments_wait(state))


def silences_over(
    connection: Connection, context: RequestContext, incident: Incident
) -> list[Silence]:
    """The silences that hold any of the incident's firing alerts."""
    firing = [each.alert for each in incident.firings if each.alert.ends_at is None]
    stored = sorted(unexpired_silences(connection, context.now).items())
    windows = {number: window.applied_to(context.config.names) for number, window in stored}
    return [
        Silence(number, ends_at, window.reason, window.match.get("monitor") == (incident.monitor,))
        for number, window in windows.items()
        if (ends_at := window.open_until(context.now))
        and any(window.covers(alert.labels, incident.id) for alert in firing)
    ]
