"""Resolving alerts without a run: those of removed rules and monitors, and accepted changes."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key, possible_keys
from monitor.alerting.renames import renames
from monitor.alerting.state_machine import ACCEPTED, REMOVED
from monitor.config.models import Config, Monitor
from monitor.cycle.history import HistoryReader
from monitor.cycle.paging import begin_step, destinations, end_step
from monitor.cycle.presence import ours, watched_by_others
from monitor.model.errors import InputError
from monitor.model.rule import Rule
from monitor.slo.regression import accepted
from monitor.store import monitors
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import StoredMonitor


def out_of_step(config: Config, stored: Iterable[StoredMonitor]) -> list[str]:
    """The monitors that fire for something that the config lacks, or name a renamed receiver."""
    rules = {monitor.name: monitor.rules for monitor in config.monitors}
    present = destinations(config)

    def fires_in_vain(monitor: StoredMonitor) -> bool:
        firing = {key for key, state in monitor.state.alerts.items() if state.alert}
        if not firing or monitor.name not in rules:
            return bool(firing)
        return not firing <= possible_keys(rules[monitor.name])

    return sorted(
        monitor.name
        for monitor in ours(config, stored)
        if fires_in_vain(monitor) or renames(monitor.state.destinations, present)
    )


def follow_config(
    connection: Connection, config: Config, owner: LeaseOwner, names: Iterable[str], now: datetime
) -> None:
    """Resolve these monitors' alerts whose rule or monitor no running config has any more."""
    watched = watched_by_others(connection, owner)
    for monitor in config.monitors:
        watched[monitor.name] |= possible_keys(monitor.rules)
    for name in names:
        stored = monitors.lock(connection, name)
        step = begin_step(connection, config, stored, now)
        step.dismiss(step.states.keys() - watched[name], REMOVED)
        if (state := end_step(connection, config, stored, step, now)) != stored.state:
            monitors.save(connection, stored, state)


def accept(
    connection: Connection, config: Config, monitor: Monitor, rules: Collection[Rule], now: datetime
) -> int:
    """Make the latest run the normal of these regression rules, and give its id."""
    stored = monitors.lock(connection, monitor.name)
    history = HistoryReader(monitor).history(connection, stored)
    if not history.runs:
        raise InputError(f"{monitor.name} has no stored run to accept")
    step = begin_step(connection, config, stored, now)
    step.dismiss([breach_key(rule) for rule in rules], ACCEPTED)
    state = end_step(connection, config, stored, step, now)
    memos = {**state.memos, **{rule.key: accepted(rule, history) for rule in rules}}
    # The next run replaces the breached verdict in the metrics, so it should come soon.
    monitors.save(connection, stored, replace(state, memos=memos, recheck_at=now))
    return history.runs[-1].run_id
