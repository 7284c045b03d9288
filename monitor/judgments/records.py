"""Rows, or mappings with the same keys, as queries, grades and fields."""

from contextlib import suppress
from itertools import islice
from typing import TypeGuard

from monitor.judgments import columns
from monitor.judgments.columns import Records, Roles, Row, find_roles
from monitor.judgments.documents import (
    Splitter,
    add_judged,
    hold_grades,
    is_bracketed,
    merge_raters,
    split_grade,
    unbracket,
)
from monitor.judgments.parsed import ParsedFile, ParsedQuery, origin_of
from monitor.judgments.values import (
    UnreadableError,
    fields_of,
    folded,
    grade_of,
    is_null,
    quote,
    quoted_list,
)
from monitor.text import closest

_SAMPLE = 2_000


def read_records(parsed: ParsedFile, records: Records, *, with_fields: bool = True) -> None:
    """Adds each row's query, grades and fields to the file."""
    roles = find_roles(parsed, records)
    label = next(iter(columns.matching(columns.LABELLED_BY, records.columns)), None)
    pooled = bool(columns.matching(["bestrank"], records.columns))
    parsed.from_pool = pooled or label is not None
    fields = _FieldReader(records, roles) if with_fields and not pooled else None
    grader = _GradeReader(parsed, records, roles)
    file_origin = parsed.origin
    id_column, query_column = roles.id or "\0", roles.query or "\0"
    entry, last = None, None
    for parsed.place, row in records.rows():
        query_id, text = given = row.get(id_column), row.get(query_column)
        if entry is None or given != last:
            entry, last = parsed.query(None if is_null(query_id) else query_id, text), given
        if label:
            parsed.origin = origin_of(row[label]) if row.get(label) else file_origin
        grader.add(entry, row)
        if fields and fields.columns:
            fields.add(entry, row)
    grader.finish()
    if fields:
        fields.finish(parsed)


class _GradeReader:
    """Reads a row's documents and grades, splitting cells that list several."""

    def __init__(self, parsed: ParsedFile, records: Records, roles: Roles) -> None:
        self._draft = parsed
        self._roles = roles
        # `pool` and `judge` write one id a row, whatever it looks like.
        whole = parsed.from_pool and roles.doc == "docid"
        self._separator = "" if whole else parsed.source.separator
        self._splitter = _splitter(records, roles) if self._separator is None else None
        self._split: tuple[str, int] | None = None
        self._graded_cell = self._find_graded_cell(records)

    def _find_graded_cell(self, records: Records) -> str | None:
        """A cell like `d1:3;d2:1`, if that is how the column gives its grades."""
        column = self._roles.doc
        if column is None or self._roles.grades or self._draft.source.columns.grade == "":
            return None
        cells = (row.get(column) for _, row in islice(records.rows(), _SAMPLE))
        lists = {cell: self._listed(cell) for cell in cells if _is_bare(cell)}
        if "chunk" in columns.normalise(column) or not hold_grades(lists.values()):
            return None
        return next(cell for cell, parts in lists.items() if len(parts) > 1)

    def add(self, entry: ParsedQuery, row: Row) -> None:
        column = self._roles.doc
        if column is None:
            return
        if column not in row:
            self._refuse_misspelling(column, row)
        docs, grade = row.get(column), self._grade(row)
        if self._graded_cell and _is_bare(docs):
            for doc, given in map(split_grade, self._listed(docs)):
                self._draft.grade(entry, doc, grade_of(given or grade))
            return
        if type(docs) is str and self._is_one(docs):
            if docs or self._roles.grades:
                self._draft.grade(entry, docs.strip(), grade_of(grade))
            return
        docs = self._parts(docs)
        if isinstance(docs, list) and len(docs) > 1:
            grade = self._parts(grade)
        add_judged(self._draft, entry, docs, grade)

    def finish(self) -> None:
        if self._graded_cell:
            self._draft.note(
                f"cells such as {quote(self._graded_cell)} are read as ids with their grades; if "
                'the numbers belong to the ids, set `columns: {grade: ""}`'
            )
        if self._split:
            cell, count = self._split
            self._draft.note(
                f"cells such as {quote(cell)} are read as lists ({count} ids); `separator` names "
                'what separates them, and "" keeps cells whole'
            )

    def _is_one(self, doc: str) -> bool:
        if self._separator == "":
            return True
        separated = self._separator in doc if self._separator else self._splitter is not None
        return not separated and not is_bracketed(doc)

    def _grade(self, row: Row) -> object:
        columns = self._roles.grades
        if len(columns) < 2:
            return row.get(columns[0]) if columns else "1"
        given = [grade for name in columns if (grade := grade_of(row.get(name))) is not None]
        merged = merge_raters(given, rounded=all(grade.is_integer() for grade in given))
        return None if merged is None else f"{merged:f}"

    def _parts(self, cell: object) -> object:
        if not _is_bare(cell):
            return unbracket(cell)
        parts = self._listed(cell)
        if len(parts) > 1 and not self._separator:
            self._split = self._split or (cell, len(parts))
        return cell if parts == [cell] or not cell else parts

    def _listed(self, cell: str) -> list[str]:
        if self._separator:
            parts = [part.strip() for part in cell.split(self._separator)]
        else:
            parts = self._splitter(cell) if self._splitter else [cell]
        return list(filter(None, parts))

    def _refuse_misspelling(self, column: str, row: Row) -> None:
        others = [key for key in row if key not in self._roles.taken]
        synonyms = columns.matching(columns.DOC_LISTS, others)
        if close := closest(column, others, 0.8) or next(iter(synonyms), None):
            raise UnreadableError(f"write {quote(column)}, as elsewhere, not {quote(close)}")


