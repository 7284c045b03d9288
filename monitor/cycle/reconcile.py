"""Bringing stored alerts in line with the config, outside a run as well as within one."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key, possible_keys
from monitor.alerting.routing import Routing
from monitor.alerting.state_machine import ACCEPTED, REMOVED, AlertStep, alert_key
from monitor.config.models import Config, Monitor
from monitor.cycle.history import HistoryReader
from monitor.cycle.ownership import ours
from monitor.cycle.replicas import alert_keys_of_others
from monitor.cycle.rule_identity import follow_rules, moved_alert_keys, moved_keys
from monitor.model.alert import AlertName
from monitor.model.errors import InputError
from monitor.model.rule import Rule
from monitor.model.schedule import Window
from monitor.slo.evaluate import accepted_state
from monitor.store import monitors, outbox
from monitor.store.events import close_firings, unexpired_silences
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import MonitorState, StoredMonitor
from monitor.store.series import rename_series


def follow_rule_edits(
    connection: Connection, stored: StoredMonitor, rules: Sequence[Rule]
) -> StoredMonitor:
    """Move the locked monitor's history and state to these rules. The caller must save it."""
    rename_series(connection, stored.id, "rule", moved_keys(stored.state, rules))
    return replace(stored, state=follow_rules(stored.state, rules))


def routing_for(config: Config, silenced: Iterable[Window]) -> Routing:
    routes = tuple(receiver.route for receiver in config.receivers)
    return Routing(routes, (*config.maintenance, *silenced), config.external_url)


def begin_step(
    connection: Connection, config: Config, stored: StoredMonitor, now: datetime
) -> AlertStep:
    """A step from the locked monitor's alerts."""
    routing = routing_for(config, unexpired_silences(connection, now).values())
    return AlertStep(stored.state.alerts, routing, now)


def end_step(
    connection: Connection, config: Config, stored: StoredMonitor, step: AlertStep, now: datetime
) -> MonitorState:
    """Queue the step's messages, and give the state that the caller must save."""
    close_firings(connection, step.resolved)
    outbox.add(connection, step.notifications, now)
    return replace(stored.state, alerts=step.states)


def out_of_step(config: Config, stored: Iterable[StoredMonitor]) -> list[str]:
    """The monitors that fire for something that the config lacks, or that a receiver has missed."""
    rules = {monitor.name: monitor.rules for monitor in config.monitors}
    routing = routing_for(config, ())

    def has_orphaned_alert(monitor: StoredMonitor) -> bool:
        state = monitor.state
        orphans = _orphaned(state, rules.get(monitor.name)) if state.firing else ()
        return any(state.alerts[key].alert for key in orphans)

    return sorted(
        monitor.name
        for monitor in ours(config, stored)
        if has_orphaned_alert(monitor)
        or any(one.new_routes(routing) for one in monitor.state.alerts.values())
    )


def follow_config(
    connection: Connection, config: Config, owner: LeaseOwner, names: Iterable[str], now: datetime
) -> None:
    """Resolve the alerts that no running config can raise, and send the rest to new receivers."""
    rules = {monitor.name: monitor.rules for monitor in config.monitors}
    for name in names:
        stored = monitors.lock(connection, name)
        step = begin_step(connection, config, stored, now)
        watched = alert_keys_of_others(connection, owner, name)
        step.dismiss(_orphaned(stored.state, rules.get(name)) - watched, REMOVED)
        step.notify_new_destinations()
        if (state := end_step(connection, config, stored, step, now)) != stored.state:
            monitors.save(connection, stored, state)


def _orphaned(state: MonitorState, rules: Sequence[Rule] | None) -> set[str]:
    """The keys of the alerts that these rules cannot raise. A removed monitor has None."""
    if rules is None:
        return set(state.alerts)
    moves, possible = moved_alert_keys(state, rules), possible_keys(rules)
    return {key for key in state.alerts if moves.get(key, key) not in possible}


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
    stored = follow_rule_edits(connection, monitors.lock(connection, monitor.name), monitor.rules)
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
    rule_states = {
        **state.rule_states,
        **{rule.key: accepted_state(rule, history) for rule in rules},
    }
    accepted = {rule.key for rule in rules}
    faults = {key: fault for key, fault in state.faults.items() if key not in accepted}
    # The next run replaces the breached verdict in the metrics, so it should come soon.
    state = replace(state, rule_states=rule_states, faults=faults, recheck_at=now)
    monitors.save(connection, stored, state)
    return history.runs[-1].run_id
