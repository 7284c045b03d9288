"""Which breached rules share a fault, and the one diagnosis of each fault."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy.exc import DBAPIError

from monitor.cycle.baselines import baselines_after, comparable
from monitor.diagnosis.diagnose import diagnose, diagnose_stated
from monitor.diagnosis.run_pair import RunPair, no_documents
from monitor.model.alert import short_hash
from monitor.model.cause import Cause, Onset
from monitor.model.diagnosis import Diagnosis, FindDocuments
from monitor.model.incident import Coverage, Fault
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, LATENCY, Floats
from monitor.model.regression import Regression, RegressionState, ThresholdState
from monitor.model.rule import SEVERITIES, Expectation, Rule, RuleStatus, Verdict
from monitor.model.run import History, Run, RunResult
from monitor.slo.groups import matches, wants_high_scores
from monitor.slo.regression import RECENT_RUNS

log = logging.getLogger(__name__)

Breach = tuple[Rule, RuleStatus]

# A loss that starts this many runs after a fault, and looks the same, is that fault spreading.
_SPREADS_FOR_RUNS = 2
# Under these, scores rise and fall from run to run, so a rule can be breached at any time.
_ERRATIC = (Cause.SOME_REQUESTS, Cause.UNSTABLE_QUERIES)
_NO_FALL = (Cause.NO_LOSS, Cause.UNKNOWN, Cause.UNSTABLE_QUERIES)


def diagnose_breaches(
    result: RunResult, history: History, documents: FindDocuments = no_documents
) -> RunResult:
    """The result with each breached rule's fault, and one diagnosis for the rules of a fault."""
    breaches = [pair for pair in result.rules if pair[1].verdict is Verdict.BREACH]
    if not breaches:
        return result
    finder = _FaultFinder(result, history, documents)
    ids, members = finder.assign(breaches), defaultdict(list)
    for rule, status in breaches:
        # A rule that knows its cause, or that limits a measure from above, has its own evidence.
        is_apart = status.cause or not wants_high_scores(rule.expect)
        members[ids[rule.key], rule.key if is_apart else ""].append((rule, status))
    faults, diagnoses = {}, {}
    for (fault_id, _), shared in members.items():
        stated = (status for rule, status in breaches if ids[rule.key] == fault_id and status.cause)
        fault, diagnosis = finder.diagnose(fault_id, shared, next(stated, None))
        for rule, _ in shared:
            faults[rule.key] = fault
            if diagnosis:
                diagnoses[rule.key] = diagnosis
    return replace(result, faults=faults, diagnoses=diagnoses)


def diagnose_against(
    good: Run | None,
    run: Run,
    expect: Expectation,
    covers: Coverage,
    recent: Sequence[Run],
    documents: FindDocuments,
) -> Diagnosis:
    """The diagnosis of a breach, given its last good run if it has had one."""
    measure, ids = expect.measure, covered_queries(covers, run.judgments)

    def against(before: Run | None) -> Diagnosis:
        return diagnose(
            before, run, measure, query_ids=ids, recent=recent, expect=expect, documents=documents
        )

    if good and comparable(good, measure):
        return against(good)
    # The rule has never passed, but a recent fall is still the more useful thing to explain.
    oldest = next((one for one in recent if comparable(one, measure)), None)
    return found if oldest and (found := against(oldest)).cause not in _NO_FALL else against(None)


def coverage_of(breaches: Iterable[Breach]) -> Coverage:
    """The queries on which these rules are breached."""
    covers = []
    for rule, status in breaches:
        where = dict(rule.where)
        if rule.by and status.breached_groups:
            where[rule.by] = tuple(group.group for group in status.breached_groups)
        if not where:
            return ()
        if where not in covers:
            covers.append(where)
    return tuple(covers)


def covered_queries(covers: Coverage, judgments: Judgments) -> list[str] | None:
    """Their ids, or None for all queries."""
    if not covers:
        return None
    tests = [tuple(where.items()) for where in covers]
    return [q.id for q in judgments.queries if any(matches(q, where) for where in tests)]


