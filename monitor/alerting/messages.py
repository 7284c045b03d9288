"""The words of each alert, firing and resolved, as plain-text annotations."""

import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote

from monitor.diagnosis.advice import advise
from monitor.diagnosis.describe import describe
from monitor.model.cause import Cause
from monitor.model.incident import Coverage, Deploy, Fault, describe_coverage, describe_deploy
from monitor.model.measure import LATENCY
from monitor.model.regression import RegressionState
from monitor.model.rule import Budget, Expectation, Rule, RuleStatus, Statistic, Verdict
from monitor.model.run import RunResult
from monitor.scoring.answers import scorable
from monitor.scoring.notes import probes_note
from monitor.text import and_more, counted, format_duration, format_time, listed, truncate

_LISTED = 5
# With its quotes and value, a query must still fit into an item of `listed`.
_LONGEST_QUERY = 64
_PRECISIONS = ("precision", "capped_precision", "r_precision")
# A query that fails this many runs in a row is reported.
FAILING_RUNS = 3


class AlertContext(NamedTuple):
    """All that alerts may say about one run. `failure_runs` is from `count_failures`.

    `shrunk_from` is how many queries could be scored before a large part of them was lost, or 0.
    `faults` are by `Rule.key`. `edited` says that the monitor's config changed since its last run.
    """

    monitor: str
    config_path: str
    result: RunResult
    failure_runs: Mapping[str, int]
    shrunk_from: int
    faults: Mapping[str, Fault]
    deploy_before: Callable[[datetime], Deploy | None]
    edited: bool
    source_faults: Sequence[str] = ()
    external_url: str | None = None

    @property
    def failing_queries(self) -> list[str]:
        return [query for query, runs in self.failure_runs.items() if runs >= FAILING_RUNS]


def breach(
    context: AlertContext, rule: Rule, status: RuleStatus, began_at: datetime
) -> dict[str, str]:
    expect, headline = rule.expect, _headline(context, rule, status)
    summary = f"{context.monitor}: {headline}{_recall_beside(context, expect)}"
    figures = {"value": f"{status.value:.6g}"} if status.value is not None else {}
    if expect.threshold:
        figures["threshold"] = f"{expect.threshold.value:.6g}"
    if status.verdict is not Verdict.BREACH:
        return {**_words(summary, [f"The breach began {format_time(began_at)}."]), **figures}
    if diagnosis := context.result.diagnoses.get(rule.key):
        figures["cause"] = diagnosis.sentence
    lines = list(_breach_description(context, rule, status))
    fault = context.faults[rule.key]
    lines.append(f"First breached {format_time(began_at)}.")
    if diagnosis:
        advice = advise(diagnosis)
        # Near the top, as chat services cut a long message.
        wants_ratings = diagnosis.cause in (Cause.UNJUDGED_ON_TOP, Cause.JUDGMENTS_AGED)
        lines[1:1] = [advice.check, _rating_line(context) if wants_ratings else ""]
        lines += (f"{c.purpose}: {_command(context, c.name, *c.options)}" for c in advice.commands)
    elif status.worst:
        lines.append(f"Repeat the worst query: {_repeat_command(context, status.worst[0][0])}")
    lines[1:1] = _deploy_lines(context, (fault.further or fault.began).started_at)
    if fault.further:
        since = format_time(fault.further.started_at)
        lines.insert(1, f"This is a new fault, since {since}. The rule was already breached.")
    if rule.needs_history:
        lines.append(_accept_line(context))
    return {**_words(summary, lines), **figures}


def unavailable(context: AlertContext, max_failed: float, began_at: datetime) -> dict[str, str]:
    counts = context.result.counts
    share = f"{counts.failed} of {sum(counts)} queries failed or were answered in part"
    if not context.result.unavailable:
        return _words(f"{context.monitor}: the retriever answers again", [f"Now {share}."])
    lines = [*failure_lines(context.result), *_deploy_lines(context, began_at)]
    lines.append(f"Began {format_time(began_at)}. Failed queries are not scored.")
    return _words(f"{context.monitor}: {share} (limit {max_failed * 100:g}%)", lines)


def queries_failing(context: AlertContext, _began_at: datetime) -> dict[str, str]:
    failing = context.failing_queries
    if not failing:
        return _words(f"{context.monitor}: no query keeps failing any more", [])
    failures = context.result.failures
    lines = [
        f"{_quoted(context.result, query)}: {failures[query]}" for query in failing[: 2 * _LISTED]
    ]
    lines += and_more(len(lines), len(failing))
    lines.append(f"Repeat the first: {_repeat_command(context, failing[0])}")
    subject = "1 query fails" if len(failing) == 1 else f"{len(failing)} queries fail"
    return _words(f"{context.monitor}: {subject} in every run, and cannot be scored", lines)


