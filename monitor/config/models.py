"""A loaded config: what to watch and whom to tell, with every default applied."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from monitor.config.judge import JudgeSettings
from monitor.delivery.heartbeat import HeartbeatSettings
from monitor.delivery.senders.base import SenderSettings
from monitor.live_sources import LiveJudgments
from monitor.model.alert import AlertPolicy, Route
from monitor.model.errors import InputError, Problem
from monitor.model.judgments import FieldValue, Judgments, Query
from monitor.model.measure import COVERAGE, WORDS, Measure
from monitor.model.rule import Rule
from monitor.model.schedule import Schedule, Window, utc_now
from monitor.model.secrets import Secrets
from monitor.model.spot_check import SpotPlan
from monitor.replay import Stage
from monitor.retrievers.base import RetrieverSettings


@dataclass(frozen=True, eq=False)
class Monitor:
    """A retriever, its judged queries and its rules.

    `measures` include those that rules name, and the recall that goes with each precision. With
    `live` sources, `judgments` holds only those of its files until the sources have been read.
    """

    name: str
    schedule: Schedule
    judgments: Judgments
    stages: tuple[Stage, ...]
    measures: tuple[Measure, ...]
    rules: tuple[Rule, ...] = ()
    flags: Mapping[str, str] = field(default_factory=dict)  # expressions by name
    policy: AlertPolicy = field(default_factory=AlertPolicy)
    spot_check: SpotPlan | None = None
    judge: JudgeSettings | None = None
    recheck: timedelta = timedelta(minutes=2)
    deadline: timedelta = timedelta(minutes=5)
    judgment_files: tuple[Path, ...] = ()
    origins: frozenset[str] = frozenset()  # of the grades that no person gave
    live: LiveJudgments | None = None
    unrated: Judgments | None = None  # `judgments` without the stored ratings, if it has any
    source_faults: tuple[str, ...] = ()  # why its live sources could not be refreshed
    previous_names: tuple[str, ...] = ()
    file: Path = Path()
    position: int = field(default=0, compare=False)  # in its file's `monitors`
    judgments_format: str = field(default="", compare=False)
    # The file and line of each rule, by its key.
    rule_places: Mapping[str, tuple[Path, int]] = field(default_factory=dict, compare=False)

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.previous_names

    @property
    def folder(self) -> Path:
        """Where its relative paths start."""
        return self.file.parent

    @cached_property
    def sent_fields(self) -> frozenset[str]:
        """The fields of a query that shape its requests, such as a tenant."""
        sources = (s.settings for s in self.stages if isinstance(s.settings, RetrieverSettings))
        return frozenset(name for source in sources for name in source.query_fields())

    def sent_with(self, query: Query) -> dict[str, FieldValue]:
        """What tells this query from another with the same text."""
        return {name: value for name, value in query.fields.items() if name in self.sent_fields}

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
        """This monitor with its stages deep enough for these measures too, and with their flags."""
        depths = {stage.name: stage.depth for stage in self.stages}
        measures_text = {stage.name: stage.measures_text for stage in self.stages}
        flags = {stage.name: dict(stage.flags) for stage in self.stages}
        for measure in measures:
            if measure.kind in self.flags:
                flags[measure.stage][measure.kind] = self.flags[measure.kind]
            depths[measure.stage] = max(depths[measure.stage], measure.k or 0)
            measures_text[measure.stage] |= measure.kind in (COVERAGE, WORDS)
        # A derived stage can hold only what the request of its source asked for.
        for stage in reversed(self.stages):
            depths[stage.source] = max(depths[stage.source], depths[stage.name])
        stages = (
            stage._replace(
                depth=depths[stage.name],
                measures_text=measures_text[stage.name],
                flags=flags[stage.name],
            )
            for stage in self.stages
        )
        return replace(self, stages=tuple(stages))

    def retry_at(self, now: datetime) -> datetime:
        return min(now + self.recheck, self.schedule.after(now))

    def stale_at(self, last_run: datetime) -> datetime:
        """The moment by which two more runs should have been stored."""
        return self.schedule.after(self.schedule.after(last_run)) + self.deadline


class Receiver(NamedTuple):
    """Where alerts go. `file` is the config or the included file that has it."""

    route: Route
    settings: SenderSettings
    file: Path = Path()


class BrokenMonitor(NamedTuple):
    """A monitor that cannot be loaded or, if `file` is set, a whole included file.

    A file goes by its path. `running` says that its last good version is still in use.
    """

    name: str
    problems: tuple[Problem, ...]
    policy: AlertPolicy
    file: Path | None = None
    running: bool = False
    previous_names: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.previous_names


class UnsetVariable(NamedTuple):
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
    id: str = ""
    previous_ids: tuple[str, ...] = ()
    listen: tuple[str, int] = ("127.0.0.1", 9873)
    external_url: str | None = None
    password: str | None = field(default=None, repr=False)
    rater_password: str | None = field(default=None, repr=False)
    receivers: tuple[Receiver, ...] = ()
    maintenance: tuple[Window, ...] = ()
    heartbeat: HeartbeatSettings | None = None
    retention: timedelta | None = None
    secrets: Secrets = field(default_factory=Secrets)
    files: tuple[Path, ...] = ()
    warnings: tuple[Problem, ...] = ()
    loaded_at: datetime = field(default_factory=utc_now)
    unset_variables: tuple[UnsetVariable, ...] = ()
    include: tuple[Path, ...] = ()
    broken: tuple[BrokenMonitor, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Of every monitor, broken or not."""
        loaded = [monitor.name for monitor in self.monitors]
        return tuple(dict.fromkeys([*loaded, *(one.name for one in self.broken)]))

    @cached_property
    def previous_names(self) -> Mapping[str, str]:
        """Each monitor's name by the names that it had before."""
        return {old: monitor.name for monitor in self.monitors for old in monitor.previous_names}

    def problems(self, name: str | None = None) -> list[Problem]:
        """Why the monitor of this name, or any, is broken."""
        unknown = name not in self.names  # it may be in a file that could not be read
        concerned = (b for b in self.broken if name in (None, b.name) or (unknown and b.file))
        return list(dict.fromkeys(problem for one in concerned for problem in one.problems))

    def select(self, name: str | None) -> tuple[Monitor, ...]:
        """The monitor of this name, or all that are not broken."""
        chosen = tuple(monitor for monitor in self.monitors if name in (None, monitor.name))
        if not chosen:
            unknown = f"no monitor is named {name!r}; the config has {', '.join(self.names)}"
            raise InputError(*self.problems(name) or [Problem(unknown)])
        return chosen

    def one(self, name: str | None) -> Monitor:
        """The monitor of this name, which may be left out when there is only one."""
        chosen = self.select(name)
        if name is None and len(self.names) > 1:
            raise InputError(f"choose a monitor with --monitor: {', '.join(self.names)}")
        return chosen[0]
