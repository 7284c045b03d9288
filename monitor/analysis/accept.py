"""Accepting an intended change: which rules it concerns, and telling the receivers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from math import isclose

from sqlalchemy import Connection

from monitor.alerting.state_machine import alert_key
from monitor.analysis.archive import Archive, is_firing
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
from monitor.store import history
from monitor.store import monitors as monitor_rows
from monitor.store.history import RunRange
from monitor.store.monitors import MonitorState

# Figures this close to those that the user saw count as the same, as scores jitter.
_SAME_WITHIN = 0.005
_QUERIES = "the number of queries"


@dataclass(frozen=True)
class Accepted:
    """A rule whose normal is now the run `run_id`; with no `rule`, judgments that have shrunk.

    `resolved` says that its alert was firing. `value` is the rule's, or the number of queries.
    """

    monitor: str
    rule: str | None
    severity: str
    run_id: int
    resolved: bool
    value: float | None


async def accept_change(
    config: Config,
    monitors: Sequence[Monitor],
    rule_name: str | None,
    clock: Clock,
    reason: str = "",
    seen_run: int | None = None,
) -> list[Accepted]:
    """Without a name, all that waits to be accepted, of one monitor only."""
    if rule_name is not None and not any(rules_named(m.rules, rule_name) for m in monitors):
        raise no_such_rule(monitors, rule_name)
    async with open_database(config) as db:
        accepted = await db.write(_accept, config, monitors, rule_name, clock(), reason, seen_run)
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
    seen_run: int | None,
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
    if rules and state.latest and state.latest.unavailable:
        raise InputError("too many queries failed in the latest run, so it cannot be the normal")
    shrunk = judgments_wait(state) and rule_name is None
    archive = Archive(connection, monitor)
    if seen_run is not None:
        refuse_if_changed(archive, rules, seen_run, judgments=shrunk)
    values = figures_to_accept(archive, rules, archive.latest_id, judgments=shrunk)
    run_id = accept(connection, config, monitor, rules, now, judgments=shrunk, reason=reason)
    done = [
        Accepted(monitor.name, r.name, r.severity, run_id, is_firing(state, r), values.get(r.name))
        for r in rules
    ]
    if shrunk:
        warning = state.alerts.get(alert_key(AlertName.JUDGMENTS))
        resolved = bool(warning and warning.alert)
        done.append(Accepted(monitor.name, None, "warning", run_id, resolved, values[_QUERIES]))
    return done


def figures_to_accept(
    archive: Archive, rules: Sequence[Rule], run_id: int, *, judgments: bool
) -> dict[str, float]:
    """What accepting this run would make normal, by name. What it did not measure is left out."""
    connection, run = archive.connection, archive.run(run_id)
    statuses = history.verdicts_at(connection, archive.id, run_id)
    figures: dict[str, float | None] = {}
    for rule in rules:
        status = statuses.get(archive.stored_keys[rule.key])
        figures[rule.name] = status.value if status else None
        if rule.by:  # its value is only that of its worst group
            measure = str(rule.expect.measure)
            means = history.mean_history(connection, archive.id, measure, RunRange(run_id, run_id))
            figures[f"mean {measure}"] = means.get(run_id)
    if judgments:
        figures[_QUERIES] = run.counts.scored + run.counts.failed
    return {name: value for name, value in figures.items() if value is not None}


def refuse_if_changed(
    archive: Archive, rules: Sequence[Rule], seen_run: int, *, judgments: bool
) -> None:
    """Raises `InputError` unless the latest run has the figures of the one that the user saw."""
    seen, latest = (
        figures_to_accept(archive, rules, run_id, judgments=judgments)
        for run_id in (seen_run, archive.latest_id)
    )
    for name in seen | latest:
        then, now = seen.get(name), latest.get(name)
        if then is None or now is None or not isclose(then, now, abs_tol=_SAME_WITHIN):
            raise InputError(
                f"nothing was accepted, because {name} was {shown(then)} in run {seen_run} and is "
                f"{shown(now)} in the latest, run {archive.latest_id}; look at that run first"
            )


def shown(figure: float | None) -> str:
    return "not measured" if figure is None else f"{round(figure, 3):,g}"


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
        is_open = isinstance(learned, RegressionState) and learned.is_open
        return rule_name is not None or is_open or is_firing(state, rule)

    rules = monitor.rules if rule_name is None else rules_named(monitor.rules, rule_name)
    return list(filter(is_waiting, rules))
