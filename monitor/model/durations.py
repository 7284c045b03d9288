"""Lengths of time as people write them."""

from datetime import timedelta

import durationpy

_LONGEST = timedelta(days=36500)


def parse_duration(text: str) -> timedelta:
    try:
        duration: timedelta = durationpy.from_str(text.replace(" ", "").lower())
    except (ValueError, OverflowError):
        raise ValueError("write a duration with its unit, such as 30s, 5m, 2h or 30d") from None
    if not timedelta(0) < duration <= _LONGEST:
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
