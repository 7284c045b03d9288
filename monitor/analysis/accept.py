"""Accepting an intended change: which regression rules it concerns, and telling the receivers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from monitor.analysis.archive import is_firing
from monitor.analysis.naming import no_such_rule, rules_named
from monitor.config.models import Config, Monitor
from monitor.cycle.reconcile import accept
from monitor.cycle.record import deliver_now, open_database
from monitor.model.errors import InputError
from monitor.model.rule import Rule, Verdict
from monitor.model.schedule import Clock
from monitor.store import monitors as monitor_rows
from monitor.store.monitors import MonitorState


@dataclass(frozen=True)
class Accepted:
    """A rule whose normal is now the run `run_id`. `resolved` says that its alert was firing."""

    monitor: str
    rule: str
    severity: str
    run_id: int
    resolved: bool


async def accept_change(
    config: Config, monitors: Sequence[Monitor], rule_name: str | None, clock: Clock
) -> list[Accepted]:
    """Without a name, the regression rules that are breached or firing, of one monitor only."""
    if rule_name is not None:
        _check_name(monitors, rule_name)
    async with open_database(config) as db:
        accepted = await db.write(_accept, config, monitors, rule_name, clock())
        if accepted:
            await deliver_now(config, db, clock)
    return accepted


def _check_name(monitors: Sequence[Monitor], name: str) -> None:
    named = [rule for monitor in monitors for rule in rules_named(monitor.rules, name)]
    if not named:
        raise no_such_rule(monitors, name)
    if not any(rule.needs_history for rule in named):
        raise InputError(
            f"only a no_regression rule has a normal to change; edit the threshold of "
            f"{named[0].expect}, or use `silence` to hold its pages"
        )


def _accept(
    connection: Connection,
    config: Config,
    monitors: Sequence[Monitor],
    rule_name: str | None,
    now: datetime,
) -> list[Accepted]:
    chosen = []
    for monitor in monitors:
        stored = monitor_rows.find(connection, monitor.name)
        state = stored.state if stored else MonitorState()
        if rules := _concerned(monitor, state, rule_name):
            chosen.append((monitor, state, rules))
    if not chosen:
        return []
    if len(chosen) > 1:
        # Another monitor's regression may be a real one, and accepting it would hide it for good.
        names = ", ".join(monitor.name for monitor, _, _ in chosen)
        raise InputError(f"a change is accepted for one monitor; choose with --monitor: {names}")
    monitor, state, rules = chosen[0]
    run_id = accept(connection, config, monitor, rules, now)
    return [Accepted(monitor.name, r.name, r.severity, run_id, is_firing(state, r)) for r in rules]


def _concerned(monitor: Monitor, state: MonitorState, rule_name: str | None) -> list[Rule]:
    rules = [rule for rule in monitor.rules if rule.needs_history]
    if rule_name is not None:
        return rules_named(rules, rule_name)
    statuses = state.latest.rules if state.latest else {}
    breached = {key for key, status in statuses.items() if status.verdict is Verdict.BREACH}
    return [rule for rule in rules if rule.key in breached or is_firing(state, rule)]
