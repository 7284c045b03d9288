"""What a run means for each alert that a monitor can raise."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from monitor.alerting import messages
from monitor.alerting.messages import FAILING_RUNS, AlertContext
from monitor.alerting.state_machine import Condition, alert_key
from monitor.model.alert import AlertName, AlertPolicy
from monitor.model.judgments import Judgments
from monitor.model.rule import OWN_FAULT, Rule, RuleStatus, Statistic, Verdict
from monitor.model.run import History, RunResult
from monitor.scoring.answers import scorable
from monitor.slo.groups import wants_high_scores

Describe = Callable[[datetime], Mapping[str, str]]

# Ordinary editing drops a few queries. A cut-off file or a failed export drops this share or more.
_LARGE_LOSS = 0.2
# A live source's size varies by itself, which on a small set is a large share.
_LIVE_VARIATION = 10
# No run raises or resolves this alert: loading the config does.
BROKEN_KEY = alert_key(AlertName.BROKEN)


def conditions(context: AlertContext, policy: AlertPolicy) -> list[Condition]:
    found = [
        *_monitor_conditions(context, policy),
        *(c for pair in context.result.rules for c in _rule_conditions(context, *pair)),
    ]
    # Rules that share a name also share their warnings, and the one that breaches wins.
    merged: dict[str, Condition] = {}
    for condition in found:
        if condition.key not in merged or condition.verdict is Verdict.BREACH:
            merged[condition.key] = condition
    seen_at = context.result.run.started_at
    return [replace(one, seen_at=seen_at, edited=context.edited) for one in merged.values()]


def count_failures(before: Mapping[str, int], result: RunResult) -> Mapping[str, int]:
    """How many runs in a row each query has failed. An outage says nothing about single queries."""
    if result.unavailable:
        return before
    return {query: min(before.get(query, 0) + 1, FAILING_RUNS) for query in result.failures}


def shrunk_from(before: int, result: RunResult, history: History) -> int:
    """The set's accepted size if it has lost a large part of it; else 0.

    That size is `before` or, where none is known yet, the last run's.
    """
    usual = before or (set_size(history.runs[-1].judgments) if history.runs else 0)
    lost = usual - set_size(result.run.judgments)
    if result.run.judgments.live and lost < _LIVE_VARIATION and 2 * lost <= usual:
        return 0
    return usual if lost >= 2 and lost / usual >= _LARGE_LOSS else 0


def set_size(judgments: Judgments) -> int:
    """A query whose documents were retired has not been lost."""
    return int(scorable(judgments).sum()) + len(judgments.retired)


def possible_keys(rules: Sequence[Rule]) -> set[str]:
    """The keys of all alerts that a monitor with these rules can raise."""
    return {
        alert_key(AlertName.UNAVAILABLE),
        alert_key(AlertName.QUERIES_FAILING),
        alert_key(AlertName.JUDGMENTS),
        alert_key(AlertName.RATINGS),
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


def broken_condition(
    monitor: str, policy: AlertPolicy, problems: Sequence[object], *, running: bool
) -> Condition:
    """The condition for a monitor that cannot be loaded. It is critical if nothing is watched."""
    describe = partial(messages.broken, monitor, problems, running)
    condition = _condition(AlertName.BROKEN, monitor, policy, Verdict.BREACH, describe)
    labels = {**condition.labels, "severity": "warning" if running else "critical"}
    return replace(condition, labels=labels, fire_after=1)


def _monitor_conditions(context: AlertContext, policy: AlertPolicy) -> Iterator[Condition]:
    outage = _condition(
        AlertName.UNAVAILABLE,
        context.monitor,
        policy,
        _verdict(context.result.unavailable),
        partial(messages.unavailable, context, policy.max_failed),
    )
    yield replace(outage, count=context.result.counts.failed)
    failing = _condition(
        AlertName.QUERIES_FAILING,
        context.monitor,
        policy,
        _verdict(bool(context.failing_queries), muted=context.result.unavailable),
        partial(messages.queries_failing, context),
    )
    yield replace(failing, fire_after=1)  # its runs are counted already, query by query
    yield _condition(
        AlertName.JUDGMENTS,
        context.monitor,
        policy,
        _verdict(bool(context.shrunk_from or context.source_faults)),
        partial(messages.judgments_degraded, context),
    )
    ageing = context.result.ageing
    aged = _condition(
        AlertName.RATINGS,
        context.monitor,
        policy,
        _verdict(bool(ageing and ageing.is_confirmed)),
        partial(messages.ratings_needed, context),
    )
    yield replace(aged, fire_after=1, clear_after=1)  # it has been confirmed already


def _rule_conditions(context: AlertContext, rule: Rule, status: RuleStatus) -> Iterator[Condition]:
    breach = _condition(
        AlertName.BREACH,
        context.monitor,
        rule,
        status.verdict,
        partial(messages.breach, context, rule, status),
    )
    yield replace(
        breach,
        breached_groups=frozenset(g.group for g in status.groups if g.verdict is Verdict.BREACH),
        passed_groups=frozenset(g.group for g in status.groups if g.verdict is Verdict.PASS),
        fault=context.faults[rule.key].id if rule.key in context.faults else "",
        faults=status.faults - {OWN_FAULT},
        count=status.flagged_hits,
        score=_mean_score(rule, status),
        is_about_ranking=wants_high_scores(rule.expect) and not status.cause,
    )
    undecided = _condition(
        AlertName.UNDECIDED,
        context.monitor,
        rule,
        _verdict(status.verdict is Verdict.UNKNOWN, muted=context.result.unavailable),
        partial(messages.undecided, context, rule, status),
    )
    # Our own delay is worth a warning only if it also spoils the recheck, which runs alone.
    # Nor is one failed query worth it, though one flagged hit is.
    waits = status.delayed or rule.expect.is_never
    yield replace(undecided, fire_after=max(rule.fire_after, 2)) if waits else undecided
    if budget := status.budget:
        yield _condition(
            AlertName.BUDGET,
            context.monitor,
            rule,
            _verdict(budget.at_risk, muted=budget.left is None),
            partial(messages.budget_at_risk, context.monitor, rule, budget),
        )


def _mean_score(rule: Rule, status: RuleStatus) -> float | None:
    """The rule's value, if that is a mean from 0 to 1. Other statistics jump with one query."""
    expect = rule.expect
    is_mean = expect.threshold is None or expect.statistic is Statistic.MEAN
    is_score = expect.is_bare or (expect.measure.needs_judgments and wants_high_scores(expect))
    return status.value if is_mean and is_score else None


def _verdict(breached: bool, *, muted: bool = False) -> Verdict:
    if muted:
        return Verdict.UNKNOWN
    return Verdict.BREACH if breached else Verdict.PASS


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
