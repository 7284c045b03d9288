"""A threshold rule from run to run: a breach does not end because its queries have left."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.measure import LATENCY, Floats
from monitor.model.regression import ThresholdState
from monitor.model.rule import Bound, Rule, RuleStatus, Verdict
from monitor.model.run import History, Run
from monitor.scoring.answers import score_run
from monitor.scoring.index import Flags
from monitor.slo.groups import (
    Scope,
    aggregate,
    find_again,
    left_on_purpose,
    left_the_rule,
    meets,
    select,
    selected,
    wants_high_scores,
)
from monitor.slo.verdict import as_sentence, judge_threshold

NO_BREACH = ThresholdState(None)


def check_threshold(
    rule: Rule,
    bound: Bound,
    run: Run,
    values: Floats,
    state: ThresholdState | None,
    history: History,
) -> tuple[RuleStatus, ThresholdState | None]:
    """The rule's status, and the state to keep. A rule that has never breached needs none."""
    judgments = run.judgments
    status = judge_threshold(rule, bound, judgments, values)
    breach = ThresholdState(run.run_id, rule.by, rule.where)
    if state is None or (status.verdict is Verdict.BREACH and not rule.by):
        return status, breach if status.verdict is Verdict.BREACH else None
    missing = {
        group: queries
        for old in history.runs
        if old.run_id in (state.breached_run, *state.earlier.values())
        for group, queries in _missing(rule, bound, judgments, values, state, old).items()
        if state.run_of(group) == old.run_id
    }
    # Under another `by`, any of the present groups may lack them.
    groups = tuple(
        one._replace(verdict=Verdict.UNKNOWN)
        if one.verdict is Verdict.PASS and missing and (state.by != rule.by or one.group in missing)
        else one
        for one in status.groups
    )
    status = replace(status, groups=groups)
    if status.verdict is Verdict.BREACH:
        return status, _with_undecided_groups(breach, status, state, missing)
    if status.verdict is not Verdict.PASS:
        return status, state
    if not missing:
        return status, NO_BREACH
    count = len({query for queries in missing.values() for query in queries})
    reason = as_sentence(left_the_rule(count, "of its last breach"))
    status = replace(status, verdict=Verdict.UNKNOWN, reason=reason)
    return status, replace(state, queries_missing=True)


def _with_undecided_groups(
    breach: ThresholdState, status: RuleStatus, before: ThresholdState, missing: Collection[str]
) -> ThresholdState:
    """One group's breach does not replace the last breach of a group that is undecided."""
    if before.by != breach.by:
        return breach
    verdicts = dict.fromkeys(missing, Verdict.UNKNOWN)
    verdicts |= {one.group: one.verdict for one in status.groups}
    earlier = {
        group: run_id
        for group, verdict in verdicts.items()
        if verdict is Verdict.UNKNOWN and (run_id := before.run_of(group))
    }
    return replace(breach, where=before.where if missing else breach.where, earlier=earlier)


def _missing(
    rule: Rule,
    bound: Bound,
    judgments: Judgments,
    values: Floats,
    state: ThresholdState,
    breached: Run,
) -> dict[str, list[int]]:
    """The groups that would still breach with the queries that left them, and those queries."""
    old, expect = breached.judgments, rule.expect
    selection = select(old, Scope.of(replace(rule, by=state.by, where=state.where)))
    at = np.unique(selection.positions)
    kept, at_now = find_again(old, at, judgments, selected(rule, judgments))
    if kept.all():
        return {}
    without = np.full(len(old.queries), np.nan)
    without[at[kept]] = values[at_now]
    # Stored runs come without latencies, so those count at their worst, as a failed query's do.
    if expect.measure.kind == LATENCY:
        last_known = np.full(len(old.queries), 0.0 if wants_high_scores(expect) else np.inf)
    else:
        last_known = score_run(breached, old, expect.measure)
    gone = np.zeros(len(old.queries), np.bool_)
    gone[at[~kept]] = True
    gone &= ~left_on_purpose(old, judgments)

    def breaches(per_query: Floats) -> Flags:
        by_group = aggregate(expect, per_query, selection)
        return ~np.isnan(by_group) & ~meets(by_group, bound)

    undecided = breaches(np.where(gone, last_known, without)) & ~breaches(without)
    groups = compress(selection.groups.items(), undecided)
    return {group: members[gone[members]].tolist() for group, members in groups}
