"""What `check` found, for people."""

from collections import Counter
from collections.abc import Mapping

from monitor.analysis.naming import rule_title
from monitor.cli.output import NOTHING, Styled, counted, print_line, print_table, verdict
from monitor.cli.scores import print_measures, print_worst_queries, query_label
from monitor.diagnosis.describe import describe
from monitor.model.rule import Measure, Rule, RuleStatus, Verdict
from monitor.model.run import RunResult
from monitor.text import some

_REASONS_SHOWN = 5


def print_reports(results: Mapping[str, RunResult], *, recorded: bool) -> None:
    for position, (name, result) in enumerate(results.items()):
        if position:
            print_line()
        _print_report(name, result)
    statuses = Counter(result.verdict for result in results.values())
    if len(results) > 1:
        print_line()
        tally = ", ".join(f"{count} {name}" for name, count in statuses.items())
        print_line(Styled(f"{len(results)} monitors: ", "bold"), tally)
    if Verdict.LEARNING in statuses:
        print_line()
        print_line(learning_advice(recorded=recorded))


def learning_advice(*, recorded: bool) -> str:
    if recorded:
        return (
            "This run is stored for no_regression to learn from. Learning does not fail --record."
        )
    return (
        "no_regression has too few stored runs to compare with, so check exits 3 instead of 0. "
        "Store runs with `run` or `check --record`, which exits 0 while it learns."
    )


def _print_report(name: str, result: RunResult) -> None:
    judgments = result.run.judgments
    counts = result.counts
    print_line(
        Styled(f"{name}: ", "bold"),
        verdict(result.verdict),
        f" ({counted(counts.scored, 'query', 'queries')} scored, {counts.failed:,} failed, "
        f"{counts.skipped:,} skipped)",
    )
    if result.rules:
        print_line()
        headers = ["rule", "verdict", "value", "ceiling", "severity"]
        print_table(headers, (_rule_row(*pair) for pair in result.rules), left=(0, 1, 4))
    if result.means:
        print_measures(judgments, result.scores)
        print_worst_queries(judgments, result.scores, _lead_measure(result))
    _print_paragraph(Styled("note", "yellow"), "", list(result.notes))
    failures = "retriever unavailable" if result.unavailable else "failed queries"
    _print_paragraph(Styled(failures, "yellow"), "", failure_lines(result))
    all_failed = result.unavailable and not counts.scored
    for rule, status in result.rules:
        if all_failed and status.verdict is Verdict.UNKNOWN:
            continue  # the failures say why, and should be the last thing on the screen
        _print_paragraph(verdict(status.verdict), rule.name, rule_details(rule, status, result))
    firing = [alert.annotations["summary"] for alert in result.firing]
    _print_paragraph(Styled("firing", "bold red"), "", firing)


def _print_paragraph(kind: Styled, subject: str, lines: list[str]) -> None:
    if lines:
        print_line()
        print_line(kind, f": {subject}".rstrip())
        for line in lines:
            print_line("  ", line)


def _lead_measure(result: RunResult) -> Measure:
    means = result.means
    breached = [r.expect.measure for r, status in result.rules if status.verdict is Verdict.BREACH]
    return next(measure for measure in (*breached, *means) if measure in means)


def _rule_row(rule: Rule, status: RuleStatus) -> list[object]:
    expect = rule.expect
    figures = [NOTHING if v is None else expect.format(v) for v in (status.value, status.ceiling)]
    return [rule_title(rule), verdict(status.verdict), *figures, rule.severity]


def rule_details(rule: Rule, status: RuleStatus, result: RunResult) -> list[str]:
    """Why a rule did not pass."""
    if status.verdict is Verdict.PASS:
        return []
    lines = [status.reason] if status.reason else []
    if status.verdict is not Verdict.BREACH:
        return lines
    expect, judgments = rule.expect, result.run.judgments
    if groups := [
        f"{group.group} ({expect.format(group.value)})"
        for group in status.groups
        if group.verdict is Verdict.BREACH and group.value is not None
    ]:
        if expect.threshold:
            lines.clear()  # its reason only names the groups
        lines.append(f"Breached by {rule.by}: {some(groups, 10)}.")
    if diagnosis := result.diagnoses.get(rule.key):
        return lines + describe(diagnosis)
    if worst := [query_label(judgments, query_id) for query_id, _ in status.worst]:
        lines.append(f"Worst queries: {some(worst)}")
    return lines


def failure_lines(result: RunResult) -> list[str]:
    """The commonest reasons, each with its queries."""
    commonest = list(result.failures_by_reason().items())
    lines = [
        f"{reason}, for {counted(len(ids), 'query', 'queries')}: {some(ids, 3)}"
        for reason, ids in commonest[:_REASONS_SHOWN]
    ]
    if others := len(commonest[_REASONS_SHOWN:]):
        lines.append(f"and {counted(others, 'other reason')}; --json lists all")
    return lines
