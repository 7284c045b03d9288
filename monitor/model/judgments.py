"""A judged query set."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from monitor.model.ids import TEXT_ID

FieldValue = str | tuple[str, ...]
NO_GROUP = "(none)"
# In characters.
LONGEST_PASSAGE = 50_000
LONGEST_HIT = 100_000


class Query(NamedTuple):
    """A query. Its text is empty when the file holds only ids, as TREC qrels do."""

    id: str
    text: str
    fields: Mapping[str, FieldValue] = {}

    def groups(self, name: str) -> tuple[str, ...]:
        """The groups that the field `name` puts this query in."""
        value = self.fields.get(name) or NO_GROUP
        return (value,) if isinstance(value, str) else tuple(dict.fromkeys(value))


class Passage(NamedTuple):
    """Text that a query's hits should hold. A `whole` one, from `contains`, is all or nothing."""

    text: str
    whole: bool = False


class Vote(NamedTuple):
    """The grade that a file or a rater, named in `by`, gave to a result."""

    by: str
    grade: float


def is_relevant(grade: float, relevant_from: float | None) -> bool:
    return grade > 0 if relevant_from is None else grade >= relevant_from


# No repr of the content: `asyncio.run` makes one of its result, however large.
@dataclass(frozen=True, eq=False, repr=False)
class Judgments:
    """Queries and their grades. Per-query arrays everywhere follow the order of `queries`.

    `grades` has an entry, perhaps empty, for each query; `passages` only for those that have
    some. Instances compare by identity, so work prepared from one can be cached against it.
    """

    queries: tuple[Query, ...]
    grades: Mapping[str, Mapping[str, float]]
    relevant_from: float | None = None
    passages: Mapping[str, tuple[Passage, ...]] = field(default_factory=dict)
    # The queries whose last relevant document was retired.
    retired: frozenset[str] = frozenset()
    # Whether they come from a live source, in which new queries may take the place of old ones.
    live: bool = False
    # The queries that were generated from documents, to show that those can be found.
    probes: frozenset[str] = frozenset()
    # The documents that no longer exist. They have no grades.
    retired_ids: frozenset[str] = frozenset()
    # By query, the ids and the phrases that no hit may have.
    forbidden: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    forbidden_text: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The queries that should return nothing.
    expect_nothing: frozenset[str] = frozenset()
    # The next three change no score, and are not stored with a run.
    # By query and document or passage, where a label comes from if no person gave it.
    labelled_by: Mapping[tuple[str, str], str] = field(default_factory=dict)
    # By query and document, the grades on which the files disagree. The first one counts.
    conflicts: Mapping[tuple[str, str], tuple[Vote, ...]] = field(default_factory=dict)
    # The words that the files use for their grades.
    grade_words: Mapping[float, str] = field(default_factory=dict)
    # What `scoring/cache.py` keeps for the monitor that has these judgments.
    cache: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @cached_property
    def query_ids(self) -> tuple[str, ...]:
        return tuple(query.id for query in self.queries)

    @cached_property
    def positions(self) -> Mapping[str, int]:
        return {query_id: position for position, query_id in enumerate(self.query_ids)}

    def only(self, queries: Iterable[Query]) -> "Judgments":
        """The judgments of these queries alone."""
        kept = tuple(queries)
        grades = {query.id: self.grades[query.id] for query in kept}
        passages = {query: self.passages[query] for query in grades if query in self.passages}
        return replace(self, queries=kept, grades=grades, passages=passages)

    @cached_property
    def by_text(self) -> frozenset[str]:
        """The queries that every measure scores by passages, as they have no relevant id."""
        return frozenset(query_id for query_id in self.passages if not self.relevant(query_id))

    @cached_property
    def needs_ids(self) -> bool:
        """Whether a relevant or forbidden document is known by the id that its retriever gives."""
        graded = (doc for grades in self.grades.values() for doc, grade in grades.items() if grade)
        docs = chain(graded, *self.forbidden.values())
        return not all(doc.startswith(TEXT_ID) for doc in docs)

    @property
    def lists_forbidden(self) -> bool:
        """Whether something is forbidden by name, and not only by its grade or by being retired."""
        return bool(self.forbidden or self.forbidden_text or self.expect_nothing)

    def same_labels(self, other: "Judgments") -> bool:
        """Whether both have the same grades and passages."""
        return self is other or (self.grades, self.relevant_from, self.passages) == (
            other.grades,
            other.relevant_from,
            other.passages,
        )

    def query(self, query_id: str) -> Query:
        return self.queries[self.positions[query_id]]

    def relevant(self, query_id: str) -> list[str]:
        grades = self.grades[query_id]
        return [doc for doc, grade in grades.items() if is_relevant(grade, self.relevant_from)]


@dataclass(frozen=True)
class Document:
    """What a retriever told us about a document, kept for display and judging."""

    title: str = ""
    text: str = ""
    # What `show` names, such as an image or a category. A field without a value is left out.
    fields: Mapping[str, str] = field(default_factory=dict)
