"""Who else uses the database: daemons with another config, and other config files."""

from collections import defaultdict
from collections.abc import Iterable

import orjson
from sqlalchemy import Connection

from monitor.alerting.conditions import possible_keys
from monitor.config.models import Config
from monitor.store import leases
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import StoredMonitor

_DAEMONS = "daemon/"


def announce(
    connection: Connection, config: Config, owner: LeaseOwner, *, is_news: bool = True
) -> None:
    """Tell other processes which alerts this daemon can raise, for a lease's term."""
    name = _DAEMONS + owner.name
    if is_news or not leases.renew(connection, [name], owner):
        keys = {monitor.name: sorted(possible_keys(monitor.rules)) for monitor in config.monitors}
        leases.take(connection, name, owner, orjson.dumps(keys).decode())


def watched_by_others(connection: Connection, owner: LeaseOwner) -> dict[str, set[str]]:
    """Alert keys by monitor. In a rollout, a replica may have rules that this config lacks."""
    watched: dict[str, set[str]] = defaultdict(set)
    for note in leases.live_notes(connection, _DAEMONS, owner):
        for monitor, keys in orjson.loads(note).items():
            watched[monitor].update(keys)
    return watched


def ours(config: Config, stored: Iterable[StoredMonitor]) -> list[StoredMonitor]:
    """This config's monitors, present and past. Others in its folder may share its database."""
    names = {monitor.name for monitor in config.monitors}
    return [
        monitor
        for monitor in stored
        if monitor.name in names
        or monitor.state.config_name == config.path.name
        or not (config.path.parent / monitor.state.config_name).is_file()
    ]
