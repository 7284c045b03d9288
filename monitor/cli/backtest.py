"""`backtest`: when a rule would have fired."""

from collections.abc import Sequence
from pathlib import Path

import click

from monitor.analysis.archive import Archive, Period, reading
from monitor.analysis.backtest import (
    Backtest,
    BacktestAlert,
    RuleBacktest,
    RuleOverrides,
    trial_rules,
)
from monitor.analysis.backtest import backtest as replay_history
from monitor.analysis.lookup import rule_title
from monitor.cli.loading import load_for_database
from monitor.cli.options import Decorator, config_argument, json_option, monitor_option
from monitor.cli.output import (
    NOTHING,
    Styled,
    print_json,
    print_line,
    print_table,
    progress_bars,
)
from monitor.cli.times import format_seconds, parse_period, since_option, until_option
from monitor.model.errors import InputError
from monitor.model.rule import Verdict
from monitor.model.schedule import utc_now
from monitor.text import counted, format_time

_DEFAULT_RUNS = 2000
_FIRINGS_SHOWN = 20


def _count_option(name: str) -> Decorator:
    about = "Try this count in place of the config's."
    return click.option(name, type=click.IntRange(1, 100), metavar="RUNS", help=about)


@click.command()
@config_argument
@click.argument("more_rules", nargs=-1, metavar="[RULE]...", help="The same as --rule.")
@monitor_option
@click.option(
    "--rule",
    "rules",
    metavar="RULE",
    multiple=True,
    help="An expression, or a rule's name. May be repeated. Default: the monitor's rules.",
)
@click.option("--by", metavar="FIELD", help="Each group of it must pass.")
@click.option(
    "--where", metavar="FIELD=VALUE", multiple=True, help="Only such queries. May be repeated."
)
@_count_option("--fire-after")
@_count_option("--clear-after")
@since_option(f"the last {_DEFAULT_RUNS:,} runs")
@until_option
@json_option
def backtest(
    config_path: Path,
    more_rules: Sequence[str],
    monitor: str | None,
    rules: Sequence[str],
    by: str | None,
    where: Sequence[str],
    fire_after: int | None,
    clear_after: int | None,
    since: str | None,
    until: str | None,
    as_json: bool,
) -> None:
    """Show when rules would have fired on the stored runs."""
    period = Period(*parse_period(since, until, utc_now()))
    config = load_for_database(config_path, monitor)
    chosen = config.one(monitor)
    overrides = RuleOverrides(by, _where(where), fire_after, clear_after)
    tried = trial_rules(chosen, [*rules, *more_rules], overrides)
    with reading(config) as connection:
        archive = Archive(connection, chosen)
        wanted = archive.range(period, _DEFAULT_RUNS)
        with progress_bars({chosen.name: archive.count(wanted)}) as progress:
            found = replay_history(archive, tried, wanted, progress)
    if as_json:
        print_json(_as_json(found))
    else:
        _print_backtest(found)


def _where(typed: Sequence[str]) -> dict[str, tuple[str, ...]]:
    where: dict[str, tuple[str, ...]] = {}
    for test in typed:
        field, equals, value = (part.strip() for part in test.partition("="))
        if not (field and equals):
            raise InputError(f"--where takes a field and a value, such as locale=de, not {test!r}")
        where[field] = (*where.get(field, ()), value)
    return where


def _print_backtest(found: Backtest) -> None:
    period = f"from {format_time(found.first.started_at)} to {format_time(found.last.started_at)}"
    print_line(Styled(f"{found.monitor}: ", "bold"), f"{counted(found.runs, 'run')} {period}")
    print_line()
    given = [v for v in Verdict if any(record.verdicts[v] for record in found.records)]
    headers = ["rule", "alerts", "firing for", *given, "lowest", "highest"]
    print_table(headers, [_summary(found, record, given) for record in found.records])
    for record in found.records:
        if record.firings:
            _print_firings(found, record)


def _as_json(found: Backtest) -> dict[str, object]:
    rules = [
        {
            "name": record.rule.name,
            "expect": str(record.rule.expect),
            "severity": record.rule.severity,
            "fire_after": record.rule.fire_after,
            "clear_after": record.rule.clear_after,
            "verdicts": {verdict.value: runs for verdict, runs in record.verdicts.items()},
            "lowest": record.lowest,
            "highest": record.highest,
            "firing_seconds": found.seconds_firing(record),
            "alerts": record.firings,
        }
        for record in found.records
    ]
    period = {"since": found.first.started_at, "until": found.last.started_at}
    return {"monitor": found.monitor, "runs": found.runs, **period, "rules": rules}


def _value(record: RuleBacktest, value: float | None) -> str:
    return NOTHING if value is None else record.rule.expect.format(value)


def _summary(found: Backtest, record: RuleBacktest, verdicts: list[Verdict]) -> list[object]:
    return [
        rule_title(record.rule),
        Styled(f"{len(record.firings):,}", "bold red" if record.firings else "green"),
        format_seconds(found.seconds_firing(record)) if record.firings else NOTHING,
        *(f"{record.verdicts[verdict]:,}" for verdict in verdicts),
        _value(record, record.lowest),
        _value(record, record.highest),
    ]


def _print_firings(found: Backtest, record: RuleBacktest) -> None:
    rule, shown = record.rule, record.firings[-_FIRINGS_SHOWN:]
    print_line()
    counts = f"fire after {rule.fire_after}, clear after {rule.clear_after}"
    print_line(Styled(rule_title(rule), "bold"), f" ({rule.severity}; {counts})")
    rows = [
        (
            format_time(firing.fired_at),
            firing.run_id,
            _value(record, firing.value),
            format_seconds(found.seconds_of(firing)),
            _ending(firing),
        )
        for firing in shown
    ]
    print_table(["fired", "run", "value", "lasted", "ended"], rows, left=(0, 4))
    if earlier := len(record.firings) - len(shown):
        print_line(f"and {earlier:,} before these; --json lists all")


def _ending(firing: BacktestAlert) -> str:
    if firing.resolved_at is None:
        return "still firing"
    return "accepted" if firing.accepted else f"resolved in run {firing.resolved_run}"
