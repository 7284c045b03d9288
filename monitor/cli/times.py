"""Times as they are typed and shown. One with no zone is UTC, as in the config."""

from datetime import UTC, datetime, timedelta

import click
from pydantic import TypeAdapter, ValidationError

from monitor.cli.options import Decorator
from monitor.config.values import Moment
from monitor.model.errors import InputError
from monitor.text import format_duration, format_time, parse_duration, time_left

until_option = click.option(
    "--until", metavar="TIME", help="The period's end, likewise. Default: now."
)


def since_option(default: str) -> Decorator:
    about = f"The period's start: how long ago, such as 7d, or a time in UTC. Default: {default}."
    return click.option("--since", metavar="TIME", help=about)


def parse_time(option: str, text: str) -> datetime:
    try:
        moment: datetime = TypeAdapter(Moment).validate_python(text.strip())
    except ValidationError:
        raise InputError(
            f"{option} takes a time such as '2030-01-31 22:00' (UTC) or 2030-01-31T22:00+01:00, "
            f"not {text!r}"
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


def parse_period(
    since: str | None, until: str | None, now: datetime
) -> tuple[datetime | None, datetime | None]:
    start, end = _past("--since", since, now), _past("--until", until, now)
    if end and until:
        end += time_left(until)
    if start and end and start >= end:
        raise InputError(
            f"--since ({format_time(start)}) must come before --until ({format_time(end)})"
        )
    return start, end


def _past(option: str, text: str | None, now: datetime) -> datetime | None:
    if text is None:
        return None
    try:
        return parse_time(option, text)
    except InputError as error:
        try:
            return now - parse_duration(text)
        except ValueError:
            raise InputError(f"{error}; or say how long ago, such as 7d") from None


def format_seconds(seconds: float) -> str:
    return format_duration(timedelta(seconds=seconds)) if seconds else "0"