def judgments_degraded(context: AlertContext, began_at: datetime) -> dict[str, str]:
    now = int(scorable(context.result.run.judgments).sum())
    if context.source_faults:
        lines = [*context.source_faults, f"Began {format_time(began_at)}."]
        return _words(f"{context.monitor}: the judgments cannot be fully refreshed", lines)
    if not context.shrunk_from:
        summary = f"the judgments are in order again, with {counted(now, 'query')}"
        return _words(f"{context.monitor}: {summary}", [])
    lines = [
        f"Since {format_time(began_at)} the other queries are missing or have no relevant "
        "document, so no rule would notice if they broke.",
        _accept_line(context),
    ]
    summary = f"the judgments shrank from {context.shrunk_from:,} to {counted(now, 'query')}"
    return _words(f"{context.monitor}: {summary}", lines)


def ratings_needed(context: AlertContext, _began_at: datetime) -> dict[str, str]:
    ageing = context.result.ageing
    if not (ageing and ageing.is_confirmed):
        return _words(f"{context.monitor}: no more ratings are needed", [])
    ratings = counted(ageing.ratings_needed, "rating")
    summary = f"the judgments have aged, and {ratings} would settle it"
    lines = [
        ageing.sentence,
        "They count as not relevant, so the scores read too low. The retriever may be fine.",
        _rating_line(context),
    ]
    return _words(f"{context.monitor}: {summary}", lines)


def undecided(
    context: AlertContext, rule: Rule, status: RuleStatus, began_at: datetime
) -> dict[str, str]:
    subject = f"{context.monitor}: {rule.expect}"
    if status.verdict is not Verdict.UNKNOWN:
        return _words(f"{subject} can be judged again", [f"Its verdict is {status.verdict}."])
    lines = [
        status.reason,
        f"Since {format_time(began_at)} this rule has not been able to fire or resolve.",
    ]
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


def broken(
    monitor: str, problems: Sequence[object], running: bool, _began_at: datetime
) -> dict[str, str]:
    outcome = "its last good config is still in use" if running else "it is not being watched"
    lines = [*map(str, problems[:_LISTED]), "`retrieval-monitor validate` lists every problem."]
    return _words(f"{monitor} cannot be loaded, so {outcome}", lines)


def stale(monitor: str, error: str | None, began_at: datetime) -> dict[str, str]:
    if error is None:
        return _words(f"{monitor}: runs are being stored again", [])
    lines = [error, f"Since {format_time(began_at)} no rule has been able to fire or resolve."]
    return _words(f"{monitor}: runs cannot be stored", lines)


def _deploy_lines(context: AlertContext, began_at: datetime) -> list[str]:
    deploy = context.deploy_before(began_at)
    return [describe_deploy(deploy, began_at)] if deploy else []


def _words(summary: str, lines: Iterable[str]) -> dict[str, str]:
    return {"summary": summary, "description": "\n".join(filter(None, lines)) or summary}


def _headline(context: AlertContext, rule: Rule, status: RuleStatus) -> str:
    expect = rule.expect
    breached = status.verdict is Verdict.BREACH
    value = "not measured" if status.value is None else _beside_threshold(expect, status.value)
    if expect.statistic is Statistic.STAYS_FRESH:
        return f"the index is {'out of date' if breached else 'fresh again'}{_scope(rule, status)}"
    if expect.is_never:
        hits = counted(int(status.value or 0), "hit")
        outcome = f"is breached by {hits}" if breached else "holds again, as no hit is flagged"
        return f"{expect}{_scope(rule, status)} {outcome}"
    if expect.is_bare:
        change = "have changed" if breached else "are back to normal"
        return f"the answers {change}{_scope(rule, status)}"
    if expect.threshold is None:
        # A fault can show in the results while the mean holds, so the measure only stands beside.
        change = "have regressed" if breached else "have recovered"
        state = context.result.rule_states.get(rule.key)
        if not breached and isinstance(state, RegressionState) and state.closed_by_edit:
            change = "are no worse than before under the edited judgments"
        return f"the results {change}{_scope(rule, status)}, and {expect.measure} is {value}"
    limit = f"{expect.threshold.operator} {expect.format(expect.threshold.value, '.10g')}"
    outcome = f"expected {limit}" if breached else f"which meets {limit} again"
    named = "" if rule.name.startswith(expect.subject) else f"{rule.name}: "
    return f"{named}{expect.subject} is {value}{_scope(rule, status)}, {outcome}"


