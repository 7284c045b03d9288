"""What the running daemons tell each other about their configs, in notes on leases.

In a rollout, replicas disagree about a monitor. The one that loaded its config last runs it, or
each would undo what the other did to its alerts. A new retriever waits until no daemon has the old
one, as it may be no rollout at all, but staging beside production.
"""

from datetime import datetime
from functools import lru_cache

from pydantic import BaseModel
from sqlalchemy import Connection

from monitor.alerting.conditions import BROKEN_KEY, possible_keys
from monitor.config.models import Config, Monitor
from monitor.cycle.fingerprint import fingerprint, retriever_fingerprint
from monitor.model.errors import InputError
from monitor.store import leases, monitors
from monitor.store.leases import LeaseOwner

# How the name of a lease owner begins if it is a command, not a daemon.
COMMAND_PREFIX = "command-"
_LEASE_PREFIX = "replica/"


class Replica(BaseModel):
    """A running daemon. The mappings are by monitor name."""

    loaded_at: datetime
    fingerprints: dict[str, str]
    alert_keys: dict[str, set[str]]
    retrievers: dict[str, str]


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
    return Replica(
        loaded_at=config.loaded_at,
        fingerprints=fingerprints,
        alert_keys=alert_keys,
        retrievers={monitor.name: retriever_fingerprint(monitor) for monitor in config.monitors},
    )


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
    if not (rivals := others(connection, owner, monitor.name)):
        return False
    if waits_for_retriever(connection, owner, monitor):
        return True
    ours, retriever = fingerprint(monitor), retriever_fingerprint(monitor)
    versions = [
        (other.loaded_at, other.fingerprints[monitor.name])
        for other in rivals
        if other.retrievers.get(monitor.name, retriever) == retriever
    ]
    if not is_command(owner):
        versions.append((config.loaded_at, ours))
    return bool(versions) and max(versions)[1] != ours


def waits_for_retriever(connection: Connection, owner: LeaseOwner, monitor: Monitor) -> bool:
    """Whether the retriever that the monitor is stored with is another daemon's, and not ours."""
    rivals = others(connection, owner, monitor.name)
    theirs = {other.retrievers.get(monitor.name) for other in rivals}
    theirs -= {retriever_fingerprint(monitor), None}
    stored = monitors.find(connection, monitor.name) if theirs else None
    return bool(stored and stored.state.config and stored.state.config.retriever in theirs)


def refuse_other_retriever(connection: Connection, owner: LeaseOwner, monitor: Monitor) -> None:
    if waits_for_retriever(connection, owner, monitor):
        raise InputError(
            f"a daemon on this database runs `{monitor.name}` with another retriever. Stop that "
            "daemon, or give this monitor another `name`, or this config its own `database`"
        )


def is_command(owner: LeaseOwner) -> bool:
    return owner.name.startswith(COMMAND_PREFIX)


@lru_cache(maxsize=16)
def _parse(note: str) -> Replica:
    return Replica.model_validate_json(note)
