"""Where the alert step meets the store."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.renames import renames
from monitor.alerting.state_machine import AlertStep, Routing
from monitor.config.models import Config
from monitor.model.schedule import Window
from monitor.store import incidents, outbox, silences
from monitor.store.monitors import MonitorState, StoredMonitor


def routing_for(config: Config, silenced: Iterable[Window]) -> Routing:
    routes = tuple(receiver.route for receiver in config.receivers)
    return Routing(routes, (*config.maintenance, *silenced), config.external_url)


def destinations(config: Config) -> dict[str, str]:
    return {receiver.route.receiver: receiver.route.destination for receiver in config.receivers}


def begin_step(
    connection: Connection, config: Config, stored: StoredMonitor, now: datetime
) -> AlertStep:
    """A step from the locked monitor's alerts, with its receivers under their present names."""
    states = stored.state.alerts
    if new_names := renames(stored.state.destinations, destinations(config)):
        outbox.readdress(connection, stored.name, new_names)
        states = {
            key: replace(state, told={new_names.get(n, n): at for n, at in state.told.items()})
            for key, state in states.items()
        }
    return AlertStep(states, routing_for(config, silences.unexpired(connection, now).values()), now)


def end_step(
    connection: Connection, config: Config, stored: StoredMonitor, step: AlertStep, now: datetime
) -> MonitorState:
    """Queue the step's messages, and give the state that the caller must save."""
    incidents.close(connection, step.resolved)
    outbox.add(connection, step.notifications, now)
    return replace(stored.state, alerts=step.states, destinations=destinations(config))
