"""The samples of one monitor. They come from the database, so every replica gives the same."""

from functools import cache

from monitor.exporter import names
from monitor.exporter.lines import Lines, label, labels
from monitor.exporter.names import Family
from monitor.exporter.rules import add_rule
from monitor.model.alert import AlertName
from monitor.model.run import RunSummary
from monitor.model.status import MonitorStatus

# No stage can have this name, and Prometheus would drop an empty label.
LAST_STAGE = "(last)"


def monitor_lines(monitor: MonitorStatus, *, stale: bool) -> dict[Family, bytes]:
    """A stale monitor keeps its definition, its timestamps and its alerts, but no measurement."""
    lines = Lines()
    scope = label("monitor", monitor.name)
    lines.add(names.MONITOR_INFO, labels({**monitor.labels, "monitor": monitor.name}), 1)
    lines.add(names.STALE_AT, scope, monitor.stale_at.timestamp())
    if monitor.latest:
        _add_last_run(lines, scope, monitor.latest)
    current = None if stale else monitor.latest
    if current:
        _add_counts(lines, scope, current)
        _add_distributions(lines, scope, current)
    _add_rules(lines, monitor, current)
    for alert in monitor.firing:
        alert_scope = labels(alert.labels)
        lines.add(names.ALERT_INFO, alert_scope, 1)
        lines.add(names.ALERT_HELD, alert_scope, alert.fingerprint in monitor.held)
    return lines.encode()


def _add_last_run(lines: Lines, scope: str, run: RunSummary) -> None:
    lines.add(names.JUDGMENTS_INFO, f"{scope},{label('digest', run.judgments_digest)}", 1)
    lines.add(names.LAST_RUN, scope, run.started_at.timestamp())
    if run.last_success_at:
        lines.add(names.LAST_SUCCESS, scope, run.last_success_at.timestamp())


def _add_counts(lines: Lines, scope: str, run: RunSummary) -> None:
    lines.add(names.RUN_DURATION, scope, run.duration)
    lines.add(names.PARTIAL_QUERIES, scope, run.partial)
    for outcome, count in run.counts._asdict().items():
        lines.add(names.QUERIES, f'{scope},outcome="{outcome}"', count)


def _add_distributions(lines: Lines, scope: str, run: RunSummary) -> None:
    for measure, scores in run.scores.items():
        inner = f"{scope},{label('measure', measure)}"
        lines.add(names.SCORE, inner, scores.mean)
        for quantile, value in scores.quantiles.items():
            lines.add(names.SCORE_PERCENTILE, f"{inner},{_percentile(quantile)}", value)
        for floor, share in scores.under.items():
            lines.add(names.UNDER_FLOOR, f'{inner},floor="{floor:.10g}"', share)
    for stage, latencies in run.latencies.items():
        inner = f"{scope},{label('stage', stage or LAST_STAGE)}"
        lines.add(names.LATENCY_MEAN, inner, latencies.mean)
        for quantile, value in latencies.quantiles.items():
            lines.add(names.LATENCY, f"{inner},{_percentile(quantile)}", value)


@cache
def _percentile(quantile: float) -> str:
    # Prometheus keeps the label `quantile` for summaries.
    return label("percentile", f"{quantile * 100:g}")


def _add_rules(lines: Lines, monitor: MonitorStatus, run: RunSummary | None) -> None:
    breaches = {
        (alert.labels.get("rule"), alert.labels.get("severity"))
        for alert in monitor.firing
        if alert.labels["alertname"] == AlertName.BREACH
    }
    for rule in monitor.rules:
        status = run.rules.get(rule.key) if run else None
        # A daemon that has not yet read the stored state cannot say that nothing fires.
        firing = (rule.name, rule.severity) in breaches if monitor.latest else None
        add_rule(lines, monitor.name, rule, status, firing=firing)
