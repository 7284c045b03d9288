"""The database's side of a run: claiming it, and storing it with its alerts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from enum import Enum, auto

from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key, conditions, count_failures
from monitor.alerting.messages import AlertContext
from monitor.alerting.state_machine import REMOVED, AlertStep, alert_key
from monitor.config.models import Config, Monitor
from monitor.cycle.baselines import baselines_after
from monitor.cycle.history import HistoryReader
from monitor.cycle.reconcile import begin_step, end_step, watched_by_others
from monitor.model.alert import AlertName, Incident
from monitor.model.rule import Span
from monitor.model.run import History, RunResult
from monitor.model.schedule import Claim, Trigger, slot_is_served, wait_is_over
from monitor.scoring.statistics import summarise
from monitor.slo.budget import budget
from monitor.store import incidents, judgment_sets, leases, monitors, runs, spans
from monitor.store.database import Database
from monitor.store.errors import LeaseLostError
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import StoredMonitor
from monitor.store.writer import RunWriter


class NoRun(Enum):
    """Why a claim gave no run."""

    NOT_DUE = auto()
    BUSY = auto()  # another process holds the monitor's lease


class Recorder:
    """Stores one monitor's runs. Its methods block, so call them off the event loop."""

    def __init__(
        self, database: Database, owner: LeaseOwner, config: Config, monitor: Monitor
    ) -> None:
        self.config = config
        self.monitor = monitor
        self.lease = f"monitor/{monitor.name}"
        self.claimed: Claim | None = None
        self._database = database
        self._owner = owner
        self._reader = HistoryReader(monitor)
        self._writer = RunWriter()

    def claim(self, now: datetime, forced: Trigger | None = None) -> Claim | NoRun:
        """Take the monitor's lease for the run that is due, or for a forced one."""
        self.claimed = None
        with self._database.write() as connection:
            if not leases.take(connection, self.lease, self._owner):
                return NoRun.BUSY
            claim = Claim(forced, now) if forced else self._due(connection, now)
            if claim is None:
                leases.release(connection, self.lease, self._owner)
        self.claimed = claim
        return claim or NoRun.NOT_DUE

    @contextmanager
    def transaction(self) -> Iterator[tuple[Connection, StoredMonitor]]:
        """The transaction of a claimed run. It frees the lease, and fails if that was lost."""
        try:
            with self._database.write() as connection:
                if not leases.release(connection, self.lease, self._owner):
                    raise LeaseLostError(f"another process took over {self.monitor.name}")
                yield connection, monitors.lock(connection, self.monitor.name)
        except BaseException:
            # They remember a run that does not exist.
            self._reader, self._writer = HistoryReader(self.monitor), RunWriter()
            raise

    def history(self, connection: Connection, stored: StoredMonitor) -> History:
        return self._reader.history(connection, stored)

    def write_run(
        self,
        connection: Connection,
        stored: StoredMonitor,
        claim: Claim,
        result: RunResult,
        history: History,
        now: datetime,
    ) -> RunResult:
        """Store answers, scores and verdicts. The result gains the run's id and the budgets."""
        previous = history.runs[-1] if history.runs else None
        run_id = self._writer.write(connection, stored.id, claim, result, previous)
        run = replace(result.run, run_id=run_id)
        self._reader.remember(run)
        rule_ids = self._writer.series(connection, "rule", list(result.statuses))
        stands_until = self.monitor.stale_at(run.started_at)
        rules = []
        for rule, status in result.rules:
            rule_id = rule_ids[rule.key]
            spans.extend(connection, rule_id, Span(run.started_at, stands_until, status.verdict))
            if objective := rule.objective:
                measured = spans.during(connection, rule_id, now - objective.window, now)
                status = replace(status, budget=budget(measured, objective, now))
            rules.append((rule, status))
        return replace(result, run=run, rules=tuple(rules))

    def write_alerts(
        self,
        connection: Connection,
        stored: StoredMonitor,
        claim: Claim,
        result: RunResult,
        history: History,
        now: datetime,
    ) -> tuple[RunResult, StoredMonitor]:
        """Advance the alerts, queue their messages, and save what the next run needs."""
        before, monitor = stored.state, self.monitor
        failure_runs = count_failures(before.failure_runs, result)
        context = AlertContext(monitor.name, str(self.config.path.absolute()), result, failure_runs)
        found = conditions(context, monitor.policy)
        step = begin_step(connection, self.config, stored, now)
        if gone := step.states.keys() - {condition.key for condition in found}:
            step.dismiss(gone - watched_by_others(connection, self._owner)[monitor.name], REMOVED)
        step.observe(found)
        state = end_step(connection, self.config, stored, step, now)
        baselines = {key: run.run_id for key, run in baselines_after(result, history).items()}
        for key in step.fired:
            incident = self._incident(step, key, result.run.run_id, baselines)
            incidents.add(connection, stored.id, incident)

        unsettled = any(step.states[condition.key].streak.unsettled for condition in found)
        # A rule that only another replica has keeps its alert's state, and so its memo.
        memos = {
            k: m for k, m in before.memos.items() if alert_key(AlertName.BREACH, k) in state.alerts
        }
        state = replace(
            state,
            latest=replace(
                summarise(result, before.latest),
                trigger=claim.trigger,
                judgment_set_id=self._writer.judgment_set_id,
                judgments_digest=judgment_sets.digest(monitor.judgments),
            ),
            last_slot=claim.slot or before.last_slot,
            recheck_at=now + monitor.recheck if unsettled else None,
            failure_runs=failure_runs,
            memos={**memos, **result.memos},
            baselines=baselines,
            config_name=self.config.path.name,
        )
        return replace(result, firing=state.firing), monitors.save(connection, stored, state)

    def _due(self, connection: Connection, now: datetime) -> Claim | None:
        stored = monitors.lock(connection, self.monitor.name)
        slot = self.monitor.schedule.latest(now)
        if not slot_is_served(slot, stored.state.last_slot, now):
            runs.free_slot(connection, stored.id, slot)
            return Claim(Trigger.SCHEDULE, now, slot)
        recheck_at = stored.state.recheck_at
        if recheck_at and wait_is_over(recheck_at, self.monitor.recheck, now):
            return Claim(Trigger.RECHECK, now)
        return None

    def _incident(
        self, step: AlertStep, key: str, run_id: int, baselines: Mapping[str, int]
    ) -> Incident:
        state = step.states[key]
        assert state.alert is not None
        incident = Incident(state.incident, self.monitor.name, state.alert, run_id)
        for rule in self.monitor.rules:
            if breach_key(rule) == key:
                measure = str(rule.expect.measure)
                return replace(incident, baseline_run=baselines.get(rule.key), measure=measure)
        return incident
