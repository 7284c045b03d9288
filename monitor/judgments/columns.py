"""Which column holds the query, the document and the grade: usual names, and guessing."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from monitor.judgments.parsed import ParsedFile, Place
from monitor.judgments.values import (
    GRADE_WORDS,
    UnreadableError,
    could_be_grade,
    quote,
    quoted_list,
)

_NOT_NAME = re.compile(r"\([^()]*\)|[\W_]")
Row = dict[str, Any]
_SAMPLE = 20_000
# For a `columns` setting that names no column here. No header has a NUL in it.
_ELSEWHERE = "\0"
_GRADE_LIKE_NAME = re.compile(r"rating|grade|relevan(ce|cy)|judg|gain$|(labels|scores)$")
_VERDICT_NAME = re.compile(rf"{_GRADE_LIKE_NAME.pattern}|(label|score|verdict|relevant)$")
_ONLY_QUERIES = "If it has no judgments yet, set `format: queries`"


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# The usual names of each role, most telling first, as `normalise` gives them.
QUERY = _names(
    "query querytext question questiontext userinput searchquery userquery querystring "
    "searchterm searchterms searchtext searchphrase keyword keywords queries questions q search "
    "input prompt term"
)
QUERY_ID = _names("queryid qid questionid topicid queryno querynumber")
# These name the query only in a file that has none of the above.
QUERY_FALLBACK = _names("text title")
QUERY_ID_FALLBACK = _names("topic userid")
ANY_ID = ("id",)
DOC_LISTS = (
    "relevant",
    *(
        kind + noun
        for kind in _names("relevant expected gold golden correct groundtruth positive target")
        for noun in _names(
            "docids documentids chunkids passageids productids ids docs documents chunks "
            "passages products results urls sources files skus"
        )
    ),
    *_names("referencecontextids referencedocids docids documentids chunkids qrels"),
)
DOC = (
    *_names("docid documentid corpusid docno did"),
    *DOC_LISTS,
    *(
        kind + noun
        for kind in _names("relevant expected gold correct")
        for noun in _names("docid documentid chunkid id doc document chunk url source result")
    ),
    *_names("productid itemid passageid pid chunkid articleid resultid nodeid objectid sku asin"),
    *_names("doc document docs documents ratings judgments judgements link url uri urls"),
)
GRADE = _names(
    "finalrating finalgrade rating grade relevance relevancegrade relevancescore relevancelabel "
    "relevancy judgment judgement rel gain isrelevant relevant label score target grades "
    "labels scores"
)
RANK = _names("rank position docposition prediction")
LABELLED_BY = _names("labelledby labeledby")
# Never a query's field: these describe a document, a judgment or a past run.
NOT_FIELD = re.compile(
    r"doc(title|text|url|position)|document(title|text)|(best)?rank|position|prediction|q0"
    r"|iter(ation)?|labell?edby|retrieved.*|referencecontexts|unnamed\d+|"
)
# These often differ within a query, and nobody takes them for its fields.
ABOUT_DOCUMENT = re.compile(
    r".*(title|name|description|text|url|notes?|comments?|date|rating|answer|reference|response)"
)
# These may come with a query in a file that has no judgments.
ABOUT_QUERY = _names("metadata informationneed notes description narrative referenceanswer")


@dataclass(frozen=True)
class Records:
    """Rows of a table, or mappings in a list. `rows` may be called more than once."""

    columns: list[str]
    rows: Callable[[], Iterator[tuple[Place, Row]]]


@dataclass(frozen=True)
class Roles:
    """The columns that hold the query's text and id, the documents and the grades."""

    query: str | None
    id: str | None
    doc: str | None = None
    grades: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()

    @property
    def taken(self) -> set[str | None]:
        return {self.query, self.id, self.doc, *self.grades, *self.unused}


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """A name without case, spacing, punctuation or a remark in brackets."""
    return _NOT_NAME.sub("", name.casefold())


def matching(usual: Iterable[str], present: Iterable[str]) -> list[str]:
    """The present names that are among the usual ones, most telling first."""
    spellings: dict[str, list[str]] = {}
    for name in present:
        spellings.setdefault(normalise(name), []).append(name)
    return [name for wanted in usual for name in spellings.get(wanted, ())]


def find_roles(parsed: ParsedFile, records: Records) -> Roles:
    """Each column's role. Raises `UnreadableError` when it cannot be told."""
    return _RoleFinder(parsed, records).roles()


