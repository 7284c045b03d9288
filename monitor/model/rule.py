"""Rules, and how a rule stands."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Literal, NamedTuple, get_args

from monitor.model.cause import Cause
from monitor.model.event import RunEvent
from monitor.model.measure import (
    LATENCY,
    OVERLAP,
    Measure,
)

Operator = Literal[">=", ">", "<=", "<"]
Severity = Literal["critical", "error", "warning", "info"]


# Among a threshold's faults, the one that its breach began with. It is never a further fault.
OWN_FAULT = 0
SEVERITIES: tuple[Severity, ...] = get_args(Severity)


class Verdict(StrEnum):
    """What a rule makes of a run."""

    PASS = "pass"
    BREACH = "breach"
    UNKNOWN = "unknown"
    LEARNING = "learning"

    @property
    def rank(self) -> int:
        """A sort key that puts the worst verdict first."""
        return WORST_FIRST.index(self)


WORST_FIRST = (Verdict.BREACH, Verdict.UNKNOWN, Verdict.LEARNING, Verdict.PASS)


def worst_verdict(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default=Verdict.PASS)


class Statistic(StrEnum):
    """How a rule reduces its queries' values to one."""

    MEAN = "mean"
    MEDIAN = "median"
    MIN = "min"
    MAX = "max"
    PERCENTILE = "percentile"
    SHARE = "share"
    NO_REGRESSION = "no_regression"
    NEVER = "never"
    STAYS_FRESH = "stays_fresh"


class Bound(NamedTuple):
    """A comparison with a number: a ratio from 0 to 1, a count, or seconds."""

    operator: Operator
    value: float


@dataclass(frozen=True)
class Expectation:
    """A parsed expression. One that reads past runs has no threshold; only `share` has a floor."""

    statistic: Statistic
    measure: Measure
    threshold: Bound | None = None
    percentile: float | None = None
    floor: Bound | None = None

    @property
    def is_bare(self) -> bool:
        """Whether it names no measure, and so needs no judgments."""
        return self.measure.kind == OVERLAP

    @property
    def default_severity(self) -> Severity:
        return "critical" if self.threshold else "warning"

    @property
    def is_never(self) -> bool:
        """Whether one flagged hit, at any rank, breaches it. Its value is their number."""
        return self.statistic is Statistic.NEVER

    @property
    def subject(self) -> str:
        """The expression without its threshold."""
        if self.is_bare:
            return str(self.statistic)
        if self.floor:
            limit = self._format_measured(self.floor.value, ".10g")
            return f"share({self.measure} {self.floor.operator} {limit})"
        if self.statistic is Statistic.MEAN:
            return str(self.measure)
        function = self.statistic if self.percentile is None else f"p{self.percentile:g}"
        return f"{function}({self.measure})"

    def format(self, value: float, digits: str = ".4g") -> str:
        """A value of this expression, in the unit that people write it in."""
        if self.statistic is Statistic.SHARE:
            return f"{value * 100:{digits}}%"
        return self._format_measured(value, digits)

    def _format_measured(self, value: float, digits: str) -> str:
        if self.measure.kind != LATENCY:
            return f"{value:{digits}}"
        return f"{value * 1000:{digits}}ms" if value < 1 else f"{value:{digits}}s"

    def __str__(self) -> str:
        if self.threshold is None or self.is_never:
            return self.subject
        limit = self.format(self.threshold.value, ".10g")
        return f"{self.subject} {self.threshold.operator} {limit}"


@dataclass(frozen=True)
class Objective:
    """The share of time within `window` for which a rule should pass."""

    target: float
    window: timedelta


@dataclass(frozen=True)
class Rule:
    """A rule with all defaults applied. `where` maps a field to the values that it may have."""

    name: str
    expect: Expectation
    severity: Severity = "critical"
    by: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fire_after: int = 2
    clear_after: int = 2
    labels: Mapping[str, str] = field(default_factory=dict)
    runbook: str | None = None
    objective: Objective | None = None

    @property
    def key(self) -> str:
        """The rule's identity within its monitor, which survives retuning."""
        return f"{self.severity}:{self.name}"

    @property
    def needs_history(self) -> bool:
        return self.expect.threshold is None


class Span(NamedTuple):
    """A stretch of time for which a rule's verdict stood. Time in no span was not measured."""

    start: datetime
    end: datetime
    verdict: Verdict


@dataclass(frozen=True)
class Budget:
    """A rule's error budget. Figures are None while nothing in the window was measured.

    `left` is 1 when untouched and negative when overspent; `coverage` is the share of the window
    with a pass or a breach; a `burn_rate` of 1 spends the budget in exactly one window.
    """

    compliance: float | None
    left: float | None
    coverage: float
    burn_rate: float | None
    at_risk: bool


class GroupResult(NamedTuple):
    """The verdict and value of one group of a rule with `by`."""

    group: str
    verdict: Verdict
    value: float | None


@dataclass(frozen=True)
class RuleStatus:
    """How a rule stands after one run.

    `value` is the worst group's, and None when nothing was measured. `groups` is empty without
    `by`. `reason` is a sentence that explains what value and threshold do not. `worst` holds a few
    query ids and their values, worst first. `unreachable` says that no ranking could meet the rule.
    `baseline_run` is the run that a regression rule compared with, and `event` a harmless change
    that it found. `delayed` says that our own delay left a latency rule undecided. `faults`
    numbers the separate faults that stand. A rule that knows the `cause` of its breach needs no
    diagnosis. Only a stored run has a `budget`.
    """

    verdict: Verdict
    value: float | None
    groups: tuple[GroupResult, ...] = ()
    reason: str = ""
    worst: tuple[tuple[str, float], ...] = ()
    ceiling: float | None = None
    unreachable: bool = False
    baseline_run: int | None = None
    budget: Budget | None = None
    event: RunEvent | None = None
    delayed: bool = False
    faults: frozenset[int] = frozenset()
    flagged_hits: int = 0
    cause: Cause | None = None

    @property
    def breached_groups(self) -> list[GroupResult]:
        return [group for group in self.groups if group.verdict is Verdict.BREACH]
