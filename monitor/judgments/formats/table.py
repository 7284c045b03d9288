"""Rows under a header, from CSV, TSV or a sheet. Covers Quepid's CSV exports."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from monitor.files.csv_file import unguard
from monitor.files.text import MAX_BYTES
from monitor.judgments import columns as names
from monitor.judgments.columns import Records, Row
from monitor.judgments.parsed import ParsedFile, Place
from monitor.judgments.records import read_records
from monitor.judgments.values import UnreadableError, quote

NumberedRows = Iterator[tuple[int, list[str]]]
_TITLE_ROWS = 50
_QUERY = {*names.QUERY, *names.QUERY_ID}
_OTHER = {
    *names.DOC,
    *names.GRADE,
    *names.ANY_ID,
    *names.QUERY_FALLBACK,
    "topic",
    "userid",
}
_QUEPID_CASE = {"casename", "caseid", "querytext"}
_SEPARATORS = {",": "CSV", "\t": "TSV", ";": "CSV", "|": "CSV"}
_HEAD = 1 << 16
_LINE = re.compile(r".*\n|.+")


class Layout(NamedTuple):
    """Where a delimited file's header is, and its separator.

    `likeness` counts the usual names in the header; one alone could be chance.
    """

    likeness: int
    header_at: int
    separator: str


def find_header(parsed: ParsedFile, rows: Iterable[tuple[int, list[str]]]) -> tuple[int, int]:
    """How much the likeliest row looks like a header (0 for not at all), and its number."""
    chosen = {names.normalise(name) for name in parsed.source.columns.model_dump().values() if name}
    best = (0, 0)
    for number, cells in islice(rows, _TITLE_ROWS):
        words = [names.normalise(cell) for cell in cells if len(cell) < 100 and cell.strip()]
        known = set(words) & (_QUERY | _OTHER | chosen)
        if len(known) > 1 and (known & (_QUERY | chosen) or not best[0]):
            return min(len(known), 4), number
        if not best[0] and known and (len(words) > 1 or known & (_QUERY | chosen)):
            best = (1, number)
    return best


def read_table(parsed: ParsedFile, rows: Callable[[], NumberedRows], header_at: int) -> None:
    """The rows below the header."""
    header = next(cells for number, cells in rows() if number >= header_at)
    columns = [cell.strip().lstrip("\ufeff#").strip() for cell in header]
    parsed.place = header_at
    _refuse_repeated(columns)
    present = set(map(names.normalise, columns))
    from_quepid = present >= _QUEPID_CASE
    if from_quepid:
        _explain_quepid_export(parsed, present)

    def records() -> Iterator[tuple[Place, Row]]:
        width = len(columns)
        for number, cells in rows():
            if number <= header_at or cells == header:
                continue
            cells = list(map(str.strip, map(unguard, cells) if "'" in "".join(cells) else cells))
            if len(cells) > width and any(cells[width:]) and not from_quepid:
                parsed.place = number
                raise UnreadableError(
                    f"this row has {len(cells)} cells, but the header has {width}; put double "
                    "quotes around a cell that holds the separator"
                )
            if from_quepid:
                # It doubles quotes even in the cells that it leaves unquoted.
                cells = [cell.replace('""', '"') for cell in cells]
            if any(cells) and not (cells[0].startswith("# ") and not any(cells[1:])):
                yield number, dict(zip(columns, cells, strict=False))

    read_records(parsed, Records(columns, records), with_fields=not from_quepid)


def _refuse_repeated(columns: list[str]) -> None:
    seen = set()
    for name in columns:
        if name in seen and names.normalise(name) in {*_QUERY, *names.DOC, *names.GRADE}:
            raise UnreadableError(f"two columns are called {quote(name)}; rename one")
        seen.add(name)


def _explain_quepid_export(parsed: ParsedFile, columns: set[str]) -> None:
    if parsed.queries_only:
        return
    if "docid" not in columns:
        raise UnreadableError("Quepid's general export has no judgments; use its basic export")
    parsed.format = "Quepid detailed export"
    parsed.note(
        "Quepid's detailed export holds only the results that were current, so recall from it "
        "is too high; point `path` at the basic export, which holds every rating"
    )


def find_layout(parsed: ParsedFile, text: str) -> Layout:
    """The separator and header that give the most usual column names."""
    csv.field_size_limit(MAX_BYTES)
    lines = text[:_HEAD].split("\n")
    layouts = []
    for separator in _SEPARATORS:
        # Each line is parsed alone, so that a stray quote in a title hides nothing.
        rows = (next(csv.reader([line], delimiter=separator), []) for line in lines)
        layouts.append(Layout(*find_header(parsed, enumerate(rows, 1)), separator))
    # A header with no separator is a single column, whose commas are text: a tab reads it so.
    return max(
        layouts,
        key=lambda it: (it.likeness, it.separator in lines[it.header_at - 1], it.separator == "\t"),
    )


def read_delimited(parsed: ParsedFile, text: str) -> None:
    """A CSV or TSV file."""
    layout = find_layout(parsed, text)
    if not layout.likeness:
        first = text[:_HEAD].lstrip().partition("\n")[0]
        raise UnreadableError(
            f"found no header, and the file starts with {quote(first)}. Add a first row such as "
            "query,docid,rating, or name the columns in `columns`. For a list of queries, set "
            "`format: queries`"
        )
    parsed.format = _SEPARATORS[layout.separator]
    quoted = layout.separator != "\t" or _is_well_quoted(text)
    read_table(parsed, lambda: _rows(parsed, text, layout, quoted=quoted), layout.header_at)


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


def _rows(parsed: ParsedFile, text: str, layout: Layout, *, quoted: bool) -> NumberedRows:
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
        parsed.place = number
        raise UnreadableError(
            "a quote that opens a cell in this row does not close at the cell's end; quote the "
            'whole cell and double the quotes inside it, as in """red"" shoes"'
        ) from None