def _beside_threshold(expect: Expectation, value: float) -> str:
    """The value, with enough digits that a near miss does not read as the threshold itself."""
    limit = expect.threshold.value if expect.threshold else None
    near = limit is not None and expect.format(limit, ".3g") == expect.format(value, ".3g")
    return expect.format(value, ".6g" if near else ".3g")


def _scope(rule: Rule, status: RuleStatus) -> str:
    scopes = [f"{name}={'|'.join(values)}" for name, values in rule.where.items()]
    breached = status.breached_groups
    if worst := next((group for group in breached if group.value == status.value), None):
        scopes.append(f"{rule.by}={worst.group}")
    return f" for {', '.join(scopes)}" if scopes else ""


def _recall_beside(context: AlertContext, expect: Expectation) -> str:
    """Precision alone misleads: returning fewer good results and missing the rest can keep it."""
    if expect.measure.kind not in _PRECISIONS:
        return ""
    means = context.result.means
    recalls = [m for m in means if m.kind == "recall" and m.stage == expect.measure.stage]
    recall = min(recalls, key=lambda measure: measure.k != expect.measure.k, default=None)
    return f" (mean {recall} is {means[recall]:.3g})" if recall else ""


def failure_lines(result: RunResult) -> list[str]:
    """The commonest reasons why queries failed, each with its queries."""
    commonest = list(result.failures_by_reason().items())
    lines = [
        f"{reason}, for {counted(len(ids), 'query')}: {listed(ids)}"
        for reason, ids in commonest[:_LISTED]
    ]
    if others := len(commonest[_LISTED:]):
        lines.append(f"and {counted(others, 'other reason')}")
    return lines


def breach_details(rule: Rule, status: RuleStatus, result: RunResult) -> list[str]:
    """Why a rule is breached: the likely cause, its groups and its worst queries."""
    expect = rule.expect
    diagnosis = result.diagnoses.get(rule.key)
    lines = describe(diagnosis) if diagnosis else []
    if diagnosis and (covers := result.faults[rule.key].covers):
        lines.append(coverage_line(covers))
    worst = _worst_queries(result, rule, status, lines)
    breached = status.breached_groups
    if not (breached and expect.threshold):  # then the reason only names the groups
        lines.append(status.reason)
    if breached:
        groups = [f"{g.group} ({expect.format(g.value or 0.0, '.3g')})" for g in breached]
        lines.append(f"Breached by {rule.by}: {listed(groups, _LISTED)}.")
    return [line for line in dict.fromkeys((*lines, worst)) if line]


def coverage_line(covers: Coverage) -> str:
    return f"These figures cover only {listed(describe_coverage(covers))}."


def _breach_description(context: AlertContext, rule: Rule, status: RuleStatus) -> Iterator[str]:
    if rule.key not in context.result.diagnoses:
        yield from context.result.notes
    yield from breach_details(rule, status, context.result)
    if rule.key in context.result.diagnoses and (note := probes_note(context.result.run.judgments)):
        yield note
    if failed := context.result.counts.failed:
        yield f"{failed} of {sum(context.result.counts)} queries failed, and were not scored."


def _worst_queries(
    result: RunResult, rule: Rule, status: RuleStatus, evidence: Sequence[str]
) -> str:
    """Those that have no line of their own in the evidence."""
    measure = rule.expect.measure
    one_query = Expectation(Statistic.MEAN, measure)
    named = [(_quoted(result, query), value) for query, value in status.worst]
    rest = [
        f"{name} ({one_query.format(value, '.3g')})"
        for name, value in named
        if not any(line.startswith(name.removesuffix('..."')) for line in evidence)
    ]
    lead = "Worst" if len(rest) == len(named) else "Also among the worst"
    lead = "Slowest" if measure.kind == LATENCY else lead
    return f"{lead}: {listed(rest, _LISTED)}." if rest else ""


def _quoted(result: RunResult, query_id: str) -> str:
    text = " ".join((result.run.judgments.query(query_id).text or query_id).split())
    return f'"{truncate(text, _LONGEST_QUERY)}"'


def _command(context: AlertContext, command: str, *options: str) -> str:
    target = [context.config_path, "--monitor", context.monitor]
    return shlex.join(["retrieval-monitor", command, *target, *options])


def _rating_line(context: AlertContext) -> str:
    base = (context.external_url or "").rstrip("/")
    page = f"{base}/monitors/{quote(context.monitor, safe='')}/rate"
    return f"Rate the new results: {page}{'' if base else ' on the pages of the daemon'}"


def _accept_line(context: AlertContext) -> str:
    command = _command(context, "accept", "--run", str(context.result.run.run_id))
    return f"If the change is intended: {command}"


def _repeat_command(context: AlertContext, query_id: str) -> str:
    return _command(context, "explain", "--query", query_id, "--live")
