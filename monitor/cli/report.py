"""`report`: a period's scores, objectives, incidents and deploys."""

import sys
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path

import click

from monitor.analysis.archive import reading
from monitor.analysis.report import MonitorReport
from monitor.analysis.report import report as report_on
from monitor.analysis.report_text import other_tables, period_line, score_table, summary
from monitor.analysis.table import Line, Table
from monitor.cli.loading import load_for_database
from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import print_blocks, print_json, write_file
from monitor.cli.times import parse_period, since_option, until_option
from monitor.model.errors import InputError
from monitor.model.schedule import utc_now
from monitor.web.views.period import period_report

_DEFAULT_PERIOD = timedelta(days=30)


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
        print_blocks(_blocks(reports, start, end), as_markdown=markdown)
    if html:
        write_file(html, period_report(reports, start, end))


def _blocks(
    reports: Sequence[MonitorReport], start: datetime, end: datetime
) -> Iterator[Line | Table]:
    yield Line(["Retrieval quality"], level=1)
    yield Line([period_line(start, end)])
    for report in reports:
        yield Line([report.name], level=2)
        yield Line([summary(report, end)])
        scores = score_table(report)
        if not sys.stdout.encoding.lower().startswith("utf"):  # it cannot print the trend's bars
            rows = [row[:-1] for row in scores.rows]
            scores = scores._replace(headers=scores.headers[:-1], rows=rows)
        if scores.rows:
            yield scores
        yield from other_tables(report)
