"""When a monitor is due, and when its last run stops speaking for the present."""

from collections.abc import Container
from datetime import datetime

from monitor.config.models import Monitor
from monitor.model.run import RunStart, Trigger


def due_run(
    monitor: Monitor, served: Container[datetime | None], recheck_at: datetime | None, now: datetime
) -> RunStart | None:
    """The run that should start now. Of missed slots only the latest is made up."""
    slot = monitor.schedule.latest(now)
    # Not "later than the last": one run under a clock far ahead would stop all that follow.
    if slot not in served:
        return RunStart(Trigger.SCHEDULE, now, slot)
    if recheck_at is not None and recheck_at <= now:
        return RunStart(Trigger.RECHECK, now)
    return None


def retry_at(monitor: Monitor, now: datetime) -> datetime:
    return min(now + monitor.recheck, monitor.schedule.after(now))


def stale_at(monitor: Monitor, last_run: datetime) -> datetime:
    """The moment by which two more runs should have been stored."""
    return monitor.schedule.after(monitor.schedule.after(last_run)) + monitor.deadline
