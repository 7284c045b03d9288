"""Which breached rules share a fault, and the one diagnosis of each fault."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from monitor.cycle.baselines import baselines_after, comparable
from monitor.diagnosis.diagnose import diagnose
from monitor.diagnosis.run_pair import RunPair
from monitor.model.alert import short_hash
from monitor.model.cause import Cause, Onset
from monitor.model.diagnosis import Diagnosis
from monitor.model.incident import Coverage, Fault
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, LATENCY, Floats, Measure
from monitor.model.rule import SEVERITIES, Rule, RuleStatus, Verdict
from monitor.model.run import History, Run, RunResult
from monitor.slo.groups import matches
from monitor.slo.regression import RECENT_RUNS

log = logging.getLogger(__name__)

Breach = tuple[Rule, RuleStatus]

# A loss that starts this many runs after a fault, and looks the same, is that fault spreading.
_SPREADS_FOR_RUNS = 2
# Under these, scores rise and fall from run to run, so a rule can be breached at any time.
_ERRATIC = (Cause.SOME_REQUESTS, Cause.UNSTABLE_QUERIES)
_NO_FALL = (Cause.NO_LOSS, Cause.UNKNOWN, Cause.UNSTABLE_QUERIES)


def diagnose_breaches(result: RunResult, history: History) -> RunResult:
    """The result with each breached rule's fault, and one diagnosis for the rules of a fault."""
    breaches = [pair for pair in result.rules if pair[1].verdict is Verdict.BREACH]
    if not breaches:
        return result
    finder = _FaultFinder(result, history)
    members = defaultdict(list)
    for fault_id, breach in zip(finder.assign(breaches), breaches, strict=True):
        members[fault_id].append(breach)
    faults, diagnoses = {}, {}
    for fault_id, shared in members.items():
        fault, diagnosis = finder.diagnose(fault_id, shared)
        for rule, _ in shared:
            faults[rule.key] = fault
            if diagnosis:
                diagnoses[rule.key] = diagnosis
    return replace(result, faults=faults, diagnoses=diagnoses)


