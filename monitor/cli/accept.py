"""`accept`: the present becomes the new normal."""

import asyncio
from pathlib import Path

import click

from monitor.analysis.accept import accept_change, shown
from monitor.analysis.archive import reading
from monitor.cli.options import config_argument, json_option, monitor_option
from monitor.cli.output import print_json, print_line
from monitor.config.load import load_config
from monitor.model.schedule import utc_now


@click.command()
@config_argument
@monitor_option
@click.option("--rule", metavar="NAME", help="Only this rule. Default: those breached or firing.")
@click.option("--reason", default="", help="Why, for the resolve message and the history.")
@click.option(
    "--run", type=int, metavar="ID", help="Refuse if the scores have changed since this run."
)
@json_option
def accept(
    config_path: Path,
    monitor: str | None,
    rule: str | None,
    reason: str,
    run: int | None,
    as_json: bool,
) -> None:
    """Make the latest run the new normal, after an intended change.

    It resolves no_regression alerts and those about removed queries, with or without a daemon.
    """
    config = load_config(config_path, isolate=True)
    monitors = config.select(monitor)
    with reading(config):  # refuses a database that is not there, which writing would create
        pass
    accepted = asyncio.run(accept_change(config, monitors, rule, utc_now, reason, run))
    if as_json:
        print_json({"accepted": accepted})
        return
    for one in accepted:
        subject = one.rule or "the judgments"
        figure = f", at {shown(one.value)}" if one.rule else f", with {shown(one.value)} queries"
        figure = "" if one.value is None else figure
        alert = ", and its alert is resolved" if one.resolved else ""
        print_line(
            f"{one.monitor}: run {one.run_id} is the new normal of {subject}{figure}{alert}."
        )
    if not accepted:
        print_line("Nothing to accept: no no_regression rule is breached or firing.")
