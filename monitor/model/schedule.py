"""The clock, when monitors run, and when paging waits."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from typing import NamedTuple

from cronsim import CronSim

from monitor.model.alert import matches
from monitor.text import listed

Clock = Callable[[], datetime]


def utc_now() -> datetime:
    return datetime.now(UTC)


EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Every:
    """A schedule with slots at multiples of an interval, which restarts and replicas agree on."""

    interval: timedelta

    def latest(self, moment: datetime) -> datetime:
        """The last slot at or before `moment`."""
        return moment - (moment - EPOCH) % self.interval

    def after(self, moment: datetime) -> datetime:
        """The first slot after `moment`."""
        return self.latest(moment) + self.interval


@dataclass(frozen=True)
class Cron:
    """A schedule given by a classic five-field cron expression."""

    expression: str
    zone: tzinfo = UTC

    def latest(self, moment: datetime) -> datetime:
        slot = next(slot for slot in self._slots(moment, reverse=True) if slot <= moment)
        while (following := self.after(slot)) <= moment:
            slot = following
        return slot

    def after(self, moment: datetime) -> datetime:
        return next(slot for slot in self._slots(moment, reverse=False) if slot > moment)

    def _slots(self, start: datetime, *, reverse: bool) -> Iterator[datetime]:
        """In the hour that repeats each autumn, cronsim may begin on the wrong side of `start`."""
        slots = CronSim(self.expression, start.astimezone(self.zone), reverse=reverse)
        return (slot.astimezone(UTC) for slot in slots)


Schedule = Every | Cron


def slots_per_day(schedule: Schedule, now: datetime) -> float:
    """The mean over the coming week, or over as many slots as it is quick to count."""
    first = last = schedule.after(now)
    slots = 0
    while last - first < timedelta(weeks=1) and slots < 1000:
        slots, last = slots + 1, schedule.after(last)
    return slots * timedelta(days=1) / (last - first)


# A stored time this far ahead may be from another replica's clock. Beyond, ours was set back.
_CLOCK_SKEW = timedelta(seconds=5)


def slot_is_served(slot: datetime, last_slot: datetime | None, now: datetime) -> bool:
    """Whether the present slot has had its run. Of missed slots only the latest is made up."""
    return last_slot is not None and slot <= last_slot <= now + _CLOCK_SKEW


def wait_is_over(until: datetime, longest: timedelta, now: datetime) -> bool:
    """Whether `until` has come, or is so far off that the clock must have been set back."""
    return not now < until <= now + longest + _CLOCK_SKEW


@dataclass(frozen=True)
class Window:
    """A time in which paging waits, for the alerts whose labels match.

    It opens once at a moment, or at each slot of a cron expression. `all_monitors` says that
    `match` lists every monitor that its config had, and stands for later ones too. With an
    `incident`, it holds only that incident's alerts.
    """

    opens: datetime | Cron
    duration: timedelta
    match: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    reason: str = ""
    all_monitors: bool = False
    incident: str = ""

    @property
    def scope(self) -> str:
        """Which alerts it holds, such as `monitor help, rule recall@10`."""
        if self.incident:
            return f"incident {self.incident} of {self.match['monitor'][-1]}"
        parts = [f"{label} {listed(values, 5)}" for label, values in self.match.items()]
        return ", ".join(parts) or "every monitor"

    def applied_to(self, monitors: Sequence[str]) -> "Window":
        """As it holds for a config with these monitors. Another config's window stays as it is."""
        listed = self.match.get("monitor", ())
        if not self.all_monitors or set(listed).isdisjoint(monitors):
            return self
        covered = tuple(dict.fromkeys([*listed, *monitors]))
        return replace(self, match={**self.match, "monitor": covered})

    def covers(self, labels: Mapping[str, str], incident: str) -> bool:
        return self.incident in ("", incident) and matches(self.match, labels)

    def is_open(self, moment: datetime) -> bool:
        return self.open_until(moment) is not None

    def open_until(self, moment: datetime) -> datetime | None:
        """When it closes, if it is open at this moment."""
        start = self.opens.latest(moment) if isinstance(self.opens, Cron) else self.opens
        return start + self.duration if start <= moment < start + self.duration else None


class Trigger(StrEnum):
    """Why a run was made."""

    SCHEDULE = "schedule"
    RECHECK = "recheck"
    MANUAL = "manual"
    SPOT_CHECK = "spot_check"
    DEPLOY = "deploy"


@dataclass(frozen=True)
class RunRequest:
    """A run that a spot check or a deploy mark has asked for."""

    trigger: Trigger
    made_at: datetime


class Claim(NamedTuple):
    """A process's turn to run a monitor. Only a scheduled run has a slot.

    Any run serves the `request` that was waiting when it was claimed.
    """

    trigger: Trigger
    started_at: datetime
    slot: datetime | None = None
    request: RunRequest | None = None
