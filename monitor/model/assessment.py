"""What one run found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from monitor.model.answers import Floats, Memo
from monitor.model.measures import Measure
from monitor.model.rules import Rule, Verdict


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
