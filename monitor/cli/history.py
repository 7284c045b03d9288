"""`history`: scores over time."""

from typing import Annotated

import typer

from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import print_json
from monitor.cli.times import UntilOption, parse_period, since_option
from monitor.model.errors import InputError

_DEFAULT_RUNS = 50


def history(
    config_path: ConfigArgument,
    monitor: MonitorOption = None,
    query: Annotated[
        str | None,
        typer.Option("--query", metavar="ID|TEXT", help="This query's scores, not the means."),
    ] = None,
    measures: Annotated[
        list[str] | None,
        typer.Option("--measure", "-m", metavar="MEASURE", help="Default: the monitor's measures."),
    ] = None,
    since: Annotated[str | None, since_option(f"the last {_DEFAULT_RUNS} runs")] = None,
    until: UntilOption = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, a row for each run.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List a monitor's scores, or one query's, run by run."""
    from monitor.analysis.archive import Archive, Period, reading
    from monitor.analysis.history import score_history_of
    from monitor.cli.history_tables import print_history, print_history_csv
    from monitor.cli.loading import load_for_database
    from monitor.cli.run_files import split_list
    from monitor.model.schedule import utc_now

    if as_csv and as_json:
        raise InputError("give either --csv or --json")
    period = Period(*parse_period(since, until, utc_now()))
    config = load_for_database(config_path)
    chosen = config.one(monitor)
    with reading(config) as connection:
        archive = Archive(connection, chosen)
        wanted = archive.range(period, _DEFAULT_RUNS)
        found = score_history_of(archive, wanted, split_list(measures or ()), query)
    (print_json if as_json else print_history_csv if as_csv else print_history)(found)
