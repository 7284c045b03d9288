"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

from monitor.files.tables import WORKBOOKS
from monitor.files.text import MIB, unpacked_limit
from monitor.judgments.formats.table import find_header, read_table, unnamed_header
from monitor.judgments.parsed import ParsedFile
from monitor.judgments.values import UnreadableError, quote, quoted_list

MAX_CELLS = 50_000_000
_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"[^>/]*>')


def read_workbook(parsed: ParsedFile, content: bytes) -> None:
    """The chosen sheet, or else the first that holds judgments."""
    try:
        import python_calamine
    except ImportError:
        fix = "pip install 'retrieval-monitor[xlsx]', or save the sheet as CSV"
        raise UnreadableError(f"workbooks need an extra: {fix}") from None
    try:
        _check_size(content)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        merges = b"opendocument" not in content[:100]
        sheets = {
            name: _cells(book.get_sheet_by_name(name, load_merged_cells=merges))
            for name in _wanted(parsed, book)
        }
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise UnreadableError(f"cannot read this as a workbook ({error}); save it as CSV") from None
    headers = {name: find_header(parsed, enumerate(rows, 1))[1] for name, rows in sheets.items()}
    usable = [name for name in sheets if headers[name]] or list(filter(sheets.get, sheets))[:1]

    def read(into: ParsedFile, name: str) -> ParsedFile:
        header_at = headers[name] or unnamed_header(into, enumerate(sheets[name], 1))
        read_table(into, lambda: enumerate(sheets[name], 1), header_at)
        return into

    def has_judgments(name: str) -> bool:
        entries = read(ParsedFile(parsed.source, parsed.path), name).entries.values()
        return any(entry.grades or entry.derived_grades or entry.passages for entry in entries)

    if not usable:
        return
    name = usable[0]
    if len(usable) > 1 and not parsed.queries_only:
        try:
            name = next(filter(has_judgments, usable))
        except (StopIteration, UnreadableError):
            choices = [{"sheet": name} for name in usable]
            raise UnreadableError("cannot tell which sheet to read", choices) from None
    if others := [other for other in usable if other != name]:
        parsed.note(f"read the sheet {quote(name)}, not {quoted_list(others)}; `sheet` decides")
    parsed.format, parsed.choices["sheet"] = "workbook", name
    read(parsed, name)


def _wanted(parsed: ParsedFile, book: Any) -> list[str]:
    chosen, present = parsed.source.sheet, list(book.sheet_names)
    if chosen is not None and chosen in present:
        return [chosen]
    if chosen is not None and parsed.path == parsed.source.path:
        raise UnreadableError(f"`sheet` is {quote(chosen)}, but there are {quoted_list(present)}")
    return present


def _check_size(content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far cell can cost gigabytes."""
    if not content.startswith(WORKBOOKS[0]):
        return
    limit = unpacked_limit(len(content))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise UnreadableError(f"the workbook unpacks to more than {limit / MIB:.3g} MiB")
        for name in archive.namelist():
            rows = width = 0
            for cell in _CELL.finditer(archive.read(name) if "worksheets/" in name else b""):
                rows, width = max(rows, int(cell[2])), max(width, _column_number(cell[1]))
            if rows * width > MAX_CELLS:
                fix = "clear the cells far from the table"
                raise UnreadableError(f"a sheet spans more than {MAX_CELLS:,} cells; {fix}")


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number


def _cells(sheet: Any) -> list[list[str]]:
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A query merged down over its documents' rows belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
