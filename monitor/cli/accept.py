"""`accept`: the present becomes the new normal."""

from typing import Annotated

import typer

from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import print_json, print_line


def accept(
    config: ConfigArgument,
    monitor: MonitorOption = None,
    rule: Annotated[
        str | None,
        typer.Option(
            "--rule", metavar="NAME", help="Only this rule. Default: those breached or firing."
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make the latest run the new normal, after an intended change.

    It resolves no_regression alerts, and works with or without a running daemon.
    """
    import asyncio

    from monitor.analysis.accepting import accept_change
    from monitor.analysis.archive import reading
    from monitor.config.load import load_plan
    from monitor.model.clock import utc_now

    plan = load_plan(config)
    monitors = plan.select(monitor)
    with reading(plan):  # refuses a database that is not there, which writing would create
        pass
    accepted = asyncio.run(accept_change(plan, monitors, rule, utc_now))
    if as_json:
        print_json({"accepted": accepted})
        return
    for one in accepted:
        alert = ", and its alert is resolved" if one.resolved else ""
        print_line(f"{one.monitor}: run {one.run_id} is the new normal of {one.rule}{alert}.")
    if not accepted:
        print_line("Nothing to accept: no no_regression rule is breached or firing.")
