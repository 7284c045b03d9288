"""Bringing stored alerts in line with the config, outside a run as well as within one."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime

import orjson
from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key, possible_keys
from monitor.alerting.state_machine import ACCEPTED, REMOVED, AlertStep, Routing, alert_key
from monitor.config.models import Config, Monitor
from monitor.cycle.history import HistoryReader
from monitor.model.alert import AlertName
from monitor.model.errors import InputError
from monitor.model.rule import Rule
from monitor.model.schedule import Window
from monitor.slo.evaluate import accepted_state
from monitor.store import incidents, leases, monitors, outbox, silences
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import MonitorState, StoredMonitor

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


def routing_for(config: Config, silenced: Iterable[Window]) -> Routing:
    routes = tuple(receiver.route for receiver in config.receivers)
    return Routing(routes, (*config.maintenance, *silenced), config.external_url)


def begin_step(
    connection: Connection, config: Config, stored: StoredMonitor, now: datetime
) -> AlertStep:
    """A step from the locked monitor's alerts."""
    routing = routing_for(config, silences.unexpired(connection, now).values())
    return AlertStep(stored.state.alerts, routing, now)


def end_step(
    connection: Connection, config: Config, stored: StoredMonitor, step: AlertStep, now: datetime
) -> MonitorState:
    """Queue the step's messages, and give the state that the caller must save."""
    incidents.close(connection, step.resolved)
    outbox.add(connection, step.notifications, now)
    return replace(stored.state, alerts=step.states)


def out_of_step(config: Config, stored: Iterable[StoredMonitor]) -> list[str]:
    """The monitors that fire for something that the config lacks, or that a receiver has missed."""
    rules = {monitor.name: monitor.rules for monitor in config.monitors}
    routing = routing_for(config, ())

    def has_orphaned_alert(monitor: StoredMonitor) -> bool:
        firing = {key for key, state in monitor.state.alerts.items() if state.alert}
        if not firing or monitor.name not in rules:
            return bool(firing)
        return not firing <= possible_keys(rules[monitor.name])

    return sorted(
        monitor.name
        for monitor in ours(config, stored)
        if has_orphaned_alert(monitor)
        or any(map(routing.not_yet_notified, monitor.state.alerts.values()))
    )


def follow_config(
    connection: Connection, config: Config, owner: LeaseOwner, names: Iterable[str], now: datetime
) -> None:
    """Resolve the alerts that no running config can raise, and send the rest to new receivers."""
    watched = watched_by_others(connection, owner)
    for monitor in config.monitors:
        watched[monitor.name] |= possible_keys(monitor.rules)
    for name in names:
        stored = monitors.lock(connection, name)
        step = begin_step(connection, config, stored, now)
        step.dismiss(step.states.keys() - watched[name], REMOVED)
        step.notify_new_destinations()
        if (state := end_step(connection, config, stored, step, now)) != stored.state:
            monitors.save(connection, stored, state)


def accept(
    connection: Connection,
    config: Config,
    monitor: Monitor,
    rules: Collection[Rule],
    now: datetime,
    *,
    judgments: bool = False,
) -> int:
    """Make the latest run the normal of these rules, and perhaps of the judgments. Gives its id."""
    stored = monitors.lock(connection, monitor.name)
    history = HistoryReader(monitor).history(connection, stored)
    if not history.runs:
        raise InputError(f"{monitor.name} has no stored run to accept")
    step = begin_step(connection, config, stored, now)
    step.dismiss([breach_key(rule) for rule in rules], ACCEPTED)
    if judgments:
        step.dismiss([alert_key(AlertName.JUDGMENTS)], ACCEPTED)
    state = end_step(connection, config, stored, step, now)
    if judgments:
        state = replace(state, shrunk_from=0)
    memos = {**state.memos, **{rule.key: accepted_state(rule, history) for rule in rules}}
    # The next run replaces the breached verdict in the metrics, so it should come soon.
    monitors.save(connection, stored, replace(state, memos=memos, recheck_at=now))
    return history.runs[-1].run_id
