"""What a rule carries from one run to the next. The store saves it as JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

# The id of the run being judged, which the store has not numbered yet.
PRESENT = -1
# The name of all of a rule's queries together, beside its groups.
WHOLE = ""


class Signal(StrEnum):
    """The sign by which a regression shows."""

    EMPTIED = "emptied"  # answers went empty
    TEXT_LOST = "text_lost"  # the hits' text is missing or cut off
    BROKEN = "broken"  # queries lost their best results
    TAKEOVER = "takeover"  # new results took one of the first places
    ARRIVED = "arrived"  # new results came in above steady ones
    VANISHED = "vanished"  # steady results left from above others that stayed
    DISPLACED = "displaced"  # steady results left or fell
    SHUFFLED = "shuffled"  # the order as a whole changed
    SCORE = "score"  # the score fell further than noise and churn explain
    LARGE_FALL = "large_fall"  # the score lost a large share of itself
    SHRUNK = "shrunk"  # over many runs, more results left than arrived
    SANK = "sank"  # over many runs, the score fell


class SignalCount(NamedTuple):
    """How often a signal showed, out of how many chances. `peak` is the most in one run."""

    events: float = 0
    chances: float = 0
    peak: float = 0

    @property
    def recurring(self) -> float:
        """The events, of which no one run may make up more than half: once is not a rate."""
        return max(min(self.events, 2 * (self.events - self.peak)), 0)


SignalCounts = Mapping[Signal, SignalCount]


@dataclass(frozen=True)
class Anchor:
    """Two good runs in a row, kept to measure drift from.

    `at` counts the good runs up to them. `age` counts all runs from them to the last good one.
    """

    first: int
    second: int
    at: int
    age: int = 0


@dataclass(frozen=True)
class OutlierRun:
    """A run that dipped by `depth` and came back, kept to recognise a rarely seen replica."""

    run: int
    depth: float
    age: int = 0


@dataclass(frozen=True)
class Regression:
    """One group's breach: the run and signal that found it, and how far the mean had fallen.

    `by`, `group` and `where` say which queries of the `onset` run it is about. `against` holds the
    runs that it was measured from, when they are not the window. One found in queries that came
    back is about their `query_ids` alone. `harmless_runs` counts the latest runs in a row that
    scored no lower than the normal.
    """

    onset: int
    signal: Signal
    evidence: str
    fall: float
    against: tuple[int, ...] = ()
    by: str | None = None
    group: str = WHOLE
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    query_ids: tuple[str, ...] = ()
    harmless_runs: int = 0

    @property
    def runs(self) -> tuple[int, ...]:
        return (self.onset, *self.against)


@dataclass(frozen=True)
class AbsentQueries:
    """Queries that the rule stopped measuring, with the window that holds their normal answers.

    `age` counts the runs from that window to the last good one.
    """

    query_ids: tuple[str, ...]
    window: tuple[int, ...]
    age: int = 0


@dataclass(frozen=True)
class RegressionState:
    """What a `no_regression` rule has learned, and its open regressions.

    `measure`, `by` and `where` are the rule's as it last ran. The state covers the stored runs up
    to `read_to`, and one more if it `awaits_id`. `window` holds the latest good runs, `learned`
    counts good runs for the anchors, and `missed` counts the runs since the last good one.
    `changed_at` is the run of the window with which a harmless change came, and `may_be_undone`
    says that the answers from before it are as good. `base_rates` are by group. `excused` are the
    last regressions that an edit to the grades closed, and `closed_by_edit` says that none has
    closed in another way since.
    """

    measure: str
    by: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    read_to: int | None = None
    awaits_id: bool = False
    window: tuple[int, ...] = ()
    changed_at: int | None = None
    may_be_undone: bool = False
    learned: int = 0
    missed: int = 0
    anchors: tuple[Anchor, ...] = ()
    outlier: OutlierRun | None = None
    base_rates: Mapping[str, SignalCounts] = field(default_factory=dict)
    regressions: tuple[Regression, ...] = ()
    excused: tuple[Regression, ...] = ()
    closed_by_edit: bool = False
    absent: tuple[AbsentQueries, ...] = ()

    @property
    def baseline_runs(self) -> tuple[int, ...]:
        if self.outlier is None or self.outlier.run in self.window:
            return self.window
        return (self.outlier.run, *self.window)

    @property
    def runs(self) -> set[int]:
        """The stored runs that the next evaluation needs. Retention keeps them."""
        runs = set(self.baseline_runs)
        runs.update(*((anchor.first, anchor.second) for anchor in self.anchors))
        runs.update(*(regression.runs for regression in self.regressions + self.excused))
        runs.update(*(absent.window for absent in self.absent))
        return runs - {PRESENT}

    def numbered(self, run_id: int) -> "RegressionState":
        """With the id that the store gave to the run last judged."""

        def to(run: int) -> int:
            return run_id if run == PRESENT else run

        return replace(
            self,
            window=tuple(map(to, self.window)),
            changed_at=self.changed_at and to(self.changed_at),
            anchors=tuple(replace(a, second=to(a.second)) for a in self.anchors),
            regressions=tuple(replace(r, onset=to(r.onset)) for r in self.regressions),
        )

    def keeping(self, exists: Callable[[int], bool]) -> "RegressionState":
        """Without whatever rests on a run that is no longer stored."""
        window = tuple(filter(exists, self.window))
        return replace(
            self,
            window=window,
            anchors=tuple(a for a in self.anchors if exists(a.first) and exists(a.second)),
            outlier=self.outlier if self.outlier and exists(self.outlier.run) else None,
            regressions=tuple(r for r in self.regressions if window and all(map(exists, r.runs))),
            excused=tuple(r for r in self.excused if window and all(map(exists, r.runs))),
            absent=tuple(a for a in self.absent if window and all(map(exists, a.window))),
        )


@dataclass(frozen=True)
class ThresholdState:
    """A threshold rule's last breached run, kept until it passes, and its `by` and `where` then.

    `queries_missing` says that the rule would pass, but only because queries have left it.
    """

    breached_run: int | None
    by: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    queries_missing: bool = False

    @property
    def runs(self) -> set[int]:
        return set() if self.breached_run is None else {self.breached_run} - {PRESENT}


RuleState = RegressionState | ThresholdState
