"""Which config a stored monitor belongs to, when several share a database.

A config has no id, and may be moved, copied to replicas and CI, or edited. So each monitor records
the config that last ran it, and another config is taken for that one unless the two plainly differ.
"""

import os
import re
import socket
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from weakref import WeakKeyDictionary

from sqlalchemy import Connection

from monitor.config.models import Config, Monitor
from monitor.cycle import replicas
from monitor.cycle.fingerprint import retriever_fingerprint
from monitor.model.alert import short_hash
from monitor.model.errors import InputError, Problem
from monitor.store import monitors
from monitor.store.content import digest
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import ConfigRecord, StoredMonitor
from monitor.store.rename import rename_monitor

# A record is saved with every run, so its lists are samples.
_MOST_LISTED = 8
_NAME = re.compile(r"""\bname["']?\s*:\s*["']?(\$\{|[^"'\s,}]+)""")

_records: WeakKeyDictionary[Config, dict[str, ConfigRecord]] = WeakKeyDictionary()


def register(
    connection: Connection, config: Config, owner: LeaseOwner, *, rename: bool = True
) -> None:
    """Record the config as its monitors' own. Raises `InputError` if another has one of them."""
    for monitor in sorted(config.monitors, key=lambda monitor: monitor.name):  # one lock order
        own(connection, config, owner, monitor, rename=rename)
    for name in (one.name for one in config.broken if not (one.file or one.running)):
        old, new = _recorded(monitors.find(connection, name), config), _shared_record(config)
        if old and not _is_same_file(old, new):
            # Its retriever is not known, so only the file and the receivers can tell.
            is_running = bool(replicas.others(connection, owner, name))
            _refuse_if_different(name, old, new, is_running=is_running, is_command=False)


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
    old, new = _recorded(stored, config), _describe(config)[monitor.name]
    if old is not None:
        if (old.path, old.host, old.retriever) != (new.path, new.host, new.retriever):
            is_running = bool(replicas.others(connection, owner, monitor.name))
            is_command = replicas.is_command(owner)
            _refuse_if_different(
                monitor.name, old, new, is_running=is_running, is_command=is_command
            )
            if is_command and (is_running or _is_copy(monitor.name, old, new)):
                return stored
            if is_running and replicas.waits_for_retriever(connection, owner, monitor):
                return stored
        new = replace(new, replicas=_replica_paths(old, new))
    if new == stored.state.config:
        return stored
    return monitors.save(connection, stored, replace(stored.state, config=new))


def own_broken(connection: Connection, config: Config, name: str) -> StoredMonitor:
    """Lock a monitor that cannot be loaded. If it is new, it becomes this config's."""
    stored = monitors.lock(connection, name)
    if stored.state.config:
        return stored
    return monitors.save(connection, stored, replace(stored.state, config=_shared_record(config)))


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
    old, new = _recorded(previous, config), _describe(config)[monitor.name]
    if old and not _is_same_file(old, new):
        _refuse_if_different(previous.name, old, new, is_running=False, is_command=False)
    if replicas.is_command(owner) and replicas.alert_keys_of_others(
        connection, owner, previous.name
    ):
        raise InputError(
            f"a daemon still runs `{monitor.name}` as `{previous.name}`, and would lose its "
            "history and alerts; give the daemon the new name first"
        )
    if rename:
        rename_monitor(connection, previous, monitor.name)


def refuse_if_foreign(connection: Connection, config: Config, names: Iterable[str]) -> None:
    """For commands that may lack the retriever's variables, so only a file at hand tells."""
    for name in names:
        old, new = _recorded(monitors.find(connection, name), config), _describe(config).get(name)
        if old and new and not _is_same_file(old, new) and _still_has(old, name):
            _refuse_if_different(name, old, new, is_running=False, is_command=True)


def ours(config: Config, stored: Iterable[StoredMonitor]) -> list[StoredMonitor]:
    """This config's monitors, present and past."""
    names = set(config.names)
    return [
        one
        for one in stored
        if one.name in names or (not _awaits_rename(config, one) and _was_removed_from(config, one))
    ]


def _awaits_rename(config: Config, stored: StoredMonitor) -> bool:
    return stored.name in config.previous_names and stored.state.latest is not None


def prunable(connection: Connection, config: Config, owner: LeaseOwner) -> list[str]:
    """The monitors that this config's `retention` applies to."""
    names = {monitor.name for monitor in config.monitors}
    return [
        one.name
        for one in ours(config, monitors.find_all(connection).values())
        if one.name in names or not replicas.others(connection, owner, one.name)
    ]


