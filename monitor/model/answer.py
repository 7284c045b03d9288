"""What a retriever, or a run file, gives for each query."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    """How a query ended: answered, answered in part, or failed."""

    OK = "ok"
    PARTIAL = "partial"
    FAILED = "failed"


class FlagResult(NamedTuple):
    """The rank and id of each hit that a flag marked. A `problem` says why there may be more."""

    name: str
    hits: tuple[tuple[int, str], ...] = ()
    problem: str = ""


class Answer(NamedTuple):
    """One query's ranked ids at one stage. Only an `ok` answer is scored; others give a reason.

    `texts` has the text of each hit in order, "" where it has none, if the stage sets `text`.
    Where `document` folds several hits into one id, `texts` still follows the hits as they came,
    and `text_ids` gives the document of each. `flags` cover the whole reply, even past `ids`.
    """

    ids: tuple[str, ...] = ()
    outcome: Outcome = Outcome.OK
    reason: str = ""
    texts: tuple[str, ...] = ()
    text_ids: tuple[str, ...] = ()
    flags: tuple[FlagResult, ...] = ()

    @property
    def chunks(self) -> list[tuple[str, str]]:
        """The id and text of each hit, in order. Empty if the stage sets no `text`."""
        return list(zip(self.text_ids or self.ids, self.texts, strict=False))

    @property
    def keys(self) -> tuple[str, ...]:
        """What each hit is known by from run to run: its text, or its id if it has none."""
        if not self.texts:
            return self.ids
        return self.texts if all(self.texts) else tuple(text or doc for doc, text in self.chunks)


# Stage, in pipeline order with FINAL last, then query id. Every judged query has an answer.
Answers = Mapping[str, Mapping[str, Answer]]


class QueryCounts(NamedTuple):
    """A run's queries, each counted once. `failed` includes partial answers, at any stage."""

    scored: int
    failed: int
    skipped: int