def _is_bare(cell: object) -> TypeGuard[str]:
    """Text that spells no list or mapping in brackets."""
    return isinstance(cell, str) and not is_null(cell) and not is_bracketed(cell)


def _splitter(records: Records, roles: Roles) -> Splitter | None:
    """A splitter, unless the file has a row for each document: then cells are whole ids."""
    if roles.doc is None:
        return None
    rows = [row for _, row in islice(records.rows(), _SAMPLE)]
    name = columns.normalise(roles.doc)
    plural = name in columns.DOC_LISTS or name.endswith("s")
    queries = {str(row.get(roles.id or roles.query or "")) for row in rows}
    if not plural and (roles.grades or len(queries) < len(rows)):
        return None
    cells = (cell for row in rows if isinstance(cell := row.get(roles.doc), str))
    return Splitter(cells, plural=plural)


def _is_about_document(column: str) -> bool:
    return bool(columns.ABOUT_DOCUMENT.fullmatch(columns.normalise(column)))


class _FieldReader:
    """Reads the other columns as the query's fields, but for those that differ between its rows."""

    def __init__(self, records: Records, roles: Roles) -> None:
        taken = roles.taken
        self.columns = {
            name
            for name in records.columns
            if name not in taken and not columns.NOT_FIELD.fullmatch(columns.normalise(name))
        }
        self._varying: dict[str, None] = {}
        self._row_per_query = (
            columns.normalise(roles.doc or "") in columns.DOC_LISTS and not roles.grades
        )

    def add(self, entry: ParsedQuery, row: Row) -> None:
        for column, value in row.items():
            if column not in self.columns or entry.fields.get(column, "") == value:
                continue
            with suppress(UnreadableError):
                is_list = isinstance(value, str) and value.startswith("[")
                value = unbracket(value) if is_list else value
            for name, text in fields_of(column, value):
                first = entry.fields.setdefault(name, text)
                if first != text and folded(str(first)) != folded(str(text)):
                    if self._row_per_query and not entry.id and not _is_about_document(name):
                        raise UnreadableError(
                            f"{quote(entry.text)} is listed again with another {quote(name)}; "
                            "give each entry its own `id`, or make them one"
                        )
                    self._varying[name] = None
                    self.columns.discard(name)

    def finish(self, parsed: ParsedFile) -> None:
        for entry in parsed.entries.values() if self._varying else ():
            entry.fields = {k: v for k, v in entry.fields.items() if k not in self._varying}
        unclear = [n for n in self._varying if not _is_about_document(n)]
        if unclear:
            parsed.note(
                f"not read as fields, since they differ within a query: {quoted_list(unclear)}. "
                "If they tell queries with the same text apart, give those their own ids "
                "(`columns.id`)"
            )
