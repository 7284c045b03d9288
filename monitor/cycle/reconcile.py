"""Bringing stored alerts in line with the config, outside a run as well as within one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.conditions import BROKEN_KEY, breach_key, broken_condition, possible_keys
from monitor.alerting.routing import Routing
from monitor.alerting.state_machine import ACCEPTED, REMOVED, AlertStep, Condition, alert_key
from monitor.config.models import BrokenMonitor, Config, Monitor
from monitor.cycle.history import read_history
from monitor.cycle.ownership import ours, own_broken
from monitor.cycle.replicas import alert_keys_of_others, is_command
from monitor.cycle.rule_identity import follow_rules, moved_alert_keys, moved_keys
from monitor.model.alert import AlertName
from monitor.model.errors import InputError
from monitor.model.incident import Acceptance, Firing
from monitor.model.rule import Rule
from monitor.model.run import UNSTORED
from monitor.model.schedule import Window
from monitor.slo.evaluate import accepted_state
from monitor.store import monitors, outbox
from monitor.store.events import (
    add_acceptance,
    add_firing,
    close_firings,
    end_incident_silences,
    unexpired_silences,
)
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
    silences = (window.applied_to(config.names) for window in silenced)
    return Routing(routes, (*config.maintenance, *silences), config.external_url)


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
    close_firings(connection, step.resolved, step.recovered_at)
    end_incident_silences(connection, step.unsilenced_incidents, now)
    outbox.add(connection, stored.name, step.notifications, now)
    return replace(stored.state, alerts=step.states)


def out_of_step(config: Config, stored: Iterable[StoredMonitor], now: datetime) -> list[str]:
    """The monitors whose alerts do not fit the config, or that a receiver has missed.

    `stored` must hold the config's broken monitors, as far as the database has them.
    """
    routing = routing_for(config, ())
    found = {one.name: one for one in ours(config, stored, now)}

    def is_out_of_step(monitor: StoredMonitor) -> bool:
        alerts = monitor.state.alerts
        orphans = _orphaned(config, monitor) if monitor.state.firing else ()
        return any(alerts[key].alert for key in orphans) or any(
            one.new_routes(routing) for one in alerts.values()
        )

    names = {name for name, monitor in found.items() if is_out_of_step(monitor)}
    names.update(one.name for one in config.broken if not _is_reported(one, found.get(one.name)))
    return sorted(names)


def follow_config(
    connection: Connection, config: Config, owner: LeaseOwner, names: Iterable[str], now: datetime
) -> None:
    """Resolve what no running config can raise, report broken monitors, and tell new receivers."""
    broken = {one.name: one for one in config.broken}
    for name in names:
        stored = own_broken(connection, config, name) if name in broken else None
        stored = stored or monitors.lock(connection, name)
        watched = alert_keys_of_others(connection, owner, name)
        if watched and name not in config.names:
            continue  # it is another daemon's, in a rollout or in a config with the same id
        step = begin_step(connection, config, stored, now)
        orphans = _orphaned(config, stored) - watched
        step.dismiss(orphans & {BROKEN_KEY}, "it can be loaded again, or has left the config")
        step.dismiss(orphans, REMOVED)
        # A command's copy of the config says nothing about the one that a daemon runs.
        if name in broken and not (watched and is_command(owner)):
            step.observe([_broken_condition(broken[name])])
        step.notify_new_destinations()
        state = end_step(connection, config, stored, step, now)
        for fired in (step.states[key] for key in step.fired):
            assert fired.alert is not None
            run_id = state.latest.run_id if state.latest else UNSTORED
            firing = Firing(fired.firing, fired.alert, run_id, now)
            add_firing(connection, stored.id, fired.incident, firing)
        if state != stored.state:
            monitors.save(connection, stored, state)


def has_unheard_fault(config: Config, stored: Mapping[str, StoredMonitor]) -> bool:
    """Whether a broken monitor is not watched, and no receiver takes its alert."""
    routing = routing_for(config, ())
    unwatched = (stored.get(one.name) for one in config.broken if not one.running)
    states = (one.state.alerts.get(BROKEN_KEY) if one else None for one in unwatched)
    return not all(one and one.alert and routing.new_routes(one.alert, {}) for one in states)


def _broken_condition(broken: BrokenMonitor) -> Condition:
    return broken_condition(broken.name, broken.policy, broken.problems, running=broken.running)


def _is_reported(broken: BrokenMonitor, stored: StoredMonitor | None) -> bool:
    state = stored.state.alerts.get(BROKEN_KEY) if stored else None
    if state is None or state.alert is None or state.silenced:
        return False
    return state.alert.annotations == _broken_condition(broken).describe(state.alert.starts_at)


def _orphaned(config: Config, stored: StoredMonitor) -> set[str]:
    """The keys of the monitor's alerts that this config cannot raise."""
    state, name = stored.state, stored.name
    orphans = set(state.alerts)
    if monitor := next((one for one in config.monitors if one.name == name), None):
        moves, possible = moved_alert_keys(state, monitor.rules), possible_keys(monitor.rules)
        orphans = {key for key in orphans if moves.get(key, key) not in possible}
    elif any(name in one.names or (one.file and not one.running) for one in config.broken):
        orphans &= {BROKEN_KEY}  # its rules are not known, and it may be in an unreadable file
    if any(one.name == name for one in config.broken):
        orphans.discard(BROKEN_KEY)
    return orphans


def accept(
    connection: Connection,
    config: Config,
    monitor: Monitor,
    rules: Collection[Rule],
    now: datetime,
    *,
    judgments: bool = False,
    reason: str = "",
) -> int:
    """Make the latest run the normal of these rules, and perhaps of the judgments. Gives its id."""
    stored = follow_rule_edits(connection, monitors.lock(connection, monitor.name), monitor.rules)
    history = read_history(connection, monitor, stored, {})
    if not history.runs:
        raise InputError(f"{monitor.name} has no stored run to accept")
    step = begin_step(connection, config, stored, now)
    why = f"{ACCEPTED}: {reason}" if reason else ACCEPTED
    step.dismiss([breach_key(rule) for rule in rules], why)
    if judgments:
        step.dismiss([alert_key(AlertName.JUDGMENTS)], why)
    state = end_step(connection, config, stored, step, now)
    if judgments:
        state = replace(
            state, accepted_size=0, shrunk_from=0, shrink_accepted=monitor.live is not None
        )
    rule_states = {
        **state.rule_states,
        **{rule.key: accepted_state(rule, history) for rule in rules},
    }
    accepted = {rule.key for rule in rules}
    faults = {key: fault for key, fault in state.faults.items() if key not in accepted}
    # The next run replaces the breached verdict in the metrics, so it should come soon.
    state = replace(state, rule_states=rule_states, faults=faults, recheck_at=now)
    monitors.save(connection, stored, state)
    run_id = history.runs[-1].run_id
    subjects = [rule.name for rule in rules] + (["the judgments"] if judgments else [])
    add_acceptance(connection, stored.id, Acceptance(now, run_id, tuple(subjects), reason))
    return run_id
