"""What a person or a model said about a result. Ratings are only ever added, never changed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from monitor.model.judgments import FieldValue


class RatingKind(StrEnum):
    GRADE = "grade"
    FORBIDDEN = "forbidden"  # the query must never return the document
    GONE = "gone"  # the document no longer exists
    QUERY = "query"  # adds the query to the set
    MOVED = "moved"  # a run showed that the text of a rated document now has the id `moved_to`


@dataclass(frozen=True)
class Rating:
    """One rater's word on a query and a document, with the text that each had at the time.

    It replaces the earlier ones with its `key`, and a `grade` of None takes those back. Kinds other
    than a grade have the grade 1. Where passages judge the query, `passage` is `text` or the part
    that the rater selected. `fields` are all those of an added query, and otherwise the ones that
    were sent with the query. A model's name is its `rater`.
    """

    query_id: str
    query: str
    doc: str
    text: str
    grade: float | None
    rater: str
    rated_at: datetime
    by_model: bool = False
    kind: RatingKind = RatingKind.GRADE
    passage: str = ""
    fields: Mapping[str, FieldValue] = field(default_factory=dict)
    moved_to: str = ""
    id_reused: bool = False  # a move left `doc` to another document

    @property
    def key(self) -> tuple[object, ...]:
        # Several chunks may have one document's id, and each may hold a passage.
        query = self.query_id, self.query, *sorted(self.fields.items())
        result = self.doc, self.passage and self.text
        return self.kind.value, *query, *result, self.rater, self.by_model
