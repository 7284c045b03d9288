"""The database's side of a run: claiming it, and storing it with its alerts."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from functools import cache, partial
from typing import NamedTuple

from sqlalchemy import Connection

from monitor.alerting.conditions import (
    BROKEN_KEY,
    breach_key,
    conditions,
    count_failures,
    set_size,
    shrunk_from,
)
from monitor.alerting.messages import AlertContext
from monitor.alerting.state_machine import REMOVED, AlertState, Condition, alert_key
from monitor.config.models import Config, Monitor
from monitor.cycle import ownership, replicas
from monitor.cycle.baselines import baselines_after
from monitor.cycle.fingerprint import fingerprint, is_edited
from monitor.cycle.history import read_history
from monitor.cycle.live_judgments import LiveJudgmentsCache
from monitor.cycle.ratings import RatingsCache
from monitor.cycle.reconcile import begin_step, end_step, follow_rule_edits
from monitor.cycle.rule_identity import moved_keys, record_rules
from monitor.cycle.timing import checks_lapsed_at, next_spot_check
from monitor.model.alert import AlertName
from monitor.model.incident import Fault, Firing
from monitor.model.rule import Rule, RuleStatus, Span
from monitor.model.run import UNSTORED, History, Run, RunResult, RunSummary
from monitor.model.schedule import Claim, RunRequest, Trigger, slot_is_served, wait_is_over
from monitor.model.spot_check import SpotCheck
from monitor.replay import working_flags
from monitor.scoring.summary import summarise
from monitor.slo.budget import budget
from monitor.slo.spot_check import SpotChecker
from monitor.store import leases, monitors, runs
from monitor.store.async_database import AsyncDatabase
from monitor.store.content import digest
from monitor.store.database import Database
from monitor.store.errors import LeaseLostError
from monitor.store.events import add_firing, deploy_before
from monitor.store.leases import LeaseOwner
from monitor.store.monitors import MonitorState, StoredMonitor
from monitor.store.series import end_span, extend_span, spans_during
from monitor.store.writer import RunWriter

log = logging.getLogger(__name__)

_LONGEST_ROLLOUT = timedelta(minutes=10)


class NoRun(Enum):
    """Why a claim gave no run."""

    NOT_DUE = auto()
    BUSY = auto()  # another process holds the monitor's lease, or has a newer config for it


class SpotClaim(NamedTuple):
    """A process's turn to make a spot check."""

    started_at: datetime
    checker: SpotChecker


@dataclass
class _Cache:
    """What a monitor keeps in memory between runs, beside the cache of its judgments."""

    runs: dict[int, Run] = field(default_factory=dict)
    writer: RunWriter | None = None
    checker: SpotChecker | None = None


