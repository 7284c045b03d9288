"""A regression rule's status and next state, from its stored state and runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monitor.comparison.comparison import Comparison
from monitor.model.measure import Floats
from monitor.model.regression import WHOLE, RegressionState
from monitor.model.rule import GroupResult, Rule, RuleStatus, Verdict
from monitor.model.run import Run
from monitor.scoring.index import Ints
from monitor.scoring.statistics import TOLERANCE, mean
from monitor.slo.regression.recovery import Standing
from monitor.slo.regression.runs import RuleRuns
from monitor.slo.regression.state import Step, advance

# The latest stored runs that a rule is given, besides those that its state names.
RECENT_RUNS = 12
# As many queries as an alert has room to name.
_WORST_SHOWN = 5


def check_regression(
    rule: Rule, run: Run, stored: Sequence[Run], state: RegressionState | None, max_failed: float
) -> tuple[RuleStatus, RegressionState]:
    """The rule's status on a new run, and the state to keep if that run is stored.

    A run in which over `max_failed` of the rule's queries failed is not compared.
    """
    runs = RuleRuns.of(rule, run, stored)
    state = _restored(runs, state)
    if runs.is_outage(max_failed):
        return outage_status(runs), state
    step = advance(runs, state)
    return _status(runs, state, step), step.state


def accepted(rule: Rule, stored: Sequence[Run], state: RegressionState | None) -> RegressionState:
    """The state in which the last run that was compared is normal, and no fault is on record."""
    if not stored:
        return RegressionState()
    runs = RuleRuns.of(rule, stored[-1], stored)
    state = _restored(runs, state)
    # Queries that left during a fault were never seen to recover, so they keep their old normal.
    faults = [fault for fault in state.regressions if fault.is_open]
    absent = {
        next((f.before[-1] for f in faults if f.after[0] <= run), run) for run in state.absent
    }
    return RegressionState(
        state.window[-1:],
        state.earlier,
        absent=tuple(sorted(absent)),
        found=state.found,
        accepted=tuple(faults) or state.accepted,
    )


def _restored(runs: RuleRuns, state: RegressionState | None) -> RegressionState:
    """A rule with no state yet takes in the latest stored runs, and so has a verdict at once."""
    known = {run.run_id for run in runs.stored}
    if state and not state.runs <= known:
        state = state.renumbered(lambda run_id: run_id if run_id in known else None)
    if state and state.window:
        return state
    state, recent = state or RegressionState(), runs.stored[-RECENT_RUNS:]
    for count, run in enumerate(recent, start=len(runs.stored) - len(recent)):
        then = replace(runs, present=run, stored=runs.stored[:count], judgments=run.judgments)
        if not _mostly_failed(then, np.flatnonzero(then.selected)):
            state = advance(then, state).state
    return state


def _mostly_failed(runs: RuleRuns, at: Ints) -> bool:
    return bool(2 * runs.now.answered[at].sum() < max(len(at), 1))


def outage_status(runs: RuleRuns) -> RuleStatus:
    values, at = _values(runs, None), np.flatnonzero(runs.selected)
    groups = (GroupResult(g, Verdict.UNKNOWN, mean(values[at])) for g, at in runs.groups.items())
    reason = f"Not compared with earlier runs: {runs.failed(at)}."
    return RuleStatus(Verdict.UNKNOWN, mean(values[at]), tuple(groups), reason)


def _status(runs: RuleRuns, state: RegressionState, step: Step) -> RuleStatus:
    """The worst verdict, and of several faults the newest, which is the news."""
    standings = [one for one in step.standings if one.verdict is not Verdict.PASS]
    standings.sort(key=lambda one: (one.verdict.rank, -one.regression.number))
    lead = next(iter(standings), None)
    before = lead.regression.before if lead else state.window
    change = runs.compare(before[-1:]) if before else None
    values, members = _values(runs, change), {WHOLE: np.flatnonzero(runs.selected), **runs.groups}
    results = [
        GroupResult(group, _verdict(runs, standings, change, group, at), mean(values[at]))
        for group, at in members.items()
    ]
    worst = min(results, key=lambda r: (r.verdict.rank, r.group == WHOLE, r.value or 0))
    if lead and lead.verdict is worst.verdict:
        harmed = [one for one in results if _harms(runs, lead, one.group, members[one.group])]
        worst = min(harmed, key=lambda one: (one.group == WHOLE, one.value or 0))
    at, where = members[worst.group], f" for {runs.rule.by} {worst.group}" if worst.group else ""
    status = RuleStatus(worst.verdict, worst.value, tuple(results[1:]), event=step.event)
    if worst.verdict is Verdict.UNKNOWN:
        why = lead.evidence if lead else runs.failed(at)
        return replace(status, reason=f"Not compared with earlier runs{where}: {why}.")
    if change is None or worst.verdict is Verdict.LEARNING:
        return replace(status, reason=f"There is no earlier run to compare with yet{where}.")
    change = change.within(at)
    reason = _against_usual(change, values, where)
    return replace(
        status,
        reason=f"{reason}: {lead.evidence}." if lead else f"{reason}.",
        worst=_worst_queries(runs, change, values) if lead else (),
        baseline_run=before[-1],
        faults=frozenset(one.regression.number for one in standings),
    )


def _values(runs: RuleRuns, change: Comparison | None) -> Floats:
    """Each query's score or, without judgments, the share of its normal results that it holds."""
    if runs.rule.expect.measure.needs_judgments:
        return runs.now.scores
    values = np.full(len(runs.judgments.queries), np.nan)
    if change:
        values[change.at] = change.overlaps
    return values


def _verdict(
    runs: RuleRuns, standings: Sequence[Standing], change: Comparison | None, group: str, at: Ints
) -> Verdict:
    if fault := next((one for one in standings if _harms(runs, one, group, at)), None):
        return fault.verdict
    if _mostly_failed(runs, at):
        return Verdict.UNKNOWN
    is_new = change is None or not (standings or np.isin(at, change.at).any())
    return Verdict.LEARNING if is_new else Verdict.PASS


def _harms(runs: RuleRuns, standing: Standing, group: str, at: Ints) -> bool:
    """A fault that was found in another grouping counts against each group that it harms."""
    fault = standing.regression
    if group == WHOLE:
        return True
    if fault.by == runs.rule.by:
        return fault.group == group
    # Any of the groups may have had the queries that left.
    return standing.verdict is Verdict.UNKNOWN or bool(np.isin(standing.queries, at).any())


def _against_usual(change: Comparison, values: Floats, where: str) -> str:
    now = mean(values[change.at]) or 0.0
    if not change.is_judged:
        return f"The answers{where} hold {now:.0%} of their normal results"
    usual, measure = mean(change.scores[0]) or 0.0, change.after[-1].view.measure
    return f"{measure}{where} is {now:.4g} against a usual {usual:.4g}"


def _worst_queries(
    runs: RuleRuns, change: Comparison, values: Floats
) -> tuple[tuple[str, float], ...]:
    losses = change.falls if change.is_judged else 1 - change.overlaps
    worst = np.argsort(-losses, kind="stable")[:_WORST_SHOWN]
    positions = change.at[worst[losses[worst] > TOLERANCE]]
    return tuple((runs.judgments.query_ids[at], float(values[at])) for at in positions)
