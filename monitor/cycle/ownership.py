"""Which config a stored monitor belongs to, when several share a database.

Each monitor records the `id` of its config, and a config with another id is refused it. Two configs
can share an id by accident, so a monitor that a config lacks is left alone until it is overdue.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from os.path import relpath

from sqlalchemy import Connection

from monitor.config.models import Config, Monitor
from monitor.cycle import replicas
from monitor.cycle.fingerprint import retriever_fingerprint
from monitor.model.errors import InputError, Problem
from monitor.model.run import RunSummary
from monitor.model.schedule import EPOCH
from monitor.store import monitors
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import ConfigRecord, StoredMonitor
from monitor.store.rename import rename_monitor

# Time for a restart or a short outage, however often the monitor runs.
_OVERDUE_GRACE = timedelta(minutes=15)


def register(
    connection: Connection, config: Config, owner: LeaseOwner, *, rename: bool = True
) -> None:
    """Record the config as its monitors' own. Raises `InputError` if another has one of them."""
    refuse_if_foreign(connection, config, (one.name for one in config.broken if not one.file))
    for monitor in sorted(config.monitors, key=lambda monitor: monitor.name):  # one lock order
        refuse_if_foreign(connection, config, [monitor.name])
        # A daemon with a new retriever may be a rollout, so it starts and waits for the old one.
        may_wait = not replicas.is_command(owner)
        if not (may_wait and replicas.waits_for_retriever(connection, owner, monitor)):
            own(connection, config, owner, monitor, rename=rename)


def own(
    connection: Connection,
    config: Config,
    owner: LeaseOwner,
    monitor: Monitor,
    *,
    rename: bool = True,
) -> StoredMonitor:
    """Lock the monitor for this config. Raises `InputError` if it is another config's."""
    _follow_rename(connection, config, owner, monitor, rename=rename)
    stored = monitors.lock(connection, monitor.name)
    record = ConfigRecord(
        id=config.id,
        retriever=retriever_fingerprint(monitor),
        file=relpath(monitor.file, config.path.parent),
        retention=config.retention,
    )
    if record == stored.state.config:
        return stored
    _refuse_other_id(config, stored)
    replicas.refuse_other_retriever(connection, owner, monitor)
    if replicas.is_command(owner) and replicas.others(connection, owner, monitor.name):
        return stored  # the daemon's version of the config counts, and not a copy's in CI
    return monitors.save(connection, stored, replace(stored.state, config=record))


def own_broken(connection: Connection, config: Config, name: str) -> StoredMonitor:
    """Lock a monitor or a file that cannot be loaded, to store its alert."""
    stored = monitors.lock(connection, name)
    if stored.state.config and not any(one.file for one in config.broken if one.name == name):
        return stored
    return monitors.save(connection, stored, replace(stored.state, config=ConfigRecord(config.id)))


def refuse_if_foreign(connection: Connection, config: Config, names: Iterable[str]) -> None:
    """Raises `InputError` if a config with another id has one of these monitors."""
    for name in names:
        if stored := monitors.find(connection, name):
            _refuse_other_id(config, stored)


def _refuse_other_id(config: Config, stored: StoredMonitor) -> None:
    record = stored.state.config
    if record and record.id not in (config.id, *config.previous_ids):
        message = (
            f"the monitor `{stored.name}` in this database belongs to the config with the id "
            f"`{record.id}`, and this config's id is `{config.id}`. Give this monitor another "
            "`name`, or this config its own `database`. If this config replaces the other, add "
            f"`previous_ids: [{record.id}]`; if it is a copy, set `id: {record.id}`"
        )
        raise InputError(Problem(message, config.path))


def _follow_rename(
    connection: Connection, config: Config, owner: LeaseOwner, monitor: Monitor, *, rename: bool
) -> None:
    """A monitor that has not run yet takes over what the latest of its previous names stored."""
    found = [monitors.find(connection, name) for name in monitor.previous_names]
    runs = {one.state.latest.run_id: one for one in found if one and one.state.latest}
    present = monitors.find(connection, monitor.name) if runs else None
    if not runs or (present and present.state.latest):
        return
    previous = runs[max(runs)]
    _refuse_other_id(config, previous)
    if replicas.is_command(owner) and replicas.alert_keys_of_others(
        connection, owner, previous.name
    ):
        raise InputError(
            f"a daemon still runs `{monitor.name}` as `{previous.name}`, and would lose its "
            "history and alerts; give the daemon the new name first"
        )
    if rename:
        rename_monitor(connection, previous, monitor.name)


def overdue_at(monitor: Monitor, previous: RunSummary | None, now: datetime) -> datetime:
    """When a monitor that has just run counts as removed, unless it runs again.

    A crontab may call less often than the schedule says, so the gap since `previous` counts too.
    """
    gap = now - previous.started_at if previous else timedelta()
    return max(monitor.stale_at(now), now + 2 * gap) + _OVERDUE_GRACE


def mark_removed(connection: Connection, config: Config, names: Iterable[str]) -> None:
    """The daemon that ran these monitors has reloaded without them, so they are overdue at once."""
    for name in sorted(names):
        stored = monitors.find(connection, name, locking=True)
        if stored and stored.state.config and stored.state.config.id == config.id:
            monitors.save(connection, stored, replace(stored.state, overdue_at=EPOCH))


def ours(config: Config, stored: Iterable[StoredMonitor], now: datetime) -> list[StoredMonitor]:
    """This config's monitors: those that it has, loadable or not, and those removed from it."""
    names = {*config.names, *(name for one in config.broken for name in one.previous_names)}
    broken_files = {one.name for one in config.broken if one.file}

    def is_ours(monitor: StoredMonitor) -> bool:
        state = monitor.state
        if monitor.name in broken_files:
            return True  # its name is a path, which any config may have
        if state.config and state.config.id != config.id:
            return monitor.name in names and state.config.id in config.previous_ids
        if monitor.name in names or is_in_broken_file(config, monitor):
            return True
        if state.config is None or (monitor.name in config.previous_names and state.latest):
            return False  # the latter is about to be renamed
        return state.overdue_at is None or state.overdue_at <= now

    return list(filter(is_ours, stored))


def is_in_broken_file(config: Config, stored: StoredMonitor) -> bool:
    """Whether the monitor was last in one of the config's files that cannot be loaded now."""
    record = stored.state.config
    if record is None or record.id != config.id:
        return False
    files = (one.name for one in config.broken if one.file)
    return any(record.file == file or fnmatchcase(record.file, file) for file in files)
