"""What the running daemons tell each other about their configs, in notes on leases.

In a rollout, replicas disagree about a monitor. The one that loaded its config last runs it, or
each would undo what the other did to its alerts.
"""

from datetime import datetime
from functools import lru_cache

from pydantic import BaseModel
from sqlalchemy import Connection

from monitor.alerting.conditions import BROKEN_KEY, possible_keys
from monitor.config.models import Config, Monitor
from monitor.cycle.fingerprint import fingerprint
from monitor.store import leases
from monitor.store.leases import LeaseOwner

# How the name of a lease owner begins if it is a command, not a daemon.
COMMAND_PREFIX = "command-"
_LEASE_PREFIX = "replica/"


class Replica(BaseModel):
    """A running daemon. Both mappings are by monitor name."""

    loaded_at: datetime
    fingerprints: dict[str, str]
    alert_keys: dict[str, set[str]]


def announce(
    connection: Connection, config: Config, owner: LeaseOwner, *, is_news: bool = True
) -> None:
    """Tell other processes what this daemon watches, for a lease's term."""
    name = _LEASE_PREFIX + owner.name
    if is_news or not leases.renew(connection, [name], owner):
        leases.clear_lapsed(connection, _LEASE_PREFIX, owner)
        replica = _describe(config)
        leases.take(connection, name, owner, replica.model_dump_json())


def _describe(config: Config) -> Replica:
    fingerprints = {monitor.name: fingerprint(monitor) for monitor in config.monitors}
    # A replica that still has a monitor's old name must not start it afresh.
    fingerprints |= dict.fromkeys(config.previous_names, "renamed")
    alert_keys = {monitor.name: possible_keys(monitor.rules) for monitor in config.monitors}
    for broken in config.broken:
        alert_keys.setdefault(broken.name, set()).add(BROKEN_KEY)
    return Replica(loaded_at=config.loaded_at, fingerprints=fingerprints, alert_keys=alert_keys)


def others(connection: Connection, owner: LeaseOwner, monitor: str) -> list[Replica]:
    """The other running daemons that have this monitor."""
    replicas = map(_parse, leases.live_notes(connection, _LEASE_PREFIX, owner))
    return [replica for replica in replicas if monitor in replica.fingerprints]


def alert_keys_of_others(connection: Connection, owner: LeaseOwner, monitor: str) -> set[str]:
    """The monitor's alerts that other daemons can raise, perhaps by rules that we lack."""
    replicas = map(_parse, leases.live_notes(connection, _LEASE_PREFIX, owner))
    return {key for other in replicas for key in other.alert_keys.get(monitor, ())}


def is_overruled(
    connection: Connection, owner: LeaseOwner, config: Config, monitor: Monitor
) -> bool:
    """Whether another version of the monitor is in force. A daemon's overrules a command's."""
    ours = fingerprint(monitor)
    versions = [
        (other.loaded_at, other.fingerprints[monitor.name])
        for other in others(connection, owner, monitor.name)
    ]
    if not is_command(owner):
        versions.append((config.loaded_at, ours))
    return bool(versions) and max(versions)[1] != ours


def is_command(owner: LeaseOwner) -> bool:
    return owner.name.startswith(COMMAND_PREFIX)


@lru_cache(maxsize=16)
def _parse(note: str) -> Replica:
    return Replica.model_validate_json(note)
