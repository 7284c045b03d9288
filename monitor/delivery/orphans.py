"""Orphaned messages: those for a destination that this config does not have.

Another process may have it, such as a replica in a rollout, so they wait. Two things end the wait.
An alert that fired and resolved without reaching the destination goes to the receiver that now has
its name, as when a mistyped URL is corrected. A resolve that nobody sends is given up after a day.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from monitor.model.alert import Alert, Notification, Reason, Route, matches
from monitor.store import leases, monitors, outbox
from monitor.store.leases import LeaseOwner

log = logging.getLogger(__name__)

# Long enough to outlast a rollout or a night, and to put a receiver back.
LONGEST_WAIT = timedelta(days=1)
# By then Alertmanager has ended the alert itself, as nobody renewed it.
_LONGEST_WAIT_FOR_ALERTMANAGER = timedelta(minutes=10)

Messages = dict[int, Notification]


def lease_name(destination: str) -> str:
    return f"receiver/{destination}"


def by_firing(waiting: Mapping[int, Notification]) -> list[Messages]:
    """The messages, grouped by their destination and the firing that they are about."""
    groups: dict[object, Messages] = defaultdict(dict)
    for message_id, message in waiting.items():
        groups[message.subject, message.destination][message_id] = message
    return list(groups.values())


def is_orphaned(destination: str, routes: Sequence[Route]) -> bool:
    return not any(route.reaches(destination) for route in routes)


def settle_orphans(
    connection: Connection,
    routes: Sequence[Route],
    monitor_names: Collection[str],
    owner: LeaseOwner,
    now: datetime,
) -> dict[str, int]:
    """Hand over or give up these monitors' orphans. Gives the resolves left, by receiver."""
    left: Counter[str] = Counter()
    by_name = {route.receiver: route for route in routes}
    orphans = outbox.pending(connection, monitor_names, lambda to: is_orphaned(to, routes))
    for messages in by_firing(orphans):
        first, last = messages[min(messages)], messages[max(messages)]
        alert = last.alert
        if alert.ends_at is None:
            continue
        is_alertmanager = last.destination.startswith("alertmanager:")
        longest = _LONGEST_WAIT_FOR_ALERTMANAGER if is_alertmanager else LONGEST_WAIT
        if first.reason is Reason.FIRED and last.receiver in by_name:
            # The lease shows that no other process is sending the firing just now.
            if leases.take(connection, lease_name(last.destination), owner):
                _hand_over(connection, messages, by_name[last.receiver], now)
                leases.release(connection, lease_name(last.destination), owner)
        elif now - alert.ends_at > longest:
            outbox.finish(connection, messages.keys(), now)
            about = {"receiver": last.receiver, "alert": alert.labels}
            log.error("gave up on a resolve for a receiver that left the config", extra=about)
        else:
            left[last.receiver] += 1
    return dict(left)


def log_orphans(resolves: Mapping[str, int]) -> None:
    for receiver, count in resolves.items():
        log.warning(
            "resolves wait for a destination of %s that is not in this config",
            receiver,
            extra={"receiver": receiver, "resolves": count},
        )


def _hand_over(connection: Connection, messages: Messages, route: Route, now: datetime) -> None:
    resolve_id = max(messages)
    resolve = messages[resolve_id]
    alert = resolve.alert
    has_had_it = any(
        route.reaches(other.destination) and _about(other) == _about(resolve)
        for other in outbox.written_with(connection, resolve_id)
    )
    # A late resolve would close the new firing.
    if has_had_it or _fires_again(connection, alert) or not matches(route.match, alert.labels):
        outbox.finish(connection, messages.keys(), now)
    else:
        outbox.readdress(connection, messages, route)


def _about(message: Notification) -> object:
    return message.incident or message.alert.firing_id


def _fires_again(connection: Connection, alert: Alert) -> bool:
    stored = monitors.find(connection, alert.labels["monitor"])
    return stored is not None and any(a.labels == alert.labels for a in stored.state.firing)
