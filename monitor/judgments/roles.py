"""Each column's role: from the `columns` setting, or else from its name and what it holds.

A role goes to a usual name, then to a name whose words fit, then to content that fits. Where two
columns fit equally well, the file is refused with the settings to choose from.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from monitor.judgments import names
from monitor.judgments.columns import Column, Kind, Records, Row, kind_of
from monitor.judgments.parsed import ParsedFile
from monitor.judgments.source import Candidate
from monitor.judgments.values import (
    GRADE_WORDS,
    UnreadableError,
    could_be_grade,
    known_scale,
    quote,
    quoted_list,
    setting,
)

ONLY_QUERIES: Candidate = {"format": "queries"}
_SAMPLE = 20_000
_LONGEST_USUAL_QUERY = 400
_NOUNS = (*names.TEXT_NOUNS[:5], *names.DOC_NOUNS, *names.TEXT_NOUNS)
_DESCRIPTIONS = {
    "query": "the query",
    "id": "the query's id",
    "doc": "the document",
    "grade": "the grade",
    "passage": "the passage",
    "contains": "the expected keywords",
}
_Test = Callable[[Column], object]


@dataclass
class Roles:
    """The columns to read. `scope` are fields that tell queries with the same text apart."""

    query: Column | None = None
    id: Column | None = None
    doc: Column | None = None
    passage: Column | None = None
    contains: Column | None = None
    grades: list[Column] = field(default_factory=list)
    scope: list[Column] = field(default_factory=list)

    @property
    def taken(self) -> list[Column]:
        single = (self.query, self.id, self.doc, self.passage, self.contains)
        return [*filter(None, single), *self.grades]


def find_roles(parsed: ParsedFile, records: Records) -> Roles:
    """Raises `UnreadableError`, with the settings to choose from, when a role cannot be told."""
    return _RoleFinder(parsed, records).find()


class _RoleFinder:
    """Gives out the roles in turn, each to the free column that fits it best."""

    def __init__(self, parsed: ParsedFile, records: Records) -> None:
        self._parsed = parsed
        self._names = records.columns
        place = parsed.place
        self._rows = [row for _, row in islice(records.rows(), _SAMPLE)]
        parsed.place = place
        # Where entries have keys of their own, a column is not sought in every row.
        holders: dict[str, list[Row]] = {name: [] for name in records.columns}
        for row in self._rows:
            for name in row:
                holders[name].append(row)
        tops = (Column((name,), rows) for name, rows in holders.items())
        self._all = [column for top in tops for column in top.with_nested()]
        self._set: dict[str, Column | None] = {}
        for role, name in parsed.source.columns.chosen().items():
            self._resolve(role, name)
        by_id = [column for column in self._all if column.maps_ids_to_grades]
        # In our own format, `fields` holds nothing but fields.
        is_native = {"query", "relevant"} <= holders.keys()
        closed = [*by_id, *(c for c in self._all if is_native and c.path == ("fields",))]
        self._free = [
            column
            for column in self._all
            if column not in self._set.values() and not any(map(column.is_inside, closed))
        ]
        self._roles = Roles()

    def find(self) -> Roles:
        roles = self._roles
        roles.id = self._pick("id", self._usual(names.QUERY_ID))
        roles.query = self._find_query()
        if not self._parsed.queries_only:
            self._find_judgments()
        roles.id = roles.id or self._pick("id", self._row_ids())
        if not roles.query and not (roles.id and roles.doc):
            plain = [c for c in self._free if c.kind is not Kind.MAPPING and not c.is_listed]
            if plain:
                raise self._ambiguous("query", sorted(plain, key=lambda c: c.holds_ids))
            there = quoted_list((column.name for column in self._all), 20)
            raise UnreadableError(f"found no query in {there}; name it in `columns.query`")
        if judged := roles.doc or roles.passage or roles.contains:
            self._find_scope(judged)
            roles.grades = self._find_grades(judged)
            return roles
        if not self._parsed.queries_only and "doc" not in self._set:
            self._explain_only_queries()
        if not self._parsed.source.queries:
            self._find_scope(None)
        return roles

    def _resolve(self, role: str, name: str) -> None:
        """Finds the column that a setting names, by its path, its position or its own key."""
        wanted = names.normalise(name)
        found = [column for column in self._all if column.name == name]
        found += [column for column in self._all if names.normalise(column.name) == wanted]
        if name.isdecimal() and 0 < int(name) <= len(self._names):
            found += [c for c in self._all if c.path == (self._names[int(name) - 1],)]
        found += [column for column in self._all if column.path[-1] == name]
        in_queries_file = self._parsed.source.queries and role in ("query", "id")
        in_mappings = role == "grade" and any(c.kind is Kind.MAPPING for c in self._all)
        if found or not name:
            self._set[role] = found[0] if name else None
        elif not (self._parsed.queries_only or in_queries_file or in_mappings):
            there = quoted_list((column.name for column in self._all), 20)
            raise UnreadableError(f"`columns.{role}` is {quote(name)}, but there are {there}")

    def _usual(self, usual: Sequence[str], test: _Test = bool) -> list[Column]:
        """The free columns with a usual name that pass the test, the least nested first."""
        found = [column for column in self._free if column.key in usual and test(column)]
        return sorted(found, key=lambda column: (len(column.path), usual.index(column.key)))

    def _pick(self, role: str, usual: list[Column], *tests: _Test) -> Column | None:
        """The first usual column, or else the best of those that pass the earliest test."""
        if role in self._set:
            return self._set[role]
        fitting = [sorted(filter(test, self._free), key=self._preference) for test in tests]
        best = next(filter(None, [usual, *fitting]), None)
        if best is None:
            return None
        column = best[0]
        tied = [other for other in best if self._preference(other) == self._preference(column)]
        if len(tied) > 1 and not usual:
            raise self._ambiguous(role, tied)
        others = dict.fromkeys(other for group in [usual, *fitting] for other in group)
        others = {c: None for c in others if c is not column and not c.is_inside(column)}
        self._parsed.alternatives += [self._choice(role, other.name) for other in others]
        rivals = [other.name for other in best if other in others and other.key != "keywords"]
        if rivals or not (usual or column.is_expected or column.key in ("text", role)):
            rather = f", rather than {quoted_list(rivals)}" if rivals else ""
            self._parsed.note(
                f"{quote(column.name)} is read as {_DESCRIPTIONS[role]}{rather}; "
                f"`columns.{role}` decides"
            )
        self._free.remove(column)
        return column

    def _preference(self, column: Column) -> tuple[bool, int, int]:
        rank = _NOUNS.index(column.noun) if column.noun in _NOUNS else len(_NOUNS)
        return self._is_sparse(column), rank, len(column.path)

    def _is_sparse(self, column: Column) -> bool:
        return 2 * column.filled < len(self._rows)

    def _choice(self, role: str, name: str) -> Candidate:
        return {"columns": self._parsed.source.columns.chosen() | {role: name}}

    def _ambiguous(self, role: str, among: Iterable[Column], *more: Candidate) -> UnreadableError:
        found = [column.name for column in among][:8]
        choices = [*(self._choice(role, name) for name in found), *more]
        which = "whether" if len(found) == 1 else "which of"
        message = f"cannot tell {which} {quoted_list(found)} holds {_DESCRIPTIONS[role]}"
        return UnreadableError(message, choices)

    def _find_query(self) -> Column | None:
        def is_askable(column: Column) -> bool:
            is_plain = column.kind is not Kind.MAPPING and not column.is_excluded
            return is_plain or column.is_chat

        # Beside a query's id and a grade, `text` is as likely the document's.
        is_qrels = self._roles.id and self._graded() and not self._parsed.queries_only
        is_judged = self._usual(names.DOC) and not self._parsed.queries_only
        plain = () if is_qrels else ("text",) if is_judged else ("text", "title")
        return self._pick(
            "query",
            self._usual(names.QUERY, is_askable),
            lambda c: c.name.lower() in plain[:1] and c.kind is not Kind.PROSE,
            lambda c: names.is_query_name(c.path[-1]) and is_askable(c) and not c.holds_ids,
            lambda c: c.is_chat and "history" not in c.words,
            lambda c: c.key in ("text", "content") and any(map(names.is_query_name, c.path)),
            lambda c: not c.is_listed and c.mostly(lambda text: text.endswith(("?", "\uff1f"))),
            lambda c: c.name.lower() in plain[:1],
            lambda c: c.name.lower() in plain,
        )

    def _find_judgments(self) -> None:
        roles = self._roles
        keys = {column.key for column in self._all}
        if "answer" in keys and keys & {"groundtruth", "groundtruths"}:
            # With both a generated and a true answer, `contexts` are what a past run retrieved.
            self._free = [column for column in self._free if column.key != "contexts"]
        holders = self._usual(names.DOC_LISTS, lambda c: c.kind is Kind.MAPPING)
        # `relevant: {}` says that nothing is judged yet, so no other column holds the documents.
        empty = [holder for holder in holders[:1] if not any(holder.values)]
        roles.doc = self._pick("doc", empty) or self._find_doc(holders[0] if holders else None)

        own = self._usual(["passages"], lambda c: _is_passage(c) or bool(empty and c.is_listed))
        tests: list[_Test] = [lambda c: _is_passage(c) and c.is_expected]
        if not (roles.doc and (self._graded() or self._parsed.from_pool)):
            tests.append(_is_passage)
        if not roles.doc:
            tests.append(lambda c: c.key in ("text", "content") and c.holds_text)
        roles.passage = self._pick("passage", own, *tests)

        is_alone = not (roles.doc or roles.passage)
        roles.contains = self._pick(
            "contains",
            self._usual(["contains"], lambda c: not c.is_nested),
            lambda c: _is_keywords(c) and (is_alone or (c.is_expected and "answer" not in c.words)),
        )
        if holders and is_alone and not roles.contains and "doc" not in self._set:
            inner = [c for c in self._free if c.is_inside(holders[0]) and not self._is_grade(c)]
            as_text = (self._choice("contains", column.name) for column in inner)
            raise self._ambiguous("doc", inner or holders, *as_text)
        if roles.doc and "doc" not in self._set:
            self._warn_of_text(roles.doc)

    def _find_doc(self, holder: Column | None) -> Column | None:
        """`holder` is a list such as `relevant_docs`, outside which no loose name counts."""

        def is_possible(column: Column) -> bool:
            is_near = holder is None or column.is_inside(holder)
            return is_near and _may_hold_ids(column) and not self._is_grade(column)

        def is_named(column: Column) -> bool:
            return is_possible(column) and column.noun in names.DOC_NOUNS

        def is_expected(column: Column) -> bool:
            is_id = is_possible(column) and column.last_word in ("id", "uid", "uuid")
            return column.is_expected and (is_id or is_named(column))

        def is_plainly_named(column: Column) -> bool:
            is_telling = len(column.own_words) > 1 or column.is_listed or column.holds_ids
            is_whole = (
                column.noun not in names.PART_NOUNS and not column.words & names.PICTURE_WORDS
            )
            return is_named(column) and is_telling and is_whole

        def fits_by_content(column: Column) -> bool:
            is_coded = column.is_coded and (column.is_listed or column.kind is Kind.FILE)
            is_free = is_possible(column) and _is_unexplained(column)
            return is_coded and is_free and not self._is_sparse(column)

        is_graded = self._roles.query and self._graded()
        usual = self._usual(names.DOC, lambda c: _may_hold_ids(c) and not self._is_verdict(c))
        usual = usual or [c for c in self._free if c.maps_ids_to_grades]
        if self._set.get("passage") or any(map(_is_passage, self._free)):
            # In Chroma's sets, `corpus_id` names the whole corpus.
            usual = [c for c in usual if c.key != "corpusid" or c.kind is Kind.NUMBER]
            return self._pick(
                "doc",
                usual,
                lambda c: is_expected(c) and not _locates_a_passage(c),
            )
        return self._pick(
            "doc",
            usual,
            is_expected,
            is_plainly_named,
            lambda c: c.last_word in names.EXPECTED and c.is_coded and is_possible(c),
            self._is_id_of_documents,
            fits_by_content,
            lambda c: is_graded and is_possible(c) and _is_left_over(c),
        )

    def _warn_of_text(self, doc: Column) -> None:
        prose = [item for item in doc.items if kind_of(item) is Kind.PROSE]
        if prose and doc.kind is not Kind.PHRASE:
            self._parsed.note(
                f"among the ids in {quote(doc.name)} is {quote(prose[0])}, which no id will match "
                "if it is a passage; move it to a column called `passages`"
            )
        if doc.key == "passages":
            self._parsed.alternatives.append(as_text := self._choice("passage", doc.name))
            self._parsed.note(
                f"the passages look like ids; if they are text, add `{setting(as_text)}`"
            )

    def _is_id_of_documents(self, column: Column) -> bool:
        """`id` is the document where it has a grade, or where queries share it."""
        query = self._roles.query
        if column.key != "id" or column.is_nested or query is None:
            return False
        ids, texts = set(column.cells(self._rows)), set(query.cells(self._rows))
        return bool(self._graded()) or ("" not in ids and 2 * len(ids) <= len(texts))

    def _row_ids(self) -> list[Column]:
        """The columns that may identify queries, unless they only number a table's rows."""
        roles = self._roles
        usual = ["id"] if roles.query or not roles.doc else ["id", "topic", "userid"]
        found = self._usual(usual, lambda column: not column.is_nested)
        judged = roles.doc or (roles.passage if self._graded() else None)
        if found and judged and roles.query and not judged.lists_several and "id" not in self._set:
            ids, texts = (list(filter(None, c.cells(self._rows))) for c in (found[0], roles.query))
            if len(set(ids)) == len(ids) > len(set(texts)):
                self._parsed.note(
                    f"{quote(found[0].name)} differs on every row, so queries are known by their "
                    "text; `columns.id` decides"
                )
                return []
        return found

    def _explain_only_queries(self) -> None:
        query = self._roles.query
        if query and query.key in ("text", "title"):
            has_body = self._usual(["title", "body", "content"], lambda column: column.items)
            if has_body or query.mostly(lambda text: len(text) > _LONGEST_USUAL_QUERY):
                raise UnreadableError(
                    "this file seems to hold documents, not queries; `init` takes them after "
                    "--documents. If they are queries, set `format: queries`"
                )
        possible = [
            column
            for column in self._free
            if _may_hold_ids(column) and _is_left_over(column)
            if not self._is_grade(column) and not self._is_sparse(column)
        ]
        if possible:
            raise self._ambiguous("doc", possible, ONLY_QUERIES)
        if self._graded():
            raise UnreadableError("there are grades but no documents", [ONLY_QUERIES])
        for column in self._free:
            if column.is_count and column.key in names.DOC:
                role, cause = "doc", "seems to be a count"
            elif column.is_answer and column.kind not in (Kind.MAPPING, Kind.EMPTY):
                role, cause = "passage", "holds reference answers, which judge no retrieval"
            elif column.holds_text and _is_unexplained(column) and not column.is_excluded:
                role, cause = "passage", "is not known to hold passages"
            else:
                continue
            self._parsed.note(
                f"read as queries only: {quote(column.name)} {cause}. If it holds "
                f"{_DESCRIPTIONS[role]}, add `{setting(self._choice(role, column.name))}`"
            )
            return

    def _are_grades(self, values: Sequence[object]) -> bool:
        unmapped = [v for v in values if str(v).strip().lower() not in self._parsed.grade_words]
        return all(map(could_be_grade, unmapped)) or bool(known_scale(values))

    def _is_grade(self, column: Column) -> bool:
        is_named = column.key in names.GRADE or names.LIKE_GRADE.search(column.key)
        if not is_named or not column.items or column.noun in names.DOC_NOUNS:
            return False
        return column.kind is Kind.NUMBER or self._are_grades(column.items)

    def _graded(self) -> list[Column]:
        found = [c for c in self._free if not c.is_nested and self._is_grade(c)]
        return list(filter(None, [self._set.get("grade")])) or found

    def _is_verdict(self, column: Column) -> bool:
        """Whether a column such as `relevant` grades a document, rather than naming one."""
        if not self._is_grade(column) or column.is_listed or column.kind is Kind.MAPPING:
            return False
        words = {str(value).lower() for value in column.values}
        is_binary = words <= {"0", "1", *GRADE_WORDS} and words != {"1"}
        return is_binary or len(self._usual(names.DOC)) > 1

    def _find_scope(self, judged: Column | None) -> None:
        """In an ungraded file, one text under two values of a field is two queries."""
        if self._roles.id or self._graded() or self._parsed.from_pool:
            return
        self._roles.scope = [
            column
            for column in self._fields()
            if column.words & names.SCOPE_WORDS or (judged and judged.key in names.DOC_LISTS)
            if not names.ABOUT_DOCUMENT.fullmatch(column.key) and self._varies(column)
        ]

    def _find_grades(self, judged: Column) -> list[Column]:
        if judged.kind is Kind.MAPPING:  # its grades are inside it
            return []
        if "grade" in self._set:
            return list(filter(None, [self._set["grade"]]))
        beside = [c for c in self._free if c.path[:-1] in ((), judged.path[:-1])]
        if judged.lists_several or judged is not self._roles.doc:
            beside = [column for column in beside if self._grades_each_item(column, judged)]
        usual = self._usual(names.GRADE, lambda column: column in beside)
        ranks = self._usual(names.RANK, lambda column: not column.is_nested)
        if ranks and "doc" not in self._set and (not usual or usual[0].key == "score"):
            raise UnreadableError(
                f"this is a run (ranked results, with {quote(ranks[0].name)}), not judgments. If "
                "it does hold judgments, set `columns.doc` and `columns.grade`"
            )
        if grade := self._pick("grade", usual):
            return [grade]
        return self._find_raters([c for c in self._fields() if c in beside])

    def _grades_each_item(self, column: Column, judged: Column) -> bool:
        """Beside a list of documents, a `label` or a `score` is a field of the query."""
        if column.is_nested or (judged is self._roles.passage and not judged.is_listed):
            return column.key in names.GRADE and self._is_grade(column)
        is_named = re.search(r"rating|grade|relevan|judg|gain|labels|scores", column.key)
        if not is_named or not column.items or judged is self._roles.contains:
            return False
        parts = [part for item in column.items for part in re.split(r"[\s,;|]+", str(item))]
        return column.maps_ids_to_grades or self._are_grades(parts)

    def _find_raters(self, fields: list[Column]) -> list[Column]:
        """Grades under unusual names. A column that might hold them is never passed over."""
        graded = [c for c in fields if c.maps_ids_to_grades or self._are_grades(c.values)]
        named = [column for column in fields if names.LIKE_GRADE.search(column.key)]
        varying = list(filter(self._varies, fields))
        is_quepid_book = self._names[:2] == ["query", "docid"] and graded == fields and varying
        if raters := [c for c in graded if c in named] or (fields if is_quepid_book else []):
            merged = ", merged as Quepid merges raters" if len(raters) > 1 else ""
            self._parsed.note(
                f"grades come from {quoted_list(c.name for c in raters)}{merged}; "
                "`columns.grade` decides"
            )
            return raters
        scales = [
            column
            for column in varying
            if column in graded or column.distinct <= min(5, len(column.items) // 2)
            if column.noun not in names.DOC_NOUNS and column.last_word not in names.ID_WORDS
        ]
        if suspects := named or scales:
            raise self._ambiguous("grade", suspects, self._choice("grade", ""))
        if varying or graded:
            self._parsed.note("every listed document has grade 1; `columns.grade` names grades")
        return []

    def _fields(self) -> list[Column]:
        tops = (c for c in self._free if not c.is_nested and c not in self._roles.scope)
        plain = (c for c in tops if c.kind is not Kind.MAPPING or c.maps_ids_to_grades)
        return [column for column in plain if not names.NOT_FIELD.fullmatch(column.key)]

    def _varies(self, column: Column) -> bool:
        """Whether the rows of some query differ in this column."""
        key = self._roles.id or self._roles.query or column
        pairs = zip(key.cells(column.rows), column.cells(column.rows), strict=True)
        filled = {(query, value) for query, value in pairs if value}
        return len(filled) > len(dict(filled))


def _may_hold_ids(column: Column) -> bool:
    """Sentences and counts are never ids, whatever their column is called."""
    if column.is_excluded or column.is_count or (column.holds_text and column.noun != "title"):
        return False
    if column.kind is Kind.MAPPING:
        return column.key in names.DOC and column.holds_judged_documents
    if column.name.lower() in ("metadata.url", "metadata.link") or _is_passage(column):
        return False
    return column.key in names.DOC or column.kind not in (Kind.EMPTY, Kind.FLAG)


def _locates_a_passage(column: Column) -> bool:
    is_place = column.noun in names.PART_NOUNS or column.last_word == "index"
    return is_place and (column.is_nested or not column.is_listed)


def _is_unexplained(column: Column) -> bool:
    """Whether a column's name does not say that it holds something other than judgments."""
    known = column.words & {*names.FIELD_WORDS, *names.KEYWORD_NOUNS, "query", "question"}
    return bool(column.own_words) and not known and not column.is_answer


def _is_left_over(column: Column) -> bool:
    """Whether a column could name documents, though little says that it does."""
    is_varied = column.kind is not Kind.PHRASE and 2 * column.distinct > len(column.items)
    is_named = column.noun in names.DOC_NOUNS and column.kind is not Kind.WORD
    return _is_unexplained(column) and (
        is_varied or is_named or column.is_coded or column.is_listed
    )


def _is_passage(column: Column) -> bool:
    if column.path == ("passages",) and column.kind not in (Kind.MAPPING, Kind.EMPTY):
        return not column.holds_ids or column.mostly(lambda text: " " in text)
    if not column.holds_text or column.is_excluded or column.is_answer:
        return False
    # HotpotQA lists titles with their sentences, and most are there to mislead.
    is_grouped = any(isinstance(v, list) and list in map(type, v) for v in column.values)
    if column.words & {"query", "question"} or (is_grouped and not column.is_expected):
        return False
    if column.key in ("text", "content"):
        return column.is_nested
    is_bare = column.last_word in names.EXPECTED and (column.is_listed or column.key == "positive")
    nouns = (*names.TEXT_NOUNS, "chunk", "doc", "document", "source")
    return is_bare or column.key in names.DOC or column.last_word in nouns


def _is_keywords(column: Column) -> bool:
    """`must_include` is text for the hits to hold; `path_contains` is about something else."""
    if column.kind in (Kind.MAPPING, Kind.FLAG, Kind.EMPTY) or column.is_excluded:
        return False
    known = {
        *names.EXPECTED,
        *names.KEYWORD_NOUNS,
        *names.TEXT_NOUNS,
        "answer",
        "key",
        "any",
        "all",
    }
    if column.last_word == "keyword" and not column.is_expected:
        return True
    is_named = column.last_word in (*names.KEYWORD_NOUNS, *names.TEXT_NOUNS)
    return is_named and column.is_expected and known.issuperset(column.own_words)
