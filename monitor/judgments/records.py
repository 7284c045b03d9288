"""Rows, or mappings with the same keys, as queries, grades, passages and fields."""

from collections.abc import Iterator
from itertools import islice
from typing import TypeGuard

from monitor.judgments import columns, names
from monitor.judgments.cells import (
    Splitter,
    flattened,
    hold_grades,
    is_bracketed,
    split_grade,
    unbracket,
    unbracket_if_valid,
)
from monitor.judgments.columns import Records, Row
from monitor.judgments.documents import add_judged, merge_raters
from monitor.judgments.forbidden import ForbiddenReader
from monitor.judgments.parsed import ParsedFile, ParsedQuery, Place, origin_of
from monitor.judgments.passages import PassageReader
from monitor.judgments.roles import Roles, find_roles
from monitor.judgments.values import (
    UnreadableError,
    are_few,
    as_seen,
    fields_of,
    folded,
    is_blank,
    is_null,
    is_total,
    known_scale,
    quote,
    quoted_list,
    text_of,
)
from monitor.model.judgments import is_relevant
from monitor.text import closest, counted

_SAMPLE = 2_000
_PLURALS = ("queries", "questions")
_ABSENT = "\0"


def read_records(parsed: ParsedFile, records: Records, *, with_fields: bool = True) -> None:
    """Adds each row's query, grades, passages and fields to the file."""
    label = next(iter(names.matching(names.LABELLED_BY, records.columns)), None)
    pooled = bool(names.matching(["bestrank"], records.columns))
    parsed.from_pool = pooled or label is not None
    roles = find_roles(parsed, records)
    fields = _FieldReader(records, roles) if with_fields and not pooled else None
    records = _as_flat_rows(records, roles)
    rows = _without_totals(parsed, records.rows(), roles)
    grader = _GradeReader(parsed, records, roles)
    texts = PassageReader(parsed, roles) if roles.passage or roles.contains else None
    forbidden = ForbiddenReader(parsed, records)
    file_origin = parsed.origin
    id_column = roles.id.name if roles.id else _ABSENT
    query_column = roles.query.name if roles.query else _ABSENT + _ABSENT
    entry, last, blank, count = None, None, [], 0
    for count, (parsed.place, row) in enumerate(rows, 1):  # noqa: B007
        query_id, text = given = row.get(id_column), row.get(query_column)
        if entry is None or given != last:
            query_id = None if is_null(query_id) else query_id
            if not text_of(query_id, "a query's id") and not text_of(text, "a query"):
                blank.append(parsed.place)
                continue
            entry, last = parsed.query(query_id, text), given
        if label:
            parsed.origin = origin_of(row[label]) if row.get(label) else file_origin
        if row.get(names.AS_PASSAGE) and grader.is_relevant(row):
            entry.passages += (parsed.passage(str(row[names.AS_PASSAGE]), whole=False),)
            parsed.origins.update(filter(None, [parsed.origin]))
        else:
            grader.add(entry, row)
        forbidden.add(entry, row)
        if texts:
            texts.add(entry, row, grader.grade(row))
        if fields and fields.columns:
            fields.add(entry, row)
    _report_blank(parsed, blank, count)
    grader.finish()
    if texts:
        texts.finish()
    if fields:
        fields.finish(parsed)
    parsed.choices["columns"] = _chosen_columns(parsed, roles, grader)


def _chosen_columns(parsed: ParsedFile, roles: Roles, grader: "_GradeReader") -> dict[str, str]:
    """The `columns` setting that reads the file as it was read now, with "" for an unused role."""
    single = {"doc": roles.doc, "passage": roles.passage, "contains": roles.contains}
    if not parsed.source.queries:  # or the setting would apply to that file as well
        single = {"query": roles.query, "id": roles.id} | single
    # The setting cannot name several raters, or grades that stand in the documents' cells.
    in_cells = grader.graded_cell or (roles.doc and roles.doc.kind is columns.Kind.MAPPING)
    if len(roles.grades) < 2 and not in_cells:
        single["grade"] = next(iter(roles.grades), None)
    found = {role: column.name if column else "" for role, column in single.items()}
    return found | parsed.source.columns.chosen()


def _without_totals(
    parsed: ParsedFile, rows: Iterator[tuple[Place, Row]], roles: Roles
) -> Iterator[tuple[Place, Row]]:
    """All rows but a spreadsheet's last one, if it sums up the others and judges nothing."""
    first = last = next(rows, None)
    if last is None:
        return
    for following in rows:
        yield last
        last = following
    place, row = last
    judged = (row.get(c.name) for c in (roles.doc, roles.passage, roles.contains) if c)
    label = next((str(cell) for cell in row.values() if cell), "")
    is_table = last is not first and len(row) > 1 and isinstance(place, int)
    if is_table and is_total(label) and not any(judged):
        parsed.note(f"skipped the last row, {quote(label)}, as a row of totals", place)
    else:
        yield last


