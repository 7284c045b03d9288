"""Incidents: the alerts of one fault, with when it began and the deploy before that."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from monitor.model.alert import Alert
from monitor.model.cause import Cause, Onset
from monitor.text import format_duration, format_time, truncate

# How long after a run to look for an incident that began with it.
FIRES_WITHIN = timedelta(days=7)
# The queries that a diagnosis covers: those that meet any of these `where`s, or all if it is empty.
Coverage = tuple[Mapping[str, tuple[str, ...]], ...]


@dataclass(frozen=True)
class Deploy:
    """A marked deploy. Without `monitor`, it concerns them all."""

    deployed_at: datetime
    label: str
    monitor: str | None = None


@dataclass(frozen=True)
class Acceptance:
    """A use of `accept`: the run became the normal of `subjects`, its rules or its judgments."""

    accepted_at: datetime
    run_id: int
    subjects: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Fault:
    """What the rules that one change breached have in common. They share one diagnosis.

    Its latest diagnosis found `cause`, by comparing with `baseline_run` on `measure`, over the
    queries in `covers`. Latency rules share faults only with each other. If a `further` fault
    has come while this one stood, the diagnosis is of that one, against the run just before it.
    """

    id: str
    began: Onset
    cause: Cause | None = None
    is_latency: bool = False
    baseline_run: int | None = None
    measure: str | None = None
    covers: Coverage = ()
    further: Onset | None = None


@dataclass(frozen=True)
class Firing:
    """One firing of an alert, in the words that it fired with.

    `run_id` fired it, and `resolution` is the summary that it resolved with. `began_at` is when
    its fault began, and `deploy` the last one shortly before. A breach has a `rule_key`, which
    follows edits. Its fault's diagnosis compared `run_id` with `baseline_run` on `measure`, over
    the queries in `covers`. `recovered_at` is the first of the good runs that resolved it.
    `stated` is a cause that the rule itself knew, which two runs alone cannot show.
    """

    id: str
    alert: Alert
    run_id: int
    began_at: datetime
    deploy: Deploy | None = None
    baseline_run: int | None = None
    measure: str | None = None
    covers: Coverage = ()
    resolution: str = ""
    rule_key: str | None = None
    recovered_at: datetime | None = None
    stated: Cause | None = None


@dataclass(frozen=True)
class Incident:
    """The firings that share a fault, oldest first. A rule whose severity is edited has several."""

    id: str
    monitor: str
    firings: tuple[Firing, ...]

    @property
    def lead(self) -> Firing:
        """The first of its most severe firings, whose words and diagnosis stand for all."""
        return min(self.firings, key=lambda firing: firing.alert.severity_rank)

    @property
    def alert(self) -> Alert:
        """The lead's alert, from the first firing to the last resolve."""
        ends = [firing.alert.ends_at for firing in self.firings]
        ends_at = max(filter(None, ends)) if all(ends) else None
        return replace(self.lead.alert, starts_at=self.firings[0].alert.starts_at, ends_at=ends_at)

    @property
    def resolution(self) -> str:
        """The summary of the resolve that ended it, or nothing while it is open."""
        ended_at = self.alert.ends_at
        last = [firing for firing in self.firings if ended_at and firing.alert.ends_at == ended_at]
        return min(last, key=lambda firing: firing.alert.severity_rank).resolution if last else ""

    @property
    def began_at(self) -> datetime:
        return self._earliest.began_at

    @property
    def recovered_at(self) -> datetime | None:
        """When its fault ended. The alert waits for more good runs, and so resolves later."""
        ends = (firing.recovered_at or firing.alert.ends_at for firing in self.firings)
        return max(filter(None, ends)) if self.alert.ends_at else None

    @property
    def deploy(self) -> Deploy | None:
        """The last deploy before it began, unless that was long before."""
        return self._earliest.deploy

    @property
    def rules(self) -> tuple[Firing, ...]:
        """The latest firing of each rule, most severe first."""
        latest = {firing.rule_key or firing.id: firing for firing in self.firings}
        return tuple(sorted(latest.values(), key=lambda firing: firing.alert.severity_rank))

    @property
    def _earliest(self) -> Firing:
        return min(self.firings, key=lambda firing: firing.began_at)


def describe_coverage(covers: Coverage) -> list[str]:
    """Each part in words, such as `template=how-to|policy, lang=de`."""
    return [
        ", ".join(f"{field}={'|'.join(values)}" for field, values in where.items())
        for where in covers
    ]


def describe_deploy(deploy: Deploy, began_at: datetime) -> str:
    earlier = format_duration(began_at - deploy.deployed_at)
    return (
        f"Last deploy before it began: {truncate(deploy.label)}, {earlier} earlier "
        f"({format_time(deploy.deployed_at)})."
    )