def _refuse_if_different(
    name: str, old: ConfigRecord, new: ConfigRecord, *, is_running: bool, is_command: bool
) -> None:
    other_retriever = old.retriever not in (new.retriever, "")
    other_receivers = bool(old.destinations and new.destinations) and not _share_receiver(old, new)
    if _is_same_file(old, new):
        # It is run with other variables, or this is another container with the same host name.
        conflict = is_running and other_retriever and other_receivers
        if_replaced = "stop its daemon first"
    elif _still_has(old, name) and old.path != new.path:
        # Release 0.1 did not record the retriever, so nothing shows that the two agree.
        differs = other_retriever or other_receivers or not old.retriever
        conflict = differs and new.path not in old.replicas
        if_replaced = "remove that file"
    elif old.host == new.host:
        return  # the file has moved, or the monitor has moved out of it
    elif Path(old.path).name != Path(new.path).name:
        conflict = other_retriever or (other_receivers and is_running)
        if_replaced = "stop it, and run this one once with the old retriever or the old file name"
    else:
        # One change at a time is a rollout.
        conflict = is_running and other_retriever and (other_receivers or is_command)
        if_replaced = "stop its daemon first"
    if conflict:
        difference = "other receivers" if other_receivers else "another retriever"
        is_known = other_receivers or (other_retriever and new.retriever)
        message = (
            f"the monitor `{name}` in this database belongs to {old.path} on {old.host}"
            + (f", which has {difference}" if is_known else "")
            + ". The two would mix their runs and resolve each other's alerts. Give this monitor "
            f"another `name`, or this config its own `database`. If it replaces the other config, "
            f"{if_replaced}"
        )
        raise InputError(Problem(message, Path(new.path)))


def _was_removed_from(config: Config, stored: StoredMonitor) -> bool:
    """Whether a monitor that the config lacks was once in it."""
    old, records = _recorded(stored, config), _describe(config)
    if old is None or not records:
        return False
    new, old_path, path = next(iter(records.values())), Path(old.path), config.path.absolute()
    same_receivers = _share_receiver(old, new) or not old.destinations
    same_monitors = not records.keys().isdisjoint(old.monitors)
    maybe_renamed = old_path.name == path.name and any(
        old.retriever == one.retriever or old.judgments == one.judgments for one in records.values()
    )
    # Release 0.1 recorded only the file's name, which a config elsewhere may have too.
    has_host = bool(stored.state.config and stored.state.config.host)
    is_placed = has_host or config.database.startswith("sqlite")
    if _is_same_file(old, new):
        return same_monitors or maybe_renamed or (is_placed and same_receivers)
    if _still_has(old, stored.name):
        return False
    if is_placed and old.host == new.host and old_path.parent == path.parent:
        return not any(_may_name(file, stored.name) for file in path.parent.glob("*.y*ml"))
    # It last ran on another host or path, as it does whenever a pod is replaced.
    return same_receivers and (same_monitors or maybe_renamed)


def _describe(config: Config) -> dict[str, ConfigRecord]:
    """The record that each of the config's monitors should have."""
    if config not in _records:
        shared = _shared_record(config)
        _records[config] = {
            m.name: replace(
                shared,
                retriever=retriever_fingerprint(m),
                judgments=digest(m.judgments),
                included_file="" if m.file == config.path else str(m.file.absolute()),
            )
            for m in config.monitors
        }
    return _records[config]


def _shared_record(config: Config) -> ConfigRecord:
    return ConfigRecord(
        # Not resolved: a ConfigMap's link points somewhere new after each update.
        path=str(config.path.absolute()),
        host=socket.gethostname(),
        destinations=tuple(sorted(receiver.route.destination for receiver in config.receivers)),
        monitors=tuple(sorted(config.names, key=short_hash)[:_MOST_LISTED]),
    )


def _recorded(stored: StoredMonitor | None, config: Config) -> ConfigRecord | None:
    """Its config. Release 0.1 recorded a file's name alone, which is taken to lie beside ours."""
    record = stored.state.config if stored else None
    if record is None or record.host:
        return record
    path = config.path.absolute().parent / record.path
    return replace(record, path=str(path), host=socket.gethostname())


def _is_same_file(old: ConfigRecord, new: ConfigRecord) -> bool:
    return old.host == new.host and Path(old.path).resolve() == Path(new.path).resolve()


def _is_copy(name: str, old: ConfigRecord, new: ConfigRecord) -> bool:
    """Whether the recorded config outranks this one, as it does a copy in CI."""
    lacks_receivers = bool(old.destinations and not new.destinations)
    return lacks_receivers or (old.path != new.path and _still_has(old, name))


def _replica_paths(old: ConfigRecord, new: ConfigRecord) -> tuple[str, ...]:
    """Files that have agreed on the monitor may differ for a while, as a rollout edits them."""
    old_path, new_path = Path(old.path), Path(new.path)
    is_replica = old_path.name == new_path.name and old_path != new_path
    paths = [*old.replicas, *([old.path, new.path] if is_replica else [])]
    return tuple(dict.fromkeys(paths))[-_MOST_LISTED:]


def _share_receiver(old: ConfigRecord, new: ConfigRecord) -> bool:
    return not set(old.destinations).isdisjoint(new.destinations)


def _still_has(record: ConfigRecord, monitor: str) -> bool:
    """Whether the recorded config is on this host, and may still have the monitor."""
    if record.included_file:
        return os.path.exists(record.path) and _may_name(Path(record.included_file), monitor)  # noqa: PTH110
    return _may_name(Path(record.path), monitor)


def _may_name(path: Path, monitor: str) -> bool:
    """Whether the file is on this host and may name the monitor. It need not load from here."""
    try:
        status = path.stat()
        names = _names_in(path, status.st_mtime_ns, status.st_size)
    except OSError as error:
        return isinstance(error, PermissionError)
    return monitor in names or "${" in names


@lru_cache(maxsize=64)
def _names_in(path: Path, *_version: int) -> frozenset[str]:
    return frozenset(_NAME.findall(path.read_text(errors="replace")))
