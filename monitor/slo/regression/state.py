"""Taking one run into a rule's state."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from monitor.model.answer import Outcome
from monitor.model.event import EventKind, RunEvent
from monitor.model.regression import Anchor, Regression, RegressionState
from monitor.model.rule import Verdict
from monitor.model.run import Run
from monitor.slo.regression.events import find_event
from monitor.slo.regression.harm import TOGETHER, find_regressions
from monitor.slo.regression.recovery import Standing, check_recovery, opened
from monitor.slo.regression.runs import RuleRuns

# Runs to average where results are noisy.
_WINDOW = 2 * TOGETHER - 1
# Changes that can be undone without an alert, which covers a week of nightly batches.
_EARLIER = 8
# The changes between anchors, and how many of that spacing are kept. The near ones catch a loss of
# 1% a run, and the far ones reach back 256 changes.
_ANCHORS = {8: 2, 128: 2}
# An improvement may be rolled back for this long. After that, losing it is a fault.
_TRIAL = timedelta(days=2)
# A fault stays on record for this many passes, as one that comes and goes must not become normal.
_REMEMBERED_PASSES = 6
# Each of these keeps runs in memory.
_MOST_FAULTS, _MOST_ABSENT = 8, 3


class Step(NamedTuple):
    """What a run came to: the next state, how each fault stands, and any harmless change."""

    state: RegressionState
    standings: Sequence[Standing] = ()
    event: RunEvent | None = None


def advance(runs: RuleRuns, state: RegressionState) -> Step:
    now = runs.present.run_id
    if not state.window:
        return Step(replace(state, window=(now,)))
    state = _settled(runs, state)
    standings = [check_recovery(runs, state, fault) for fault in state.regressions]
    pairs = list(zip(state.regressions, standings, strict=True))
    ended = [fault for fault, new in pairs if fault.is_open and not new.regression.is_open]
    if runs.is_repeat_of(state.window[-1]):
        # Answers that repeat have no noise to average out.
        return Step(_with_faults(replace(state, window=(now,)), standings, ended), standings)

    # Once an accepted fault is repaired, going back to it is a fault again, and no undoing.
    repaired = [one for one in state.accepted if check_recovery(runs, state, one).regression.passes]
    state = replace(state, accepted=tuple(one for one in state.accepted if one not in repaired))
    ended += repaired

    # Harm that follows a fault at once is that fault spreading, as in a rollout.
    spreads = any(
        new.regression.is_open and (_is_young(runs, fault) or not fault.is_open)
        for fault, new in pairs
    )
    number = state.found + (not spreads)
    found = find_regressions(runs, state, ended, number)
    event = None if found or ended else find_event(runs.compare(state.window[-1:]))
    after = _with_change(runs, state, is_new_normal=bool(found or ended or event))
    if found:
        after = replace(after, found=number, anchors=(), changes=0)
        standings += [opened(runs, fault) for fault in found]
    else:
        standings = [_with_run(runs, standing) for standing in standings]
    if event and event.kind is EventKind.IMPROVED:
        after = replace(after, improved_at=runs.present.started_at)
    return Step(_with_faults(after, standings, ended), standings, event)


def _settled(runs: RuleRuns, state: RegressionState) -> RegressionState:
    """Forgets the runs before an improvement that has stood, so that losing it is no undoing."""
    since = state.improved_at
    if since is None or runs.present.started_at - since < _TRIAL:
        return state
    earlier = tuple(run for run in state.earlier if runs.by_id[run].started_at >= since)
    return replace(state, earlier=earlier, anchors=(), changes=0, improved_at=None)


def _is_young(runs: RuleRuns, fault: Regression) -> bool:
    return len(fault.after) < TOGETHER and runs.is_among_latest(fault.after[0], TOGETHER - 1)


def _with_run(runs: RuleRuns, standing: Standing) -> Standing:
    """A fault's first few runs together tell what it took from noise."""
    fault = standing.regression
    if standing.verdict is not Verdict.BREACH or not _is_young(runs, fault):
        return standing
    return standing._replace(regression=replace(fault, after=(*fault.after, runs.present.run_id)))


def _with_change(runs: RuleRuns, state: RegressionState, *, is_new_normal: bool) -> RegressionState:
    last, now = state.window[-1], runs.present.run_id
    anchors = tuple(
        anchor
        for anchor in (*state.anchors, Anchor(last, state.changes))
        if any(
            anchor.changes % spacing == 0 and state.changes - anchor.changes < spacing * kept
            for spacing, kept in _ANCHORS.items()
        )
    )
    return replace(
        state,
        window=(now,) if is_new_normal else (*state.window, now)[-_WINDOW:],
        earlier=(*state.earlier, last)[-_EARLIER:],
        anchors=anchors,
        changes=state.changes + 1,
        absent=_absent(runs, (*state.absent, last)),
    )


def _absent(runs: RuleRuns, candidates: Sequence[int]) -> tuple[int, ...]:
    """Those that were the last to answer most queries."""
    stage, first = runs.rule.expect.measure.stage, runs.by_id[candidates[0]]
    if len(candidates) == 1 and first.judgments is runs.judgments and runs.now.answered.all():
        return ()
    seen, last_for = _answered(runs.present, stage), Counter[int]()
    for run_id in reversed(candidates):
        queries = _answered(runs.by_id[run_id], stage) - seen
        last_for[run_id], seen = len(queries), seen | queries
    return tuple(sorted(run for run, count in last_for.most_common(_MOST_ABSENT) if count))


def _answered(run: Run, stage: str) -> set[tuple[str, str]]:
    answers, ok = run.answers.get(stage, {}), Outcome.OK
    asked = (query for query in run.judgments.queries if query.id in answers)
    return {(query.id, query.text) for query in asked if answers[query.id].outcome == ok}


def _with_faults(
    state: RegressionState, standings: Sequence[Standing], ended: Sequence[Regression]
) -> RegressionState:
    faults = [one.regression for one in standings if one.regression.passes <= _REMEMBERED_PASSES]
    for fault in [*(one for one in faults if not one.is_open), *faults[1:]]:
        if fault in faults and sum(one.group == fault.group for one in faults) > _MOST_FAULTS:
            faults.remove(fault)
    state = replace(state, regressions=tuple(faults))
    if not ended:
        return state
    # The runs of a fault are nothing to go back to, and what it left unrepaired is no drift.
    began = min(fault.after[0] for fault in ended)
    earlier = tuple(run for run in state.earlier if run < began)
    return replace(state, earlier=earlier, anchors=(), changes=0)
