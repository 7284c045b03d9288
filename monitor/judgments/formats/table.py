"""Rows under a header, from CSV, TSV or a sheet. Covers Quepid's CSV exports."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from monitor.files.csv_file import unguard
from monitor.files.text import MAX_BYTES
from monitor.judgments import names
from monitor.judgments.columns import Kind, Records, Row, kind_of
from monitor.judgments.parsed import ParsedFile, Place
from monitor.judgments.records import read_records
from monitor.judgments.roles import ONLY_QUERIES
from monitor.judgments.source import Candidate
from monitor.judgments.values import UnreadableError, could_be_grade, known_scale, quote

NumberedRows = Iterator[tuple[int, list[str]]]
_TITLE_ROWS = 50
_QUERY = {*names.QUERY, *names.QUERY_ID}
_OTHER = {
    *names.DOC,
    *names.GRADE,
    "id",
    "text",
    "title",
    "topic",
    "userid",
}
_DATA = {Kind.NUMBER, Kind.CODE, Kind.FILE}
_QUEPID_CASE = {"casename", "caseid", "querytext"}
_SEPARATORS = {",": "CSV", "\t": "TSV", ";": "CSV", "|": "CSV"}
_NAME = re.compile(r" ?[^\W\d][\w.]*( \w+)?")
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
    given = (name for name in parsed.source.columns if name)
    chosen = {
        names.normalise(part) for n in given if not n.isdecimal() for part in (n, n.split(".")[0])
    }
    best, is_first = (0, 0), True
    for number, cells in islice(rows, _TITLE_ROWS):
        words = [names.normalise(cell) for cell in cells if len(cell) < 100 and cell.strip()]
        known = set(words) & (_QUERY | _OTHER | chosen)
        if is_first and len(words) > 1 and not known & _QUERY:
            # Other names, such as `input_question`, count only in the first row of several cells.
            known |= {cell for cell in cells if _NAME.fullmatch(cell) and names.is_query_name(cell)}
        if is_first and len(words) > 1 and known & _QUERY and not _is_prose(cells):
            best = (0, 0)  # what came before was a title, such as "Search terms"
        is_first = is_first and len(words) < 2
        if len(known) > 1 and (known & (_QUERY | chosen) or not best[0]):
            return min(len(known), 4), number
        if not best[0] and known and (len(words) > 1 or known & (_QUERY | chosen)):
            best = (1, number)
    return best


def _is_prose(cells: list[str]) -> bool:
    """A comma of prose has a space after it."""
    return any(cell.startswith(" ") for cell in cells)


def read_table(parsed: ParsedFile, rows: Callable[[], NumberedRows], header_at: int) -> None:
    """The rows below the header. With `header_at` 0 there is none, and columns are numbered."""
    if header_at:
        header = next(cells for number, cells in rows() if number >= header_at)
    else:
        width = max((len(cells) for _, cells in islice(rows(), _TITLE_ROWS)), default=0)
        header = [str(position) for position in range(1, width + 1)]
    columns = [cell.strip().lstrip("\ufeff#").strip() for cell in header]
    parsed.place = header_at or None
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
            cells = [*map(str.strip, map(unguard, cells) if "'" in "".join(cells) else cells)]
            if len(cells) > width and any(cells[width:]) and not from_quepid:
                parsed.place = number
                raise UnreadableError(
                    f"this row has {len(cells)} cells, but the header has {width}; put double "
                    "quotes around a cell that holds the separator"
                )
            if from_quepid:
                # It doubles quotes even in the cells that it leaves unquoted.
                cells = [cell.replace('""', '"') for cell in cells]
            if (
                cells
                and (cells[0] or not _is_rule(cells))
                and not (cells[0].startswith("# ") and not any(cells[1:]))
            ):
                yield number, dict(zip(columns, cells))  # noqa: B905 (the keyword is slow)

    read_records(parsed, Records(columns, records), with_fields=bool(header_at) and not from_quepid)


def _is_rule(cells: list[str]) -> bool:
    """A blank row, or the row of dashes under a Markdown table's header."""
    return not "".join(cells).strip("-:")


