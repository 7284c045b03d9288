"""What `check` found, for people."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from monitor.analysis.naming import rule_title
from monitor.cli.check_results import status
from monitor.cli.output import NOTHING, Styled, counted, print_line, print_table, verdict
from monitor.cli.scores import print_measures, print_worst_queries, query_label
from monitor.cycle import RunReport
from monitor.diagnosis.describe import describe
from monitor.model.rule import Measure, Verdict
from monitor.model.run import RuleResult
from monitor.text import some

_REASONS_SHOWN = 5


def print_reports(reports: Sequence[RunReport], *, recorded: bool) -> None:
    for position, report in enumerate(reports):
        if position:
            print_line()
        _print_report(report)
    statuses = Counter(map(status, reports))
    if len(reports) > 1:
        print_line()
        tally = ", ".join(f"{count} {name}" for name, count in statuses.items())
        print_line(Styled(f"{len(reports)} monitors: ", "bold"), tally)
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


def _print_report(report: RunReport) -> None:
    judgments, assessment = report.monitor.judgments, report.assessment
    counts = assessment.counts
    print_line(
        Styled(f"{report.monitor.name}: ", "bold"),
        verdict(status(report)),
        f" ({counted(counts.scored, 'query', 'queries')} scored, {counts.failed:,} failed, "
        f"{counts.skipped:,} skipped)",
    )
    if assessment.results:
        print_line()
        headers = ["rule", "verdict", "value", "ceiling", "severity"]
        print_table(headers, map(_rule_row, assessment.results), left=(0, 1, 4))
    if assessment.means:
        print_measures(judgments, assessment.scores)
        print_worst_queries(judgments, assessment.scores, _lead_measure(report))
    _print_paragraph(Styled("note", "yellow"), "", list(assessment.notes))
    failures = "retriever unavailable" if report.unavailable else "failed queries"
    _print_paragraph(Styled(failures, "yellow"), "", failure_lines(report))
    all_failed = report.unavailable and not counts.scored
    for result in assessment.results:
        if all_failed and result.verdict is Verdict.UNKNOWN:
            continue  # the failures say why, and should be the last thing on the screen
        _print_paragraph(verdict(result.verdict), result.rule.name, rule_details(result, report))
    firing = [alert.annotations["summary"] for alert in report.firing]
    _print_paragraph(Styled("firing", "bold red"), "", firing)


def _print_paragraph(kind: Styled, subject: str, lines: list[str]) -> None:
    if lines:
        print_line()
        print_line(kind, f": {subject}".rstrip())
        for line in lines:
            print_line("  ", line)


def _lead_measure(report: RunReport) -> Measure:
    means, results = report.assessment.means, report.assessment.results
    breached = [r.rule.expect.measure for r in results if r.verdict is Verdict.BREACH]
    return next(measure for measure in (*breached, *means) if measure in means)


def _rule_row(result: RuleResult) -> list[object]:
    rule, expect = result.rule, result.rule.expect
    figures = [NOTHING if v is None else expect.format(v) for v in (result.value, result.ceiling)]
    return [rule_title(rule), verdict(result.verdict), *figures, rule.severity]


def rule_details(result: RuleResult, report: RunReport) -> list[str]:
    """Why a rule did not pass."""
    if result.verdict is Verdict.PASS:
        return []
    lines = [result.reason] if result.reason else []
    if result.verdict is not Verdict.BREACH:
        return lines
    expect, judgments = result.rule.expect, report.monitor.judgments
    if groups := [
        f"{group.group} ({expect.format(group.value)})"
        for group in result.groups
        if group.verdict is Verdict.BREACH and group.value is not None
    ]:
        if expect.threshold:
            lines.clear()  # its reason only names the groups
        lines.append(f"Breached by {result.rule.by}: {some(groups, 10)}.")
    if diagnosis := report.diagnoses.get(result.rule.key):
        return lines + describe(diagnosis)
    if worst := [query_label(judgments, query_id) for query_id, _ in result.worst]:
        lines.append(f"Worst queries: {some(worst)}")
    return lines


def failure_lines(report: RunReport) -> list[str]:
    """The commonest reasons, each with its queries."""
    by_reason = defaultdict(list)
    for query_id, reason in report.assessment.failures.items():
        by_reason[reason].append(query_id)
    commonest = sorted(by_reason.items(), key=lambda item: -len(item[1]))
    lines = [
        f"{reason}, for {counted(len(ids), 'query', 'queries')}: {some(ids, 3)}"
        for reason, ids in commonest[:_REASONS_SHOWN]
    ]
    if others := len(commonest[_REASONS_SHOWN:]):
        lines.append(f"and {counted(others, 'other reason')}; --json lists all")
    return lines
