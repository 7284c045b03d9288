"""`backtest`: when a rule would have fired."""

from typing import Annotated

import typer

from monitor.cli.options import ConfigArgument, JsonOption, MonitorOption
from monitor.cli.output import progress_bars
from monitor.cli.times import UntilOption, parse_period, since_option
from monitor.model.errors import InputError

_DEFAULT_RUNS = 2000


def _count_option(name: str) -> typer.models.OptionInfo:
    about = "Try this count in place of the config's."
    option: typer.models.OptionInfo = typer.Option(name, metavar="RUNS", min=1, max=100, help=about)
    return option


def backtest(
    config_path: ConfigArgument,
    more_rules: Annotated[list[str] | None, typer.Argument(metavar="RULE", hidden=True)] = None,
    monitor: MonitorOption = None,
    rules: Annotated[
        list[str] | None,
        typer.Option(
            "--rule",
            metavar="RULE",
            help="An expression, or a rule's name. May be repeated. Default: the monitor's rules.",
        ),
    ] = None,
    by: Annotated[
        str | None, typer.Option("--by", metavar="FIELD", help="Each group of it must pass.")
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option("--where", metavar="FIELD=VALUE", help="Only such queries. May be repeated."),
    ] = None,
    fire_after: Annotated[int | None, _count_option("--fire-after")] = None,
    clear_after: Annotated[int | None, _count_option("--clear-after")] = None,
    since: Annotated[str | None, since_option(f"the last {_DEFAULT_RUNS:,} runs")] = None,
    until: UntilOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show when rules would have fired on the stored runs."""
    from monitor.analysis.archive import Archive, Period, reading
    from monitor.analysis.backtest import Changes, trial_rules
    from monitor.analysis.backtest import backtest as replay_history
    from monitor.cli.backtest_tables import print_backtest
    from monitor.cli.loading import load_for_database
    from monitor.model.schedule import utc_now

    period = Period(*parse_period(since, until, utc_now()))
    config = load_for_database(config_path)
    chosen = config.one(monitor)
    changes = Changes(by, _where(where or []), fire_after, clear_after)
    tried = trial_rules(chosen, (rules or []) + (more_rules or []), changes)
    with reading(config) as connection:
        archive = Archive(connection, chosen)
        wanted = archive.range(period, _DEFAULT_RUNS)
        with progress_bars({chosen.name: archive.count(wanted)}) as progress:
            found = replay_history(archive, tried, wanted, progress)
    print_backtest(found, as_json=as_json)


def _where(typed: list[str]) -> dict[str, tuple[str, ...]]:
    where: dict[str, tuple[str, ...]] = {}
    for test in typed:
        field, equals, value = (part.strip() for part in test.partition("="))
        if not (field and equals):
            raise InputError(f"--where takes a field and a value, such as locale=de, not {test!r}")
        where[field] = (*where.get(field, ()), value)
    return where
