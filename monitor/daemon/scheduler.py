"""The daemon's one scheduler: every run, retry and chore starts as an APScheduler job."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.date import DateTrigger

from monitor.model.schedule import Clock, Every, Schedule, utc_now

Work = Callable[[], Awaitable[None]]

# A smaller step delays one job by as much, and needs no repair.
_CLOCK_STEP_SECONDS = 1.0


class Scheduler:
    """Named jobs. One that is still at work when its time comes again is left to finish.

    `on_clock_step` is called, with the seconds gained, when the clock was set back or forward.
    """

    def __init__(self, clock: Clock, on_clock_step: Callable[[float], None]) -> None:
        self._clock = clock
        self._on_clock_step = on_clock_step
        self._offset = self._clock_offset()
        self._tasks: dict[str, asyncio.Future[None]] = {}
        self._stopped = False
        self._jobs = _ClockAwareScheduler(self.check_clock)

    def start(self) -> None:
        self._jobs.start()

    async def stop(self) -> None:
        self._stopped = True
        self._jobs.shutdown(wait=False)
        await self.cancel(*self._tasks)

    async def cancel(self, *names: str) -> None:
        """Remove these jobs, and end any work that they have in progress."""
        for name in names:
            self.remove(name)
        tasks = [self._tasks.pop(name) for name in names if name in self._tasks]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def at_slots(self, name: str, schedule: Schedule, work: Work) -> None:
        self._add(name, _SlotTrigger(schedule), work)

    def every(self, name: str, seconds: float, work: Work) -> None:
        """At once, and then at this interval."""
        self.at_slots(name, Every(timedelta(seconds=seconds)), work)
        self._jobs.modify_job(name, next_run_time=utc_now())

    def once(self, name: str, moment: datetime, work: Work) -> None:
        """Replaces any job of this name that still waits."""
        self._add(name, DateTrigger(utc_now() + (moment - self._clock()), UTC), work)

    def remove(self, name: str) -> None:
        with suppress(JobLookupError):
            self._jobs.remove_job(name)

    def _add(self, name: str, trigger: BaseTrigger, work: Work) -> None:
        if not self._stopped:
            self._jobs.add_job(self._begin, trigger, (name, work), id=name, replace_existing=True)

    async def _begin(self, name: str, work: Work) -> None:
        """In a task of our own, as APScheduler cannot wait for its tasks when it shuts down."""
        if not self._stopped and (name not in self._tasks or self._tasks[name].done()):
            self._tasks[name] = asyncio.ensure_future(work())

    def _clock_offset(self) -> float:
        return self._clock().timestamp() - time.monotonic()

    def check_clock(self) -> None:
        """Act on a step of the clock now, and not only when the next job is due."""
        before, self._offset = self._offset, self._clock_offset()
        if abs(self._offset - before) < _CLOCK_STEP_SECONDS or self._stopped:
            return
        for job in self._jobs.get_jobs():
            if isinstance(job.trigger, _SlotTrigger):
                job.reschedule(job.trigger)
        self._on_clock_step(self._offset - before)


class _ClockAwareScheduler(AsyncIOScheduler):  # type: ignore[misc]
    """APScheduler keeps fire times by the wall clock, and would wait out one that is set back."""

    def __init__(self, check_clock: Callable[[], None]) -> None:
        # A job only starts a task, so it cannot pile up; but it must never be skipped.
        defaults = {"misfire_grace_time": None, "coalesce": True, "max_instances": 100}
        super().__init__(timezone=UTC, job_defaults=defaults)
        self._check_clock = check_clock

    def wakeup(self) -> None:
        self._check_clock()
        super().wakeup()


class _SlotTrigger(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own cron numbers weekdays from Monday, and its intervals drift by restarts."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._schedule.after(max(previous_fire_time or now, now))
