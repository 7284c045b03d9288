"""A period's compliance, error budget and incidents, rule by rule."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from monitor.analysis.lookup import rule_title
from monitor.config.models import Monitor
from monitor.cycle.rule_identity import stored_keys
from monitor.model.incident import Incident
from monitor.model.rule import Rule, Span, Verdict
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.budget import budget, time_by_verdict
from monitor.store import monitors
from monitor.store.events import incidents_during
from monitor.store.series import series_ids, spans_during


@dataclass(frozen=True)
class ObjectiveReport:
    """Whether the period met an objective, and the budget left in the window that ends with it."""

    target: float
    window_seconds: float
    met: bool | None
    budget_left: float | None


@dataclass(frozen=True)
class RuleReport:
    """One rule over the period.

    `coverage` is the share of it with a pass or a breach, and `compliance` the passing part.
    """

    name: str
    expect: str
    title: str
    severity: str
    compliance: float | None
    coverage: float
    breached_seconds: float
    incidents: int
    firing_seconds: float
    objective: ObjectiveReport | None


@dataclass(frozen=True)
class IncidentReport:
    """One incident. `seconds` counts only the part within the period."""

    id: str
    alertname: str
    rule: str | None
    severity: str
    started_at: datetime
    ended_at: datetime | None
    seconds: float
    run_id: int
    summary: str
    cause: str
    resolution: str


@dataclass(frozen=True)
class MonitorReport:
    """A monitor's rules and all its incidents, also those that belong to no rule."""

    name: str
    rules: tuple[RuleReport, ...]
    incidents: tuple[IncidentReport, ...]


def report(
    connection: Connection, monitor: Monitor, start: datetime, end: datetime
) -> MonitorReport:
    """The period must not reach into the future. A monitor that never ran has no coverage."""
    stored = monitors.find(connection, monitor.name)
    rule_ids = series_ids(connection, stored.id, "rule") if stored else {}
    keys = stored_keys(stored.state, monitor.rules) if stored else {}
    found = incidents_during(connection, stored.id, start, end) if stored else []
    listed = tuple(_incident(incident, start, end) for incident in found)

    def of_rule(rule: Rule) -> RuleReport:
        reach = min(start, end - rule.objective.window) if rule.objective else start
        key = keys.get(rule.key, "")
        verdict_spans = spans_during(connection, rule_ids.get(key, 0), reach, end)
        fired = [
            i.seconds for i, one in zip(listed, found, strict=True) if one.lead.rule_key == key
        ]
        return _rule(rule, verdict_spans, fired, start, end)

    return MonitorReport(monitor.name, tuple(map(of_rule, monitor.rules)), listed)


def _rule(
    rule: Rule, verdict_spans: list[Span], fired: list[float], start: datetime, end: datetime
) -> RuleReport:
    seconds = time_by_verdict(verdict_spans, start, end)
    measured = seconds[Verdict.PASS] + seconds[Verdict.BREACH]
    compliance = seconds[Verdict.PASS] / measured if measured else None
    objective = None
    if aim := rule.objective:
        met = None if compliance is None else compliance >= aim.target - TOLERANCE
        left = budget(verdict_spans, aim, end).left
        objective = ObjectiveReport(aim.target, aim.window.total_seconds(), met, left)
    return RuleReport(
        name=rule.name,
        expect=str(rule.expect),
        title=rule_title(rule),
        severity=rule.severity,
        compliance=compliance,
        coverage=min(measured / (end - start).total_seconds(), 1.0),
        breached_seconds=seconds[Verdict.BREACH],
        incidents=len(fired),
        firing_seconds=sum(fired),
        objective=objective,
    )


def _incident(incident: Incident, start: datetime, end: datetime) -> IncidentReport:
    alert = incident.alert
    within = min(alert.ends_at or end, end) - max(alert.starts_at, start)
    return IncidentReport(
        id=incident.id,
        alertname=alert.labels["alertname"],
        rule=alert.labels.get("rule"),
        severity=alert.labels["severity"],
        started_at=alert.starts_at,
        ended_at=alert.ends_at,
        seconds=within.total_seconds(),
        run_id=incident.lead.run_id,
        summary=alert.annotations["summary"],
        cause=alert.annotations.get("cause", ""),
        resolution=incident.resolution,
    )
