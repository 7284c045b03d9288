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
    headers = {name: find_header(parsed, enumerate(rows, 1)) for name, rows in sheets.items()}
    ranked = sorted(headers, key=lambda name: headers[name][0] < 2)
    usable = [name for name in ranked if headers[name][0]]
    name = usable[0] if usable else next(filter(sheets.get, sheets), None)
    if name is None:
        return
    header_at = headers[name][1] if usable else unnamed_header(parsed, enumerate(sheets[name], 1))
    if len(usable) > 1:
        parsed.note(f"read the sheet {quote(name)}, not {quoted_list(usable[1:])}; `sheet` decides")
    parsed.format = "workbook"
    read_table(parsed, lambda: enumerate(sheets[name], 1), header_at)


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
