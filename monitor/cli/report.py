"""`report`: a period's scores, objectives, incidents and deploys."""

import re
import sys
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import click

from monitor.analysis.archive import reading
from monitor.analysis.report import MonitorReport
from monitor.analysis.report import report as report_on
from monitor.analysis.report_text import Table, other_tables, period_line, score_table, summary
from monitor.cli.loading import load_for_database
from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import (
    Styled,
    print_heading,
    print_json,
    print_line,
    print_table,
    printable,
    write_file,
)
from monitor.cli.times import parse_period, since_option, until_option
from monitor.model.errors import InputError
from monitor.model.schedule import utc_now

_DEFAULT_PERIOD = timedelta(days=30)
_STYLES = {"met": "green", "at risk": "yellow", "missed": "bold red", "ongoing": "bold red"}
# What could start markup, a link or a mention.
_MARKUP = re.compile(r"[\\`*\[\]|~&#$]|<(?![ =])|\b_|_\b|(?<=:)/(?=/)|(?<=www)\.|(?<!\w)@")


@click.command()
@config_argument
@monitor_option
@since_option("30 days before its end")
@until_option
@click.option("--markdown", is_flag=True, help="Print Markdown.")
@click.option("--html", type=Path, metavar="FILE", help="Also write a self-contained HTML report.")
@json_option
def report(
    config_path: Path,
    monitor: str | None,
    since: str | None,
    until: str | None,
    markdown: bool,
    html: Path | None,
    as_json: bool,
) -> None:
    """Report a period's scores, objectives, incidents and deploys."""
    if markdown and as_json:
        raise InputError("give either --markdown or --json")
    now = utc_now()
    start, end = parse_period(since, until, now)
    # The last verdict is stored as valid until the next run is overdue, which is still to come.
    end = min(end or now, now)
    start = start or end - _DEFAULT_PERIOD
    if start >= end:
        raise InputError("--since lies in the future; times without a zone are UTC")
    config = load_for_database(config_path, monitor)
    monitors = config.select(monitor)
    with reading(config) as connection:
        reports = [report_on(connection, each, start, end) for each in monitors]
    if as_json:
        print_json({"since": start, "until": end, "monitors": reports})
    else:
        (_print_report_markdown if markdown else _print_report)(reports, start, end)
    if html:
        from monitor.web.views.period import period_report

        write_file(html, period_report(reports, start, end))


def _tables(report: MonitorReport) -> list[Table]:
    scores = score_table(report)
    if not sys.stdout.encoding.lower().startswith("utf"):  # it could not print the trend's bars
        scores = scores._replace(headers=scores.headers[:-1], rows=[r[:-1] for r in scores.rows])
    return [*([scores] if scores.rows else []), *other_tables(report)]


def _print_report(reports: Sequence[MonitorReport], start: datetime, end: datetime) -> None:
    print_line(period_line(start, end))
    for report in reports:
        print_heading(report.name)
        print_line(summary(report, end))
        for table in _tables(report):
            print_heading(table.title)
            rows = ([Styled(cell, _STYLES.get(cell, "")) for cell in row] for row in table.rows)
            print_table(table.headers, rows, left=table.left)
            if table.note:
                print_line(Styled(table.note, "dim"))


def _print_report_markdown(
    reports: Sequence[MonitorReport], start: datetime, end: datetime
) -> None:
    lines = ["# Retrieval quality", "", period_line(start, end)]
    for report in reports:
        lines += ["", f"## {_escaped(report.name)}", "", _escaped(summary(report, end))]
        for table in _tables(report):
            lines += ["", f"### {table.title}", "", *_markdown_table(table)]
            lines += ["", table.note] if table.note else []
    for line in lines:
        print_line(line)


def _markdown_table(table: Table) -> list[str]:
    rule = ["---" if at in table.left else "--:" for at in range(len(table.headers))]
    rows = [list(map(_escaped, row)) for row in table.rows]
    for at, link in table.links.items():
        rows[at][0] = f"[{rows[at][0]}]({quote(link, safe=':/%[]')})"
    return [f"| {' | '.join(row)} |" for row in (table.headers, rule, *rows)]


def _escaped(cell: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(cell))
