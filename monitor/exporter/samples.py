"""What is exported: a monitor's samples and the daemon's own, as prometheus-client families."""

import heapq
from collections import Counter
from collections.abc import Iterable, Mapping
from math import isfinite

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from monitor.exporter import names
from monitor.exporter.names import Family
from monitor.model.alert import AlertName, short_hash
from monitor.model.rule import Budget, GroupResult, Rule, RuleStatus, Verdict
from monitor.model.run import RunSummary
from monitor.model.status import MonitorStatus, Status

# No stage can have this name, and Prometheus would drop an empty label.
LAST_STAGE = "(last)"
# `by` may name a field that differs for every query.
MAX_GROUPS = 20

_BREACHED = {Verdict.BREACH: 1, Verdict.PASS: 0}

Labels = Mapping[str, str]


class Samples:
    """A prometheus-client collector of the samples that were added to it."""

    def __init__(self) -> None:
        self.metrics: dict[Family, Metric] = {}

    def add(self, family: Family, labels: Labels, value: float | None) -> None:
        """Leaves out what was not measured: NaN would pass every comparison unseen."""
        if value is None or not isfinite(value):
            return
        if family not in self.metrics:
            kind = CounterMetricFamily if family.name.endswith("_total") else GaugeMetricFamily
            self.metrics[family] = kind(family.name, family.help)
        self.metrics[family].add_sample(family.name, dict(labels), float(value))

    def collect(self) -> Iterable[Metric]:
        return self.metrics.values()


def daemon_samples(status: Status, version: str, *, public: bool) -> Samples:
    """The health of this process, and of its deliveries. `public` leaves out the deploys."""
    samples = Samples()
    samples.add(names.BUILD_INFO, {"version": version}, 1)
    samples.add(names.PAGES_INFO, {"url": status.pages_url}, 1)
    # A series may be given only once, so a label that is used again has its latest time.
    deploys = {(one.monitor or "", one.label): one.deployed_at for one in status.deploys}
    for (name, label), at in () if public else deploys.items():
        samples.add(names.DEPLOYED_AT, {"monitor": name, "label": label}, at.timestamp())
    samples.add(names.DATABASE_UP, {}, status.database_ok)
    samples.add(names.DATABASE_ERRORS, {}, status.database_errors)
    samples.add(names.RELOAD_OK, {}, status.reload_ok)
    if status.reloaded_at:
        samples.add(names.RELOADED_AT, {}, status.reloaded_at.timestamp())
    samples.add(names.HEARTBEAT_FAILURES, {}, status.heartbeat_failures)
    results = {
        "stored": status.runs_stored,
        "failed": status.runs_failed,
        "missed": status.runs_missed,
    }
    for monitor in status.monitors:
        samples.add(names.REQUESTS, {"monitor": monitor.name}, monitor.requests)
        for result, counts in results.items():
            # Counters start at 0, or increase() would miss their first event.
            scope = {"monitor": monitor.name, "result": result}
            samples.add(names.RUNS, scope, counts.get(monitor.name, 0))
    for name, count in status.orphaned_resolves.items():
        samples.add(names.ORPHANED_RESOLVES, {"receiver": name}, count)
    for receiver in status.receivers:
        scope = {"receiver": receiver.name}
        samples.add(names.DELIVERIES_PENDING, scope, receiver.pending)
        samples.add(names.DELIVERIES_SENT, scope, receiver.sent)
        samples.add(names.DELIVERY_FAILURES, scope, receiver.failures)
        if receiver.oldest_pending_at:
            samples.add(names.OLDEST_PENDING, scope, receiver.oldest_pending_at.timestamp())
    return samples


def monitor_samples(monitor: MonitorStatus, *, stale: bool, public: bool) -> Samples:
    """One monitor's gauges. They come from the database, so every replica gives the same.

    A stale monitor keeps its definition, its timestamps and its alerts, but no measurement.
    `public` leaves out the values of queries' fields, which may be customers' names.
    """
    samples, scope = Samples(), {"monitor": monitor.name}
    samples.add(names.MONITOR_INFO, {**monitor.labels, **scope}, 1)
    samples.add(names.STALE_AT, scope, monitor.stale_at.timestamp())
    if monitor.spot_check:
        samples.add(names.LAST_SPOT_CHECK, scope, monitor.spot_check.started_at.timestamp())
    if (judge := monitor.judge) and judge.agreement is not None:
        samples.add(names.JUDGE_AGREEMENT, {**scope, "model": judge.model}, judge.agreement)
    status = monitor.latest.verdict if monitor.latest and not stale else Verdict.UNKNOWN
    samples.add(names.MONITOR_STATUS, {**scope, "status": status.value}, 1)
    if monitor.latest:
        _add_last_run(samples, scope, monitor.latest, monitor.origins)
    if monitor.latest and not stale:
        _add_measurements(samples, scope, monitor.latest)
    for rule in monitor.rules:
        _add_rule(samples, monitor, rule, stale=stale, public=public)
    for alert in monitor.firing:
        labels = dict(alert.labels)
        if public and "rule" in labels:
            labels["rule"] = _public_name(labels["rule"])
        samples.add(names.ALERT_INFO, labels, 1)
        samples.add(names.ALERT_HELD, labels, alert.fingerprint in monitor.held)
    for incident, cause in monitor.incidents.items():
        samples.add(names.INCIDENT_INFO, {**scope, "incident": incident, "cause": cause}, 1)
    return samples