def _report_blank(parsed: ParsedFile, places: list[Place], rows: int) -> None:
    if places and not are_few(len(places), rows):
        parsed.place = places[0]
        raise UnreadableError("the query is missing here; every row or entry needs its own")
    if places:
        parsed.note(f"skipped {counted(len(places), 'row')} whose query is empty", places[0])


def _as_flat_rows(records: Records, roles: Roles) -> Records:
    """Rows with one query each, its nested values at the top, and an id if its text repeats."""
    nested = [column for column in roles.taken if column.is_nested]
    query = roles.query.name if roles.query else _ABSENT
    several = bool(roles.query and roles.query.is_listed and roles.query.key in _PLURALS)
    is_chat = bool(roles.query and roles.query.is_chat)
    if not (nested or several or is_chat or roles.scope):
        return records

    def flat() -> Iterator[tuple[Place, Row]]:
        for place, given in records.rows():
            row = given | {column.name: columns.value_at(given, column.path) for column in nested}
            if is_chat and (turns := list(flattened(unbracket_if_valid(row.get(query))))):
                row[query] = columns.last_question(row.get(query)) or turns[-1]
            texts = flattened(unbracket_if_valid(row.get(query))) if several else [row.get(query)]
            yield from ((place, row | {query: text}) for text in texts)

    def scope_of(row: Row) -> str:
        return ", ".join(f"{c.name}={row[c.name]}" for c in roles.scope if row.get(c.name))

    scopes: dict[str, set[str]] = {}
    for _, row in flat() if roles.scope else ():
        scopes.setdefault(as_seen(str(row.get(query))), set()).update(
            {folded(scope_of(row))} - {""}
        )

    def with_ids() -> Iterator[tuple[Place, Row]]:
        for place, row in flat():
            text = row.get(query)
            is_shared = text and scope_of(row) and len(scopes[as_seen(str(text))]) > 1
            yield place, row | {_ABSENT: f"{text} [{scope_of(row)}]"} if is_shared else row

    return Records(records.columns, with_ids if roles.scope else flat)


class _GradeReader:
    """Reads a row's documents and grades, splitting cells that list several."""

    def __init__(self, parsed: ParsedFile, records: Records, roles: Roles) -> None:
        self._parsed = parsed
        self._roles = roles
        self._doc = roles.doc.name if roles.doc else None
        self._grades = [column.name for column in roles.grades]
        self._taken = {column.name for column in roles.taken}
        self._learn_scale()
        # `pool` and `judge` write one id a row, whatever it looks like.
        whole = parsed.from_pool and self._doc == "docid"
        self._separator = "" if whole else parsed.source.separator
        self._splitter = _splitter(roles) if self._separator is None else None
        self._split: tuple[str, int] | None = None
        self.graded_cell = self._find_graded_cell(records)

    def _learn_scale(self) -> None:
        """Grades in the words of a well-known scale need no setting."""
        words = [item for column in self._roles.grades for item in column.items]
        doc = self._roles.doc
        for item in doc.items if doc and not words else ():
            if isinstance(item, dict):
                words += [item[key] for key in names.matching(names.GRADE, item)[:1]] or (
                    [] if doc and doc.is_listed else item.values()
                )
        if not self._parsed.grade_words and (scale := known_scale(words)):
            self._parsed.grade_words = scale
            used = {str(word).strip(): scale.get(str(word).strip().lower()) for word in words}
            read = sorted(((g, word) for word, g in used.items() if g is not None), reverse=True)
            shown = ", ".join(f"{word} as {grade:g}" for grade, word in read)
            self._parsed.note(f"grades are read as a known scale: {shown}; `grades` sets others")

    def _find_graded_cell(self, records: Records) -> str | None:
        """A cell like `d1:3;d2:1`, if that is how the column gives its grades."""
        column = self._doc
        if column is None or self._roles.grades or self._parsed.source.columns.grade == "":
            return None
        cells = (row.get(column) for _, row in islice(records.rows(), _SAMPLE))
        lists = {cell: self._listed(cell) for cell in cells if _is_bare(cell)}
        if "chunk" in names.normalise(column) or not hold_grades(lists.values()):
            return None
        return next(cell for cell, parts in lists.items() if len(parts) > 1)

    def add(self, entry: ParsedQuery, row: Row) -> None:
        column = self._doc
        if column is None:
            return
        if column not in row:
            self._refuse_misspelling(column, row)
        docs, grade = row.get(column), self.grade(row)
        if not self._grades and self._separator != "" and _is_bare(docs) and is_blank(docs):
            return
        if self._grades and isinstance(by_id := unbracket(grade), dict):
            add_judged(self._parsed, entry, by_id)
            listed = flattened(self._parts(docs))
            add_judged(self._parsed, entry, [doc for doc in listed if str(doc) not in by_id])
            return
        if self.graded_cell and _is_bare(docs):
            for doc, given in map(split_grade, self._listed(docs)):
                self._parsed.grade(entry, doc, self._parsed.grade_of(given or grade))
            return
        if type(docs) is str and self._is_one(docs):
            if docs or self._roles.grades:
                self._parsed.grade(entry, docs.strip(), self._parsed.grade_of(grade))
            return
        docs = self._parts(docs)
        if isinstance(docs, list) and len(docs) > 1:
            grade = self._parts(grade)
        add_judged(self._parsed, entry, docs, grade)

    def finish(self) -> None:
        if self.graded_cell:
            self._parsed.note(
                f"cells such as {quote(self.graded_cell)} are read as ids with their grades; if "
                'the numbers belong to the ids, set `columns: {grade: ""}`'
            )
        if self._split:
            cell, count = self._split
            self._parsed.note(
                f"cells such as {quote(cell)} are read as lists ({count} ids); `separator` names "
                'what separates them, and "" keeps cells whole'
            )

    def _is_one(self, doc: str) -> bool:
        if self._separator == "":
            return True
        separated = self._separator in doc if self._separator else self._splitter is not None
        return not separated and not is_bracketed(doc)

    def grade(self, row: Row) -> object:
        columns = self._grades
        if len(columns) < 2:
            return row.get(columns[0]) if columns else "1"
        given = [
            grade for name in columns if (grade := self._parsed.grade_of(row.get(name))) is not None
        ]
        merged = merge_raters(given, rounded=all(grade.is_integer() for grade in given))
        return None if merged is None else f"{merged:f}"

    def is_relevant(self, row: Row) -> bool:
        grade = self._parsed.grade_of(self.grade(row))
        return grade is not None and is_relevant(grade, self._parsed.source.relevant_from)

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
        others = [key for key in row if key not in self._taken]
        synonyms = names.matching(names.DOC_LISTS, others)
        if close := closest(column, others, 0.8) or next(iter(synonyms), None):
            raise UnreadableError(f"write {quote(column)}, as elsewhere, not {quote(close)}")


