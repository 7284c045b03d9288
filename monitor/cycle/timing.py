"""When a spot check is due, when a monitor goes stale, and the run that follows a deploy."""

from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.model.incident import Deploy
from monitor.model.schedule import RunRequest, Trigger, slot_is_served
from monitor.store import monitors
from monitor.store.monitors import MonitorState

_SHORTEST_RUN = timedelta(seconds=30)


def next_spot_check(monitor: Monitor, state: MonitorState, now: datetime) -> datetime | None:
    """A run takes the place of the spot check in its slot. There is none before the first run."""
    if not (monitor.spot_check and state.latest):
        return None
    schedule = monitor.spot_check.schedule
    is_served = any(slot_is_served(schedule.latest(now), at, now) for at in _last_asked(state))
    return schedule.after(now) if is_served else now


def stale_at(monitor: Monitor, state: MonitorState, now: datetime) -> datetime:
    """When a monitor that has run goes stale, unless its runs and its spot checks go on."""
    assert state.latest is not None
    # A time from before the clock was set back must not count as fresh for that long.
    by_runs = monitor.stale_at(min(state.latest.started_at, now))
    if not monitor.spot_check:
        return by_runs
    # Two checks may be missed, and none is made while a run is under way.
    run_time = max(timedelta(seconds=state.latest.duration), _SHORTEST_RUN)
    allowed = 3 * monitor.spot_check.schedule.interval + 2 * run_time
    return min(by_runs, min(max(_last_asked(state)), now) + allowed)


def checks_lapsed_at(monitor: Monitor, state: MonitorState, now: datetime) -> datetime | None:
    """Since when a monitor with spot checks has not been watched, if it is not."""
    if monitor.spot_check and state.latest and (at := stale_at(monitor, state, now)) < now:
        return at
    return None


def ask_for_run(connection: Connection, name: str, deploy: Deploy) -> None:
    """Ask for a run, unless one has started since the deploy. Requests that wait count as one."""
    stored = monitors.find(connection, name, locking=True)
    if stored and not (stored.state.latest and stored.state.latest.started_at > deploy.deployed_at):
        wanted = RunRequest(Trigger.DEPLOY, deploy.deployed_at)
        monitors.save(connection, stored, replace(stored.state, wanted=wanted))


def _last_asked(state: MonitorState) -> list[datetime]:
    return [one.started_at for one in (state.latest, state.spot_check) if one]
