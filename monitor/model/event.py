"""A change in a run's results that did no harm. It is shown, and alerts nobody."""

from dataclasses import dataclass
from enum import StrEnum


class EventKind(StrEnum):
    """What came of a change."""

    CHANGED = "changed"  # results moved and the score held
    IMPROVED = "improved"
    NEW_DOCUMENTS = "new_documents"  # unjudged ones, spread over the ranks


@dataclass(frozen=True)
class RunEvent:
    """A change that a regression rule took as its new normal.

    `moved` is the share of the usual top results that left or fell, in as many `queries`.
    `score_change` is that of the rule's mean score, if it has one.
    """

    kind: EventKind
    moved: float
    queries: int
    sentence: str
    score_change: float | None = None
