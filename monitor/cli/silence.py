"""`silence`: holding pages for a while."""

import asyncio
from datetime import datetime, timedelta
from pathlib import Path

import click

from monitor.analysis import silence as silences
from monitor.cli.loading import load_for_database
from monitor.cli.options import config_argument, json_option
from monitor.cli.output import print_json, print_line, print_table
from monitor.cli.times import parse_time
from monitor.config.models import Config
from monitor.cycle.record import sync_silences
from monitor.model.errors import InputError
from monitor.model.schedule import Window, utc_now
from monitor.text import format_duration, format_time, parse_duration


@click.command()
@config_argument
@click.option("--for", "duration", metavar="DURATION", help="How long, such as 2h.")
@click.option("--until", metavar="TIME", help="When it ends; UTC unless it has a zone.")
@click.option("--monitor", metavar="NAME", help="Default: all monitors.")
@click.option("--rule", metavar="NAME", help="Default: all alerts, also of outages.")
@click.option("--reason", default="", help="Why, for whoever lists it.")
@click.option("--list", "listing", is_flag=True, help="List the silences in force.")
@click.option(
    "--end", type=click.IntRange(1, 2**63 - 1), metavar="ID", help="End this silence now."
)
@json_option
def silence(
    config_path: Path,
    duration: str | None,
    until: str | None,
    monitor: str | None,
    rule: str | None,
    reason: str,
    listing: bool,
    end: int | None,
    as_json: bool,
) -> None:
    """Hold pages for a while. Measuring goes on, and a breach that outlasts the silence pages.

    With no option, list the silences in force.
    """
    adding = any(given is not None for given in (duration, until, monitor, rule, reason or None))
    if adding + listing + (end is not None) > 1:
        raise InputError("do one thing: add a silence, --list them, or --end one")
    config, now = load_for_database(config_path, monitor), utc_now()
    if adding:
        match = silences.matcher(config, monitor, rule)
        window = Window(now, _length(duration, until, now), match, reason, monitor is None)
        silence_id = silences.add(config, window)
        _copy_to_alertmanager(config)
        said = (
            f"Silence {silence_id} holds the pages of {window.scope} until "
            f"{format_time(now + window.duration)} ({format_duration(window.duration)})."
        )
        _print(_as_json(silence_id, window) if as_json else said)
    elif end is not None:
        silences.end(config, end, now)
        _copy_to_alertmanager(config)
        said = f"Silence {end} has ended. What is still breached pages at its next run."
        _print({"ended": end} if as_json else said)
    else:
        _print_list(silences.in_force(config, now), now, as_json=as_json)


def _copy_to_alertmanager(config: Config) -> None:
    """Left to the daemon where a variable is unset, as the receivers may then be unusable."""
    if any(one.settings.repeats_pages for one in config.receivers) and not config.unset_variables:
        asyncio.run(sync_silences(config, utc_now))


def _length(duration: str | None, until: str | None, now: datetime) -> timedelta:
    if duration is not None and until is None:
        try:
            return parse_duration(duration)
        except ValueError as error:
            raise InputError(f"--for: {error}") from None
    if until is None or duration is not None:
        raise InputError("say how long with one of --for and --until, such as --for 2h")
    ends_at = parse_time("--until", until)
    if ends_at <= now:
        raise InputError(f"--until is in the past: it is now {format_time(now)}")
    return ends_at - now


def _ends_at(window: Window) -> datetime:
    assert isinstance(window.opens, datetime)
    return window.opens + window.duration


def _as_json(silence_id: int, window: Window) -> dict[str, object]:
    times = {"starts_at": window.opens, "ends_at": _ends_at(window)}
    match = {**window.match, "incident": [window.incident]} if window.incident else window.match
    return {"id": silence_id, **times, "match": match, "reason": window.reason}


def _print(result: str | dict[str, object]) -> None:
    (print_line if isinstance(result, str) else print_json)(result)


def _print_list(windows: dict[int, Window], now: datetime, *, as_json: bool) -> None:
    if as_json:
        print_json({"silences": [_as_json(*entry) for entry in windows.items()]})
    elif not windows:
        print_line("No silence is in force.")
    else:
        rows = [
            (
                number,
                w.scope,
                format_time(_ends_at(w)),
                format_duration(_ends_at(w) - now),
                w.reason,
            )
            for number, w in windows.items()
        ]
        print_table(["id", "covers", "until", "left", "reason"], rows, left=(0, 1, 2, 4))
