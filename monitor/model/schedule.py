"""When monitors run, and when paging waits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo

from cronsim import CronSim

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Every:
    """Slots at whole multiples of an interval, so that restarts and replicas agree on them."""

    interval: timedelta

    def latest(self, moment: datetime) -> datetime:
        """The last slot at or before `moment`."""
        return moment - (moment - EPOCH) % self.interval

    def after(self, moment: datetime) -> datetime:
        """The first slot after `moment`."""
        return self.latest(moment) + self.interval


@dataclass(frozen=True)
class Cron:
    """Slots by a classic five-field cron expression."""

    expression: str
    zone: tzinfo = UTC

    def latest(self, moment: datetime) -> datetime:
        # cronsim searches strictly before its start, in whole seconds.
        start = (moment + timedelta(seconds=1)).astimezone(self.zone)
        return next(CronSim(self.expression, start, reverse=True)).astimezone(UTC)

    def after(self, moment: datetime) -> datetime:
        return next(CronSim(self.expression, moment.astimezone(self.zone))).astimezone(UTC)


Schedule = Every | Cron


@dataclass(frozen=True)
class Window:
    """A time in which paging waits, for the alerts whose labels match.

    It opens once at a moment, or at each slot of a cron expression.
    """

    opens: datetime | Cron
    duration: timedelta
    match: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    reason: str = ""

    def is_open(self, moment: datetime) -> bool:
        start = self.opens.latest(moment) if isinstance(self.opens, Cron) else self.opens
        return start <= moment < start + self.duration
