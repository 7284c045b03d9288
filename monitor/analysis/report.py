"""A period's scores, compliance, incidents and deploys, beside those of the period before."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from sqlalchemy import Connection

from monitor.analysis.lookup import lead_measure, rule_title
from monitor.config.models import Monitor
from monitor.cycle.rule_identity import stored_keys
from monitor.model.alert import Alert, AlertName
from monitor.model.incident import Acceptance, Deploy, Firing, Incident
from monitor.model.measure import Floats
from monitor.model.rule import Objective, Rule, Span, Verdict
from monitor.model.schedule import EPOCH
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.budget import time_by_verdict
from monitor.store import monitors
from monitor.store.events import acceptances_during, deploys_during, incidents_during
from monitor.store.history import RunLine, mean_values, run_line
from monitor.store.series import series_ids, spans_during

_TREND_STEPS = 30
_MOST_DEPLOYS = 10_000
# An objective is met only if this share of the period was measured.
LEAST_COVERAGE = 0.9

ObjectiveStatus = Literal["met", "missed", "unknown"]


@dataclass(frozen=True)
class ObjectiveReport:
    """An objective over the period. `met` and `budget_left` are None if `status` is unknown."""

    target: float
    window_seconds: float
    met: bool | None
    budget_left: float | None
    status: ObjectiveStatus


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
    previous_compliance: float | None
    coverage: float
    breached_seconds: float
    incidents: int
    firing_seconds: float
    objective: ObjectiveReport | None


@dataclass(frozen=True)
class ScoreReport:
    """A measure's means over time. `trend` has them for equal steps from the period's first run."""

    measure: str
    mean: float
    previous: float | None
    change: float | None
    lowest: float
    latest: float
    trend: tuple[float | None, ...]


@dataclass(frozen=True)
class IncidentReport:
    """One incident, by its most severe alert. `seconds` counts only the part within the period.

    Its fault went from `began_at` to `recovered_at`, and its alert from `started_at` to `ended_at`.
    """

    id: str
    alertname: str
    rule: str | None
    rules: tuple[str, ...]
    severity: str
    began_at: datetime
    started_at: datetime
    ended_at: datetime | None
    recovered_at: datetime | None
    seconds: float
    run_id: int
    summary: str
    cause: str
    resolution: str
    deploy: Deploy | None
    link: str


@dataclass(frozen=True)
class MonitorReport:
    """One monitor over the period. `previous_incidents` is None if it did not run before.

    `judgments_changed` says that the two periods were not scored with one set of judgments.
    """

    name: str
    runs: int
    first_run_at: datetime | None
    judgments_changed: bool
    scores: tuple[ScoreReport, ...]
    rules: tuple[RuleReport, ...]
    incidents: tuple[IncidentReport, ...]
    previous_incidents: int | None
    deploys: tuple[Deploy, ...]
    accepted: tuple[Acceptance, ...]


def report(
    connection: Connection, monitor: Monitor, start: datetime, end: datetime
) -> MonitorReport:
    """The period must not reach into the future. A monitor that never ran has no coverage."""
    stored = monitors.find(connection, monitor.name)
    monitor_id = stored.id if stored else 0
    rule_ids = series_ids(connection, monitor_id, "rule")
    keys = stored_keys(stored.state, monitor.rules) if stored else {}
    earlier = start - (end - start) if start > EPOCH else start
    found = incidents_during(connection, monitor_id, start, end)
    before = [one.alert for one in incidents_during(connection, monitor_id, earlier, start)]
    line = run_line(connection, monitor_id, earlier, end)
    within = line.times >= int(start.timestamp())

    def of_rule(rule: Rule) -> RuleReport:
        key = keys.get(rule.key, "")
        spans = spans_during(connection, rule_ids.get(key, 0), earlier, end)
        fired = [own for one in found if (own := [f for f in one.firings if f.rule_key == key])]
        return _rule(rule, spans, fired, earlier, start, end)

    times = line.times[within]
    return MonitorReport(
        name=monitor.name,
        runs=len(times),
        first_run_at=datetime.fromtimestamp(times[0], UTC) if len(times) else None,
        judgments_changed=len(np.unique(line.judgment_sets)) > 1,
        scores=_scores(connection, monitor, monitor_id, line, start, end),
        rules=tuple(map(of_rule, monitor.rules)),
        incidents=tuple(_incident(incident, start, end) for incident in found),
        previous_incidents=None
        if within.all()
        else sum(is_fault(a.labels["alertname"]) for a in before),
        deploys=tuple(deploys_during(connection, monitor.name, start, end, _MOST_DEPLOYS)),
        accepted=tuple(acceptances_during(connection, monitor_id, start, end)),
    )


def is_fault(alertname: str) -> bool:
    """A budget warning only sums up other incidents, so it does not count as one."""
    return alertname != AlertName.BUDGET


def _scores(
    connection: Connection,
    monitor: Monitor,
    monitor_id: int,
    line: RunLine,
    start: datetime,
    end: datetime,
) -> tuple[ScoreReport, ...]:
    """A run counts for as long as it stood, or an incident's rechecks would weigh too much."""
    within = line.times >= int(start.timestamp())
    if not within.any():
        return ()
    longest = max((monitor.stale_at(end) - end).total_seconds(), 1.0)
    stood = np.diff(line.times, append=end.timestamp()).clip(1.0, longest)
    first, steps = line.times[within][0], int(np.clip(within.sum() // 2, 1, _TREND_STEPS))
    step = np.searchsorted(
        np.linspace(first, end.timestamp(), steps + 1)[1:-1], line.times, "right"
    )
    series, scores = series_ids(connection, monitor_id, "measure"), []
    for measure in dict.fromkeys(map(str, (lead_measure(monitor), *monitor.measures))):
        values = mean_values(connection, series.get(measure), line)
        known = ~np.isnan(values)
        ours = known & within
        if (mean := _mean(values[ours], stood[ours])) is None:
            continue
        previous = _mean(values[known & ~within], stood[known & ~within])
        parts = (ours & (step == at) for at in range(steps))
        scores.append(
            ScoreReport(
                measure=measure,
                mean=mean,
                previous=previous,
                change=None if previous is None else mean - previous,
                lowest=float(values[ours].min()),
                latest=float(values[ours][-1]),
                trend=tuple(_mean(values[part], stood[part]) for part in parts),
            )
        )
    return tuple(scores)


def _mean(values: Floats, weights: Floats) -> float | None:
    return float(np.average(values, weights=weights)) if len(values) else None


def _rule(
    rule: Rule,
    spans: Sequence[Span],
    fired: Sequence[Sequence[Firing]],
    earlier: datetime,
    start: datetime,
    end: datetime,
) -> RuleReport:
    """`fired` holds the rule's firings in each incident."""
    seconds = time_by_verdict(spans, start, end)
    measured = seconds[Verdict.PASS] + seconds[Verdict.BREACH]
    compliance = _compliance(spans, start, end)
    coverage = min(measured / (end - start).total_seconds(), 1.0)
    return RuleReport(
        name=rule.name,
        expect=str(rule.expect),
        title=rule_title(rule),
        severity=rule.severity,
        compliance=compliance,
        previous_compliance=_compliance(spans, earlier, start),
        coverage=coverage,
        breached_seconds=seconds[Verdict.BREACH],
        incidents=len(fired),
        firing_seconds=sum(_seconds(one.alert, start, end) for own in fired for one in own),
        objective=_objective(rule.objective, compliance, coverage) if rule.objective else None,
    )


def _compliance(spans: Sequence[Span], start: datetime, end: datetime) -> float | None:
    seconds = time_by_verdict(spans, start, end)
    measured = seconds[Verdict.PASS] + seconds[Verdict.BREACH]
    return seconds[Verdict.PASS] / measured if measured else None


def _objective(aim: Objective, compliance: float | None, coverage: float) -> ObjectiveReport:
    """A period with gaps is unknown, unless its breaches alone overspend all of its budget."""
    window, allowed = aim.window.total_seconds(), max(1 - aim.target, TOLERANCE)
    if compliance is not None:
        spent = (1 - compliance) / allowed
        if coverage >= LEAST_COVERAGE or spent * coverage > 1 + TOLERANCE:
            met = spent <= 1 + TOLERANCE
            return ObjectiveReport(aim.target, window, met, 1 - spent, "met" if met else "missed")
    return ObjectiveReport(aim.target, window, None, None, "unknown")


def _seconds(alert: Alert, start: datetime, end: datetime) -> float:
    return max((min(alert.ends_at or end, end) - max(alert.starts_at, start)).total_seconds(), 0.0)


def _incident(incident: Incident, start: datetime, end: datetime) -> IncidentReport:
    alert = incident.alert
    return IncidentReport(
        id=incident.id,
        alertname=alert.labels["alertname"],
        rule=alert.labels.get("rule"),
        rules=tuple(filter(None, (one.alert.labels.get("rule") for one in incident.rules))),
        severity=alert.labels["severity"],
        began_at=incident.began_at,
        started_at=alert.starts_at,
        ended_at=alert.ends_at,
        recovered_at=incident.recovered_at,
        seconds=_seconds(alert, start, end),
        run_id=incident.lead.run_id,
        summary=alert.annotations["summary"],
        cause=alert.cause,
        resolution=incident.resolution,
        deploy=incident.deploy,
        link=alert.link,
    )
