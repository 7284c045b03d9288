"""What a run means for each alert that a monitor can raise."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from monitor.alerting import messages
from monitor.alerting.findings import Findings
from monitor.alerting.state_machine import Condition, alert_key
from monitor.model.alert import AlertName, AlertPolicy
from monitor.model.rule import Rule, Verdict
from monitor.model.run import RuleResult

Describe = Callable[[datetime], Mapping[str, str]]


def conditions(findings: Findings, policy: AlertPolicy) -> list[Condition]:
    found = [
        *_monitor_conditions(findings, policy),
        *(c for result in findings.assessment.results for c in _rule_conditions(findings, result)),
    ]
    # Rules that share a name also share their warnings, and the one in trouble speaks.
    merged: dict[str, Condition] = {}
    for condition in found:
        if condition.key not in merged or condition.verdict is Verdict.BREACH:
            merged[condition.key] = condition
    return list(merged.values())


def possible_keys(rules: Sequence[Rule]) -> set[str]:
    """The keys of all alerts that a monitor with these rules can raise."""
    return {
        alert_key(AlertName.UNAVAILABLE),
        alert_key(AlertName.QUERIES_FAILING),
        *(breach_key(rule) for rule in rules),
        *(alert_key(AlertName.UNDECIDED, rule.name) for rule in rules),
        *(alert_key(AlertName.BUDGET, rule.name) for rule in rules if rule.objective),
    }


def breach_key(rule: Rule) -> str:
    return alert_key(AlertName.BREACH, rule.key)


def stale_condition(monitor: str, policy: AlertPolicy, error: str | None) -> Condition:
    """The condition for an attempt to store a run, which failed if there is an error."""
    describe = partial(messages.stale, monitor, error)
    condition = _condition(AlertName.STALE, monitor, policy, _verdict(error is not None), describe)
    return replace(condition, clear_after=1)  # one stored run proves it


def _monitor_conditions(findings: Findings, policy: AlertPolicy) -> Iterator[Condition]:
    yield _condition(
        AlertName.UNAVAILABLE,
        findings.monitor,
        policy,
        _verdict(findings.unavailable),
        partial(messages.unavailable, findings, policy.max_failed),
    )
    failing = _condition(
        AlertName.QUERIES_FAILING,
        findings.monitor,
        policy,
        _verdict(bool(findings.failing_queries), muted=findings.unavailable),
        partial(messages.queries_failing, findings),
    )
    yield replace(failing, fire_after=1)  # its runs are counted already, query by query


def _rule_conditions(findings: Findings, result: RuleResult) -> Iterator[Condition]:
    rule = result.rule
    breach = _condition(
        AlertName.BREACH,
        findings.monitor,
        rule,
        result.verdict,
        partial(messages.breach, findings, result),
    )
    yield replace(
        breach,
        breached_groups=frozenset(g.group for g in result.groups if g.verdict is Verdict.BREACH),
        passed_groups=frozenset(g.group for g in result.groups if g.verdict is Verdict.PASS),
    )
    yield _condition(
        AlertName.UNDECIDED,
        findings.monitor,
        rule,
        _verdict(result.verdict is Verdict.UNKNOWN, muted=findings.unavailable),
        partial(messages.undecided, findings, result),
    )
    if budget := findings.budgets.get(rule.key):
        yield _condition(
            AlertName.BUDGET,
            findings.monitor,
            rule,
            _verdict(budget.at_risk, muted=budget.left is None),
            partial(messages.budget_at_risk, findings.monitor, rule, budget),
        )


def _verdict(in_trouble: bool, *, muted: bool = False) -> Verdict:
    if muted:
        return Verdict.UNKNOWN
    return Verdict.BREACH if in_trouble else Verdict.PASS


def _condition(
    name: AlertName, monitor: str, owner: Rule | AlertPolicy, verdict: Verdict, describe: Describe
) -> Condition:
    severity = "critical" if name in (AlertName.UNAVAILABLE, AlertName.STALE) else "warning"
    labels = {**owner.labels, "alertname": name.value, "monitor": monitor, "severity": severity}
    key = alert_key(name)
    if isinstance(owner, Rule):
        labels["rule"] = owner.name
        key = alert_key(name, owner.name)
        if name is AlertName.BREACH:
            labels["severity"], key = owner.severity, breach_key(owner)
    runbook = {"runbook_url": owner.runbook} if owner.runbook else {}
    return Condition(
        key,
        verdict,
        labels,
        lambda began_at: {**describe(began_at), **runbook},
        owner.fire_after,
        owner.clear_after,
    )
