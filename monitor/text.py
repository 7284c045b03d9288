"""Words that alerts, commands and pages share: plurals, lists, suggestions, times."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

import durationpy


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def some(items: Sequence[str], most: int = 5) -> str:
    """The first few items, and a count of the rest."""
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest > 0 else "")


_LONGEST_DURATION = timedelta(days=36500)


def parse_duration(text: str) -> timedelta:
    try:
        duration: timedelta = durationpy.from_str(text.replace(" ", "").lower())
    except (ValueError, OverflowError):
        raise ValueError("write a duration with its unit, such as 30s, 5m, 2h or 30d") from None
    if not timedelta(0) < duration <= _LONGEST_DURATION:
        raise ValueError("a duration must be above zero and at most 100 years")
    return duration


def format_duration(duration: timedelta) -> str:
    """The two largest units, such as `3d 4h` or `45s`."""
    seconds = round(duration.total_seconds())
    if abs(duration) < timedelta(seconds=1):
        return f"{duration.total_seconds() * 1000:.0f}ms"
    parts: list[str] = []
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60), ("s", 1)):
        count, seconds = divmod(seconds, size)
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return " ".join(parts[:2]).strip()


_LONGEST = 80


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun[:-1]}ies" if noun.endswith("y") else f"{count:,} {noun}s"


def shown(text: str) -> str:
    """A user's text on one line, short enough for a page."""
    line = "".join(char if char.isprintable() else " " for char in text[: _LONGEST + 1])
    return line if len(line) <= _LONGEST else f"{line[: _LONGEST - 3]}..."


def listed(items: Sequence[str], most: int = 3, total: int | None = None) -> str:
    left_out = (len(items) if total is None else total) - len(items[:most])
    text = ", ".join(map(shown, items[:most]))
    return f"{text} and {left_out:,} more" if left_out > 0 else text


def stage_name(stage: str) -> str:
    return f"stage {stage}" if stage else "the last stage"
