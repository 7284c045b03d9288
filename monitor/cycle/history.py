"""Reading the stored runs that a monitor's next run looks back on."""

from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.cycle.fingerprint import is_edited
from monitor.cycle.rule_identity import follow_rules
from monitor.model.rule import Verdict
from monitor.model.run import History, Run
from monitor.slo.regression import RECENT_RUNS
from monitor.store import monitors, runs
from monitor.store.monitors import StoredMonitor


def has_worked(connection: Connection, monitor: Monitor) -> bool:
    """Whether the latest stored run read its hits with the settings that the monitor has now."""
    stored = monitors.find_first(connection, monitor.names)
    latest = stored.state.latest if stored else None
    return bool(
        latest and not (is_edited(monitor, latest) or latest.unavailable or latest.all_empty)
    )


def flags_that_worked(connection: Connection, monitor: Monitor) -> frozenset[str]:
    stored = monitors.find_first(connection, monitor.names)
    return stored.state.working_flags if stored else frozenset()


def stored_history(connection: Connection, monitor: Monitor) -> History:
    """What a run would look back on, for a command that stores none."""
    if stored := monitors.find_first(connection, monitor.names):
        stored = replace(stored, state=follow_rules(stored.state, monitor.rules))
        return read_history(connection, monitor, stored, {})
    return History()


def read_history(
    connection: Connection, monitor: Monitor, stored: StoredMonitor, known: Mapping[int, Run]
) -> History:
    """The latest run, and as many more as the rules need. Those that are `known` are not read."""
    state, keys = stored.state, {rule.key for rule in monitor.rules}
    rule_states = {key: learned for key, learned in state.rule_states.items() if key in keys}
    baselines = {key: run_id for key, run_id in state.baselines.items() if key in keys}
    faults = {key: fault for key, fault in state.faults.items() if key in keys}
    learners = monitor.spot_check or monitor.unrated or any(r.needs_history for r in monitor.rules)
    # A breach's diagnosis looks back too, for its onset and for unstable queries.
    last = state.latest.rules.values() if state.latest else ()
    breached = faults or any(rule.verdict is Verdict.BREACH for rule in last)
    latest = runs.latest(connection, stored.id, RECENT_RUNS if learners or breached else 1)
    wanted = {run.run_id for run in latest}.union(*(one.runs for one in rule_states.values()))
    found = dict(known)
    needed = {*wanted, *baselines.values(), *([state.ageing.reference_run] if state.ageing else [])}
    if missing := runs.by_id(connection, stored.id, needed - found.keys()):
        loaded = runs.load(connection, stored.id, missing, monitor.judgments)
        found |= {run.run_id: run for run in loaded}
    return History(
        tuple(found[run_id] for run_id in sorted(wanted) if run_id in found),
        rule_states,
        {key: found[run_id] for key, run_id in baselines.items() if run_id in found},
        faults,
        state.ageing,
        found.get(state.ageing.reference_run) if state.ageing else None,
    )
