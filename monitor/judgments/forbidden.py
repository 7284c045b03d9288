"""The columns that say what a query must not return."""

from monitor.judgments import names
from monitor.judgments.cells import Splitter, flattened, is_bracketed, unbracket, unbracket_if_valid
from monitor.judgments.columns import Records, Row
from monitor.judgments.parsed import ParsedFile, ParsedQuery
from monitor.judgments.values import UnreadableError, is_blank, is_null, quote, text_of
from monitor.model.ids import canonical_id
from monitor.text import closest


class ForbiddenReader:
    """Reads a row's `forbidden` ids and `forbidden_text`. Either cell may list several."""

    def __init__(self, parsed: ParsedFile, records: Records) -> None:
        self._parsed = parsed
        self._ids = names.matching(names.FORBIDDEN, records.columns)
        self._texts = names.matching(names.FORBIDDEN_TEXT, records.columns)
        cells = (row.get(column) for column in self._ids for _, row in records.rows())
        self._splitter = Splitter((cell for cell in cells if isinstance(cell, str)), plural=True)
        for column in records.columns:
            meant = closest(column.casefold(), ("forbidden", "forbidden_text"), 0.8)
            if meant and column not in (*self._ids, *self._texts):
                parsed.note(f"{quote(column)} forbids nothing; did you mean {quote(meant)}?")

    def add(self, entry: ParsedQuery, row: Row) -> None:
        for column in self._ids:
            docs = _items(self._listed(row.get(column)), column)
            entry.forbidden += tuple(map(canonical_id, docs))
        for column in self._texts:
            texts = _items(unbracket_if_valid(row.get(column)), column)
            entry.forbidden_text += tuple(self._parsed.passage(t, whole=True).text for t in texts)

    def _listed(self, cell: object) -> object:
        separator = self._parsed.source.separator
        if not isinstance(cell, str) or is_null(cell) or is_bracketed(cell):
            return unbracket(cell)
        if separator is None:
            return self._splitter(cell)
        return cell.split(separator) if separator else cell


def _items(value: object, column: str) -> list[str]:
    what = f"each item of {quote(column)}"
    texts = [text_of(item, what) for item in flattened(value) if not is_null(item)]
    if any(text.lower() in ("true", "false", "yes", "no") for text in texts):
        raise UnreadableError(
            f"{quote(column)} lists what the query must not return, and is not yes or no; write "
            '`forbidden: "*"` for a query that should return nothing'
        )
    return [text for text in texts if not is_blank(text)]
