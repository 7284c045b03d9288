"""The period that a page's charts cover: the one asked for, or one that suits the page."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.store.history import first_run_at
from monitor.text import time_left
from monitor.web.context import HttpError, RequestContext

RANGES = {
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "24h": timedelta(days=1),
    "7d": timedelta(days=7),
    "30d": timedelta(days=30),
}
_LONGEST_RANGE = max(RANGES.values())
_SHORTEST, _LONGEST = timedelta(seconds=10), timedelta(days=92)
_USUAL_RUNS = 300
_RUNS_BEFORE, _RUNS_AFTER = 36, 12


@dataclass(frozen=True)
class TimeRange:
    """A stretch of time."""

    start: datetime
    end: datetime

    @property
    def length(self) -> timedelta:
        return self.end - self.start


def requested_period(context: RequestContext, monitor: Monitor) -> TimeRange | None:
    """The period that `from` and `to`, or else `range`, ask for."""
    start, end, name = context.time("from"), context.time("to"), context.choice("range", RANGES)
    if not (start or end or name):
        return None
    end = end + time_left(context.params["to"]) if end else context.now
    start = start or end - (RANGES[name] if name else _usual_length(monitor, context.now))
    if start > end:
        raise HttpError(400, "`from` must be before `to`, which by default is now.")
    if end - start > _LONGEST:
        raise HttpError(400, f"`from` and `to` may be at most {_LONGEST.days} days apart.")
    return TimeRange(min(start, end - _SHORTEST), end)


def recent_period(
    connection: Connection, monitor: Monitor, monitor_id: int, now: datetime
) -> TimeRange:
    """A period that holds the last few hundred runs, or all that there are."""
    return _since_first_run(connection, monitor_id, now - _usual_length(monitor, now), now)


def period_around(
    connection: Connection, monitor: Monitor, monitor_id: int, during: TimeRange, now: datetime
) -> TimeRange:
    """A period that holds this one, with some runs before and after it."""
    step, lasted = _interval(monitor, during.start), max(during.length, timedelta(0))
    start = during.start - min(max(lasted, _RUNS_BEFORE * step), _LONGEST_RANGE / 2)
    end = min(during.end + max(lasted / 2, _RUNS_AFTER * step), now, start + _LONGEST_RANGE)
    return _since_first_run(connection, monitor_id, start, max(end, during.start))


def _usual_length(monitor: Monitor, now: datetime) -> timedelta:
    wanted = min(_USUAL_RUNS * _interval(monitor, now), _LONGEST_RANGE)
    return min(RANGES.values(), key=lambda length: abs(length - wanted))


def _interval(monitor: Monitor, near: datetime) -> timedelta:
    slot = monitor.schedule.after(near)
    return monitor.schedule.after(slot) - slot


def _since_first_run(
    connection: Connection, monitor_id: int, start: datetime, end: datetime
) -> TimeRange:
    first = first_run_at(connection, monitor_id) or start
    return TimeRange(min(max(first, start), end - _SHORTEST), end)
