"""What a rule carries from one run to the next. The store saves it as JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import partial
from typing import NamedTuple

# The name of all of a rule's queries together, beside its groups.
WHOLE = ""
# Gives a run's new id, or None if the run is no longer stored.
Renumber = Callable[[int], int | None]


class Signal(StrEnum):
    """The sign by which a regression shows."""

    EMPTIED = "emptied"  # answers went empty
    TEXT_LOST = "text_lost"  # the hits' text is missing, a stub or cut off
    DUPLICATES = "duplicates"  # more hits repeat a higher one
    LOST = "lost"  # more results left than came
    SHORTER = "shorter"  # answers have fewer results
    TAKEOVER = "takeover"  # new results took one of the first places
    WIPED = "wiped"  # a few queries got quite other answers
    DEAD = "dead"  # a few queries lost all that was relevant
    WORSE = "worse"  # more queries lost score than gained it
    COLLAPSED = "collapsed"  # the score lost a large share of itself
    SCORES_SHIFTED = "scores_shifted"  # other results come with other similarities
    REPLACED = "replaced"  # many results are others
    REORDERED = "reordered"  # the same results come in another order


class Anchor(NamedTuple):
    """An older run to measure drift from, and how many changes came before it."""

    run: int
    changes: int


@dataclass(frozen=True)
class Regression:
    """A fault on record: what showed it, the runs `before` it, and its first runs, `after`.

    `number` counts the rule's faults, and records of one fault that spread share it. `by`, `group`
    and `where` say which queries it is about, unless it has `query_ids`. `passes` counts the
    latest runs in a row that did not show it. One that an edit to the judgments `excused` is kept,
    in case the edit is undone.
    """

    number: int
    signal: Signal
    evidence: str
    before: tuple[int, ...]
    after: tuple[int, ...]
    by: str | None = None
    group: str = WHOLE
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    query_ids: tuple[str, ...] = ()
    passes: int = 0
    excused: bool = False

    @property
    def is_open(self) -> bool:
        return not (self.passes or self.excused)


@dataclass(frozen=True)
class RegressionState:
    """The runs that a `no_regression` rule compares with, and the faults that it has on record.

    `window` holds the latest runs that differ only by noise, and `earlier` the last run before
    each recent change. `changes` counts the changes since drift is measured, for the `anchors`.
    `absent` holds the last runs to answer queries that have since failed or left. `improved_at`
    is when a recent change raised the score. `found` counts the faults so far, and `accepted`
    holds those that were made normal and have not been repaired since.
    """

    window: tuple[int, ...] = ()
    earlier: tuple[int, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    changes: int = 0
    absent: tuple[int, ...] = ()
    improved_at: datetime | None = None
    regressions: tuple[Regression, ...] = ()
    found: int = 0
    accepted: tuple[Regression, ...] = ()

    @property
    def is_open(self) -> bool:
        return any(fault.is_open for fault in self.regressions)

    @property
    def closed_by_edit(self) -> bool:
        return bool(self.regressions) and self.regressions[-1].excused

    @property
    def runs(self) -> set[int]:
        """The stored runs that the next evaluation needs. Retention keeps them."""
        runs = {*self.window, *self.earlier, *self.absent, *(a.run for a in self.anchors)}
        return runs.union(*(one.before + one.after for one in self.regressions + self.accepted))

    def renumbered(self, to: Renumber) -> "RegressionState":
        """With other ids for its runs, and without whatever rests on a run that has none."""
        ids = partial(_renumbered, to=to)

        def kept(faults: tuple[Regression, ...]) -> tuple[Regression, ...]:
            moved = (replace(one, before=ids(one.before), after=ids(one.after)) for one in faults)
            return tuple(one for one in moved if one.before and one.after)

        return replace(
            self,
            window=ids(self.window),
            earlier=ids(self.earlier),
            anchors=tuple(Anchor(run, a.changes) for a in self.anchors for run in ids((a.run,))),
            absent=ids(self.absent),
            regressions=kept(self.regressions),
            accepted=kept(self.accepted),
        )


@dataclass(frozen=True)
class ThresholdState:
    """A threshold rule's last breached run, kept until it passes, and its `by` and `where` then.

    `queries_missing` says that the rule would pass, but only because queries have left it. While
    it is breached, its runs are compared as a regression rule's are, to notice a `further` fault.
    `earlier` has the last breached run of each group that has been undecided since before then.
    """

    breached_run: int | None
    by: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    queries_missing: bool = False
    further: RegressionState | None = None
    earlier: Mapping[str, int] = field(default_factory=dict)

    def run_of(self, group: str) -> int | None:
        return self.earlier.get(group, self.breached_run)

    @property
    def runs(self) -> set[int]:
        breached = () if self.breached_run is None else (self.breached_run,)
        return {*breached, *self.earlier.values(), *(self.further.runs if self.further else ())}

    def renumbered(self, to: Renumber) -> "ThresholdState":
        breached_run = None if self.breached_run is None else to(self.breached_run)
        further = self.further and self.further.renumbered(to)
        return replace(self, breached_run=breached_run, further=further)


@dataclass(frozen=True)
class FreshnessState:
    """What a `stays_fresh` rule knows of how the answers have changed, up to the `last_run`.

    `changes` holds the last run before each recent change. New documents have come `gains` times,
    last at `gained_at`, which was `runs_since` runs ago, and at most `longest_gap` seconds apart.
    `went_back` has the run that the answers returned to, and the last run before they did.
    """

    last_run: int | None
    changes: tuple[int, ...] = ()
    gains: int = 0
    gained_at: datetime | None = None
    runs_since: int = 0
    longest_gap: float = 0.0
    went_back: tuple[int, ...] = ()

    @property
    def runs(self) -> set[int]:
        last = () if self.last_run is None else (self.last_run,)
        return {*last, *self.changes, *self.went_back}

    def renumbered(self, to: Renumber) -> "FreshnessState":
        return replace(
            self,
            last_run=None if self.last_run is None else to(self.last_run),
            changes=_renumbered(self.changes, to),
            went_back=self.went_back if all(map(to, self.went_back)) else (),
        )


RuleState = RegressionState | ThresholdState | FreshnessState


def _renumbered(runs: tuple[int, ...], to: Renumber) -> tuple[int, ...]:
    return tuple(run for run in map(to, runs) if run is not None)
