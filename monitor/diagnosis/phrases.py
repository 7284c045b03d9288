"""Small pieces of sentences."""

from collections.abc import Sequence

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
