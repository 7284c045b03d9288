"""`report`: a period's compliance and incidents."""

from datetime import timedelta
from typing import Annotated

import typer

from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import print_json
from monitor.cli.times import UntilOption, parse_period, since_option
from monitor.model.errors import InputError

_DEFAULT_PERIOD = timedelta(days=30)


def report(
    config_path: ConfigArgument,
    monitor: MonitorOption = None,
    since: Annotated[str | None, since_option("30 days before its end")] = None,
    until: UntilOption = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Report a period's compliance, error budgets and incidents."""
    from monitor.analysis.archive import reading
    from monitor.analysis.report import report as report_on
    from monitor.cli.loading import load_for_database
    from monitor.cli.report_tables import print_report, print_report_markdown
    from monitor.model.schedule import utc_now

    if markdown and as_json:
        raise InputError("give either --markdown or --json")
    now = utc_now()
    start, end = parse_period(since, until, now)
    # The last verdict is stored as standing until the next run is overdue, which is still to come.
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
        (print_report_markdown if markdown else print_report)(reports, start, end)
