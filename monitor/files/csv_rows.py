"""Rows as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable

from monitor.files.cells import guard


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text is guarded against running as a formula. Numbers stay numbers, and None is blank."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [guard(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()
