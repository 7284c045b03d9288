"""How a monitor and its rules stand now. What was not measured lately never passes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

import numpy as np

from monitor.config.models import Monitor
from monitor.model.alert import Alert
from monitor.model.rule import (
    LATENCY,
    Bound,
    Budget,
    Expectation,
    GroupResult,
    Rule,
    RuleStatus,
    Statistic,
    Verdict,
)
from monitor.model.run import QueryCounts, RunSummary
from monitor.slo.groups import meets
from monitor.store.monitors import StoredMonitor
from monitor.web.views.visit import Visit


class State(StrEnum):
    """Worst first. `alerting` passes its rules while an alert still fires."""

    BREACH = "breach"
    UNAVAILABLE = "unavailable"
    STALE = "stale"
    UNKNOWN = "unknown"
    NEVER_RUN = "never-run"
    ALERTING = "alerting"
    LEARNING = "learning"
    PASS = "pass"


class Unit(StrEnum):
    SCORE = "score"
    SHARE = "share"
    SECONDS = "seconds"
    QUERIES = "queries"


_VERDICTS = {
    State.BREACH: Verdict.BREACH,
    State.LEARNING: Verdict.LEARNING,
    State.PASS: Verdict.PASS,
}


@dataclass(frozen=True)
class RuleStanding:
    key: str
    name: str
    expect: str
    subject: str
    severity: str
    unit: Unit
    threshold: Bound | None
    verdict: Verdict
    value: float | None
    reason: str
    by: str | None
    groups: Sequence[GroupResult]
    objective: float | None
    budget: Budget | None


@dataclass(frozen=True)
class Firing:
    incident: str
    alert: Alert
    held: bool


@dataclass(frozen=True)
class Standing:
    """`status` is the verdict as `check` gives it, and `state` says more."""

    name: str
    status: Verdict
    state: State
    run_id: int | None
    started_at: datetime | None
    queries: QueryCounts | None
    measures: dict[str, float]
    rules: Sequence[RuleStanding]
    alerts: Sequence[Firing]
    notes: Sequence[str]


def unit_of(expect: Expectation) -> Unit:
    if expect.statistic is Statistic.SHARE:
        return Unit.SHARE
    return Unit.SECONDS if expect.measure.kind == LATENCY else Unit.SCORE


def stored_standing(visit: Visit, monitor: Monitor, stored: StoredMonitor | None) -> Standing:
    latest = stored.state.latest if stored else None
    firing = [
        Firing(state.incident, state.alert, visit.is_held(state.alert))
        for state in (stored.state.alerts.values() if stored else ())
        if state.alert
    ]
    firing.sort(key=lambda each: each.alert.labels["severity"] != "critical")
    stale = latest is not None and visit.now > monitor.stale_at(latest.started_at)
    return standing(monitor, latest, firing, stale=stale)


def standing(
    monitor: Monitor,
    latest: RunSummary | None,
    firing: Sequence[Firing] = (),
    *,
    stale: bool = False,
) -> Standing:
    current = None if stale else latest
    rules = [_rule_standing(rule, current) for rule in monitor.rules]
    state = State.STALE if stale else _state(latest, {rule.verdict for rule in rules})
    return Standing(
        name=monitor.name,
        status=_VERDICTS.get(state, Verdict.UNKNOWN),
        state=State.ALERTING if firing and state in (State.PASS, State.LEARNING) else state,
        run_id=latest.run_id if latest else None,
        started_at=latest.started_at if latest else None,
        queries=current.counts if current else None,
        measures={name: found.mean for name, found in current.scores.items()} if current else {},
        rules=rules,
        alerts=firing,
        notes=current.notes if current else (),
    )


def _state(run: RunSummary | None, verdicts: set[Verdict]) -> State:
    if run is None:
        return State.NEVER_RUN
    if Verdict.BREACH in verdicts:
        return State.BREACH
    if run.last_success_at != run.started_at:
        return State.UNAVAILABLE
    if Verdict.UNKNOWN in verdicts:
        return State.UNKNOWN
    return State.LEARNING if Verdict.LEARNING in verdicts else State.PASS


def _rule_standing(rule: Rule, run: RunSummary | None) -> RuleStanding:
    found = _rule_status(rule, run) if run else RuleStatus(Verdict.UNKNOWN, None)
    return RuleStanding(
        key=rule.key,
        name=rule.name,
        expect=str(rule.expect),
        subject=rule.expect.subject,
        severity=rule.severity,
        unit=unit_of(rule.expect),
        threshold=rule.expect.threshold,
        verdict=found.verdict,
        value=found.value,
        reason=found.reason,
        by=rule.by,
        groups=found.groups,
        objective=rule.objective.target if rule.objective else None,
        budget=found.budget,
    )


def _rule_status(rule: Rule, run: RunSummary) -> RuleStatus:
    found, bound = run.rules.get(rule.key), rule.expect.threshold
    if found is None:
        return RuleStatus(Verdict.UNKNOWN, None, reason="The rule is newer than the last run.")
    passed = found.verdict is Verdict.PASS and found.value is not None
    if passed and bound and not meets(np.array([found.value]), bound).all():
        reason = "The threshold was tightened after the last run."
        return RuleStatus(Verdict.UNKNOWN, found.value, reason=reason)
    return found
