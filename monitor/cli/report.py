"""`report`: a period's compliance and incidents."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Annotated, NamedTuple

import typer

from monitor.analysis.archive import reading
from monitor.analysis.report import IncidentReport, MonitorReport, ObjectiveReport, RuleReport
from monitor.analysis.report import report as report_on
from monitor.cli.loading import load_for_database
from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import (
    NOTHING,
    Styled,
    print_heading,
    print_json,
    print_line,
    print_table,
    printable,
)
from monitor.cli.times import UntilOption, format_seconds, parse_period, since_option
from monitor.model.errors import InputError
from monitor.model.schedule import utc_now
from monitor.text import format_duration, format_time

_DEFAULT_PERIOD = timedelta(days=30)
_RULE_HEADERS = ["rule", "severity", "compliance", "coverage", "breached", "incidents", "firing"]
_INCIDENTS_SHOWN = 50
# What could start markup, a link or a mention.
_MARKUP = re.compile(r"[\\`*\[\]|~&#$]|<(?![ =])|\b_|_\b|(?<=:)/(?=/)|(?<=www)\.|(?<!\w)@")


def report(
    config_path: ConfigArgument,
    monitor: MonitorOption = None,
    since: Annotated[str | None, since_option("30 days before its end")] = None,
    until: UntilOption = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Report a period's compliance, error budgets and incidents."""
    if markdown and as_json:
        raise InputError("give either --markdown or --json")
    now = utc_now()
    start, end = parse_period(since, until, now)
    # The last verdict is stored as valid until the next run is overdue, which is still to come.
    end = min(end or now, now)
    start = start or end - _DEFAULT_PERIOD
    if start >= end:
        raise InputError("--since lies in the future; times without a zone are UTC")
    config = load_for_database(config_path)
    monitors = config.select(monitor)
    with reading(config) as connection:
        reports = [report_on(connection, each, start, end) for each in monitors]
    if as_json:
        print_json({"since": start, "until": end, "monitors": reports})
    else:
        (_print_report_markdown if markdown else _print_report)(reports, start, end)


class _Table(NamedTuple):
    headers: list[str]
    rows: list[list[str | Styled]]
    left: tuple[int, ...]


def _print_report(reports: Sequence[MonitorReport], start: datetime, end: datetime) -> None:
    print_line(_period(start, end))
    for report in reports:
        print_heading(report.name)
        for position, part in enumerate(_parts(report)):
            if position:
                print_line()
            if isinstance(part, str):
                print_line(part)
            else:
                print_table(part.headers, part.rows, left=part.left)


def _print_report_markdown(
    reports: Sequence[MonitorReport], start: datetime, end: datetime
) -> None:
    lines = ["# Retrieval quality", "", _period(start, end)]
    for report in reports:
        lines += ["", f"## {_escaped(report.name)}"]
        for part in _parts(report):
            lines += ["", *([part] if isinstance(part, str) else _markdown_table(part))]
    for line in lines:
        print_line(line)


def _markdown_table(table: _Table) -> list[str]:
    rule = ["---" if at in table.left else "--:" for at in range(len(table.headers))]
    rows = [table.headers, rule, *(map(_escaped, row) for row in table.rows)]
    return [f"| {' | '.join(row)} |" for row in rows]


def _escaped(cell: str | Styled) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(cell.text if isinstance(cell, Styled) else cell))


def _period(start: datetime, end: datetime) -> str:
    return f"From {format_time(start)} to {format_time(end)} ({format_duration(end - start)})"


def _parts(report: MonitorReport) -> Iterator[_Table | str]:
    if report.rules:
        yield _Table(_RULE_HEADERS, list(map(_rule_row, report.rules)), (0, 1))
    if aims := [_objective_row(r.title, r.objective) for r in report.rules if r.objective]:
        yield _Table(["rule", "objective", "met", "budget left"], aims, (0, 1, 2))
    if not report.incidents:
        yield "No incidents."
        return
    shown = report.incidents[-_INCIDENTS_SHOWN:]
    headers = ["incident began", "run", "lasted", "severity", "what happened"]
    yield _Table(headers, list(map(_incident_row, shown)), (0, 3, 4))
    if earlier := len(report.incidents) - len(shown):
        yield f"And {earlier:,} before these; --json lists all."


def _rule_row(rule: RuleReport) -> list[str | Styled]:
    return [
        rule.title,
        rule.severity,
        _percent(rule.compliance),
        _percent(rule.coverage),
        format_seconds(rule.breached_seconds),
        f"{rule.incidents:,}",
        format_seconds(rule.firing_seconds),
    ]


def _objective_row(title: str, aim: ObjectiveReport) -> list[str | Styled]:
    met = {True: Styled("yes", "green"), False: Styled("no", "bold red"), None: Styled(NOTHING, "")}
    target = f"{aim.target * 100:g}% over {format_seconds(aim.window_seconds)}"
    return [title, target, met[aim.met], _percent(aim.budget_left)]


def _percent(share: float | None) -> str:
    """Rounded down, so that a near miss never reads as 100% or as the objective itself."""
    return NOTHING if share is None else f"{math.floor(round(share * 10_000, 6)) / 100:.2f}%"


def _incident_row(incident: IncidentReport) -> list[str | Styled]:
    ended_at, started_at = incident.ended_at, incident.started_at
    lasted = format_seconds((ended_at - started_at).total_seconds()) if ended_at else "ongoing"
    story = f"{incident.summary}. {incident.cause}" if incident.cause else incident.summary
    return [format_time(started_at), str(incident.run_id), lasted, incident.severity, story]
