"""Accepting an intended change: which rules it concerns, and telling the receivers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.state_machine import alert_key
from monitor.analysis.archive import is_firing
from monitor.analysis.lookup import no_such_rule, rules_named
from monitor.config.models import Config, Monitor
from monitor.cycle.ownership import refuse_if_foreign
from monitor.cycle.reconcile import accept
from monitor.cycle.record import deliver_now, open_database
from monitor.cycle.rule_identity import follow_rules
from monitor.model.alert import AlertName
from monitor.model.errors import InputError
from monitor.model.regression import RegressionState, ThresholdState
from monitor.model.rule import Rule
from monitor.model.schedule import Clock
from monitor.store import monitors as monitor_rows
from monitor.store.monitors import MonitorState


@dataclass(frozen=True)
class Accepted:
    """A rule whose normal is now the run `run_id`; with no `rule`, judgments that have shrunk.

    `resolved` says that its alert was firing.
    """

    monitor: str
    rule: str | None
    severity: str
    run_id: int
    resolved: bool


async def accept_change(
    config: Config,
    monitors: Sequence[Monitor],
    rule_name: str | None,
    clock: Clock,
    reason: str = "",
) -> list[Accepted]:
    """Without a name, all that waits to be accepted, of one monitor only."""
    if rule_name is not None and not any(rules_named(m.rules, rule_name) for m in monitors):
        raise no_such_rule(monitors, rule_name)
    async with open_database(config) as db:
        accepted = await db.write(_accept, config, monitors, rule_name, clock(), reason)
        if accepted:
            await deliver_now(config, db, clock)
    return accepted


def _accept(
    connection: Connection,
    config: Config,
    monitors: Sequence[Monitor],
    rule_name: str | None,
    now: datetime,
    reason: str,
) -> list[Accepted]:
    chosen = []
    for monitor in monitors:
        refuse_if_foreign(connection, config, [monitor.name])
        stored = monitor_rows.find(connection, monitor.name)
        state = follow_rules(stored.state, monitor.rules) if stored else MonitorState()
        rules = waiting_rules(monitor, state, rule_name)
        if rules or (judgments_wait(state) and rule_name is None):
            chosen.append((monitor, state, rules))
    if not chosen and rule_name is not None:
        threshold = next(rule for m in monitors for rule in rules_named(m.rules, rule_name))
        raise InputError(
            f"only a no_regression rule has a normal to change; edit the threshold of "
            f"{threshold.expect}, or use `silence` to hold its pages"
        )
    if not chosen:
        return []
    if len(chosen) > 1:
        # Another monitor's regression may be a real one, and accepting it would hide it for good.
        names = ", ".join(monitor.name for monitor, _, _ in chosen)
        raise InputError(f"a change is accepted for one monitor; choose with --monitor: {names}")
    monitor, state, rules = chosen[0]
    shrunk = judgments_wait(state) and rule_name is None
    run_id = accept(connection, config, monitor, rules, now, judgments=shrunk, reason=reason)
    done = [Accepted(monitor.name, r.name, r.severity, run_id, is_firing(state, r)) for r in rules]
    if shrunk:
        warning = state.alerts.get(alert_key(AlertName.JUDGMENTS))
        done.append(
            Accepted(monitor.name, None, "warning", run_id, bool(warning and warning.alert))
        )
    return done


def judgments_wait(state: MonitorState) -> bool:
    """Whether the judgments have shrunk, or a live source may have been refused for that."""
    return bool(state.shrunk_from or state.source_faults)


def waiting_rules(
    monitor: Monitor, state: MonitorState, rule_name: str | None = None
) -> list[Rule]:
    """Regression rules, and threshold rules that would pass but for queries that have left."""

    def is_waiting(rule: Rule) -> bool:
        learned = state.rule_states.get(rule.key)
        if not rule.needs_history:
            return isinstance(learned, ThresholdState) and learned.queries_missing
        is_open = isinstance(learned, RegressionState) and bool(learned.regressions)
        return rule_name is not None or is_open or is_firing(state, rule)

    rules = monitor.rules if rule_name is None else rules_named(monitor.rules, rule_name)
    return list(filter(is_waiting, rules))
