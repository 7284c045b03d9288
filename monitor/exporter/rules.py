"""The samples of one rule: its definition, verdict, groups and budget."""

import heapq
from collections import Counter

from monitor.exporter import names
from monitor.exporter.lines import Lines, label, labels
from monitor.model.rule import Budget, GroupResult, Rule, RuleStatus, Verdict

# `by` may name a field that differs for every query.
MAX_GROUPS = 20

_BREACHED = {Verdict.BREACH: 1, Verdict.PASS: 0}


def add_rule(
    lines: Lines, monitor: str, rule: Rule, status: RuleStatus | None, *, firing: bool | None
) -> None:
    identity = {"monitor": monitor, "rule": rule.name, "severity": rule.severity}
    scope = labels(identity)
    lines.add(names.RULE_INFO, labels({**rule.labels, **identity, "expect": str(rule.expect)}), 1)
    lines.add(names.ALERT_FIRING, scope, firing)
    if rule.expect.threshold:
        lines.add(names.RULE_THRESHOLD, scope, rule.expect.threshold.value)
    if rule.objective:
        lines.add(names.BUDGET_OBJECTIVE, scope, rule.objective.target)
        lines.add(names.BUDGET_WINDOW, scope, rule.objective.window.total_seconds())
    if status is None:
        return
    lines.add(names.RULE_VALUE, scope, status.value)
    lines.add(names.RULE_VERDICT, f'{scope},verdict="{status.verdict}"', 1)
    lines.add(names.RULE_BREACHED, scope, _BREACHED.get(status.verdict))
    if status.groups:
        _add_groups(lines, scope, rule, status.groups)
    if status.budget:
        _add_budget(lines, scope, status.budget)


def _add_groups(lines: Lines, scope: str, rule: Rule, groups: tuple[GroupResult, ...]) -> None:
    counts = Counter(group.verdict for group in groups)
    for verdict in Verdict:
        lines.add(names.RULE_GROUPS, f'{scope},verdict="{verdict}"', counts[verdict])
    for group in _worst_groups(rule, groups):
        group_scope = f"{scope},{label('group', group.group)}"
        lines.add(names.GROUP_VALUE, group_scope, group.value)
        lines.add(names.GROUP_BREACHED, group_scope, _BREACHED.get(group.verdict))


def _worst_groups(rule: Rule, groups: tuple[GroupResult, ...]) -> list[GroupResult]:
    threshold = rule.expect.threshold
    sign = -1 if threshold and threshold.operator in ("<", "<=") else 1

    def rank(group: GroupResult) -> tuple[int, float, str]:
        return group.verdict.rank, sign * (group.value or 0), group.group

    return heapq.nsmallest(MAX_GROUPS, groups, key=rank)


def _add_budget(lines: Lines, scope: str, budget: Budget) -> None:
    lines.add(names.BUDGET_COVERAGE, scope, budget.coverage)
    lines.add(names.BUDGET_COMPLIANCE, scope, budget.compliance)
    lines.add(names.BUDGET_LEFT, scope, budget.left)
    lines.add(names.BUDGET_BURN_RATE, scope, budget.burn_rate)
    if budget.compliance is not None:
        lines.add(names.BUDGET_AT_RISK, scope, budget.at_risk)
