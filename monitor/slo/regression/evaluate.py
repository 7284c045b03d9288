"""A regression rule's status and next state, from its stored state and runs."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.measure import Floats
from monitor.model.regression import PRESENT, WHOLE, RegressionState, Signal
from monitor.model.rule import GroupResult, Rule, RuleStatus, Verdict
from monitor.model.run import History, Run
from monitor.scoring.statistics import TOLERANCE, mean
from monitor.slo.regression.baseline import Change
from monitor.slo.regression.queries import RuleQueries
from monitor.slo.regression.ranked import RankedRun, present_run
from monitor.slo.regression.state import EVERY_RUN, learn, next_state, repeated, with_absent
from monitor.slo.regression.verdicts import WINDOW, Evaluation

# Enough to fill the window with no state, even if a few of the runs were outages.
RECENT_RUNS = WINDOW + 3
# As many queries as an alert has room to name.
_WORST_SHOWN = 5


def check_regression(
    rule: Rule, present: Run, scores: Floats | None, history: History
) -> tuple[RuleStatus, RegressionState]:
    """The rule's status on a new run, and the state to keep if that run is stored."""
    queries, judgments = RuleQueries.of(rule, present, history.runs), present.judgments
    state = _caught_up(queries, history)
    previous = queries.run(history.runs[-1].run_id) if history.runs else None
    run = present_run(present, scores, queries.view)
    is_repeat = _is_repeat(queries, state, run)
    if is_repeat and (status := run.passed.get(repr(rule))):
        status = replace(status, baseline_run=state.window[-1])
        return status, replace(repeated(state), awaits_id=True)
    edited = bool(history.runs) and _edited(history.runs[-1].judgments, judgments)
    if edited:
        state = _reopened(Evaluation(queries, state, run, previous))
    evaluation = Evaluation(queries, state, run, previous)
    if edited and _finds_drift(evaluation):
        # The edit shows an old change in a new light. The retriever has not got worse since.
        evaluation = Evaluation(queries, replace(state, anchors=(), learned=0), run, previous)
    status = _status(evaluation)
    if is_repeat and status.verdict is Verdict.PASS:
        run.passed[repr(rule)] = status
    return status, replace(next_state(evaluation), awaits_id=True)


def _is_repeat(queries: RuleQueries, state: RegressionState, run: RankedRun) -> bool:
    """Whether the whole window has the run's answers, and the state has nothing to wait for."""
    if len(state.window) < WINDOW or state.missed or state.outlier or state.changed_at:
        return False
    if state.absent or any(
        not rates.keys().isdisjoint(EVERY_RUN) for rates in state.base_rates.values()
    ):
        return False
    return all(queries.run(earlier).docs is run.docs for earlier in state.window)


def accepted(rule: Rule, history: History) -> RegressionState:
    """The state that makes the latest run the new normal, or the last before an outage."""
    if not history.runs:
        return _new_state(rule)
    queries = RuleQueries.of(rule, history.runs[-1], history.runs)
    state = _caught_up(queries, history)
    for stored in reversed(history.runs):
        if state.window and stored.run_id <= state.window[-1]:
            break
        run = queries.run(stored.run_id)
        if 2 * run.answered[queries.groups[WHOLE]].sum() > len(queries.groups[WHOLE]):
            state = learn(Evaluation(queries, state, run, None))
            state = replace(state, outlier=None, changed_at=run.id, may_be_undone=False)
            break
    return replace(state, anchors=(), learned=0, missed=0, regressions=(), excused=())


def _new_state(rule: Rule) -> RegressionState:
    return RegressionState(str(rule.expect.measure), rule.by, rule.where)


def _caught_up(queries: RuleQueries, history: History) -> RegressionState:
    """The state after every stored run."""
    state, unread = _restored(queries, history)
    state = _replayed(queries, state, unread)
    read_to = history.runs[-1].run_id if history.runs else None
    return replace(state, read_to=read_to, awaits_id=False)


def _replayed(queries: RuleQueries, state: RegressionState, runs: Iterable[int]) -> RegressionState:
    previous = None
    for run in map(queries.run, runs):
        state, previous = next_state(Evaluation(queries, state, run, previous)), run
    return state


def _restored(queries: RuleQueries, history: History) -> tuple[RegressionState, list[int]]:
    """The rule's stored state, and the stored runs that it has yet to take in."""
    new, state = _new_state(queries.rule), history.rule_states.get(queries.rule.key)
    if not isinstance(state, RegressionState):
        return new, list(queries.runs)[-RECENT_RUNS:]

    read_to = state.read_to or 0
    unread = [run for run in queries.runs if state.read_to is None or run > read_to]
    if len(unread) >= RECENT_RUNS:
        # The rule was away for longer than the history reaches. The ids bound how long.
        unread = unread[-RECENT_RUNS:]
        state = replace(state, missed=state.missed + unread[0] - read_to)
    elif state.awaits_id and unread:
        state = state.numbered(unread.pop(0))
    state = state.keeping(queries.runs.__contains__)
    if state.measure != new.measure:
        return new, [*state.window, *unread]
    if (state.by, state.where) != (new.by, new.where):
        state = _regrouped(queries, state)
    return state, unread


def _regrouped(queries: RuleQueries, state: RegressionState) -> RegressionState:
    """The state under a new `by` or `where`. New groups learn their base rates from the window."""
    rule = queries.rule
    rates = dict(_replayed(queries, _new_state(rule), state.window).base_rates)
    if state.where == rule.where and WHOLE in state.base_rates:
        rates[WHOLE] = state.base_rates[WHOLE]
    absent = state.absent
    if state.window:
        then = replace(queries.as_in(state.window[-1]), rule=replace(rule, where=state.where))
        absent = with_absent(state, then, queries, queries.selected)
    return replace(state, by=rule.by, where=rule.where, base_rates=rates, absent=absent)


