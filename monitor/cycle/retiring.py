"""Resolving alerts without a run: those of removed rules and monitors, and accepted changes."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

import orjson
from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key, possible_keys
from monitor.alerting.step import REMOVED
from monitor.cycle.history import HistoryReader
from monitor.cycle.paging import begin_step, store_messages
from monitor.model.errors import InputError
from monitor.model.rules import Rule
from monitor.plan import Monitor, Plan
from monitor.slo.regression import accepted
from monitor.store import leases, monitors
from monitor.store.leases import Holder
from monitor.store.monitors import MonitorState, StoredMonitor

_DAEMONS = "daemon/"


def announce(connection: Connection, plan: Plan, holder: Holder) -> None:
    """Tell other processes which monitors this daemon watches, for a lease's term."""
    names = orjson.dumps([monitor.name for monitor in plan.monitors]).decode()
    leases.take(connection, _DAEMONS + holder.name, holder, names)


def retire_monitors(
    connection: Connection, plan: Plan, holder: Holder, names: Collection[str], now: datetime
) -> None:
    """Resolve the alerts of those of the monitors that no one watches.

    During a rolling upgrade, a replica with another config may watch one that this config lacks.
    """
    watched = {monitor.name for monitor in plan.monitors}
    for note in leases.live_notes(connection, _DAEMONS, holder):
        watched.update(orjson.loads(note))
    for name in sorted(set(names) - watched):
        stored = monitors.lock(connection, name)
        state = _dismiss(connection, plan, stored, stored.state.alerts.keys(), REMOVED, now)
        monitors.save(connection, stored, state)


def retire_rules(connection: Connection, plan: Plan, monitor: Monitor, now: datetime) -> None:
    """Resolve the alerts of rules that the monitor no longer has."""
    stored = monitors.lock(connection, monitor.name)
    if gone := stored.state.alerts.keys() - possible_keys(monitor.rules):
        monitors.save(connection, stored, _dismiss(connection, plan, stored, gone, REMOVED, now))


def accept(
    connection: Connection, plan: Plan, monitor: Monitor, rules: Collection[Rule], now: datetime
) -> int:
    """Make the latest run the normal of these regression rules, and give its id."""
    stored = monitors.lock(connection, monitor.name)
    history = HistoryReader(monitor).history(connection, stored)
    if not history.runs:
        raise InputError(f"{monitor.name} has no stored run to accept")
    keys = [breach_key(rule) for rule in rules]
    state = _dismiss(connection, plan, stored, keys, "the change was accepted", now)
    memos = {**state.memos, **{rule.key: accepted(rule, history) for rule in rules}}
    # The next run replaces the breached verdict in the metrics, so it should come soon.
    monitors.save(connection, stored, replace(state, memos=memos, recheck_at=now))
    return history.runs[-1].run_id


def _dismiss(
    connection: Connection,
    plan: Plan,
    stored: StoredMonitor,
    keys: Collection[str],
    why: str,
    now: datetime,
) -> MonitorState:
    step = begin_step(connection, plan, stored, now)
    step.dismiss(keys, why)
    store_messages(connection, step, now)
    return replace(stored.state, alerts=step.states)