class Recorder:
    """Stores one monitor's runs. Its methods block, so call them off the event loop.

    `config` gives the one in force. Without `keeps_history`, no run leaves anything in memory.
    """

    def __init__(
        self,
        database: Database,
        owner: LeaseOwner,
        config: Callable[[], Config],
        monitor: Monitor,
        *,
        keeps_history: bool = True,
    ) -> None:
        self._config = config
        self._keeps_history = keeps_history
        self.monitor = monitor
        self.lease = f"monitor/{monitor.name}"
        self._database = database
        self._owner = owner
        self._cache = _Cache()
        self._overruled_at: datetime | None = None
        self._live = LiveJudgmentsCache(monitor) if monitor.live else None
        self.ratings = RatingsCache()

    def claim(self, now: datetime, forced: Trigger | None = None) -> Claim | SpotClaim | NoRun:
        """Take the monitor's lease for the run or the spot check that is due, or a forced run.

        Raises `InputError` if the monitor belongs to another config.
        """
        with self._database.write() as connection:
            if forced is not Trigger.MANUAL and self._is_overruled(connection, now):
                return NoRun.BUSY
            if not leases.take(connection, self.lease, self._owner):
                return NoRun.BUSY
            stored = ownership.own(connection, self._config(), self._owner, self.monitor)
            if claim := Claim(forced, now) if forced else self._due(connection, stored, now):
                return claim._replace(request=stored.state.wanted)
            if (due := next_spot_check(self.monitor, stored.state, now)) and due <= now:
                return SpotClaim(now, self._checker(connection, stored))
            leases.release(connection, self.lease, self._owner)
            return NoRun.NOT_DUE

    async def refresh_judgments(self, db: AsyncDatabase, now: datetime) -> Monitor:
        """The monitor with the judgments that a claimed run is to use."""
        if self._live:
            await db.read(self._live.read)
            self.monitor = await self._live.refresh(self._config().secrets, now)
        await db.read(self.ratings.read, self.monitor)
        self.monitor = await db.call(self.ratings.apply, self.monitor)
        return self.monitor

    @contextmanager
    def transaction(self, claim: Claim, now: datetime) -> Iterator["RunTransaction"]:
        """The transaction of a claimed run. It frees the lease, and fails if that was lost."""
        monitor = self.monitor
        try:
            with self._database.write() as connection:
                stored = self._release(connection)
                if moved_keys(stored.state, monitor.rules):
                    self._drop_cache()  # it knows each rule's series by key
                stored = follow_rule_edits(connection, stored, monitor.rules)
                if self._live:
                    self._live.save(connection, stored.id)
                history = self._history(connection, stored)
                yield RunTransaction(
                    connection,
                    self._owner,
                    self._writer(connection, stored, history),
                    self._config(),
                    monitor,
                    stored,
                    history,
                    claim,
                    now,
                )
        except BaseException:
            self._drop_cache()  # it may hold a run that was rolled back
            raise

    def save_spot_check(self, check: SpotCheck, requests: int, now: datetime) -> StoredMonitor:
        """Free the lease. If the check asks for a run, whoever claims next makes it."""
        with self._database.write() as connection:
            stored = self._release(connection)
            wanted = RunRequest(Trigger.SPOT_CHECK, now) if check.reason else None
            state = replace(stored.state, spot_check=check, wanted=stored.state.wanted or wanted)
            stored = monitors.save(connection, stored, state.with_requests(requests, now))
        if not self._keeps_history:
            self._drop_cache()
        return stored

    def remember(self, result: RunResult) -> None:
        """Keep a stored run in memory, so that the next need not read it back."""
        if self._keeps_history:
            self._cache.runs[result.run.run_id] = replace(result.run, latencies={}, documents={})
        else:
            self._drop_cache()

    def _release(self, connection: Connection) -> StoredMonitor:
        if not leases.release(connection, self.lease, self._owner):
            raise LeaseLostError(f"another process took over {self.monitor.name}")
        return monitors.lock(connection, self.monitor.name)

    def _history(self, connection: Connection, stored: StoredMonitor) -> History:
        history = read_history(connection, self.monitor, stored, self._cache.runs)
        needed = *history.runs, *history.baselines.values(), history.reference
        self._cache.runs = {run.run_id: run for run in needed if run}
        return history

    def _checker(self, connection: Connection, stored: StoredMonitor) -> SpotChecker:
        """The one in the cache, unless any process has stored a run since."""
        latest, checker = stored.state.latest, self._cache.checker
        assert latest is not None
        if checker is None or checker.last.run_id != latest.run_id:
            history = self._history(connection, stored)
            checker = self._cache.checker = SpotChecker(self.monitor.rules, history, latest)
        return checker

    def _drop_cache(self) -> None:
        self._cache = _Cache()
        self.monitor.judgments.cache.clear()

    def _writer(self, connection: Connection, stored: StoredMonitor, history: History) -> RunWriter:
        """The one in the cache, unless another process has stored a run since."""
        last_run = history.runs[-1].run_id if history.runs else None
        if self._cache.writer is None or self._cache.writer.last_run != last_run:
            self._cache.writer = RunWriter(connection, stored.id, last_run)
        return self._cache.writer

    def _due(self, connection: Connection, stored: StoredMonitor, now: datetime) -> Claim | None:
        slot = self.monitor.schedule.latest(now)
        if not slot_is_served(slot, stored.state.last_slot, now):
            runs.free_slot(connection, stored.id, slot)
            return Claim(Trigger.SCHEDULE, now, slot)
        if wanted := stored.state.wanted:
            return Claim(wanted.trigger, now)
        recheck_at = stored.state.recheck_at
        recheck_is_due = recheck_at and wait_is_over(recheck_at, self.monitor.recheck, now)
        has_lapsed = checks_lapsed_at(self.monitor, stored.state, now)
        if recheck_is_due or has_lapsed or is_edited(self.monitor, stored.state.latest):
            return Claim(Trigger.RECHECK, now)
        return None

    def _is_overruled(self, connection: Connection, now: datetime) -> bool:
        if not replicas.is_overruled(connection, self._owner, self._config(), self.monitor):
            self._overruled_at = None
            return False
        if self._overruled_at is None:
            self._overruled_at, about = now, {"monitor": self.monitor.name}
            log.warning("monitor left to a replica with a different config", extra=about)
        if now - self._overruled_at > _LONGEST_ROLLOUT:
            replicas.refuse_other_retriever(connection, self._owner, self.monitor)
        return True


