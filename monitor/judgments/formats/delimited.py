"""CSV and TSV, with any usual separator."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from monitor.files.text import MAX_BYTES
from monitor.judgments.draft import Draft
from monitor.judgments.formats.table import NumberedRows, find_header, read_table
from monitor.judgments.values import UnreadableError, shown

_SEPARATORS = {",": "CSV", "\t": "TSV", ";": "CSV", "|": "CSV"}
_HEAD = 1 << 16
_LINE = re.compile(r".*\n|.+")


class Layout(NamedTuple):
    """`likeness` counts the usual names in the header; one alone could be chance."""

    likeness: int
    header_at: int
    separator: str


def find_layout(draft: Draft, text: str) -> Layout:
    csv.field_size_limit(MAX_BYTES)
    lines = text[:_HEAD].split("\n")
    layouts = []
    for separator in _SEPARATORS:
        # Each line is parsed alone, so that a stray quote in a title hides nothing.
        rows = (next(csv.reader([line], delimiter=separator), []) for line in lines)
        layouts.append(Layout(*find_header(draft, enumerate(rows, 1)), separator))
    # A header with no separator is a single column, whose commas are text: a tab reads it so.
    return max(
        layouts,
        key=lambda it: (it.likeness, it.separator in lines[it.header_at - 1], it.separator == "\t"),
    )


def read_delimited(draft: Draft, text: str) -> None:
    layout = find_layout(draft, text)
    if not layout.likeness:
        first = text[:_HEAD].lstrip().partition("\n")[0]
        raise UnreadableError(
            f"found no header, and the file starts with {shown(first)}. Add a first row such as "
            "query,docid,rating, or name the columns in `columns`. For a list of queries, set "
            "`format: queries`"
        )
    draft.format = _SEPARATORS[layout.separator]
    quoted = layout.separator != "\t" or _is_well_quoted(text)
    read_table(draft, lambda: _rows(draft, text, layout, quoted=quoted), layout.header_at)


def _lines(text: str, skipped: int = 0) -> Iterator[str]:
    return islice(map(itemgetter(0), _LINE.finditer(text)), skipped, None)


def _is_well_quoted(text: str) -> bool:
    """Spreadsheets quote the cells of a TSV file; scripts leave quotes as ordinary text."""
    if '"' not in text:
        return True
    try:
        rows = csv.reader(_lines(text), delimiter="\t", strict=True)
        return not any("\t" in cell and "\n" in cell for row in rows for cell in row)
    except csv.Error:
        return False


def _rows(draft: Draft, text: str, layout: Layout, *, quoted: bool) -> NumberedRows:
    reader = csv.reader(
        _lines(text, layout.header_at - 1),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = layout.header_at
    try:
        for cells in reader:
            yield number, cells
            number = layout.header_at + reader.line_num
    except csv.Error:
        draft.place = number
        raise UnreadableError(
            "a quote that opens a cell in this row does not close at the cell's end; quote the "
            'whole cell and double the quotes inside it, as in """red"" shoes"'
        ) from None
