"""A monitor's present status, as every page and the API show it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from monitor.config.models import Monitor
from monitor.cycle.fingerprint import is_edited
from monitor.judgments.parsed import Origin
from monitor.model.alert import Alert
from monitor.model.answer import QueryCounts
from monitor.model.rule import (
    SEVERITIES,
    Rule,
    RuleStatus,
    Severity,
    Verdict,
)
from monitor.model.run import RunResult, RunSummary, inconclusive_reason
from monitor.scoring.summary import summarise
from monitor.store.monitors import StoredMonitor
from monitor.web.context import RequestContext
from monitor.web.figures import unit_of

_EDITED = (
    "The monitor's rules, retriever or judgments changed after its last run, "
    "so its status is unknown until the next one."
)
NO_RELEVANCE = "Relevance is not measured, as this monitor has no judgments to score by."
ORIGIN_NOTES = {
    Origin.GENERATED: (
        "Generated probes: a score says whether a document is found by its own words, "
        "not how relevant the results are."
    ),
    Origin.CLICKS: "Grades from clicks: a score says how well the results match what users chose.",
    Origin.MODEL: "Model-labelled grades: a model, not a person, said what is relevant.",
}


class DisplayState(StrEnum):
    """A monitor's status in more detail, worst first. `alerting` passes while an alert fires."""

    BREACH = "breach"
    UNAVAILABLE = "unavailable"
    BROKEN = "broken"
    STALE = "stale"
    UNKNOWN = "unknown"
    NEVER_RUN = "never-run"
    ALERTING = "alerting"
    LEARNING = "learning"
    NO_RULES = "no-rules"
    PASS = "pass"


# As severe as the alert that each state raises.
_SEVERITIES: dict[DisplayState, tuple[Severity, ...]] = {
    DisplayState.UNAVAILABLE: ("critical",),
    DisplayState.BROKEN: ("critical",),
    DisplayState.STALE: ("critical",),
    DisplayState.UNKNOWN: ("warning",),
    DisplayState.NEVER_RUN: ("warning",),
}


@dataclass(frozen=True)
class FiringAlert:
    """An alert that fires now. `held` says that a silence or a maintenance window covers it.

    One that is `recovering` passed the last run, and resolves if the next ones pass too.
    """

    incident: str
    alert: Alert
    held: bool
    recovering: bool


class MonitorSummary(NamedTuple):
    """A monitor's present status. What was not measured lately never passes.

    `problems` say why its files cannot be loaded. Unless it is `broken`, an older version runs.
    `failure` is the commonest reason why queries of the last run failed.
    """

    name: str
    status: Verdict
    state: DisplayState
    run_id: int | None
    started_at: datetime | None
    queries: QueryCounts | None
    measures: dict[str, float]
    rules: Sequence[tuple[Rule, RuleStatus]]
    alerts: Sequence[FiringAlert]
    notes: Sequence[str]
    problems: Sequence[str] = ()
    labels: Mapping[str, str] = {}
    failure: str = ""

    @property
    def incidents(self) -> list[list[FiringAlert]]:
        """The alerts of each open incident, the most pressing first."""
        by_incident = defaultdict(list)
        for firing in self.alerts:
            by_incident[firing.incident].append(firing)
        return list(by_incident.values())

    @property
    def urgency(self) -> tuple[int, int]:
        """A sort key that puts first the monitor whose present fault is the most severe."""
        severities = [
            rule.severity for rule, found in self.rules if found.verdict is Verdict.BREACH
        ]
        ranks = [
            *map(SEVERITIES.index, [*severities, *_SEVERITIES.get(self.state, ())]),
            *(firing.alert.severity_rank for firing in self.alerts if not firing.recovering),
        ]
        ranks += [SEVERITIES.index("warning")] if self.problems else []
        return min(ranks, default=len(SEVERITIES)), list(DisplayState).index(self.state)

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"rules": [_rule_as_json(*pair) for pair in self.rules]}


def stored_summary(
    context: RequestContext, monitor: Monitor, stored: StoredMonitor | None
) -> MonitorSummary:
    """A monitor as its latest stored run shows it."""
    summary = _latest_summary(context, monitor, stored)
    if monitor.judge and stored and stored.state.judge:
        agreement = stored.state.judge.describe(monitor.judge.min_agreement)
        summary = summary._replace(notes=(*summary.notes, agreement))
    problems = list(map(str, context.config.problems(monitor.name)))
    return summary._replace(problems=problems, labels=monitor.policy.labels)


