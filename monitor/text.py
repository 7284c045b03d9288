"""Wording that alerts, commands and pages share: plurals, lists, truncation, suggestions, times."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches

import durationpy

_LONGEST_DURATION = timedelta(days=36500)
# Comparing spellings takes quadratic time, and no name that can be misspelt is longer.
_LONGEST_NAME = 200
_CLOCK = re.compile(r"\d:\d\d(?P<seconds>:\d\d)?(?P<fraction>[.,]\d)?")
_LETTER = re.compile(r"[^\W_]")


def counted(count: int, noun: str, plural: str = "") -> str:
    """A number and its noun: `1 query`, `1,200 queries`. Pass `plural` if it is irregular."""
    if count == 1:
        return f"1 {noun}"
    consonant_y = noun.endswith("y") and noun[-2:-1] not in "aeiou"
    return f"{count:,} {plural or (f'{noun[:-1]}ies' if consonant_y else f'{noun}s')}"


def truncate(text: str, limit: int = 80) -> str:
    """The text on one line of at most `limit` characters, ending in `...` if it was cut."""
    line = "".join(char if char.isprintable() else " " for char in text[: limit + 1])
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def listed(items: Sequence[str], most: int = 3, total: int | None = None) -> str:
    """`a, b, c and 4 more`, each item truncated. Pass `total` if `items` is only the start."""
    shown = items[:most]
    text = ", ".join(map(truncate, shown))
    return " ".join([text, *and_more(len(shown), len(items) if total is None else total)])


def and_more(shown: int, total: int) -> list[str]:
    """The item `and 4 more` that ends a list which was cut short, or no item."""
    return [f"and {total - shown:,} more"] if total > shown else []


def has_words(text: str) -> bool:
    return _LETTER.search(text) is not None


def closest(word: str, known: Iterable[str], cutoff: float = 0.65) -> str | None:
    """The known name that `word` is most likely a misspelling of, ignoring case."""
    by_lowercase = {name.lower(): name for name in known}
    close = get_close_matches(word[:_LONGEST_NAME].lower(), by_lowercase, n=1, cutoff=cutoff)
    return by_lowercase[close[0]] if close else None


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    """A hint that names the closest known name; failing that `otherwise`, or all the choices."""
    choices = sorted(known)
    if close := closest(word, choices):
        return f"did you mean `{close}`?"
    if otherwise:
        return otherwise
    return f"choose from {', '.join(choices)}" if choices else "there is none to choose from"


def format_time(moment: datetime, *, seconds: bool = True) -> str:
    """`2030-01-31 22:00:00 UTC`."""
    return moment.astimezone(UTC).strftime(f"%Y-%m-%d %H:%M{':%S' if seconds else ''} UTC")


def time_left(typed: str) -> timedelta:
    """The rest of the minute or second that a typed time names, which a period's end includes."""
    clock = _CLOCK.search(typed)
    if clock is None or clock["fraction"]:
        return timedelta(0)
    return timedelta(seconds=1 if clock["seconds"] else 60, microseconds=-1)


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


def format_size(size: float) -> str:
    """Bytes in a unit that suits them: `640 kB`, `115 MB`, `1.2 GB`."""
    for unit in ("kB", "MB", "GB"):
        size /= 1000
        if size < 999.5 or unit == "GB":
            break
    return f"{size:,.{1 if size < 10 else 0}f} {unit}"


def stage_name(stage: str) -> str:
    return f"stage {stage}" if stage else "the last stage"
