"""Times and lists as alerts, commands and pages all write them."""

from collections.abc import Sequence
from datetime import UTC, datetime


def when(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def some(items: Sequence[str], most: int = 5) -> str:
    """The first few items, and a count of the rest."""
    rest = len(items) - most
    return ", ".join(items[:most]) + (f" and {rest:,} more" if rest > 0 else "")