def _is_bare(cell: object) -> TypeGuard[str]:
    """Text that spells no list or mapping in brackets."""
    return isinstance(cell, str) and not is_null(cell) and not is_bracketed(cell)


def _splitter(roles: Roles) -> Splitter | None:
    """A splitter, unless each row grades one document: then cells are whole ids."""
    if roles.doc is None:
        return None
    plural = roles.doc.key in names.DOC_LISTS or roles.doc.key.endswith("s")
    if roles.grades and not plural:
        return None
    return Splitter((cell for cell in roles.doc.values if isinstance(cell, str)), plural=plural)


class _FieldReader:
    """Reads the other columns as the query's fields, but for those that differ between its rows."""

    def __init__(self, records: Records, roles: Roles) -> None:
        # Beside ids, a column of text is a field as well, unless it has this project's own name.
        texts = (roles.passage, roles.contains) if roles.doc else ()
        taken = [c for c in roles.taken if c not in texts or c.name in ("passages", "contains")]
        tops = {column.name for column in taken if not column.is_nested}
        self._nested = {name for c in taken if c.is_nested for name in _field_names(c.path)}
        self.columns = {
            name
            for name in records.columns
            if name not in tops and not names.NOT_FIELD.fullmatch(names.normalise(name))
        }
        self._holders = {column.path[0] for column in taken if column.is_nested}
        self._varying: dict[str, None] = {}

    def add(self, entry: ParsedQuery, row: Row) -> None:
        for column, value in row.items():
            if column not in self.columns or entry.fields.get(column, "") == value:
                continue
            is_list = isinstance(value, str) and (value.startswith("[") or column in self._holders)
            for name, text in fields_of(column, unbracket_if_valid(value) if is_list else value):
                if name in self._nested:
                    continue
                first = entry.fields.setdefault(name, text)
                if first != text and folded(str(first)) != folded(str(text)):
                    self._varying[name] = None
                    self.columns.discard(name)

    def finish(self, parsed: ParsedFile) -> None:
        for entry in parsed.entries.values() if self._varying else ():
            entry.fields = {k: v for k, v in entry.fields.items() if k not in self._varying}
        unclear = [
            n for n in self._varying if not names.ABOUT_DOCUMENT.fullmatch(names.normalise(n))
        ]
        if unclear:
            parsed.note(
                f"not read as fields, since they differ within a query: {quoted_list(unclear)}. "
                "If they tell queries with the same text apart, give those their own ids "
                "(`columns.id`)"
            )


def _field_names(path: tuple[str, ...]) -> list[str]:
    """The name that a nested key would have as a field."""
    value: object = "value"
    for key in reversed(path[1:]):
        value = {key: value}
    return [name for name, _ in fields_of(path[0], value)]