class _RoleFinder:
    """Takes the `columns` setting first, then usual names, checked against the first rows."""

    def __init__(self, parsed: ParsedFile, records: Records) -> None:
        self._draft = parsed
        self._columns = records.columns
        place = parsed.place
        self._rows = [row for _, row in islice(records.rows(), _SAMPLE)]
        parsed.place = place
        self._set = {
            role: self._resolve(role, name)
            for role, name in parsed.source.columns.model_dump(exclude_none=True).items()
        }
        self._free = [name for name in self._columns if name not in self._set.values()]
        self._query = self._pick("query", QUERY)
        self._id = self._pick("id", QUERY_ID)

    def roles(self) -> Roles:
        doc = None if self._draft.queries_only else self._doc()
        unused = self._assign_bare_id(doc)
        if doc is None:
            self._query = self._query or self._pick("query", QUERY_FALLBACK)
        elif not self._query:
            self._id = self._id or self._pick("id", QUERY_ID_FALLBACK)
            # Beside a query's id and a single document, `text` is as likely the document's.
            if not self._id or self._lists_documents(doc):
                self._query = self._pick("query", ("text",))
        if not self._query and not (self._id and doc):
            raise self._missing("the query", "query")
        if doc is None:
            self._check_only_queries()
            return Roles(self._query, self._id)
        return Roles(self._query, self._id, doc, self._grades(doc), unused)

    def _resolve(self, role: str, name: str) -> str | None:
        if not name or name in self._columns:
            return name or None
        if found := matching([normalise(name)], self._columns):
            return found[0]
        inner = (item for row in self._rows[:100] for item in _inner_mappings(row.values()))
        # These settings may be meant for the queries file, or for keys inside a list of documents.
        elsewhere = self._draft.source.queries and role in ("query", "id")
        if elsewhere or self._draft.queries_only or any(name in item for item in inner):
            return _ELSEWHERE
        found_instead = quoted_list(self._columns, 20)
        raise UnreadableError(f"`columns.{role}` is {quote(name)}, but there are {found_instead}")

    def _chosen(self, role: str) -> bool:
        return self._set.get(role, _ELSEWHERE) != _ELSEWHERE

    def _pick(self, role: str, usual: Iterable[str], *, among: list[str] | None = None) -> Any:
        if self._chosen(role):
            return self._set[role]
        found = matching(usual, self._free if among is None else among)
        if not found:
            return None
        if len(found) > 1:
            self._draft.note(
                f"{quote(found[0])} is read as the {role} column, rather than "
                f"{quoted_list(found[1:])}; `columns.{role}` decides"
            )
        self._free.remove(found[0])
        return found[0]

    def _values(self, column: str) -> list[Any]:
        return [value for row in self._rows if (value := row.get(column)) not in (None, "")]

    def _doc(self) -> str | None:
        among = [name for name in self._free if not self._is_verdict(name)]
        doc: str | None = self._pick("doc", DOC, among=among)
        graded = self._chosen("grade") or matching(GRADE, self._free)
        if doc is None and graded and self._query and (doc := self._pick("doc", ANY_ID)):
            self._draft.note(f"{quote(doc)} is read as the document's id; `columns.doc` decides")
        return doc

    def _is_verdict(self, column: str) -> bool:
        """Whether a column such as `relevant` grades a document, rather than naming one."""
        if normalise(column) not in ("relevant", "ratings", "judgments", "judgements"):
            return False
        values = self._values(column)
        if not all(map(could_be_grade, values)):
            return False
        words = {str(value).lower() for value in values}
        others = [name for name in self._free if name != column]
        binary = len(values) > 1 and words <= {"0", "1", *GRADE_WORDS} and words != {"1"}
        return binary or bool(values and matching(DOC, others))

    def _assign_bare_id(self, doc: str | None) -> tuple[str, ...]:
        """Takes a column called `id` as the query's, unless it only numbers the rows."""
        if self._id or (column := self._pick("id", ANY_ID)) is None:
            return ()
        if doc and self._query and normalise(doc) not in DOC_LISTS:
            ids, texts = (list(map(str, self._values(name))) for name in (column, self._query))
            single = all(isinstance(value, str) for value in self._values(doc))
            if single and len(set(ids)) == len(ids) > len(set(texts)):
                self._draft.note(
                    f"{quote(column)} differs on every row, so queries are known by their text; "
                    "`columns.id` decides"
                )
                return (column,)
        self._id = column
        return ()

    def _check_only_queries(self) -> None:
        about_query = matching(ABOUT_QUERY, self._free)
        others = [name for name in self._free if name and name not in about_query]
        if self._draft.queries_only:
            return
        if others:
            raise self._missing("document ids", "doc", f". {_ONLY_QUERIES}")
        if self._query and normalise(self._query) in QUERY_FALLBACK:
            raise not_judgments("queries or documents with their ids")

    def _grades(self, doc: str) -> tuple[str, ...]:
        docs = self._values(doc)
        if self._chosen("grade"):
            return tuple(filter(None, [self._set["grade"]]))
        if any(isinstance(value, dict) for value in docs):
            return ()
        among = self._free
        if self._lists_documents(doc):
            among = [name for name in among if self._grades_a_list(name)]
        grade = self._pick("grade", GRADE, among=among)
        ranks = matching(RANK, self._free)
        if ranks and not self._chosen("doc") and (not grade or normalise(grade) == "score"):
            raise UnreadableError(
                f"this is a run (ranked results, with {quote(ranks[0])}), not judgments. If it "
                "does hold judgments, set `columns.doc` and `columns.grade`"
            )
        return (grade,) if grade else self._unusual_grades(doc, among)

    def _lists_documents(self, doc: str) -> bool:
        is_plural = normalise(doc) in DOC_LISTS
        return is_plural or any(isinstance(value, list | dict) for value in self._values(doc))

    def _grades_a_list(self, column: str) -> bool:
        """Beside a list of documents, a `label` or a `score` is a field of the query."""
        values = self._values(column)
        if not values or not _GRADE_LIKE_NAME.search(normalise(column)):
            return False
        parts = (re.split(r"[\s,;|\[\]']+", str(value)) for value in values)
        return all(could_be_grade(part) for cell in parts for part in cell)

    def _unusual_grades(self, doc: str, among: list[str]) -> tuple[str, ...]:
        others = [name for name in among if not NOT_FIELD.fullmatch(normalise(name))]
        numeric = [name for name in others if all(map(could_be_grade, self._values(name)))]
        varying = [name for name in others if self._varies(name)]
        hinted = [name for name in others if _VERDICT_NAME.search(normalise(name))]
        named = [name for name in numeric if name in hinted]
        is_book = self._columns[:2] == ["query", "docid"] and numeric == others and varying
        if raters := named or (others if is_book else []):
            merged = ", merged as Quepid merges raters" if len(raters) > 1 else ""
            self._draft.note(
                f"grades come from {quoted_list(raters)}{merged}; `columns.grade` decides"
            )
            return tuple(raters)
        if suspects := hinted or [name for name in varying if self._is_scale(name)]:
            raise UnreadableError(
                f"{quoted_list(suspects)} may hold grades. Name their column in `columns.grade`, "
                'or set it to "" if every listed document is relevant'
            )
        if normalise(doc) not in DOC_LISTS and (varying or numeric):
            self._draft.note("every listed document has grade 1; `columns.grade` names grades")
        return ()

    def _is_scale(self, column: str) -> bool:
        values = self._values(column)
        few = len(set(map(str, values))) <= min(5, len(values) // 2)
        return few or all(map(could_be_grade, values))

    def _varies(self, column: str) -> bool:
        first: dict[str, object] = {}
        key = self._id or self._query
        return any(
            first.setdefault(str(row.get(key)), value) != value
            for row in self._rows
            if (value := row.get(column)) not in (None, "")
        )

    def _missing(self, what: str, role: str, more: str = "") -> UnreadableError:
        return UnreadableError(
            f"cannot tell which of {quoted_list(self._columns, 20)} holds {what}; "
            f"name it in `columns.{role}`{more}"
        )


def not_judgments(what: str) -> UnreadableError:
    """The error for a file that holds only queries."""
    return UnreadableError(
        f"this file holds {what}, not judgments. Give it as `queries`, beside the judgments' "
        f"`path`. {_ONLY_QUERIES}"
    )


def _inner_mappings(values: Iterable[object]) -> Iterator[Row]:
    for value in values:
        items = value.values() if isinstance(value, dict) else value
        if isinstance(value, dict | list) and isinstance(items, Iterable):
            yield from (item for item in items if isinstance(item, dict))
