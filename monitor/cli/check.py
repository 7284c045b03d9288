"""`check`: one run of each monitor, as tables, JSON, JUnit XML or HTML."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from monitor.alerting.messages import failure_lines
from monitor.analysis.lookup import rule_title
from monitor.cli.junit import junit_report, learning_advice, rule_details
from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import (
    NOTHING,
    ExitStatus,
    Styled,
    print_json,
    print_line,
    print_table,
    progress_bars,
    verdict,
    warn,
    write_file,
)
from monitor.cli.scores import print_measures, print_worst_queries, scores_as_json
from monitor.config.load import load_config, unreachable
from monitor.config.models import Config
from monitor.cycle.check import check as check_monitors
from monitor.diagnosis.describe import describe
from monitor.model.diagnosis import Diagnosis
from monitor.model.errors import InputError, Problem
from monitor.model.measure import Measure
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import RunResult
from monitor.model.schedule import utc_now
from monitor.text import counted


@click.command()
@config_argument
@monitor_option
@json_option
@click.option("--record", is_flag=True, help="Store the run and send alerts, as the daemon does.")
@click.option("--junit", type=Path, metavar="FILE", help="Also write a JUnit XML report.")
@click.option("--html", type=Path, metavar="FILE", help="Also write a self-contained HTML report.")
def check(
    config_path: Path,
    monitor: str | None,
    as_json: bool,
    record: bool,
    junit: Path | None,
    html: Path | None,
) -> None:
    """Run each monitor once, and exit by its rules.

    Nothing is stored or sent without --record. Exit status: 0 all pass, 1 a breach, 2 bad config or
    input, 3 something unknown or unavailable. A rule that is still learning gives 0 with --record
    and 3 without.
    """
    config = load_config(config_path, isolate=True)
    warn(*config.warnings)
    not_run = _not_run(config, monitor)
    problems = list(dict.fromkeys(problem for each in not_run.values() for problem in each))
    monitors = [each for each in config.select(monitor) if each.name not in not_run]
    if not monitors:
        raise InputError(*problems)
    with progress_bars({m.name: len(m.judgments.queries) for m in monitors}) as progress:
        results = asyncio.run(check_monitors(config, monitors, record=record, progress=progress))
    if as_json:
        report: dict[str, object] = {"monitors": [_result_as_json(*r) for r in results.items()]}
        if not_run:
            report["not_run"] = {name: list(map(str, why)) for name, why in not_run.items()}
        print_json(report)
    else:
        _print_reports(results, recorded=record)
    if junit:
        write_file(junit, junit_report(results, not_run, recorded=record))
    if html:
        # The pages and their libraries would slow the start of every short check.
        from monitor.web.views.report import check_report

        write_file(html, check_report(config, results, problems, utc_now()))
    if problems:
        raise InputError(*problems)
    raise SystemExit(_exit_status(results.values(), recorded=record))


def _not_run(config: Config, chosen: str | None) -> dict[str, list[Problem]]:
    """The monitors that cannot be checked, and why. They must not keep the others from it."""
    names = (name for name in config.names if chosen in (None, name))
    found = {name: config.problems(name) + unreachable(config, name) for name in names}
    return {name: problems for name, problems in found.items() if problems}


def _exit_status(results: Iterable[RunResult], *, recorded: bool) -> ExitStatus:
    statuses = {result.verdict for result in results}
    if Verdict.BREACH in statuses:
        return ExitStatus.BREACH
    # A gate with no history to compare with has checked nothing, so it is not green.
    if Verdict.UNKNOWN in statuses or (Verdict.LEARNING in statuses and not recorded):
        return ExitStatus.UNKNOWN
    return ExitStatus.PASS


def _result_as_json(name: str, result: RunResult) -> dict[str, object]:
    return {
        "name": name,
        "status": result.verdict,
        "queries": result.counts._asdict(),
        **scores_as_json(result.run.judgments, result.scores, result.means),
        "rules": [_rule_as_json(rule, status, result) for rule, status in result.rules],
        "alerts": [dict(alert.labels) for alert in result.firing],
        "unavailable": result.unavailable,
        "failures": dict(result.failures),
        "notes": result.notes,
        "run_id": result.run.run_id or None,
    }


def _rule_as_json(rule: Rule, status: RuleStatus, result: RunResult) -> dict[str, object]:
    return {
        "name": rule.name,
        "expect": str(rule.expect),
        "verdict": status.verdict,
        "value": status.value,
        "severity": rule.severity,
        "ceiling": status.ceiling,
        "reason": status.reason,
        "groups": [group._asdict() for group in status.groups],
        "worst": [{"query_id": query_id, "value": value} for query_id, value in status.worst],
        "diagnosis": result.diagnoses.get(rule.key),
    }


def _print_reports(results: Mapping[str, RunResult], *, recorded: bool) -> None:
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


def _print_report(name: str, result: RunResult) -> None:
    judgments = result.run.judgments
    counts = result.counts
    print_line(
        Styled(f"{name}: ", "bold"),
        verdict(result.verdict),
        f" ({counted(counts.scored, 'query')} scored, {counts.failed:,} failed, "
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
    first_rules: dict[Diagnosis, Rule] = {}
    for rule, status in result.rules:
        if all_failed and status.verdict is Verdict.UNKNOWN:
            continue  # the failures say why, and should be the last thing on the screen
        lines = rule_details(rule, status, result)
        if diagnosis := result.diagnoses.get(rule.key):
            first = first_rules.setdefault(diagnosis, rule)
            if first is not rule:
                said = describe(diagnosis)
                own = [line for line in lines if line not in said]
                lines = [f"The same fault as {first.name}.", *own]
        _print_paragraph(verdict(status.verdict), rule.name, lines)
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
