"""Rows under a header, from a CSV file or a sheet. Covers Quepid's CSV exports."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from monitor.files.cells import unguard
from monitor.judgments import names
from monitor.judgments.draft import Draft, Place
from monitor.judgments.records import read_records
from monitor.judgments.roles import Records, Row
from monitor.judgments.values import UnreadableError, shown

NumberedRows = Iterator[tuple[int, list[str]]]
TITLE_ROWS = 50
_QUERY = {*names.QUERY, *names.QUERY_ID}
_OTHER = {*names.DOC, *names.GRADE, *names.ANY_ID, *names.QUERY_AT_A_PINCH, "topic", "userid"}
_QUEPID_CASE = {"casename", "caseid", "querytext"}


def find_header(draft: Draft, rows: Iterable[tuple[int, list[str]]]) -> tuple[int, int]:
    """How much the likeliest row looks like a header (0 for not at all), and its number."""
    chosen = {names.plain(name) for name in draft.source.columns.model_dump().values() if name}
    best = (0, 0)
    for number, cells in islice(rows, TITLE_ROWS):
        words = [names.plain(cell) for cell in cells if len(cell) < 100 and cell.strip()]
        known = set(words) & (_QUERY | _OTHER | chosen)
        if len(known) > 1 and (known & (_QUERY | chosen) or not best[0]):
            return min(len(known), 4), number
        if not best[0] and known and (len(words) > 1 or known & (_QUERY | chosen)):
            best = (1, number)
    return best


def read_table(draft: Draft, rows: Callable[[], NumberedRows], header_at: int) -> None:
    header = next(cells for number, cells in rows() if number >= header_at)
    columns = [cell.strip().lstrip("\ufeff#").strip() for cell in header]
    draft.place = header_at
    _refuse_repeated(columns)
    plain = set(map(names.plain, columns))
    from_quepid = plain >= _QUEPID_CASE
    if from_quepid:
        _explain_quepid_export(draft, plain)

    def records() -> Iterator[tuple[Place, Row]]:
        width = len(columns)
        for number, cells in rows():
            if number <= header_at or cells == header:
                continue
            cells = list(map(str.strip, map(unguard, cells) if "'" in "".join(cells) else cells))
            if len(cells) > width and any(cells[width:]) and not from_quepid:
                draft.place = number
                raise UnreadableError(
                    f"this row has {len(cells)} cells, but the header has {width}; put double "
                    "quotes around a cell that holds the separator"
                )
            if from_quepid:
                # It doubles quotes even in the cells that it leaves unquoted.
                cells = [cell.replace('""', '"') for cell in cells]
            if any(cells) and not (cells[0].startswith("# ") and not any(cells[1:])):
                yield number, dict(zip(columns, cells, strict=False))

    read_records(draft, Records(columns, records), with_fields=not from_quepid)


def _refuse_repeated(columns: list[str]) -> None:
    seen = set()
    for name in columns:
        if name in seen and names.plain(name) in {*_QUERY, *names.DOC, *names.GRADE}:
            raise UnreadableError(f"two columns are called {shown(name)}; rename one")
        seen.add(name)


def _explain_quepid_export(draft: Draft, columns: set[str]) -> None:
    if draft.queries_only:
        return
    if "docid" not in columns:
        raise UnreadableError("Quepid's general export has no judgments; use its basic export")
    draft.format = "Quepid detailed export"
    draft.note(
        "Quepid's detailed export holds only the results that were current, so recall from it "
        "is too high; point `path` at the basic export, which holds every rating"
    )
