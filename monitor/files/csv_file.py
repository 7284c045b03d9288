"""Rows as CSV that a spreadsheet opens safely, with no cell run as a formula."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def guard(text: str) -> str:
    """The text, behind an apostrophe if it starts like a formula or like a guarded cell."""
    return f"'{text}" if _needs_guard(text) else text


def unguard(cell: str) -> str:
    """The text that `guard` was given."""
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell


def _needs_guard(text: str) -> bool:
    return text.lstrip("'").startswith(_FORMULA_STARTS)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text is guarded against running as a formula. Numbers stay numbers, and None is blank."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()