@dataclass(frozen=True)
class RunTransaction:
    """The open transaction of one run. `stored` and `history` are from before the run."""

    connection: Connection
    owner: LeaseOwner
    writer: RunWriter
    config: Config
    monitor: Monitor
    stored: StoredMonitor
    history: History
    claim: Claim
    now: datetime

    def write_run(self, result: RunResult) -> RunResult:
        """Store answers, scores and verdicts. The result gains the run's id and the budgets."""
        previous = self.history.runs[-1] if self.history.runs else None
        run_id = self.writer.write(self.connection, self.claim, result, previous)
        rules = tuple((rule, self._write_span(rule, status)) for rule, status in result.rules)
        run, notes = replace(result.run, run_id=run_id), result.notes + self.monitor.source_faults
        states = {
            key: state.renumbered(lambda known: run_id if known == UNSTORED else known)
            for key, state in result.rule_states.items()
        }
        return replace(result, run=run, rules=rules, notes=notes, rule_states=states)

    def write_alerts(self, result: RunResult) -> MonitorState:
        """Advance the alerts, queue their messages and record their incidents."""
        connection, monitor = self.connection, self.monitor
        before, path = self.stored.state, str(self.config.path.absolute())
        failure_runs = count_failures(before.failure_runs, result)
        shrunk = shrunk_from(before.accepted_size, result, self.history)
        shrunk = 0 if before.shrink_accepted else shrunk
        faults = self._faults(result)
        deploy = cache(partial(deploy_before, connection, monitor.name))
        edited = is_edited(monitor, before.latest)
        context = AlertContext(
            monitor.name,
            path,
            result,
            failure_runs,
            shrunk,
            faults,
            deploy,
            edited,
            monitor.source_faults,
            self.config.external_url,
        )
        found = self._labelled(conditions(context, monitor.policy))
        step = begin_step(connection, self.config, self.stored, self.now)
        if gone := step.states.keys() - {BROKEN_KEY, *(condition.key for condition in found)}:
            gone -= replicas.alert_keys_of_others(connection, self.owner, monitor.name)
            step.dismiss(gone, REMOVED)
        step.observe(found)
        state = end_step(connection, self.config, self.stored, step, self.now)
        for key in step.fired:
            fired = step.states[key]
            add_firing(
                connection, self.stored.id, fired.incident, self._firing(key, fired, context)
            )
        recheck_at = self.now + monitor.recheck if step.is_unsettled else None
        faults = {key: fault for key, fault in faults.items() if _is_standing(state, key)}
        return replace(
            state,
            failure_runs=failure_runs,
            accepted_size=max(before.accepted_size, shrunk, set_size(result.run.judgments)),
            shrunk_from=shrunk,
            source_faults=monitor.source_faults,
            shrink_accepted=False,
            faults=faults,
            recheck_at=recheck_at,
        )

    def save(self, state: MonitorState, result: RunResult) -> StoredMonitor:
        """Save the state, with what the next run needs from this one."""
        state = replace(
            state,
            # A deploy that was marked during this run may have come too late for its answers.
            wanted=None if state.wanted == self.claim.request else state.wanted,
            latest=self._summary(result),
            overdue_at=ownership.overdue_at(self.monitor, state.latest, self.now),
            last_slot=self.claim.slot or state.last_slot,
            rule_states={**state.rule_states, **result.rule_states},
            ageing=result.ageing,
            baselines={**state.baselines, **self._baselines(result)},
            working_flags=state.working_flags
            | working_flags(self.monitor.stages, result.run.answers),
        )
        state = record_rules(state, self.monitor.rules, self.now)
        return monitors.save(self.connection, self.stored, state)

    def _write_span(self, rule: Rule, status: RuleStatus) -> RuleStatus:
        """Record how long the verdict stands, and give the status with the rule's budget."""
        connection, start = self.connection, self.claim.started_at
        rule_id = self.writer.series(connection, "rule", [rule.key])[rule.key]
        # Without a daemon, as under cron, no spot check is expected.
        lapsed_at = checks_lapsed_at(self.monitor, self.stored.state, start)
        if lapsed_at and self.claim.trigger is not Trigger.MANUAL:
            end_span(connection, rule_id, lapsed_at)
        extend_span(connection, rule_id, Span(start, self.monitor.stale_at(start), status.verdict))
        if rule.objective is None:
            return status
        measured = spans_during(connection, rule_id, self.now - rule.objective.window, self.now)
        return replace(status, budget=budget(measured, rule.objective, self.now))

    def _labelled(self, found: list[Condition]) -> list[Condition]:
        """A manual run under an overruled config must not change a firing alert's severity."""
        firing = {key: one.alert for key, one in self.stored.state.alerts.items() if one.alert}
        if firing and replicas.is_overruled(self.connection, self.owner, self.config, self.monitor):
            return [
                replace(c, labels=firing[c.key].labels) if c.key in firing else c for c in found
            ]
        return found

    def _faults(self, result: RunResult) -> dict[str, Fault]:
        """Each rule's fault, breached in this run or not, as of this run."""
        latest = {fault.id: fault for fault in result.faults.values()}
        known = {key: latest.get(one.id, one) for key, one in self.stored.state.faults.items()}
        return {**known, **result.faults}

    def _firing(self, key: str, state: AlertState, context: AlertContext) -> Firing:
        assert state.alert is not None
        rule = next((rule for rule in self.monitor.rules if breach_key(rule) == key), None)
        fault = context.faults[rule.key] if rule else None
        began_at = fault.began.started_at if fault else state.began_at or self.now
        run_id, deploy = context.result.run.run_id, context.deploy_before(began_at)
        firing = Firing(state.firing, state.alert, run_id, began_at, deploy)
        if not (rule and fault):
            return firing
        return replace(
            firing,
            baseline_run=fault.baseline_run,
            measure=fault.measure,
            covers=fault.covers,
            rule_key=rule.key,
            stated=next(s.cause for one, s in context.result.rules if one.key == rule.key),
        )

    def _baselines(self, result: RunResult) -> Mapping[str, int]:
        return {key: run.run_id for key, run in baselines_after(result, self.history).items()}

    def _summary(self, result: RunResult) -> RunSummary:
        return replace(
            summarise(result, self.stored.state.latest),
            trigger=self.claim.trigger,
            judgment_set_id=self.writer.judgment_set_id,
            judgments_digest=digest(result.run.judgments),
            fingerprint=fingerprint(self.monitor),
        )


def _is_standing(state: MonitorState, rule_key: str) -> bool:
    """Whether the rule's alert fires, or has been breached since its last pass."""
    alert_state = state.alerts.get(alert_key(AlertName.BREACH, rule_key))
    return alert_state is not None and alert_state.began_at is not None
