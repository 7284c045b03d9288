"""A run in its three shapes: its answers, its result once judged, and its stored summary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.model.alert import Alert
from monitor.model.judgments import Document, Judgments
from monitor.model.rule import Measure, Rule, Verdict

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


class QueryCounts(NamedTuple):
    """Each query counts once. `failed` includes partial answers, and failures at any stage."""

    scored: int
    failed: int
    skipped: int


class GroupResult(NamedTuple):
    group: str
    verdict: Verdict
    value: float | None


@dataclass(frozen=True)
class RuleResult:
    """A rule's verdict on one run.

    `value` is the worst group's, and None when nothing was measured. `groups` is empty without
    `by`. `reason` is a sentence that explains what value and threshold do not. `worst` holds a few
    query ids and their values, worst first. `unreachable` says that no ranking could meet the rule.
    A regression rule also gives the run that it compared with, and its memo for the next run.
    """

    rule: Rule
    verdict: Verdict
    value: float | None
    groups: tuple[GroupResult, ...] = ()
    reason: str = ""
    worst: tuple[tuple[str, float], ...] = ()
    ceiling: float | None = None
    unreachable: bool = False
    baseline_run: int | None = None
    memo: Memo | None = None


@dataclass(frozen=True, eq=False)
class Assessment:
    """Scores follow the order of the judged queries, with NaN for a failed or skipped one.

    `means` leaves out a measure that scored no query. `failures` gives the reason for each failed
    query id. `notes` are caveats to show beside the scores, such as ids that never match.
    """

    scores: Mapping[Measure, Floats]
    means: Mapping[Measure, float]
    counts: QueryCounts
    failures: Mapping[str, str]
    results: tuple[RuleResult, ...]
    notes: tuple[str, ...] = ()


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    RECHECK = "recheck"
    MANUAL = "manual"


@dataclass(frozen=True)
class RunStart:
    """Why and when a run began. Only a scheduled run has a slot."""

    trigger: Trigger
    started_at: datetime
    slot: datetime | None = None


@dataclass(frozen=True)
class StoredRun:
    id: int
    trigger: Trigger
    started_at: datetime
    duration: float
    counts: QueryCounts
    judgment_set_id: int
    stages: tuple[str, ...]


@dataclass(frozen=True)
class Incident:
    """One firing of an alert, in the words that it fired with.

    `run_id` fired it, and `baseline_run` is the good run that it was compared with. `resolution`
    is the summary that it resolved with.
    """

    id: str
    monitor: str
    alert: Alert
    run_id: int
    baseline_run: int | None = None
    measure: str | None = None
    resolution: str = ""
