"""Each column's role: from the `columns` setting, or else from the best clue."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from monitor.judgments import clues, columns
from monitor.judgments.clues import Clue, Rank
from monitor.judgments.columns import Column, Kind, Records, Row, normalise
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

# Never a query's field: these describe a document, a judgment or a past run.
NOT_FIELD = re.compile(
    r"doc(title|text|url|position)|document(title|text)|(best)?rank|position|prediction|q0"
    r"|iter(ation)?|labell?edby|retrieved.*|referencecontexts|unnamed\d+|"
)
ONLY_QUERIES: Candidate = {"format": "queries"}
_LAST = 1_000
_SAMPLE = 20_000
_GRADE_LIKE_NAME = re.compile(r"rating|grade|relevan(ce|cy)|judg|gain$|(labels|scores)$")
_VERDICT_NAME = re.compile(rf"{_GRADE_LIKE_NAME.pattern}|(label|score|verdict|relevant)$")
_NOUNS = {"query": "the query", "id": "the query's id", "doc": "the document", "grade": "the grade"}
_NOUNS |= {"passage": "the passage", "contains": "the expected keywords"}
_Ranker = Callable[[Column], Rank | None]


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
    unused: list[Column] = field(default_factory=list)

    @property
    def taken(self) -> list[Column]:
        single = (self.query, self.id, self.doc, self.passage, self.contains)
        return [*filter(None, single), *self.grades, *self.unused]


def find_roles(parsed: ParsedFile, records: Records) -> Roles:
    """Raises `UnreadableError`, with the settings to choose from, when a role cannot be told."""
    return _RoleFinder(parsed, records).find()


def _by_name(usual: Sequence[str], beside: Column | None = None) -> _Ranker:
    """Usual names, at the top of a row or next to a nested column."""

    def rank(column: Column) -> Rank | None:
        is_near = not column.is_nested or (beside and column.path[:-1] == beside.path[:-1])
        if column.key not in usual or not is_near:
            return None
        return Clue.USUAL_NAME, -len(column.path), usual.index(column.key)

    return rank


class _RoleFinder:
    """Gives out the roles in turn, each to the free column that ranks best for it."""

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
        # The keys of a mapping from ids to grades are data, not columns.
        by_id = {
            column.path
            for column in self._all
            if any(isinstance(value, dict) for value in column.values) and clues.doc_rank(column)
        }
        self._free = [
            column
            for column in self._all
            if column not in self._set.values()
            and by_id.isdisjoint(column.path[:depth] for depth in range(len(column.path)))
        ]
        self._roles = Roles()

    def find(self) -> Roles:
        roles = self._roles
        # A short `text` is a likelier query than a nested or unusual name.
        has_text = any(c.name.lower() == "text" and c.kind is not Kind.PROSE for c in self._free)
        ranker = _by_name(columns.QUERY) if has_text else clues.query_rank
        roles.query = self._pick("query", ranker, Clue.NAME)
        roles.id = self._pick("id", _by_name(columns.QUERY_ID, roles.query))
        if not self._parsed.queries_only:
            self._find_judgments()
        self._assign_bare_id()
        self._find_query_otherwise()
        if judged := roles.doc or roles.passage:
            roles.grades = self._grades(judged)
        elif not roles.contains and not self._parsed.queries_only:
            self._explain_only_queries()
        return roles

    def _resolve(self, role: str, name: str) -> None:
        found = [column for column in self._all if column.name == name]
        found = found or [c for c in self._all if normalise(c.name) == normalise(name)]
        if not found and name.isdecimal() and 0 < int(name) <= len(self._names):
            found = [c for c in self._all if c.path == (self._names[int(name) - 1],)]
        inner = [column for column in self._all if column.path[-1] == name]
        if inner and not found and role in ("doc", "grade"):
            # The readers of lists and mappings of documents look for these keys themselves.
            found = [c for c in self._all if c.path == inner[0].path[:-1]] if role == "doc" else []
            if not found:
                return
        if found or inner or not name:
            self._set[role] = (found or inner)[0] if name else None
        elif not (
            self._parsed.queries_only
            or (self._parsed.source.queries and role in ("query", "id"))
            or (role == "grade" and any(column.kind is Kind.MAPPING for column in self._all))
        ):
            there = quoted_list((column.name for column in self._all), 20)
            raise UnreadableError(f"`columns.{role}` is {quote(name)}, but there are {there}")

    def _ranked(self, ranker: _Ranker, weakest: Clue) -> list[tuple[Rank, Column]]:
        ranks = ((ranker(column), column) for column in self._free)
        found = [(rank, column) for rank, column in ranks if rank and rank[0] <= weakest]
        return sorted(found, key=lambda pair: pair[0])

    def _pick(self, role: str, ranker: _Ranker, weakest: Clue = Clue.CONTENT) -> Column | None:
        if role in self._set:
            return self._set[role]
        ranked = self._ranked(ranker, weakest)
        if not ranked:
            return None
        best, column = ranked[0]
        others = [other for _, other in ranked[1:] if other.path[: len(column.path)] != column.path]
        tied = [other for rank, other in ranked if rank == best]
        if len(tied) > 1 and best[0] > Clue.USUAL_NAME:
            raise self._ambiguous(role, tied)
        self._parsed.alternatives += [self._choice(role, other.name) for other in others]
        rivals = [c.name for rank, c in ranked if c in others and rank[0] == best[0]]
        rivals = [] if role == "query" and rivals == ["keywords"] else rivals
        is_surprise = role == "passage" and column.key in columns.DOC
        if rivals or is_surprise or best[0] > Clue.EXPECTED_NAME:
            rather = f", rather than {quoted_list(rivals)}" if rivals else ""
            self._parsed.note(
                f"{quote(column.name)} is read as {_NOUNS[role]}{rather}; `columns.{role}` decides"
            )
        self._free.remove(column)
        return column

    def _choice(self, role: str, name: str) -> Candidate:
        return {"columns": self._parsed.source.columns.chosen() | {role: name}}

    def _ambiguous(self, role: str, among: Iterable[Column], *more: Candidate) -> UnreadableError:
        names = [column.name for column in among][:8]
        choices = [*(self._choice(role, name) for name in names), *more]
        which = "whether" if len(names) == 1 else "which of"
        return UnreadableError(
            f"cannot tell {which} {quoted_list(names)} holds {_NOUNS[role]}", choices
        )

    def _find_judgments(self) -> None:
        """Beside passages only a plain column of ids is the document: a file's name is not."""
        roles = self._roles
        if self._is_ragas_result():
            self._free = [column for column in self._free if column.key != "contexts"]
        has_passages = self._set.get("passage") or self._ranked(clues.passage_rank, Clue.NAME)
        is_graded = bool(self._set.get("grade") or self._ranked(self._grade_rank, Clue.NAME))

        def rank(column: Column) -> Rank | None:
            if self._is_verdict(column) or (has_passages and self._locates_a_passage(column)):
                return None
            if column.path == (column.name,) and column.key == "id":
                return self._bare_id_rank(column, is_graded=is_graded)
            is_grade = column.kind is not Kind.MAPPING and self._grade_rank(column)
            return None if is_grade and column.key not in columns.DOC else clues.doc_rank(column)

        weakest = Clue.POSSIBLE if is_graded and roles.query else Clue.CONTENT
        roles.doc = self._pick("doc", rank, Clue.BARE_ID if has_passages else weakest)
        weakest = Clue.POSSIBLE if is_graded else Clue.CONTENT if roles.query else Clue.NAME
        if roles.doc:
            weakest = Clue.EXPECTED_NAME if is_graded or self._parsed.from_pool else Clue.NAME
        roles.passage = self._pick("passage", clues.passage_rank, weakest)
        weakest = Clue.EXPECTED_NAME if roles.doc or roles.passage else Clue.NAME
        roles.contains = self._pick("contains", clues.keywords_rank, weakest)
        if roles.doc and roles.doc.kind is not Kind.PHRASE and "doc" not in self._set:
            self._warn_of_prose(roles.doc)
        if roles.doc and roles.doc.key == "passages" and "doc" not in self._set:
            self._parsed.alternatives.append(as_text := self._choice("passage", roles.doc.name))
            self._parsed.note(
                f"the passages look like ids; if they are text, add `{setting(as_text)}`"
            )
        if roles.passage and not roles.doc and "doc" not in self._set:
            others = self._ranked(clues.doc_rank, Clue.CONTENT)
            self._parsed.alternatives += [self._choice("doc", other.name) for _, other in others]

    def _warn_of_prose(self, doc: Column) -> None:
        if prose := [item for item in doc.items if columns.kind_of(item) is Kind.PROSE]:
            self._parsed.note(
                f"among the ids in {quote(doc.name)} is {quote(prose[0])}, which no id will match "
                "if it is a passage; move it to a column called `passages`"
            )

    def _is_ragas_result(self) -> bool:
        """With both a generated and a true answer, `contexts` are what a past run retrieved."""
        keys = {column.key for column in self._all}
        return "answer" in keys and bool(keys & {"groundtruth", "groundtruths"})

    def _locates_a_passage(self, column: Column) -> bool:
        """A page, or the name of the whole corpus, as Chroma's `corpus_id` is."""
        is_corpus = column.key == "corpusid" and column.kind is not Kind.NUMBER
        return is_corpus or (clues.is_place(column) and (column.is_nested or not column.is_listed))

    def _grade_rank(self, column: Column) -> Rank | None:
        is_named = column.key in columns.GRADE or _GRADE_LIKE_NAME.search(column.key)
        if column.is_nested or not is_named or not column.items:
            return None
        return (
            (Clue.NAME,) if self._are_grades(column.items) or column.kind is Kind.NUMBER else None
        )

    def _are_grades(self, values: Sequence[object]) -> bool:
        unmapped = [v for v in values if str(v).strip().lower() not in self._parsed.grade_words]
        return all(map(could_be_grade, unmapped)) or bool(known_scale(values))

    def _is_verdict(self, column: Column) -> bool:
        """Whether a column such as `relevant` grades a document, rather than naming one."""
        if column.key not in ("relevant", "ratings", "judgments", "judgements"):
            return False
        if not self._are_grades(column.values):
            return False
        words = {str(value).lower() for value in column.values}
        binary = len(column.values) > 1 and words <= {"0", "1", *GRADE_WORDS} and words != {"1"}
        others = (c for c in self._free if c is not column and c.key in columns.DOC)
        return binary or bool(column.values and any(others))

    def _bare_id_rank(self, column: Column, *, is_graded: bool) -> Rank | None:
        """`id` is the document where it has a grade, or where queries share it."""
        query = self._roles.query
        if query is None:
            return None
        ids = _cells(column, self._rows)
        if is_graded:
            numbers = [int(text) for text in ids if text.isdecimal() and len(text) < 10]
            rises = len(numbers) == len(ids) and all(a < b for a, b in pairwise(numbers))
            return (Clue.NAME, _LAST) if rises or self._roles.id else (Clue.BARE_ID,)
        is_shared = 0 < len(set(ids)) * 2 <= len(set(_cells(query, self._rows))) and all(ids)
        return (Clue.CONTENT, _LAST) if is_shared else None

    def _assign_bare_id(self) -> None:
        """Takes a column called `id` as the query's, unless it only numbers the rows."""
        roles = self._roles
        if roles.id or (column := self._pick("id", _by_name(columns.ANY_ID))) is None:
            return
        single = roles.doc or (roles.passage if self._ranked(self._grade_rank, Clue.NAME) else None)
        if single and roles.query and not self._lists_documents(single):
            ids, texts = (list(filter(None, _cells(c, self._rows))) for c in (column, roles.query))
            if len(set(ids)) == len(ids) > len(set(texts)):
                self._parsed.note(
                    f"{quote(column.name)} differs on every row, so queries are known by their "
                    "text; `columns.id` decides"
                )
                roles.unused.append(column)
                return
        roles.id = column

    def _find_query_otherwise(self) -> None:
        roles = self._roles
        if roles.query:
            return
        if roles.doc is None:
            roles.query = self._pick("query", _by_name(columns.QUERY_FALLBACK))
        else:
            roles.id = roles.id or self._pick("id", _by_name(columns.QUERY_ID_FALLBACK))
            # Beside a query's id and a single document, `text` is as likely the document's.
            is_named = roles.doc.key in columns.DOC or "doc" in self._set
            if roles.id and is_named and not self._lists_documents(roles.doc):
                return
            roles.query = self._pick("query", _by_name(("text",)))
        if not roles.query and not (roles.id and self._parsed.source.queries and roles.doc):
            roles.query = self._pick("query", clues.query_rank)
        if not roles.query and not (roles.id and roles.doc):
            free = [c for c in self._free if c.kind is not Kind.MAPPING and not c.is_listed]
            phrases = [column for column in free if column.kind is Kind.PHRASE]
            if len(phrases) == 1 and (roles.doc or roles.passage):
                roles.query = self._pick(
                    "query", lambda c: (Clue.CONTENT,) if c in phrases else None
                )
            elif free:
                raise self._ambiguous("query", dict.fromkeys(phrases + free))
            else:
                there = quoted_list((column.name for column in self._all), 20)
                raise UnreadableError(f"found no query in {there}; name it in `columns.query`")

    def _explain_only_queries(self) -> None:
        query = self._roles.query
        if query and query.key in columns.QUERY_FALLBACK and self._holds_documents(query):
            raise UnreadableError("this file seems to hold documents, not queries", [ONLY_QUERIES])
        ranked = self._ranked(clues.doc_rank, Clue.POSSIBLE)
        possible = [column for _, column in ranked if not self._grade_rank(column)]
        if possible and "doc" not in self._set:
            raise self._ambiguous("doc", possible, ONLY_QUERIES)
        if self._ranked(self._grade_rank, Clue.NAME) and "doc" not in self._set:
            raise UnreadableError("there are grades but no documents", [ONLY_QUERIES])
        for column in self._free:
            if clues.is_count(column) and column.key in columns.DOC:
                role, cause = "doc", "seems to be a count"
            elif clues.is_answer(column) and column.kind not in (Kind.MAPPING, Kind.EMPTY):
                role, cause = "passage", "holds reference answers, which judge no retrieval"
            elif clues.passage_rank(column):
                role, cause = "passage", "is not known to hold passages"
            else:
                continue
            self._parsed.note(
                f"read as queries only: {quote(column.name)} {cause}. If it "
                f"{'names' if role == 'doc' else 'quotes'} the documents, add "
                f"`{setting(self._choice(role, column.name))}`"
            )
            return

    def _holds_documents(self, text: Column) -> bool:
        is_long = sum(len(str(item)) > 400 for item in text.items) * 2 > len(text.items)
        return is_long or any(c.key in ("title", "body", "content") and c.items for c in self._free)

    def _grades(self, judged: Column) -> list[Column]:
        if "grade" in self._set:
            return list(filter(None, [self._set["grade"]]))
        if judged.kind is Kind.MAPPING:
            return []
        among = [c for c in self._free if not c.is_nested or c.path[:-1] == judged.path[:-1]]
        if self._lists_documents(judged) or judged is self._roles.passage:
            among = [column for column in among if self._grades_a_list(column, judged)]
        usual = _by_name(columns.GRADE, judged)
        grade = self._pick("grade", lambda column: usual(column) if column in among else None)
        ranks = columns.matching(columns.RANK, (c.name for c in self._free))
        if ranks and "doc" not in self._set and (not grade or grade.key == "score"):
            raise UnreadableError(
                f"this is a run (ranked results, with {quote(ranks[0])}), not judgments. If it "
                "does hold judgments, set `columns.doc` and `columns.grade`"
            )
        self._find_scope(judged, is_graded=bool(grade))
        among = [c for c in among if c not in self._roles.scope and not c.is_nested]
        return [grade] if grade else self._unusual_grades(judged, among)

    def _lists_documents(self, doc: Column) -> bool:
        is_written_as_list = any(isinstance(row.get(doc.name), list | dict) for row in self._rows)
        is_usual = doc.key in columns.DOC and not doc.is_nested
        is_plural = doc.key in columns.DOC_LISTS or (doc.is_listed and not is_usual)
        return is_plural or is_written_as_list

    def _grades_a_list(self, column: Column, judged: Column) -> bool:
        """Beside a list of documents, a `label` or a `score` is a field of the query."""
        is_paired = column.is_nested or (judged is self._roles.passage and not judged.is_listed)
        if not column.values or not (is_paired or _GRADE_LIKE_NAME.search(column.key)):
            return False
        if is_paired:
            return column.key in columns.GRADE and self._are_grades(column.items)
        parts = [part for item in column.items for part in re.split(r"[\s,;|]+", str(item))]
        return self._are_grades(parts)

    def _find_scope(self, judged: Column, *, is_graded: bool) -> None:
        """One text under two values of a field, such as `team`, is two queries."""
        roles = self._roles
        if roles.id or is_graded or self._parsed.from_pool:
            return
        row_per_query = judged.key in columns.DOC_LISTS
        for column in self._free:
            name = column.name
            if column.is_nested or NOT_FIELD.fullmatch(column.key) or clues.is_about_document(name):
                continue
            if not (share := self._share_varying(column)) or column.kind is Kind.MAPPING:
                continue
            is_text = column.kind in (Kind.WORD, Kind.PHRASE, Kind.CODE) and not (
                _VERDICT_NAME.search(column.key) or self._are_grades(column.items)
            )
            is_scope = column.words & clues.SCOPE_WORDS or (share < 0.2 and self._is_scale(column))
            if row_per_query or (is_text and is_scope):
                roles.scope.append(column)

    def _unusual_grades(self, judged: Column, among: list[Column]) -> list[Column]:
        others = [column for column in among if not NOT_FIELD.fullmatch(column.key)]
        numeric = [column for column in others if self._are_grades(column.values)]
        varying = [column for column in others if self._share_varying(column)]
        hinted = [column for column in others if _VERDICT_NAME.search(column.key)]
        named = [column for column in numeric if column in hinted]
        worded = [c for c in numeric if c.kind in (Kind.WORD, Kind.PHRASE) and c in varying]
        is_book = self._names[:2] == ["query", "docid"] and numeric == others and varying
        mapped = worded if self._parsed.grade_words or known_scale(_items(worded)) else []
        if raters := named or (others if is_book else mapped):
            merged = ", merged as Quepid merges raters" if len(raters) > 1 else ""
            self._parsed.note(
                f"grades come from {quoted_list(c.name for c in raters)}{merged}; "
                "`columns.grade` decides"
            )
            return raters
        places = ("page", "chunk", "section", "line", "start", "end", "index")
        scales = [c for c in varying if self._is_scale(c) and c.words.isdisjoint(places)]
        if suspects := hinted or scales:
            raise self._ambiguous("grade", suspects, self._choice("grade", ""))
        if judged.key not in columns.DOC_LISTS and (varying or numeric):
            self._parsed.note("every listed document has grade 1; `columns.grade` names grades")
        return []

    def _is_scale(self, column: Column) -> bool:
        values = list(filter(None, _cells(column, column.rows)))
        return len(set(values)) <= min(5, len(values) // 2) or all(map(could_be_grade, values))

    def _share_varying(self, column: Column) -> float:
        """The share of queries whose rows differ in this column."""
        key = self._roles.id or self._roles.query
        seen: dict[str, set[str]] = {}
        queries, values = (_cells(one, column.rows) for one in (key or column, column))
        for query, value in zip(queries, values, strict=True):
            if value:
                seen.setdefault(query, set()).add(value)
        return sum(len(values) > 1 for values in seen.values()) / max(len(seen), 1)


def _cells(column: Column, rows: list[Row]) -> list[str]:
    if column.is_nested:
        return [str(columns.value_at(row, column.path) or "") for row in rows]
    return [str(row.get(column.name) or "") for row in rows]


def _items(among: Iterable[Column]) -> list[object]:
    return [item for column in among for item in column.items]
