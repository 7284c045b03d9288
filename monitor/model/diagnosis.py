"""What a diagnosis holds. Ranks start at 1, and None means "not returned"."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum


class Cause(StrEnum):
    """The kind of change that best explains a loss."""

    DOCUMENTS_GONE = "documents_gone"
    DOCUMENTS_MISSED = "documents_missed"
    NEWEST_MISSING = "newest_missing"
    SOME_REQUESTS = "some_requests"
    QUERIES_BROKEN = "queries_broken"
    ONE_DOCUMENT = "one_document"
    WORSE_ORDER = "worse_order"
    REORDERED = "reordered"
    EMPTY_ANSWERS = "empty_answers"
    SHORT_ANSWERS = "short_answers"
    IDS_CHANGED = "ids_changed"
    CROSSED_ANSWERS = "crossed_answers"
    DIFFERENT_RESULTS = "different_results"
    CHUNKS_CHANGED = "chunks_changed"
    TEXT_MISSING = "text_missing"
    RELEVANT_MISSING = "relevant_missing"
    UNJUDGED_ON_TOP = "unjudged_on_top"
    JUDGMENTS_CHANGED = "judgments_changed"
    UNSTABLE_QUERIES = "unstable_queries"
    CANDIDATES_LOST = "candidates_lost"
    RERANKER_BURIED = "reranker_buried"
    NO_LOSS = "no_loss"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Move:
    """A document's place in one query's answer. An unjudged document has no grade."""

    doc_id: str
    grade: float | None
    before: int | None
    after: int | None


@dataclass(frozen=True)
class QueryLoss:
    """One query's score, the relevant documents that left or fell, and what took their place.

    Where passages judge it, `missing` is the longest part of them that its top results lack.
    """

    query_id: str
    text: str
    before: float | None
    after: float
    fell: tuple[Move, ...] = ()
    rose: tuple[Move, ...] = ()
    missing: str = ""


@dataclass(frozen=True)
class DocumentCount:
    """A document, and the number of queries for which something is true of it, with their ids.

    A hit that is known by its text has an `excerpt` of it.
    """

    doc_id: str
    queries: int
    query_ids: tuple[str, ...] = field(default=(), compare=False)
    excerpt: str = field(default="", compare=False)


@dataclass(frozen=True)
class GroupLoss:
    """The queries with one value of a field, which hold far more than their share of the loss."""

    field: str
    group: str
    queries: int
    share_of_loss: float
    before: float | None
    after: float


@dataclass(frozen=True)
class StageFault:
    """The stage that lost most of the relevant documents. The last stage's name is empty."""

    stage: str
    documents: int
    total: int
    sentence: str


@dataclass(frozen=True)
class JudgmentChange:
    """Judgments edited between two runs. `effect` is how far that alone moved the earlier mean."""

    added: int
    removed: int
    regraded: int
    queries_added: int
    queries_removed: int
    queries_reworded: int
    effect: float


@dataclass(frozen=True)
class Onset:
    """The first run known to show the loss. It is `exact` when the run before it is known too."""

    run_id: int
    started_at: datetime
    exact: bool


@dataclass(frozen=True)
class Diagnosis:
    """Why a measure is where it is.

    `before` and `after` are means over the `compared` queries, both under the later judgments.
    Lists are worst first, and only `queries` is cut short. `gone` holds documents that no query
    returns any more, with the queries that lost a relevant result by it. `best_case` is the mean
    if all unjudged results are relevant. `share_of_requests` goes with `some_requests`.
    Unless it is `scored`, no judgments say what is better: `worse` counts the answers that changed.
    """

    cause: Cause
    sentence: str
    measure: str
    before_run: int | None = None
    after_run: int | None = None
    before: float | None = None
    after: float | None = None
    compared: int = 0
    worse: int = 0
    better: int = 0
    queries: tuple[QueryLoss, ...] = ()
    gone: tuple[DocumentCount, ...] = ()
    gone_count: int = 0
    unjudged: tuple[DocumentCount, ...] = ()
    unjudged_count: int = 0
    best_case: float | None = None
    empty: tuple[str, ...] = ()
    empty_count: int = 0
    unstable: tuple[str, ...] = ()
    unstable_count: int = 0
    group: GroupLoss | None = None
    stage: StageFault | None = None
    judgments: JudgmentChange | None = None
    began: Onset | None = None
    share_of_requests: float | None = None
    scored: bool = True
