"""What a retriever answered, now and in stored runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.model.judgments import Document, Judgments

Floats = NDArray[np.float64]


class Outcome(StrEnum):
    OK = "ok"
    PARTIAL = "partial"
    FAILED = "failed"


class Answer(NamedTuple):
    """One query's ranked ids at one stage. Only an `ok` answer is scored; others give a reason."""

    ids: tuple[str, ...] = ()
    outcome: Outcome = Outcome.OK
    reason: str = ""


# Stage, in pipeline order with FINAL last, then query id. Every judged query has an answer.
Answers = Mapping[str, Mapping[str, Answer]]


@dataclass(frozen=True, eq=False)
class Replay:
    """One pass over the queries. Latencies are seconds per stage and query, NaN on failure."""

    answers: Answers
    latencies: Mapping[str, Floats] = field(default_factory=dict)
    documents: Mapping[str, Document] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A run's answers, with the judgments then in force. Ids rise with time, with gaps."""

    run_id: int
    started_at: datetime
    judgments: Judgments
    answers: Answers


@dataclass(frozen=True)
class Memo:
    """What a rule carries from one run to the next.

    `runs` are the stored runs that it needs in its next history; retention keeps them.
    `state` is small JSON.
    """

    runs: tuple[int, ...] = ()
    state: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """The latest stored runs and those that memos name, oldest first; memos by `Rule.key`."""

    runs: tuple[Snapshot, ...] = ()
    memos: Mapping[str, Memo] = field(default_factory=dict)
