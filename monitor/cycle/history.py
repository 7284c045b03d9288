"""Reading the stored runs that a monitor's next run looks back on."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.cycle.fingerprint import is_edited
from monitor.cycle.rule_identity import follow_rules
from monitor.model.rule import Verdict
from monitor.model.run import History, Run
from monitor.slo.regression import RECENT_RUNS
from monitor.store import monitors, runs
from monitor.store.content import digest
from monitor.store.monitors import StoredMonitor


def has_worked(connection: Connection, monitor: Monitor) -> bool:
    """Whether the latest stored run read its hits with the settings that the monitor has now."""
    stored = monitors.find_first(connection, monitor.names)
    latest = stored.state.latest if stored else None
    return bool(
        latest and not (is_edited(monitor, latest) or latest.unavailable or latest.all_empty)
    )


def stored_history(connection: Connection, monitor: Monitor) -> History:
    """What a run would look back on, for a command that stores none."""
    if stored := monitors.find_first(connection, monitor.names):
        stored = replace(stored, state=follow_rules(stored.state, monitor.rules))
        return HistoryReader(monitor).history(connection, stored)
    return History()


class HistoryReader:
    """Reads a monitor's `History`. It keeps the runs, so that a steady daemon reads none."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._known: dict[int, Run] = {}

    def history(self, connection: Connection, stored: StoredMonitor) -> History:
        """The latest run, and as many more as the rules need."""
        digest(self._monitor.judgments)  # stored runs then share this object
        state = stored.state
        keys = {rule.key for rule in self._monitor.rules}
        rule_states = {key: learned for key, learned in state.rule_states.items() if key in keys}
        baselines = {key: run_id for key, run_id in state.baselines.items() if key in keys}
        learners = any(rule.needs_history for rule in self._monitor.rules)
        # A breach's diagnosis looks back too, for its onset and for unstable queries.
        faults = {key: fault for key, fault in state.faults.items() if key in keys}
        last = state.latest.rules.values() if state.latest else ()
        breached = faults or any(rule.verdict is Verdict.BREACH for rule in last)
        latest = runs.latest(connection, stored.id, RECENT_RUNS if learners or breached else 1)
        wanted = {run.run_id for run in latest}.union(
            *(learned.runs for learned in rule_states.values())
        )
        known = self._load(connection, stored, wanted.union(baselines.values()))
        return History(
            tuple(run for run_id, run in known.items() if run_id in wanted),
            rule_states,
            {key: known[run_id] for key, run_id in baselines.items() if run_id in known},
            faults,
        )

    def remember(self, run: Run) -> None:
        self._known[run.run_id] = replace(run, latencies={}, documents={})

    def _load(
        self, connection: Connection, stored: StoredMonitor, run_ids: Iterable[int]
    ) -> dict[int, Run]:
        """These runs, oldest first. All others are forgotten."""
        wanted, known = sorted(run_ids), dict(self._known)
        if missing := runs.by_id(connection, stored.id, set(wanted) - known.keys()):
            known |= {run.run_id: run for run in runs.load(connection, stored.id, missing)}
        self._known = {run_id: known[run_id] for run_id in wanted if run_id in known}
        return self._known
