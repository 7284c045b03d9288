"""The words of each alert, firing and resolved, as plain-text annotations."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from monitor.alerting.findings import Findings
from monitor.diagnosis.describe import describe
from monitor.model.rule import LATENCY, Budget, Expectation, Rule, Statistic, Verdict
from monitor.model.run import RuleResult
from monitor.text import format_duration, when

_LISTED = 5
_LONGEST_QUERY = 80
_PRECISIONS = ("precision", "capped_precision", "r_precision")


def breach(findings: Findings, result: RuleResult, began_at: datetime) -> dict[str, str]:
    expect = result.rule.expect
    summary = f"{findings.monitor}: {_headline(result)}{_recall_beside(findings, expect)}"
    figures = {"value": f"{result.value:.6g}"} if result.value is not None else {}
    if expect.threshold:
        figures["threshold"] = f"{expect.threshold.value:.6g}"
    if result.verdict is not Verdict.BREACH:
        return {**_words(summary, [f"The breach began {when(began_at)}."]), **figures}
    if diagnosis := findings.diagnoses.get(result.rule.key):
        figures["cause"] = diagnosis.sentence
    lines = [*_breach_details(findings, result), f"First breached {when(began_at)}."]
    if result.worst:
        lines.append(f"Repeat the worst query: {_repeat_command(findings, result.worst[0][0])}")
    if result.rule.needs_history:
        lines.append(f"If the change is intended: {_command(findings, 'accept')}")
    return {**_words(summary, lines), **figures}


def unavailable(findings: Findings, max_failed: float, began_at: datetime) -> dict[str, str]:
    counts = findings.assessment.counts
    share = f"{counts.failed} of {sum(counts)} queries failed or were answered in part"
    if not findings.unavailable:
        return _words(f"{findings.monitor}: the retriever answers again", [f"Now {share}."])
    reasons = Counter(findings.assessment.failures.values())
    lines = [f"{count} x {reason}" for reason, count in reasons.most_common(_LISTED)]
    lines.append(f"Began {when(began_at)}. Failed queries are not scored.")
    return _words(f"{findings.monitor}: {share} (limit {max_failed * 100:g}%)", lines)


def queries_failing(findings: Findings, _began_at: datetime) -> dict[str, str]:
    failing = findings.failing_queries
    if not failing:
        return _words(f"{findings.monitor}: no query keeps failing any more", [])
    failures = findings.assessment.failures
    lines = [f"{_quoted(findings, query)}: {failures[query]}" for query in failing[: 2 * _LISTED]]
    if len(failing) > len(lines):
        lines.append(f"and {len(failing) - len(lines)} more")
    lines.append(f"Repeat the first: {_repeat_command(findings, failing[0])}")
    subject = "1 query fails" if len(failing) == 1 else f"{len(failing)} queries fail"
    return _words(f"{findings.monitor}: {subject} in every run, and the scores miss that", lines)


def undecided(findings: Findings, result: RuleResult, began_at: datetime) -> dict[str, str]:
    subject = f"{findings.monitor}: {result.rule.expect}"
    if result.verdict is not Verdict.UNKNOWN:
        return _words(f"{subject} can be judged again", [f"Its verdict is {result.verdict}."])
    lines = [result.reason, f"Since {when(began_at)} it could neither page nor resolve."]
    return _words(f"{subject} cannot be judged", lines)


def budget_at_risk(monitor: str, rule: Rule, budget: Budget, _began_at: datetime) -> dict[str, str]:
    assert rule.objective is not None
    left = budget.left or 0.0
    outlook = "will last" if not budget.at_risk else "will not last" if left > 0 else "is spent"
    lines = [
        f"The rule passed {budget.compliance or 0:.2%} of the measured time; its objective is "
        f"{rule.objective.target * 100:g}% over {format_duration(rule.objective.window)}.",
        f"Budget left: {left:.0%}. Burn rate: {budget.burn_rate or 0:.1f}. "
        f"Measured: {budget.coverage:.0%} of the window.",
    ]
    return _words(f"{monitor}: the error budget of {rule.name} {outlook}", lines)


def stale(monitor: str, error: str | None, began_at: datetime) -> dict[str, str]:
    if error is None:
        return _words(f"{monitor}: runs are being stored again", [])
    lines = [error, f"Since {when(began_at)} no quality alert could fire or resolve."]
    return _words(f"{monitor}: runs cannot be stored", lines)


def _words(summary: str, lines: Iterable[str]) -> dict[str, str]:
    return {"summary": summary, "description": "\n".join(filter(None, lines)) or summary}


def _headline(result: RuleResult) -> str:
    rule, expect = result.rule, result.rule.expect
    breached = result.verdict is Verdict.BREACH
    value = "not measured" if result.value is None else _beside_threshold(expect, result.value)
    if expect.threshold is None:
        change = "has regressed" if breached else "has recovered"
        return f"{expect.measure} {change}{_scope(result)} and is {value}"
    limit = f"{expect.threshold.operator} {expect.format(expect.threshold.value, '.10g')}"
    outcome = f"expected {limit}" if breached else f"which meets {limit} again"
    named = "" if rule.name.startswith(expect.subject) else f"{rule.name}: "
    return f"{named}{expect.subject} is {value}{_scope(result)}, {outcome}"


def _beside_threshold(expect: Expectation, value: float) -> str:
    """The value, with enough digits that a near miss does not read as the threshold itself."""
    limit = expect.threshold.value if expect.threshold else None
    near = limit is not None and expect.format(limit, ".3g") == expect.format(value, ".3g")
    return expect.format(value, ".6g" if near else ".3g")


def _scope(result: RuleResult) -> str:
    scopes = [f"{name}={'|'.join(values)}" for name, values in result.rule.where.items()]
    breached = [group for group in result.groups if group.verdict is Verdict.BREACH]
    if worst := next((group for group in breached if group.value == result.value), None):
        scopes.append(f"{result.rule.by}={worst.group}")
    return f" for {', '.join(scopes)}" if scopes else ""


def _recall_beside(findings: Findings, expect: Expectation) -> str:
    """Precision alone misleads: returning fewer good results and missing the rest can keep it."""
    if expect.measure.kind not in _PRECISIONS:
        return ""
    means = findings.assessment.means
    recalls = [m for m in means if m.kind == "recall" and m.stage == expect.measure.stage]
    recall = min(recalls, key=lambda measure: measure.k != expect.measure.k, default=None)
    return f" (mean {recall} is {means[recall]:.3g})" if recall else ""


def _breach_details(findings: Findings, result: RuleResult) -> Iterator[str]:
    expect = result.rule.expect
    diagnosis = findings.diagnoses.get(result.rule.key)
    evidence = describe(diagnosis) if diagnosis else findings.assessment.notes
    yield from evidence
    breached = [group for group in result.groups if group.verdict is Verdict.BREACH]
    if not (breached and expect.threshold):  # then the reason only names the groups
        yield result.reason
    if breached:
        groups = [f"{g.group} ({expect.format(g.value or 0.0, '.3g')})" for g in breached]
        yield f"Breached by {result.rule.by}: {_listing(groups)}."
    yield _worst_queries(findings, result, evidence)
    if failed := findings.assessment.counts.failed:
        yield f"Failed and not scored: {failed} of {sum(findings.assessment.counts)} queries."


def _worst_queries(findings: Findings, result: RuleResult, evidence: Sequence[str]) -> str:
    """Those that have no line of their own in the evidence."""
    measure = result.rule.expect.measure
    one_query = Expectation(Statistic.MEAN, measure)
    named = [(_quoted(findings, query), value) for query, value in result.worst]
    rest = [
        f"{name} ({one_query.format(value, '.3g')})"
        for name, value in named
        if not any(line.startswith(f"{name}:") for line in evidence)
    ]
    lead = "Worst" if len(rest) == len(named) else "Also among the worst"
    return f"{'Slowest' if measure.kind == LATENCY else lead}: {_listing(rest)}." if rest else ""


def _listing(items: Sequence[str]) -> str:
    more = f" and {len(items) - _LISTED} more" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more


def _quoted(findings: Findings, query_id: str) -> str:
    text = " ".join((findings.judgments.query(query_id).text or query_id).split())
    return f'"{text}"' if len(text) <= _LONGEST_QUERY else f'"{text[:_LONGEST_QUERY]}…"'


def _command(findings: Findings, command: str, *options: str) -> str:
    target = [findings.config_path, "--monitor", findings.monitor]
    return shlex.join(["retrieval-monitor", command, *target, *options])


def _repeat_command(findings: Findings, query_id: str) -> str:
    return _command(findings, "explain", "--query", query_id, "--live")
