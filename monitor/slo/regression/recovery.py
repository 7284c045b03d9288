"""Whether a fault on record is still there."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monitor.comparison.comparison import Comparison, z_score
from monitor.comparison.gauges import LEFT_OVER, Loss
from monitor.comparison.signals import LASTING, Limits, find_harms, loss_of
from monitor.model.regression import Regression, RegressionState, Signal
from monitor.model.rule import Verdict
from monitor.scoring.index import Flags, Ints
from monitor.slo.groups import find_again, left_on_purpose, left_the_rule, select_groups
from monitor.slo.regression.runs import RuleRuns

# These name documents, which a better ranker may well leave out.
_OF_DOCUMENTS = (Signal.LOST, Signal.TAKEOVER)


class Standing(NamedTuple):
    """How a fault stands in the present run, with its record for the next.

    `queries` are the positions of those that it still harms.
    """

    regression: Regression
    verdict: Verdict
    evidence: str = ""
    queries: Ints = np.zeros(0, np.intp)


def opened(runs: RuleRuns, regression: Regression) -> Standing:
    """The standing of a fault that the present run has shown for the first time."""
    loss = _loss(runs, regression, runs.flags(_scope(runs, regression)))
    return Standing(regression, Verdict.BREACH, regression.evidence, loss.change.at[loss.struck])


def check_recovery(runs: RuleRuns, state: RegressionState, fault: Regression) -> Standing:
    """Queries that fail, or have left the rule, have not recovered."""
    then = runs.as_judged_in(fault.after[0])
    scope = _scope(then, fault)
    kept, at = find_again(then.judgments, scope, runs.judgments, runs.selected)
    loss, gone = _loss(runs, fault, runs.flags(at)), np.zeros(0)
    if then is not runs or not kept.all():
        waited_for = then.flags(scope[~kept]) & ~left_on_purpose(then.judgments, runs.judgments)
        first = _loss(then, fault, then.flags(scope))
        if _is_undone_by_edit(first, loss, waited_for[first.change.at]):
            return Standing(replace(fault, excused=True, passes=0), Verdict.PASS)
        gone = first.taken[first.struck & waited_for[first.change.at]]

    fault, missing = replace(fault, excused=False), float(gone.sum())
    references = [runs.ranked(before) for before in _references(runs, state, fault)]
    if any(loss.is_back(runs.now, one, missing) for one in references) or _is_made_up(runs, loss):
        if moved := _moved_on(runs, state, fault, at):
            return moved
        return Standing(replace(fault, passes=fault.passes + 1), Verdict.PASS)

    fault, harmed = replace(fault, passes=0), loss.harmed(runs.now)
    is_partial = missing or not runs.now.answered[loss.change.at].all()
    if is_partial and loss.is_back(runs.now, references[0], missing, hopeful=True):
        failing = "the queries that had regressed are failing"
        evidence = left_the_rule(len(gone), "that had regressed") if len(gone) else failing
        return Standing(fault, Verdict.UNKNOWN, evidence, harmed)
    back = loss.share_back(runs.now, missing)
    since = f"; {back:.0%} of that is back" if back >= 0.005 else ""
    return Standing(fault, Verdict.BREACH, f"when it began, {fault.evidence}{since}", harmed)


def _scope(runs: RuleRuns, fault: Regression) -> Ints:
    """The queries that a fault was found in, whatever the rule's `by` and `where` are now."""
    groups = select_groups(replace(runs.rule, by=fault.by, where=fault.where), runs.judgments)
    at = groups.get(fault.group, np.zeros(0, np.intp))
    only = [runs.judgments.positions[query] for query in fault.query_ids]
    return np.intersect1d(at, only).astype(np.intp) if only else at


def _loss(runs: RuleRuns, fault: Regression, among: Flags) -> Loss:
    return loss_of(fault.signal, runs.compare(fault.before, fault.after, among))


def _references(runs: RuleRuns, state: RegressionState, fault: Regression) -> list[Sequence[int]]:
    """The runs before a fault may hold the start of it, or an older fault, so others count too."""
    older = [one.before for one in state.regressions if one.before[0] < fault.before[0]]
    last_change = [run for run in state.earlier if run < fault.before[0]][-1:]
    return [fault.before, *older, *((run,) for run in last_change if runs.resembles(run))]


def _is_undone_by_edit(first: Loss, today: Loss, missing: Flags) -> bool:
    """Whether today's judgments see little of what the fault took, or of the fall in score."""
    pairs = ((first.taken, today.taken), (first.change.falls, today.change.falls))
    for then, now in ((np.maximum(then, 0), np.maximum(now, 0)) for then, now in pairs):
        if now.sum() + then[missing].sum() < LEFT_OVER * then.sum():
            return True
    return False


def _is_made_up(runs: RuleRuns, loss: Loss) -> bool:
    change = Comparison.of(loss.change.before, [runs.now], runs.flags(loss.change.at))
    return loss.signal in _OF_DOCUMENTS and z_score(change.falls) < -Limits().z


def _moved_on(
    runs: RuleRuns, state: RegressionState, fault: Regression, at: Ints
) -> Standing | None:
    """One bad pod or a canary strikes other queries in each run."""
    step = runs.compare(state.window[-1:], among=runs.flags(at))
    before = runs.ranked(fault.before)
    change = Comparison.of(before[-1:], [runs.now], runs.flags(step.at[step.changed]), before)
    for harm in find_harms(change, Limits(LASTING, over_time=True, known=True)):
        harmed = change.at[loss_of(harm.signal, change).struck]
        evidence = f"when it began, {fault.evidence}; now it strikes other queries"
        return Standing(replace(fault, passes=0), Verdict.BREACH, evidence, harmed)
    return None