def _reopened(evaluation: Evaluation) -> RegressionState:
    """The state in which regressions are open again if the edit that closed them was undone."""
    state = evaluation.state
    is_open = {(regression.by, regression.group) for regression in state.regressions}
    back = tuple(
        regression
        for regression in state.excused
        if (regression.by, regression.group) not in is_open
        and evaluation.recovery(regression, count_missing=False).verdict is not Verdict.PASS
    )
    excused = tuple(regression for regression in state.excused if regression not in back)
    return replace(state, regressions=state.regressions + back, excused=excused)


def numbered(state: RegressionState, history: History) -> RegressionState:
    """The state with the id that the store gave to the run last judged."""
    later = (run.run_id for run in history.runs if run.run_id > (state.read_to or 0))
    if not state.awaits_id or (run_id := next(later, None)) is None:
        return state
    return replace(state.numbered(run_id), read_to=run_id, awaits_id=False)


def _finds_drift(evaluation: Evaluation) -> bool:
    found = (verdict.regression for verdict in evaluation.verdicts.values() if verdict.regression)
    return any(r.onset == PRESENT and r.signal in (Signal.SHRUNK, Signal.SANK) for r in found)


def _edited(old: Judgments, new: Judgments) -> bool:
    return not old.same_labels(new)


def _status(evaluation: Evaluation) -> RuleStatus:
    verdicts = evaluation.verdicts
    values = evaluation.run.scores
    if evaluation.queries.is_bare:
        window = evaluation.state.window
        values = evaluation.change(evaluation.run).overlap if window else values * np.nan
    results = [
        GroupResult(group, verdicts[group].verdict, mean(values[at]))
        for group, at in evaluation.queries.groups.items()
    ]
    worst = max(results, key=_precedence)
    regression = verdicts[worst.group].regression
    against = regression.against if regression else ()
    evidence = verdicts[worst.group].evidence
    baseline_run = None
    if worst.verdict is Verdict.LEARNING:
        reason = f"Learning what is usual{_within(evaluation, worst.group)}: {evidence}."
    elif worst.verdict is Verdict.UNKNOWN:
        reason = f"Not compared with earlier runs{_within(evaluation, worst.group)}: {evidence}."
    else:
        change = evaluation.change(evaluation.run, against)
        reason, baseline_run = (
            _comparison(evaluation, change, worst.group),
            change.baseline.runs[-1].id,
        )
    return RuleStatus(
        worst.verdict,
        worst.value,
        groups=_groups(evaluation, [result for result in results if result.group != WHOLE]),
        reason=reason,
        worst=_worst_queries(evaluation, against, worst.group)
        if worst.verdict is Verdict.BREACH
        else (),
        baseline_run=baseline_run,
        event=evaluation.event,
    )


def _groups(evaluation: Evaluation, results: list[GroupResult]) -> tuple[GroupResult, ...]:
    """A loss that only the whole shows is put down to the groups that shared in its onset."""
    whole = evaluation.verdicts[WHOLE]
    if whole.regression is None or any(result.verdict is Verdict.BREACH for result in results):
        return tuple(results)
    by = evaluation.queries.rule.by
    if whole.verdict is Verdict.UNKNOWN and all(r.by != by for r in evaluation.state.regressions):
        # Its queries have left or are failing, and any of the groups may have had them.
        return tuple(result._replace(verdict=Verdict.UNKNOWN) for result in results)
    if whole.verdict is not Verdict.BREACH:
        return tuple(results)
    onset = evaluation.onset(whole.regression)
    groups = evaluation.queries.groups
    return tuple(
        result._replace(verdict=Verdict.BREACH)
        if (onset.losses[onset.among(groups[result.group])] > TOLERANCE).any()
        else result
        for result in results
    )


def _precedence(result: GroupResult) -> tuple[int, bool, float]:
    return -result.verdict.rank, result.group != WHOLE, -(result.value or 0)


def _within(evaluation: Evaluation, group: str) -> str:
    return "" if group == WHOLE else f" for {evaluation.queries.rule.by} {group}"


def _comparison(evaluation: Evaluation, change: Change, group: str) -> str:
    at = change.among(evaluation.queries.groups[group])
    verdict = evaluation.verdicts[group]
    if not len(at):
        return ""
    if evaluation.queries.is_bare:
        kept = change.overlap[at].mean()
        text = f"The answers{_within(evaluation, group)} hold {kept:.0%} of their normal results"
        return f"{text}: {verdict.evidence}." if verdict.evidence else f"{text}."
    now, usual = evaluation.run.scores[at].mean(), change.baseline.level[at].mean()
    measure = evaluation.queries.rule.expect.measure
    text = f"{measure}{_within(evaluation, group)} is {now:.4g} against a usual {usual:.4g}"
    if len(at) < len(evaluation.queries.groups[group]):
        text += f" on the {len(at)} queries that can be compared"
    return f"{text}: {verdict.evidence}." if verdict.evidence else f"{text}."


def _worst_queries(
    evaluation: Evaluation, against: tuple[int, ...], group: str
) -> tuple[tuple[str, float], ...]:
    change, query_ids = (
        evaluation.change(evaluation.run, against),
        evaluation.queries.judgments.query_ids,
    )
    at = change.among(evaluation.queries.groups[group])
    at = at[change.losses[at] > TOLERANCE]
    ordered = at[np.argsort(-change.losses[at], kind="stable")[:_WORST_SHOWN]]
    values = change.overlap if evaluation.queries.is_bare else evaluation.run.scores
    return tuple((query_ids[position], float(values[position])) for position in ordered)