def diagnose_against(
    good: Run | None, run: Run, measure: Measure, covers: Coverage, recent: Sequence[Run]
) -> Diagnosis:
    """The diagnosis of a breach, given its last good run if it has had one."""
    queries = covered_queries(covers, run.judgments)
    if good and comparable(good, measure):
        return diagnose(good, run, measure, query_ids=queries, recent=recent)
    # The rule has never passed, but a recent fall is still the more useful thing to explain.
    if oldest := next((one for one in recent if comparable(one, measure)), None):
        found = diagnose(oldest, run, measure, query_ids=queries, recent=recent)
        if found.cause not in _NO_FALL:
            return found
    return diagnose(None, run, measure, query_ids=queries, recent=recent)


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

    def __init__(self, result: RunResult, history: History) -> None:
        self._run, self._history = result.run, history
        self._rules = [rule for rule, _ in result.rules]
        self._baselines = baselines_after(result, history)
        self._faults = {fault.id: fault for fault in history.faults.values()}
        self._diagnoses: dict[str, Diagnosis | None] = {}

    def assign(self, breaches: Sequence[Breach]) -> list[str]:
        """Each breach's fault id. A rule keeps its fault until its alert has resolved."""
        ids = {key: fault.id for key, fault in self._history.faults.items()}
        alone = {b[0].key: self._alone(b) for b in breaches if b[0].key not in ids}
        # Those that show a change come first, as the others can only join.
        for key, (own, changed) in sorted(alone.items(), key=lambda item: not item[1][1]):
            latest_first = sorted(self._faults.values(), key=lambda one: -_place(one.began.run_id))
            fault = next((one for one in latest_first if self._is_same(one, own, changed)), own)
            if _place(own.began.run_id) < _place(fault.began.run_id):
                fault = replace(fault, began=own.began)
            self._faults[fault.id], ids[key] = fault, fault.id
        return [ids[rule.key] for rule, _ in breaches]

    def diagnose(self, fault_id: str, shared: Sequence[Breach]) -> tuple[Fault, Diagnosis | None]:
        """The fault with what it was compared on in this run, and what that showed."""
        fault = self._faults[fault_id]
        shared = sorted(shared, key=lambda breach: SEVERITIES.index(breach[0].severity))
        good = self._baseline(fault, [rule for rule, _ in shared])
        measure, covers = shared[0][0].expect.measure, coverage_of(shared)
        if good and not fault.is_latency:
            measure, covers = self._fullest_view(good, shared)
        found = self._diagnosis(good, measure, covers)
        if found and found.began and good:
            found = replace(found, began=fault.began)
        fault = replace(fault, cause=found.cause) if found else fault
        baseline = found.before_run if found else good.run_id if good else None
        return replace(fault, baseline_run=baseline, measure=str(measure), covers=covers), found

    def _alone(self, breach: Breach) -> tuple[Fault, bool]:
        """A new fault for one rule, and whether anything changed to breach it."""
        run, rule, covers = self._run, breach[0], coverage_of([breach])
        good, is_latency = self._baselines.get(rule.key), rule.expect.measure.kind == LATENCY
        found = self._diagnosis(good, rule.expect.measure, covers)
        began = (found and found.began) or Onset(run.run_id, run.started_at, exact=True)
        # A rule that was just added or tightened is breached by what was there already.
        unchanged = found and (found.cause is Cause.NO_LOSS or not (good or found.before_run))
        fault_id = short_hash(run.run_id, rule.key)
        fault = Fault(fault_id, began, found.cause if found else None, is_latency, covers=covers)
        return fault, not unchanged

    def _is_same(self, fault: Fault, new: Fault, changed: bool) -> bool:
        if fault.is_latency != new.is_latency:
            return False
        if not changed:
            ours, theirs = (covered_queries(f.covers, self._run.judgments) for f in (new, fault))
            return ours is None or theirs is None or not set(ours).isdisjoint(theirs)
        if fault.cause in _ERRATIC and new.cause in _ERRATIC:
            return True
        first, second = _place(fault.began.run_id), _place(new.began.run_id)
        if second <= first or (not new.began.exact and second < _place(self._run.run_id)):
            return True
        recent = [_place(run.run_id) for run in (*self._history.runs[-RECENT_RUNS:], self._run)]
        apart = sum(first < place <= second for place in recent)
        return recent[0] <= first and apart <= (
            _SPREADS_FOR_RUNS if fault.cause is new.cause else 1
        )

    def _baseline(self, fault: Fault, rules: Sequence[Rule]) -> Run | None:
        """The last good run before the fault, as a lax rule may have passed its first runs."""
        runs = [self._baselines[rule.key] for rule in rules if rule.key in self._baselines]
        runs.sort(key=lambda run: run.run_id)
        before = [run for run in runs if run.run_id < _place(fault.began.run_id)]
        return before[-1] if before else next(iter(runs), None)

    def _fullest_view(self, good: Run, shared: Sequence[Breach]) -> tuple[Measure, Coverage]:
        """The measure and queries that show most of the loss, whichever rules it has breached."""
        breached = [rule.expect.measure for rule, _ in shared]
        measures = sorted(
            dict.fromkeys(rule.expect.measure for rule in self._rules),
            key=lambda measure: measure.stage != FINAL,
        )
        pairs = {
            measure: RunPair(good, self._run, measure)
            for measure in measures
            if measure.needs_judgments and comparable(good, measure)
        }
        telling = [m for m in pairs if m in breached or _is_clear(pairs[m].losses)]
        measure = max(telling, key=lambda one: _net_worse(pairs[one].losses), default=breached[0])
        covers = coverage_of(shared)
        if not covers or measure not in pairs:
            return measure, covers
        inside = covered_queries(covers, self._run.judgments) or []
        outside = pairs[measure].losses[~np.isin(pairs[measure].query_ids, inside)]
        return measure, () if _is_clear(outside) and _net_worse(outside) > 1 else covers

    def _diagnosis(self, good: Run | None, measure: Measure, covers: Coverage) -> Diagnosis | None:
        key = repr((good and good.run_id, measure, covers))
        if measure.kind != LATENCY and key not in self._diagnoses:
            try:
                found = diagnose_against(good, self._run, measure, covers, self._history.runs)
                self._diagnoses[key] = found
            except Exception:  # a page without its cause is better than no page
                log.exception("diagnosis failed", extra={"measure": str(measure)})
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
    return net > 0 and (net == moved or net > 2 * math.sqrt(moved))
