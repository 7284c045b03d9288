"""Which earlier run a rule is compared with, and the diagnosis of a breach against it."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from monitor.diagnosis.diagnose import diagnose
from monitor.model.diagnosis import Cause, Diagnosis
from monitor.model.rule import LATENCY, Rule, RuleStatus, Verdict
from monitor.model.run import UNSTORED, History, Run, RunResult
from monitor.slo.groups import select_groups
from monitor.slo.regression import RECENT_RUNS

log = logging.getLogger(__name__)


def baselines_after(result: RunResult, history: History) -> dict[str, Run]:
    """Each rule's good run, by `Rule.key`: the last that passed, unless the rule chose its own."""
    known = {run.run_id: run for run in history.runs}
    baselines = {}
    for rule, status in result.rules:
        chosen = known.get(status.baseline_run or UNSTORED) or history.baselines.get(rule.key)
        if good := result.run if status.verdict is Verdict.PASS else chosen:
            baselines[rule.key] = good
    return baselines


def history_after(result: RunResult, history: History, recent: int = RECENT_RUNS) -> History:
    """The history of the next run, as the store would give it, for back-tests and drills."""
    runs, memos = (*history.runs, result.run), {**history.memos, **result.memos}
    named = {run_id for memo in memos.values() for run_id in memo.runs}
    older = (run for run in runs[:-recent] if run.run_id in named)
    baselines = {**history.baselines, **baselines_after(result, history)}
    return History((*older, *runs[-recent:]), memos, baselines)


def diagnose_breaches(result: RunResult, history: History) -> RunResult:
    """The result with a diagnosis for each breached ranking rule."""
    baselines, diagnoses = baselines_after(result, history), {}
    for rule, status in result.rules:
        if status.verdict is not Verdict.BREACH or rule.expect.measure.kind == LATENCY:
            continue
        try:
            good = baselines.get(rule.key)
            diagnoses[rule.key] = diagnose_breach(result.run, rule, status, good, history.runs)
        except Exception:  # a page without its cause is better than no page
            log.exception("diagnosis failed", extra={"rule": rule.name})
    return replace(result, diagnoses=diagnoses)


def diagnose_breach(
    run: Run, rule: Rule, status: RuleStatus, good: Run | None, recent: Sequence[Run]
) -> Diagnosis:
    measure, queries = rule.expect.measure, _queries_at_fault(run, rule, status)
    if good and measure.stage in good.answers:
        return diagnose(good, run, measure, query_ids=queries, recent=recent)
    # The rule has never passed, but a recent fall is still the more useful thing to explain.
    if oldest := next((one for one in recent if measure.stage in one.answers), None):
        found = diagnose(oldest, run, measure, query_ids=queries, recent=recent)
        if found.cause not in (Cause.NO_LOSS, Cause.UNKNOWN, Cause.UNSTABLE_QUERIES):
            return found
    return diagnose(None, run, measure, query_ids=queries, recent=recent)


def _queries_at_fault(run: Run, rule: Rule, status: RuleStatus) -> list[str] | None:
    if not (rule.by or rule.where):
        return None
    fine = {group.group for group in status.groups if group.verdict is not Verdict.BREACH}
    groups = select_groups(rule, run.judgments)
    positions = {at for name, members in groups.items() if name not in fine for at in members}
    return [run.judgments.query_ids[at] for at in sorted(positions)]
