"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from typing import Any

from monitor.files.text import MIB, unpacked_limit
from monitor.judgments.formats.table import find_header, read_table
from monitor.judgments.parsed import Draft
from monitor.judgments.values import UnreadableError, listed, shown

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_CELLS = 50_000_000
_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d+)"[^>/]*>')


def read_workbook(draft: Draft, content: bytes) -> None:
    try:
        import python_calamine
    except ImportError:
        mend = "pip install 'retrieval-monitor[xlsx]', or save the sheet as CSV"
        raise UnreadableError(f"workbooks need an extra: {mend}") from None
    try:
        _check_size(content)
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        merges = b"opendocument" not in content[:100]
        sheets = {
            name: _cells(book.get_sheet_by_name(name, load_merged_cells=merges))
            for name in _wanted(draft, book)
        }
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise UnreadableError(f"cannot read this as a workbook ({error}); save it as CSV") from None
    headers = {name: find_header(draft, enumerate(rows, 1)) for name, rows in sheets.items()}
    ranked = sorted(headers, key=lambda name: headers[name][0] < 2)
    usable = [name for name in ranked if headers[name][0]]
    if not usable:
        mend = "add a first row such as query, docid, rating, or name the columns in `columns`"
        raise UnreadableError(f"found no header in {listed(sheets)}; {mend}")
    name = usable[0]
    if len(usable) > 1:
        draft.note(f"read the sheet {shown(name)}, not {listed(usable[1:])}; `sheet` decides")
    draft.format = "workbook"
    read_table(draft, lambda: enumerate(sheets[name], 1), headers[name][1])


def _wanted(draft: Draft, book: Any) -> list[str]:
    chosen, present = draft.source.sheet, list(book.sheet_names)
    if chosen is not None and chosen in present:
        return [chosen]
    if chosen is not None and draft.path == draft.source.path:
        raise UnreadableError(f"`sheet` is {shown(chosen)}, but there are {listed(present)}")
    return present


def _check_size(content: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one far cell can cost gigabytes."""
    if not content.startswith(SIGNATURES[0]):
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
                mend = "clear the cells far from the table"
                raise UnreadableError(f"a sheet spans more than {MAX_CELLS:,} cells; {mend}")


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
