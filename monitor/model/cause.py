"""Why a loss came, and when: the part of a diagnosis that is stored."""

from dataclasses import dataclass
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
    DUPLICATES = "duplicates"
    SCORES_SHIFTED = "scores_shifted"
    FLAGGED_HITS = "flagged_hits"
    JUDGMENTS_AGED = "judgments_aged"
    FROZEN_INDEX = "frozen_index"
    STALE_INDEX = "stale_index"
    NO_LOSS = "no_loss"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Onset:
    """The first run known to show the loss. It is `exact` when the run before it is known too."""

    run_id: int
    started_at: datetime
    exact: bool