def broken_summary(
    context: RequestContext, name: str, stored: StoredMonitor | None
) -> MonitorSummary:
    """A monitor, or an included file, that has no version that could be loaded."""
    return MonitorSummary(
        name=name,
        status=Verdict.UNKNOWN,
        state=DisplayState.BROKEN,
        run_id=None,
        started_at=None,
        queries=None,
        measures={},
        rules=(),
        alerts=_firing(context, stored),
        notes=(),
        problems=list(map(str, context.config.problems(name))),
        labels=next(one.policy.labels for one in context.config.broken if one.name == name),
    )


def _firing(context: RequestContext, stored: StoredMonitor | None) -> list[FiringAlert]:
    firing = (
        FiringAlert(one.incident, one.alert, context.is_held(one.alert), one.streak.passes > 0)
        for one in (stored.state.alerts.values() if stored else ())
        if one.alert
    )
    return sorted(firing, key=lambda each: (each.recovering, each.alert.severity_rank))


def _latest_summary(
    context: RequestContext, monitor: Monitor, stored: StoredMonitor | None
) -> MonitorSummary:
    latest, firing = stored.state.latest if stored else None, _firing(context, stored)
    if latest is None:
        return _unknown(monitor, DisplayState.NEVER_RUN, None, firing)
    if context.now > monitor.stale_at(latest.started_at):
        return _unknown(monitor, DisplayState.STALE, latest, firing)
    if is_edited(monitor, latest):
        return _unknown(monitor, DisplayState.UNKNOWN, latest, firing, [_EDITED])
    rules = [(rule, latest.rules[rule.key]) for rule in monitor.rules]
    return _summary(monitor, latest, rules, firing)


def run_summary(monitor: Monitor, result: RunResult) -> MonitorSummary:
    """A monitor as a run that has just been made shows it, with the rules that judged that run."""
    return _summary(monitor, summarise(result), result.rules, ())


def origin_notes(monitor: Monitor) -> list[str]:
    """What the scores mean, where no person made the judgments."""
    if not any(measure.needs_judgments for measure in monitor.measures):
        return [NO_RELEVANCE]
    return [note for origin, note in ORIGIN_NOTES.items() if origin in monitor.origins]


def _summary(
    monitor: Monitor,
    run: RunSummary,
    rules: Sequence[tuple[Rule, RuleStatus]],
    firing: Sequence[FiringAlert],
) -> MonitorSummary:
    unavailable, status = run.unavailable, run.verdict
    reason = "" if unavailable else inconclusive_reason(run.counts, all_empty=run.all_empty)
    explained = not reason or any(note.startswith(reason) for note in run.notes)
    state = DisplayState(status)
    if status is Verdict.UNKNOWN and unavailable:
        state = DisplayState.UNAVAILABLE
    elif firing and status in (Verdict.PASS, Verdict.LEARNING):
        state = DisplayState.ALERTING
    elif status is Verdict.PASS and not rules:
        state = DisplayState.NO_RULES
    return MonitorSummary(
        name=monitor.name,
        status=status,
        state=state,
        run_id=run.run_id or None,
        started_at=run.started_at,
        queries=run.counts,
        measures={name: scores.mean for name, scores in run.scores.items()},
        rules=rules,
        alerts=firing,
        notes=(*([] if explained else [reason]), *run.notes, *origin_notes(monitor)),
        labels=monitor.policy.labels,
        failure=run.failure,
    )


def _unknown(
    monitor: Monitor,
    state: DisplayState,
    latest: RunSummary | None,
    firing: Sequence[FiringAlert],
    notes: Sequence[str] = (),
) -> MonitorSummary:
    """A monitor with no run that speaks for the present, and so with no values."""
    return MonitorSummary(
        name=monitor.name,
        status=Verdict.UNKNOWN,
        state=state,
        run_id=latest.run_id if latest else None,
        started_at=latest.started_at if latest else None,
        queries=None,
        measures={},
        rules=[(rule, RuleStatus(Verdict.UNKNOWN, None)) for rule in monitor.rules],
        alerts=firing,
        notes=notes,
    )


def _rule_as_json(rule: Rule, status: RuleStatus) -> dict[str, object]:
    return {
        "key": rule.key,
        "name": rule.name,
        "expect": str(rule.expect),
        "subject": rule.expect.subject,
        "severity": rule.severity,
        "unit": unit_of(rule.expect),
        "threshold": rule.expect.threshold,
        "verdict": status.verdict,
        "value": status.value,
        "reason": status.reason,
        "by": rule.by,
        "groups": status.groups,
        "objective": rule.objective.target if rule.objective else None,
        "budget": status.budget,
    }
