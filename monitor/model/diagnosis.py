"""What a diagnosis holds. Ranks start at 1, and None means "not returned"."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from monitor.model.cause import Cause, Onset
from monitor.model.judgments import Document

# Gives what is known of the documents with these ids.
FindDocuments = Callable[[Iterable[str]], Mapping[str, Document]]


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
