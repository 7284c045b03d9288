"""What a regression rule remembers between runs, and its form in a memo."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

from monitor.model.run import Memo
from monitor.slo.regression.limits import CHURN

# The key of all of a rule's queries together, beside its groups.
WHOLE = ""


class Signal(StrEnum):
    EMPTIED = "emptied"
    VANISHED = "vanished"
    DISPLACED = "displaced"
    SHUFFLED = "shuffled"
    SCORE = "score"
    PLAIN = "plain"
    SHRUNK = "shrunk"
    SANK = "sank"


class Tally(NamedTuple):
    """Events, and the chances that they had to happen, in good runs. Old runs count for less.

    `peak` is the most that one run added to `events`.
    """

    events: float = 0
    chances: float = 0
    peak: float = 0

    @property
    def habitual(self) -> float:
        """The events, of which no one run may make up more than half: once is not a habit."""
        return max(min(self.events, 2 * (self.events - self.peak)), 0)

    @property
    def rate(self) -> float:
        """The usual rate, raised by its standard error so that a short history errs on calm."""
        return (self.habitual + math.sqrt(self.habitual)) / self.chances if self.chances else 0.0

    @property
    def churn(self) -> float:
        return max(self.rate, CHURN)


Tallies = Mapping[str, Tally]


class Anchor(NamedTuple):
    """Two good runs in a row, kept to measure a slide from.

    `at` counts the good runs up to them. `age` counts all runs from them to the last good one.
    """

    first: int
    second: int
    at: int
    age: int = 0


class Witness(NamedTuple):
    """A run that dipped by `depth` and came back, kept to recognise a rarely seen replica."""

    run: int
    depth: float
    age: int = 0


class Incident(NamedTuple):
    """A group's breach: the run and signal that found it, and how far the mean had fallen.

    `against` holds the runs that a slide was measured from.
    """

    onset: int
    signal: str
    evidence: str
    fall: float
    against: tuple[int, ...] = ()


@dataclass(frozen=True)
class Memory:
    """`window` holds the latest good runs, and `missed` counts the runs since the last of them.

    It covers the stored runs up to `read_to`, and one more if it `awaits` that run's id.
    `subject` says what was measured.
    """

    subject: str = ""
    read_to: int | None = None
    awaits: bool = False
    window: tuple[int, ...] = ()
    learned: int = 0
    missed: int = 0
    anchors: tuple[Anchor, ...] = ()
    witness: Witness | None = None
    usual: Mapping[str, Tallies] = field(default_factory=dict)
    incidents: Mapping[str, Incident] = field(default_factory=dict)

    @property
    def baseline_runs(self) -> tuple[int, ...]:
        if self.witness is None or self.witness.run in self.window:
            return self.window
        return (self.witness.run, *self.window)

    @property
    def runs(self) -> set[int]:
        runs = set(self.baseline_runs)
        for anchor in self.anchors:
            runs |= {anchor.first, anchor.second}
        for incident in self.incidents.values():
            runs |= {incident.onset, *incident.against}
        return runs

    def renumbered(self, old: int, new: int) -> "Memory":
        def to(run: int) -> int:
            return new if run == old else run

        return replace(
            self,
            window=tuple(map(to, self.window)),
            anchors=tuple(a._replace(second=to(a.second)) for a in self.anchors),
            incidents={g: i._replace(onset=to(i.onset)) for g, i in self.incidents.items()},
        )

    def keeping(self, exists: Callable[[int], bool]) -> "Memory":
        """Without whatever rests on a run that is no longer stored."""
        window = tuple(filter(exists, self.window))
        incidents = {
            group: incident
            for group, incident in self.incidents.items()
            if window and all(map(exists, (incident.onset, *incident.against)))
        }
        return replace(
            self,
            window=window,
            anchors=tuple(a for a in self.anchors if exists(a.first) and exists(a.second)),
            witness=self.witness if self.witness and exists(self.witness.run) else None,
            incidents=incidents,
        )

    def to_memo(self) -> Memo:
        state = {name: _plain(value) for name, value in vars(self).items()}
        return Memo(tuple(sorted(run for run in self.runs if run >= 0)), state)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> "Memory":
        return cls(
            subject=state["subject"],
            read_to=state["read_to"],
            awaits=state["awaits"],
            window=tuple(state["window"]),
            learned=state["learned"],
            missed=state["missed"],
            anchors=tuple(Anchor(*anchor) for anchor in state["anchors"]),
            witness=Witness(*state["witness"]) if state["witness"] else None,
            usual={
                group: {signal: Tally(*tally) for signal, tally in tallies.items()}
                for group, tallies in state["usual"].items()
            },
            incidents={
                group: Incident(onset, signal, evidence, fall, tuple(against))
                for group, (onset, signal, evidence, fall, against) in state["incidents"].items()
            },
        )


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return str(value) if isinstance(value, Signal) else value
