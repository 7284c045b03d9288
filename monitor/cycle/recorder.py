"""The two transactions of a stored run: claiming it, and committing all that it found."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from enum import Enum, auto

from sqlalchemy import Connection

from monitor.alerting.conditions import breach_key, conditions
from monitor.alerting.findings import Findings, count_failures
from monitor.alerting.state_machine import REMOVED, AlertStep, alert_key
from monitor.config.models import Config, Monitor
from monitor.cycle.history import HistoryReader, share_unchanged
from monitor.cycle.paging import begin_step, end_step
from monitor.cycle.presence import watched_by_others
from monitor.cycle.report import RunReport, diagnose_breaches
from monitor.cycle.summary import summarise
from monitor.cycle.timing import due_run, stale_at
from monitor.model.alert import AlertName
from monitor.model.rule import Budget, Span, Verdict
from monitor.model.run import Assessment, Incident, Replay, RunStart, Snapshot, Trigger
from monitor.slo.budget import budget
from monitor.slo.evaluate import assess
from monitor.store import incidents, leases, monitors, runs, spans
from monitor.store.database import Database
from monitor.store.errors import LeaseLostError
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import MonitorState, StoredMonitor
from monitor.store.writer import NewRun, RunWriter


class NoRun(Enum):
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
        self._database = database
        self._holder = owner
        self._reader = HistoryReader(monitor)
        self._writer: RunWriter | None = None

    def claim(self, now: datetime, forced: Trigger | None = None) -> RunStart | NoRun:
        """Take the monitor's lease for the run that is due, or for a forced one."""
        with self._database.write() as connection:
            if not leases.take(connection, self.lease, self._holder):
                return NoRun.BUSY
            start = RunStart(forced, now) if forced else self._due(connection, now)
            if start is None:
                leases.release(connection, self.lease, self._holder)
            return start or NoRun.NOT_DUE

    def commit(
        self, start: RunStart, replay: Replay, now: datetime
    ) -> tuple[RunReport, StoredMonitor]:
        """Store the run, its alert state and its messages, all or nothing, and free the lease."""
        try:
            with self._database.write() as connection:
                if not leases.release(connection, self.lease, self._holder):
                    raise LeaseLostError(f"another process took over {self.monitor.name}")
                stored = monitors.lock(connection, self.monitor.name)
                report = self._store_run(connection, stored, start, replay, now)
                state = self._advance(connection, stored, start, report, now)
                stored = monitors.save(connection, stored, state)
        except BaseException:
            # They remember a run that does not exist.
            self._reader, self._writer = HistoryReader(self.monitor), None
            raise
        return replace(report, firing=state.firing), stored

    def _due(self, connection: Connection, now: datetime) -> RunStart | None:
        stored = monitors.lock(connection, self.monitor.name)
        slot = self.monitor.schedule.latest(now)
        served = [slot] if runs.has_slot(connection, stored.id, slot) else []
        return due_run(self.monitor, served, stored.state.recheck_at, now)

    def _store_run(
        self,
        connection: Connection,
        stored: StoredMonitor,
        start: RunStart,
        replay: Replay,
        now: datetime,
    ) -> RunReport:
        monitor, judgments = self.monitor, self.monitor.judgments
        history = self._reader.history(connection, stored)
        previous = history.runs[-1] if history.runs else None
        replay = share_unchanged(replay, previous)
        assessment = assess(replay, judgments, history, monitor.rules, monitor.measures)

        duration = max((now - start.started_at).total_seconds(), 0.0)
        self._writer = self._writer or RunWriter(stored.id)
        new_run = NewRun(start, duration, judgments, replay, assessment)
        run_id = self._writer.write(connection, new_run, previous)
        snapshot = Snapshot(run_id, start.started_at, judgments, replay.answers)
        self._reader.remember(snapshot)

        baselines = _baselines(stored.state, assessment, run_id)
        diagnoses = diagnose_breaches(
            snapshot,
            assessment,
            history.runs,
            lambda r: self._reader.snapshot(connection, stored, baselines.get(r.rule.key)),
        )
        return RunReport(monitor, replay, assessment, duration, diagnoses, run_id=run_id)

    def _advance(
        self,
        connection: Connection,
        stored: StoredMonitor,
        start: RunStart,
        report: RunReport,
        now: datetime,
    ) -> MonitorState:
        assert report.run_id is not None
        before, assessment = stored.state, report.assessment
        findings = Findings(
            self.monitor.name,
            str(self.config.path.absolute()),
            self.monitor.judgments,
            assessment,
            report.unavailable,
            report.diagnoses,
            self._spend_budgets(connection, start.started_at, assessment, now),
            count_failures(before.failure_runs, assessment, unavailable=report.unavailable),
        )
        step = begin_step(connection, self.config, stored, now)
        found = conditions(findings, self.monitor.policy)
        if gone := step.states.keys() - {condition.key for condition in found}:
            elsewhere = watched_by_others(connection, self._holder)[self.monitor.name]
            step.dismiss(gone - elsewhere, REMOVED)
        step.observe(found)
        state = end_step(connection, self.config, stored, step, now)
        baselines = _baselines(before, assessment, report.run_id)
        for key in step.fired:
            incidents.add(
                connection, stored.id, self._incident(step, key, report.run_id, baselines)
            )

        unsettled = any(step.states[condition.key].streak.unsettled for condition in found)
        # A rule that only another replica has keeps its alert's state, and so its memo.
        memos = {
            k: m for k, m in before.memos.items() if alert_key(AlertName.BREACH, k) in state.alerts
        }
        return replace(
            state,
            latest=summarise(report, start.started_at, findings.budgets, before.latest),
            last_slot=start.slot or before.last_slot,
            recheck_at=now + self.monitor.recheck if unsettled else None,
            failure_runs=findings.failure_runs,
            memos=memos | {r.rule.key: r.memo for r in assessment.results if r.memo},
            baselines=baselines,
            config_name=self.config.path.name,
        )

    def _spend_budgets(
        self, connection: Connection, started_at: datetime, assessment: Assessment, now: datetime
    ) -> dict[str, Budget]:
        assert self._writer is not None
        keys = [rule.key for rule in self.monitor.rules]
        rule_ids = self._writer.series(connection, "rule", keys)
        stands_until = stale_at(self.monitor, started_at)
        budgets = {}
        for result in assessment.results:
            rule_id, objective = rule_ids[result.rule.key], result.rule.objective
            spans.extend(connection, rule_id, Span(started_at, stands_until, result.verdict))
            if objective:
                measured = spans.during(connection, rule_id, now - objective.window, now)
                budgets[result.rule.key] = budget(measured, objective, now)
        return budgets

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


def _baselines(before: MonitorState, assessment: Assessment, run_id: int) -> dict[str, int]:
    """Each rule's good run: the last that passed, unless the rule chose its own."""
    baselines = {}
    for result in assessment.results:
        if result.verdict is Verdict.PASS:
            baselines[result.rule.key] = run_id
        elif good_run := result.baseline_run or before.baselines.get(result.rule.key):
            baselines[result.rule.key] = good_run
    return baselines
