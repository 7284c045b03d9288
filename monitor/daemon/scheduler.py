"""Waking each monitor at its slots."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from monitor.model.schedule import Schedule


class _SlotTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron numbers weekdays from Monday, and its intervals drift by restarts."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._schedule.after(max(previous_fire_time or now, now))


class Scheduler:
    def __init__(self) -> None:
        defaults = {"misfire_grace_time": None, "coalesce": True}
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults=defaults)
        self._scheduler.start()

    def add(self, name: str, schedule: Schedule, wake: Callable[[], Awaitable[None]]) -> None:
        self._scheduler.add_job(wake, _SlotTrigger(schedule), id=name, replace_existing=True)

    def remove(self, name: str) -> None:
        self._scheduler.remove_job(name)

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)