class _FaultFinder:
    """Sorts one run's breaches into the faults already known and new ones."""

    def __init__(self, result: RunResult, history: History, documents: FindDocuments) -> None:
        self._result, self._run, self._history = result, result.run, history
        self._documents = documents
        self._runs = {run.run_id: run for run in (*history.runs, result.run)}
        self._baselines = baselines_after(result, history)
        self._faults = {fault.id: fault for fault in history.faults.values()}
        self._diagnoses: dict[str, Diagnosis | None] = {}

    def assign(self, breaches: Sequence[Breach]) -> dict[str, str]:
        """Fault ids by `Rule.key`. A rule keeps its fault until its alert has resolved."""
        ids = {key: fault.id for key, fault in self._history.faults.items()}
        alone = {b[0].key: self._alone(*b) for b in breaches if b[0].key not in ids}
        # Those that show a change come first, as the others can only join.
        for key, (own, changed) in sorted(alone.items(), key=lambda item: not item[1][1]):
            latest_first = sorted(self._faults.values(), key=lambda one: -_place(one.began.run_id))
            fault = next((one for one in latest_first if self._is_same(one, own, changed)), own)
            if _place(own.began.run_id) < _place(fault.began.run_id):
                fault = replace(fault, began=own.began)
            self._faults[fault.id], ids[key] = fault, fault.id
        return ids

    def diagnose(
        self, fault_id: str, shared: Sequence[Breach], stated: RuleStatus | None
    ) -> tuple[Fault, Diagnosis | None]:
        """The fault with what it was compared on in this run, and what that showed.

        `stated` is the status of a rule of this fault that knows the cause.
        """
        shared = sorted(shared, key=lambda breach: SEVERITIES.index(breach[0].severity))
        (rule, status), rules = shared[0], [rule for rule, _ in shared]
        fault, good = self._with_baseline(self._faults[fault_id], rules)
        expect, covers = rule.expect, coverage_of(shared)
        found: Diagnosis | None
        if status.cause:
            found = diagnose_stated(status.cause, status.reason, self._run, expect.measure)
        else:
            if good and wants_high_scores(expect) and not fault.is_latency:
                expect, covers = self._fullest_view(good, rules, covers)
            found = self._diagnosis(good, expect, covers)
            if found and stated and stated.cause and not fault.further:
                found = replace(found, cause=stated.cause, sentence=stated.reason)
        if found and found.began and good:
            found = replace(found, began=fault.further or fault.began)
        fault = replace(fault, cause=found.cause) if found else fault
        baseline = found.before_run if found and not status.cause else good.run_id if good else None
        fault = replace(fault, baseline_run=baseline, measure=str(expect.measure), covers=covers)
        return fault, found

    def _alone(self, rule: Rule, status: RuleStatus) -> tuple[Fault, bool]:
        """A new fault for one rule, and whether anything changed to breach it."""
        run, covers, good = self._run, coverage_of([(rule, status)]), self._baselines.get(rule.key)
        found = None if status.cause else self._diagnosis(good, rule.expect, covers)
        began = (found and found.began) or Onset(run.run_id, run.started_at, exact=True)
        # A rule that was just added or tightened is breached by what was there already.
        unchanged = found and (found.cause is Cause.NO_LOSS or not (good or found.before_run))
        cause, is_latency = (
            found.cause if found else status.cause,
            rule.expect.measure.kind == LATENCY,
        )
        fault = Fault(short_hash(run.run_id, rule.key), began, cause, is_latency, covers=covers)
        return fault, not unchanged

    def _is_same(self, fault: Fault, new: Fault, changed: bool) -> bool:
        # A frozen index changes no answer, so it is never behind another rule's breach.
        frozen = {one.cause is Cause.FROZEN_INDEX for one in (fault, new)}
        if fault.is_latency != new.is_latency or len(frozen) > 1:
            return False
        if not changed:
            if fault.cause and any(fault.cause is one.cause for _, one in self._result.rules):
                return False
            ours, theirs = (covered_queries(f.covers, self._run.judgments) for f in (new, fault))
            return ours is None or theirs is None or not set(ours).isdisjoint(theirs)
        if fault.cause in _ERRATIC and new.cause in _ERRATIC:
            return True
        first, second = _place(fault.began.run_id), _place(new.began.run_id)
        if second <= first or (not new.began.exact and second < _place(self._run.run_id)):
            return True
        is_recent = _place([*self._runs][-RECENT_RUNS - 1 :][0]) <= first
        most = _SPREADS_FOR_RUNS if fault.cause is new.cause else 1
        return is_recent and self._runs_between(first, second) <= most

    def _runs_between(self, first: float, second: float) -> int:
        return sum(first <= _place(run_id) < second for run_id in self._runs)

    def _with_baseline(self, fault: Fault, rules: Sequence[Rule]) -> tuple[Fault, Run | None]:
        """The last good run before the fault or, if a further one stands, the run before that."""
        further, last = None, _place(fault.began.run_id)
        records = (record for rule in rules for record in self._open_records(rule))
        for record in sorted(records, key=lambda one: _place(one.after[0])):
            start = _place(record.after[0])
            is_known = fault.further is not None and fault.further.run_id == start
            if is_known or self._runs_between(last, start) > _SPREADS_FOR_RUNS:
                further = record
            last = max(last, start)
        if further:
            first = self._runs[further.after[0]]
            onset = Onset(first.run_id, first.started_at, exact=True)
            return replace(fault, further=onset), self._runs[further.before[-1]]
        runs = [self._baselines[rule.key] for rule in rules if rule.key in self._baselines]
        runs.sort(key=lambda run: run.run_id)
        # A lax rule may have passed the fault's first runs.
        before = [run for run in runs if run.run_id < _place(fault.began.run_id)]
        return replace(fault, further=None), before[-1] if before else next(iter(runs), None)

    def _open_records(self, rule: Rule) -> Iterable[Regression]:
        """The first record of each of the rule's faults that stand."""
        state = self._result.rule_states.get(rule.key)
        state = state.further if isinstance(state, ThresholdState) else state
        records = state.regressions if isinstance(state, RegressionState) else ()
        return {one.number: one for one in reversed(records) if one.is_open}.values()

    def _fullest_view(
        self, good: Run, breached: Sequence[Rule], covers: Coverage
    ) -> tuple[Expectation, Coverage]:
        """The measure and queries that show most of the loss, whichever rules it has breached."""
        measures = (rule.expect.measure for rule, _ in self._result.rules)
        pairs = {
            measure: RunPair(good, self._run, measure)
            for measure in sorted(measures, key=lambda measure: measure.stage != FINAL)
            if measure.needs_judgments and comparable(good, measure)
        }
        own = [rule.expect.measure for rule in breached]
        telling = [m for m in pairs if m in own or _is_clear(pairs[m].losses)]
        measure = max(telling, key=lambda m: _net_worse(pairs[m].losses), default=own[0])
        if covers and (pair := pairs.get(measure)):
            inside = covered_queries(covers, self._run.judgments) or []
            outside = pair.losses[~np.isin(pair.query_ids, inside)]
            covers = () if _is_clear(outside) and _net_worse(outside) > 1 else covers
        # What a regression rule has found must not be called "no loss".
        lead = next((rule for rule in breached if rule.needs_history), breached[0])
        return replace(lead.expect, measure=measure), covers

    def _diagnosis(
        self, good: Run | None, expect: Expectation, covers: Coverage
    ) -> Diagnosis | None:
        key = repr((good and good.run_id, expect, covers))
        if expect.measure.kind != LATENCY and key not in self._diagnoses:
            try:
                self._diagnoses[key] = diagnose_against(
                    good, self._run, expect, covers, self._history.runs, self._documents
                )
            except DBAPIError:
                raise  # the run cannot be stored either
            except Exception:  # a page without its cause is better than no page
                log.exception("diagnosis failed", extra={"measure": str(expect.measure)})
                self._diagnoses[key] = None
        return self._diagnoses.get(key)


def _place(run_id: int) -> float:
    """A sort key for runs. One that is not stored comes last."""
    return run_id or math.inf


def _net_worse(losses: Floats) -> int:
    return int(np.sign(losses).sum())


def _is_clear(losses: Floats) -> bool:
    """Whether the queries moved only down, or further down than chance would take them."""
    net, moved = _net_worse(losses), np.count_nonzero(losses)
    return bool(net > 0 and (net == moved or net > 2 * math.sqrt(moved)))
