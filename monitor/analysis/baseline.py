"""Which rule a run is in trouble with, and which earlier run to hold it against."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key
from monitor.analysis.archive import Archive
from monitor.config.models import Monitor
from monitor.model.rule import LATENCY, SEVERITIES, Measure, Rule, RuleStatus, Verdict
from monitor.model.run import Run, RunSummary
from monitor.scoring.answers import score_run
from monitor.store import history, incidents
from monitor.store import monitors as monitor_rows
from monitor.store.monitors import MonitorState


def breached_rules(archive: Archive, run: RunSummary) -> list[tuple[Rule, RuleStatus]]:
    """The ranking rules that a run breached or, for the latest, that still fire. Gravest first."""
    verdicts = history.verdicts_at(archive.connection, archive.id, run.run_id)
    found = [
        (rule, status)
        for rule in archive.monitor.rules
        if (status := verdicts.get(rule.key))
        and rule.expect.measure.kind != LATENCY
        and (
            status.verdict is Verdict.BREACH
            or (status.verdict is not Verdict.PASS and _fires(archive, rule, run))
        )
    ]

    def gravity(rule: Rule) -> tuple[bool, bool, int]:
        # A rule that has never passed has no run to show the difference.
        has_baseline = rule.key in archive.state.baselines
        return not has_baseline, not _fires(archive, rule, run), SEVERITIES.index(rule.severity)

    return sorted(found, key=lambda pair: gravity(pair[0]))


def _fires(archive: Archive, rule: Rule, run: RunSummary) -> bool:
    return run.run_id == archive.latest_id and is_firing(archive.state, rule)


def is_firing(state: MonitorState, rule: Rule) -> bool:
    alert_state = state.alerts.get(breach_key(rule))
    return alert_state is not None and alert_state.alert is not None


def only_one_in_trouble(connection: Connection, monitors: Sequence[Monitor]) -> str | None:
    """The name of the monitor that has a firing alert, if just one has."""
    stored = monitor_rows.find_all(connection)
    names = [m.name for m in monitors if m.name in stored and stored[m.name].state.firing]
    return names[0] if len(names) == 1 else None


def rule_baseline(archive: Archive, rule: Rule, run: RunSummary) -> Run | None:
    """The good run that the rule's alert compares with, or did at the time."""
    if run.run_id == archive.latest_id:
        run_id = archive.state.baselines.get(rule.key)
    else:
        run_id = _incident_baseline(archive, rule, run) or history.last_pass(
            archive.connection, archive.id, rule.key, run
        )
    return archive.kept_snapshot(run_id) if run_id else None


def _incident_baseline(archive: Archive, rule: Rule, run: RunSummary) -> int | None:
    for incident in incidents.during(archive.connection, archive.id, *_lifetime(run)):
        labels = incident.alert.labels
        if (labels.get("rule"), labels["severity"]) == (rule.name, rule.severity):
            return incident.baseline_run
    return None


def _lifetime(run: RunSummary) -> tuple[datetime, datetime]:
    return run.started_at, run.started_at + timedelta(seconds=run.duration)


def best_of(earlier: Sequence[Run], after: Run, measure: Measure) -> Run | None:
    """The run that does best on the queries it shares with `after`; of equals, the latest.

    The run just before would hide a loss that began two runs ago.
    """
    now = score_run(after, after.judgments, measure)
    leads = {}
    for run in earlier:
        then = score_run(run, after.judgments, measure)
        answered = ~np.isnan(then)
        shared = answered & ~np.isnan(now)
        if answered.any() and 2 * shared.sum() >= (~np.isnan(now)).sum():
            leads[run] = round(float((then - now)[shared].sum()), 9), answered.sum(), run.run_id
    return max(leads, key=leads.__getitem__, default=None)
