"""Which earlier run a rule is compared with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monitor.model.answer import Outcome
from monitor.model.measure import Measure
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import History, Run, RunResult
from monitor.scoring.answers import score_run
from monitor.slo.regression import RECENT_RUNS


def choose_baseline(rule: Rule, status: RuleStatus, history: History) -> Run | None:
    """The run that a rule is compared with: the one it chose itself, or else its last pass."""
    own = next((run for run in history.runs if run.run_id == status.baseline_run), None)
    return own or history.baselines.get(rule.key)


def baselines_after(result: RunResult, history: History) -> dict[str, Run]:
    """Each rule's baseline for the next run, by `Rule.key`."""
    baselines = {}
    for rule, status in result.rules:
        passed = status.verdict is Verdict.PASS
        if good := result.run if passed else choose_baseline(rule, status, history):
            baselines[rule.key] = good
    return baselines


def comparable(run: Run, measure: Measure) -> bool:
    """Whether a run has the measure's stage, deep enough to serve as its baseline."""
    return measure.stage in run.answers and run.reaches(measure)


def best_of(earlier: Sequence[Run], after: Run, measure: Measure) -> Run | None:
    """The baseline when no rule has one: the best run on the queries it shares with `after`.

    Of equals it is the latest. The run just before would hide a loss that began two runs ago.
    Without judgments no run is the best, and the earliest serves.
    """
    if not measure.needs_judgments:
        return next((run for run in earlier if _answers_most(run, measure)), None)
    now = score_run(after, after.judgments, measure)
    leads = {}
    for run in earlier:
        then = score_run(run, after.judgments, measure)
        answered = ~np.isnan(then)
        shared = answered & ~np.isnan(now)
        if answered.any() and 2 * shared.sum() >= (~np.isnan(now)).sum():
            leads[run] = round(float((then - now)[shared].sum()), 9), answered.sum(), run.run_id
    return max(leads, key=leads.__getitem__, default=None)


def _answers_most(run: Run, measure: Measure) -> bool:
    answers = run.answers.get(measure.stage, {}).values()
    return 2 * sum(answer.outcome == Outcome.OK for answer in answers) > len(answers)


def history_after(result: RunResult, history: History, recent: int = RECENT_RUNS) -> History:
    """The history of the next run, as the store would give it, for back-tests and drills."""
    runs, rule_states = (*history.runs, result.run), {**history.rule_states, **result.rule_states}
    named = {run_id for learned in rule_states.values() for run_id in learned.runs}
    older = (run for run in runs[:-recent] if run.run_id in named)
    baselines = {**history.baselines, **baselines_after(result, history)}
    known = {run.run_id: run for run in (*filter(None, [history.reference]), *runs)}
    reference = known[result.ageing.reference_run] if result.ageing else None
    kept = History((*older, *runs[-recent:]), rule_states, baselines)
    return replace(kept, ageing=result.ageing, reference=reference)