def unnamed_header(parsed: ParsedFile, rows: NumberedRows) -> int:
    """For a table with no usual names: the number of its header, or 0 if it starts with data."""
    numbered = list(islice((row for row in rows if any(row[1])), _TITLE_ROWS))
    if not numbered:
        return 0
    (number, first), rest = numbered[0], [cells for _, cells in numbered[1:]]
    below = [[cells[i] for cells in rest if i < len(cells) and cells[i]] for i in range(len(first))]
    kinds = [{kind_of(cell) for cell in column} for column in below]
    # A header has words where the rows below have numbers or ids, or is pandas' 0, 1, 2.
    is_header = first == [str(position) for position in range(len(first))] or (
        not any(kind_of(cell) in (Kind.NUMBER, Kind.FILE) for cell in first)
        and any(
            found
            and found <= _DATA
            and not any(map(str.isdigit, cell))
            and not could_be_grade(cell)
            for cell, found in zip(first, kinds, strict=True)
        )
    )
    if is_header or parsed.source.columns.has_positions:
        return number if is_header else 0
    columns = [[cell, *column] for cell, column in zip(first, below, strict=True)]
    raise UnreadableError(
        f"found no header, and the file starts with {quote(', '.join(first))}",
        _positions(columns),
    )


def _positions(columns: list[list[str]]) -> list[Candidate]:
    """The likely `columns` settings for a table with no header."""
    numbered = dict(enumerate(columns, 1))
    query = max(numbered, key=lambda n: sum(c.count(" ") + c[:1].isalpha() for c in numbered[n]))
    rest = [n for n in numbered if n != query]
    graded = [n for n in rest if all(map(could_be_grade, numbered[n])) or known_scale(numbered[n])]
    grade = {"grade": graded[-1]} if graded and len(rest) > 1 else {}
    others = sorted((n for n in rest if n not in grade.values()), key=lambda n: n < query)
    roles = [("passage" if kind_of(numbered[n][0]) is Kind.PROSE else "doc", n) for n in others[:3]]
    choices = [{"query": query, role: n} | grade for role, n in roles]
    alone = [] if grade else [{"query": query, "doc": ""}]
    whole_lines = [] if any(kind_of(numbered[n][0]) in _DATA for n in rest) else [ONLY_QUERIES]
    return [*({"columns": choice} for choice in (*choices, *alone)), *whole_lines]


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
    best = max(
        layouts,
        key=lambda it: (it.likeness, it.separator in lines[it.header_at - 1], it.separator == "\t"),
    )
    return best if best.likeness else Layout(0, 0, common_separator(lines) or ",")


def common_separator(lines: list[str]) -> str | None:
    """The separator that the first lines all have."""
    first = list(islice(filter(str.strip, lines), 5))
    return next((mark for mark in "\t;|," if all(mark in line for line in first)), None)


def read_delimited(parsed: ParsedFile, text: str) -> None:
    """A CSV or TSV file."""
    layout = find_layout(parsed, text)
    parsed.format = _SEPARATORS[layout.separator]
    quoted = layout.separator != "\t" or _is_well_quoted(text)
    rows = partial(_rows, parsed, text, layout, quoted=quoted)
    read_table(
        parsed, rows, layout.header_at if layout.likeness else unnamed_header(parsed, rows())
    )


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
    start = layout.header_at or 1
    reader = csv.reader(
        _lines(text, start - 1),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = start
    try:
        for cells in reader:
            yield number, cells
            number = start + reader.line_num
    except csv.Error:
        parsed.place = number
        raise UnreadableError(
            "a quote that opens a cell in this row does not close at the cell's end; quote the "
            'whole cell and double the quotes inside it, as in """red"" shoes"'
        ) from None