def _public_name(rule: str) -> str:
    """An unnamed rule's name ends in its `where` values."""
    subject, _, values = rule.partition(" where ")
    return f"{subject} where #{short_hash(values)}" if "=" in values else rule


def _add_last_run(
    samples: Samples, scope: Labels, run: RunSummary, origins: frozenset[str]
) -> None:
    origin = {"origin": ", ".join(sorted(origins))} if origins else {}
    samples.add(names.JUDGMENTS_INFO, {**scope, "digest": run.judgments_digest, **origin}, 1)
    samples.add(names.LAST_RUN, scope, run.started_at.timestamp())
    if run.last_success_at:
        samples.add(names.LAST_SUCCESS, scope, run.last_success_at.timestamp())


def _add_measurements(samples: Samples, scope: Labels, run: RunSummary) -> None:
    samples.add(names.RUN_DURATION, scope, run.duration)
    samples.add(names.PARTIAL_QUERIES, scope, run.partial)
    for outcome, count in run.counts._asdict().items():
        samples.add(names.QUERIES, {**scope, "outcome": outcome}, count)
    for measure, scores in run.scores.items():
        inner = {**scope, "measure": measure}
        samples.add(names.SCORE, inner, scores.mean)
        _add_percentiles(samples, names.SCORE_PERCENTILE, inner, scores.quantiles)
        for floor, share in scores.under.items():
            samples.add(names.UNDER_FLOOR, {**inner, "floor": f"{floor:.10g}"}, share)
    for stage, latencies in run.latencies.items():
        inner = {**scope, "stage": stage or LAST_STAGE}
        samples.add(names.LATENCY_MEAN, inner, latencies.mean)
        _add_percentiles(samples, names.LATENCY, inner, latencies.quantiles)


def _add_percentiles(
    samples: Samples, family: Family, scope: Labels, quantiles: Mapping[float, float]
) -> None:
    # Prometheus keeps the label `quantile` for summaries.
    for quantile, value in quantiles.items():
        samples.add(family, {**scope, "percentile": f"{quantile * 100:g}"}, value)


def _add_rule(
    samples: Samples, monitor: MonitorStatus, rule: Rule, *, stale: bool, public: bool
) -> None:
    name = _public_name(rule.name) if public else rule.name
    scope = {"monitor": monitor.name, "rule": name, "severity": rule.severity}
    samples.add(names.RULE_INFO, {**rule.labels, **scope, "expect": str(rule.expect)}, 1)
    if rule.expect.threshold:
        samples.add(names.RULE_THRESHOLD, scope, rule.expect.threshold.value)
    if rule.objective:
        samples.add(names.BUDGET_OBJECTIVE, scope, rule.objective.target)
        samples.add(names.BUDGET_WINDOW, scope, rule.objective.window.total_seconds())
    if monitor.latest is None:
        return  # a daemon that has not read the stored state cannot say that nothing fires
    breach = {"alertname": AlertName.BREACH, "rule": rule.name, "severity": rule.severity}
    firing = any(breach.items() <= alert.labels.items() for alert in monitor.firing)
    samples.add(names.ALERT_FIRING, scope, firing)
    if not stale and (status := monitor.latest.rules.get(rule.key)):
        _add_verdict(samples, scope, status)
        for group in () if public else _worst_groups(rule, status.groups):
            inner = {**scope, "group": group.group}
            samples.add(names.GROUP_VALUE, inner, group.value)
            samples.add(names.GROUP_BREACHED, inner, _BREACHED.get(group.verdict))


def _add_verdict(samples: Samples, scope: Labels, status: RuleStatus) -> None:
    samples.add(names.RULE_VALUE, scope, status.value)
    samples.add(names.RULE_VERDICT, {**scope, "verdict": status.verdict.value}, 1)
    samples.add(names.RULE_BREACHED, scope, _BREACHED.get(status.verdict))
    if counts := Counter(group.verdict for group in status.groups):
        for verdict in Verdict:
            samples.add(names.RULE_GROUPS, {**scope, "verdict": verdict.value}, counts[verdict])
    if status.budget:
        _add_budget(samples, scope, status.budget)


def _worst_groups(rule: Rule, groups: tuple[GroupResult, ...]) -> list[GroupResult]:
    threshold = rule.expect.threshold
    sign = -1 if threshold and threshold.operator in ("<", "<=") else 1

    def rank(group: GroupResult) -> tuple[int, float, str]:
        return group.verdict.rank, sign * (group.value or 0), group.group

    return heapq.nsmallest(MAX_GROUPS, groups, key=rank)


def _add_budget(samples: Samples, scope: Labels, budget: Budget) -> None:
    samples.add(names.BUDGET_COVERAGE, scope, budget.coverage)
    samples.add(names.BUDGET_COMPLIANCE, scope, budget.compliance)
    samples.add(names.BUDGET_LEFT, scope, budget.left)
    samples.add(names.BUDGET_BURN_RATE, scope, budget.burn_rate)
    if budget.compliance is not None:
        samples.add(names.BUDGET_AT_RISK, scope, budget.at_risk)
