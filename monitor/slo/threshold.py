"""A threshold rule from run to run: a breach does not end because its queries have left."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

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


class _Missing(NamedTuple):
    """The groups that would still breach with the queries that left them, and how many left."""

    groups: frozenset[str]
    queries: int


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
    if status.verdict is Verdict.BREACH:
        return status, ThresholdState(run.run_id, rule.by, rule.where)
    if state is None or status.verdict is not Verdict.PASS:
        return status, state
    breached = next((old for old in history.runs if old.run_id == state.breached_run), None)
    missing = breached and _missing(rule, bound, judgments, values, state, breached)
    if not missing:
        return status, NO_BREACH
    # Under another `by`, any of the present groups may lack them.
    groups = tuple(
        group._replace(verdict=Verdict.UNKNOWN)
        if state.by != rule.by or group.group in missing.groups
        else group
        for group in status.groups
    )
    reason = as_sentence(left_the_rule(missing.queries, "of its last breach"))
    status = replace(status, verdict=Verdict.UNKNOWN, groups=groups, reason=reason)
    return status, replace(state, queries_missing=True)


def _missing(
    rule: Rule,
    bound: Bound,
    judgments: Judgments,
    values: Floats,
    state: ThresholdState,
    breached: Run,
) -> _Missing | None:
    old, expect = breached.judgments, rule.expect
    selection = select(old, Scope.of(replace(rule, by=state.by, where=state.where)))
    at = np.unique(selection.positions)
    kept, at_now = find_again(old, at, judgments, selected(rule, judgments))
    if kept.all():
        return None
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
    count = int(gone[np.unique(selection.positions[undecided[selection.group]])].sum())
    return _Missing(frozenset(compress(selection.groups, undecided)), count) if count else None
