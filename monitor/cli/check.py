"""`check`: one run of each monitor."""

from pathlib import Path
from typing import Annotated

import typer

from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import print_json, progress_bars, warn, write_file
from monitor.model.errors import InputError


def check(
    config_path: ConfigArgument,
    monitor: MonitorOption = None,
    as_json: JsonOption = False,
    record: Annotated[
        bool, typer.Option("--record", help="Store the run and send alerts, as the daemon does.")
    ] = False,
    junit: Annotated[
        Path | None, typer.Option("--junit", metavar="FILE", help="Also write a JUnit XML report.")
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option("--html", metavar="FILE", help="Also write a self-contained HTML report."),
    ] = None,
) -> None:
    """Run each monitor once, and exit by its rules.

    Nothing is stored or sent without --record. Exit status: 0 all pass, 1 a breach, 2 bad config or
    input, 3 something unknown or unavailable. A rule that is still learning gives 0 with --record
    and 3 without.
    """
    import asyncio

    from monitor.cli import check_results
    from monitor.config.load import load_config, unreachable
    from monitor.cycle.check import check as check_monitors

    config = load_config(config_path)
    warn(*config.warnings)
    if problems := unreachable(config, monitor):
        raise InputError(*problems)
    monitors = config.select(monitor)
    with progress_bars({m.name: len(m.judgments.queries) for m in monitors}) as progress:
        results = asyncio.run(check_monitors(config, monitors, record=record, progress=progress))
    if as_json:
        print_json({"monitors": [check_results.as_json(*named) for named in results.items()]})
    else:
        from monitor.cli.check_tables import print_reports

        print_reports(results, recorded=record)
    if junit:
        from monitor.cli.check_junit import junit_report

        write_file(junit, junit_report(results, recorded=record))
    if html:
        from monitor.model.schedule import utc_now
        from monitor.web.drawing.pages import check_report

        write_file(html, check_report(config, results, utc_now()))
    raise typer.Exit(check_results.exit_status(results.values(), recorded=record))
