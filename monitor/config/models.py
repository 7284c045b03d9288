"""A loaded config: what to watch and whom to tell, with every default applied."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from monitor.model.alert import AlertPolicy, Route
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import Judgments
from monitor.model.rule import Measure, Rule
from monitor.model.schedule import Schedule, Window, utc_now
from monitor.model.secrets import Secrets

if TYPE_CHECKING:
    from monitor.delivery.heartbeat import HeartbeatSettings
    from monitor.delivery.senders.base import SenderSettings
    from monitor.replay import Stage


@dataclass(frozen=True, eq=False)
class Monitor:
    """A retriever, its judged queries and its rules.

    `measures` include those that rules name, and the recall that goes with each precision.
    """

    name: str
    schedule: Schedule
    judgments: Judgments
    stages: tuple[Stage, ...]
    measures: tuple[Measure, ...]
    rules: tuple[Rule, ...] = ()
    policy: AlertPolicy = field(default_factory=AlertPolicy)
    recheck: timedelta = timedelta(minutes=2)
    deadline: timedelta = timedelta(minutes=5)
    judgment_files: tuple[Path, ...] = ()
    folder: Path = Path()  # where its relative paths start

    def depth(self, stage: str) -> int:
        """How many hits a stage is asked for."""
        depths = {each.name: each.depth for each in self.stages}
        if stage not in depths:
            names = ", ".join(filter(None, depths))
            earlier = f"its earlier stages are {names}, and " if names else ""
            raise InputError(
                f"{self.name} has no earlier stage named {stage!r}; "
                f"{earlier}the last stage goes without a name"
            )
        return depths[stage]

    def deepened(self, measures: Iterable[Measure]) -> Monitor:
        """This monitor with its stages deep enough for these measures too."""
        depths = {stage.name: stage.depth for stage in self.stages}
        for measure in measures:
            depths[measure.stage] = max(depths[measure.stage], measure.k or 0)
        # A derived stage can hold only what the request of its source asked for.
        for stage in reversed(self.stages):
            depths[stage.source] = max(depths[stage.source], depths[stage.name])
        return replace(self, stages=tuple(replace(s, depth=depths[s.name]) for s in self.stages))

    def retry_at(self, now: datetime) -> datetime:
        return min(now + self.recheck, self.schedule.after(now))

    def stale_at(self, last_run: datetime) -> datetime:
        """The moment by which two more runs should have been stored."""
        return self.schedule.after(self.schedule.after(last_run)) + self.deadline


@dataclass(frozen=True)
class Receiver:
    route: Route
    settings: SenderSettings


@dataclass(frozen=True)
class UnsetVariable:
    """A `${NAME}` that has no value. `location` is the chain of keys that leads to it."""

    name: str
    path: Path
    line: int
    location: tuple[str | int, ...]


@dataclass(frozen=True, eq=False)
class Config:
    """A loaded config. `files` are all that were read, so that a change to any can reload."""

    path: Path
    monitors: tuple[Monitor, ...]
    database: str = field(repr=False)
    listen: tuple[str, int] = ("127.0.0.1", 9873)
    external_url: str | None = None
    password: str | None = field(default=None, repr=False)
    receivers: tuple[Receiver, ...] = ()
    maintenance: tuple[Window, ...] = ()
    heartbeat: HeartbeatSettings | None = None
    retention: timedelta | None = None
    secrets: Secrets = field(default_factory=Secrets)
    files: tuple[Path, ...] = ()
    warnings: tuple[Problem, ...] = ()
    loaded_at: datetime = field(default_factory=utc_now)
    unset_variables: tuple[UnsetVariable, ...] = ()

    def select(self, name: str | None) -> tuple[Monitor, ...]:
        """The monitor of this name, or all of them."""
        chosen = tuple(monitor for monitor in self.monitors if name in (None, monitor.name))
        if not chosen:
            raise InputError(f"no monitor is named {name!r}; the config has {self._names}")
        return chosen

    def one(self, name: str | None) -> Monitor:
        """The monitor of this name, which may be left out when there is only one."""
        chosen, *others = self.select(name)
        if others:
            raise InputError(f"choose a monitor with --monitor: {self._names}")
        return chosen

    @property
    def _names(self) -> str:
        return ", ".join(monitor.name for monitor in self.monitors)
