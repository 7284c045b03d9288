"""`stays_fresh`: has the index stopped taking documents, or gone back to an older state?"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from statistics import median

from monitor.model.cause import Cause
from monitor.model.regression import FreshnessState
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import Run
from monitor.slo.regression.rule import outage_status
from monitor.slo.regression.runs import RuleRuns
from monitor.text import format_duration, format_time

# Enough to recognise last week's index, with a batch each night.
_CHANGES_KEPT = 12
# Under a steady ingest no change is unusual, so what comes in this time counts as one. It is over
# a day, so that a nightly batch does not count twice.
_ONE_CHANGE = timedelta(hours=30)
# Going back fewer changes than this is a rollback.
_SEVERAL_CHANGES = 3
_OTHER_DOCUMENTS = 0.01  # of the results
# New documents are usual once they have come this often.
_USUAL_GAINS = 7
# A wait this many times the longest is a stop. A nightly batch may thus skip a long weekend.
_PATIENCE = 5
# The longest wait is forgotten slowly, so that a busy week does not make the weekend a stop.
_HALF_LIFE = timedelta(days=14)
# A pause shorter than both of these is never a stop.
_LEAST_WAIT, _LEAST_RUNS = timedelta(days=1), 48


def check_freshness(
    rule: Rule, run: Run, stored: Sequence[Run], state: FreshnessState | None, max_failed: float
) -> tuple[RuleStatus, FreshnessState]:
    """The rule's status on a new run, and the state to keep if that run is stored."""
    runs = RuleRuns.of(rule, run, stored)
    known = {old.run_id for old in runs.stored}
    state = (state or FreshnessState(None)).renumbered(lambda old: old if old in known else None)
    if runs.is_outage(max_failed):
        return outage_status(runs), state
    state = replace(state, runs_since=state.runs_since + 1)
    if state.last_run is not None and not runs.is_repeat_of(state.last_run):
        state = _with_change(runs, state, state.last_run)
    return _status(runs, state), replace(state, last_run=run.run_id)


def _with_change(runs: RuleRuns, state: FreshnessState, last: int) -> FreshnessState:
    if state.went_back:
        old, newest = (runs.compare([run]).moved for run in state.went_back)
        return state if old < newest else replace(state, went_back=())
    changes = (*state.changes, last)
    kept_at = runs.by_id[state.changes[-1]].started_at if state.changes else None
    is_due = kept_at is None or runs.present.started_at - kept_at >= _ONE_CHANGE
    if is_due or runs.compare([last]).is_unusual:
        if (old_run := _returned_to(runs, changes)) is not None:
            return replace(state, went_back=(old_run, last))
        state = replace(state, changes=changes[-_CHANGES_KEPT:])
    return _with_gain(runs, state) if runs.compare(changes).entered.any() else state


def _returned_to(runs: RuleRuns, changes: Sequence[int]) -> int | None:
    """The run of several changes ago whose answers are back, nearer than any one change since."""
    distances = [runs.compare([run]).moved for run in changes]
    nearest = min(reversed(range(len(changes))), key=distances.__getitem__)
    since = changes[nearest:]
    if len(since) <= _SEVERAL_CHANGES:
        return None
    step = median(runs.compare([old], [new]).moved for old, new in pairwise(since))
    # Ties can fall back into an old order by chance, but an old index has other documents.
    has_other_documents = runs.compare(changes[-1:]).replaced >= _OTHER_DOCUMENTS
    return since[0] if has_other_documents and 2 * distances[nearest] < step else None


def _with_gain(runs: RuleRuns, state: FreshnessState) -> FreshnessState:
    now, longest = runs.present.started_at, state.longest_gap
    if state.gained_at and not _has_stopped(runs, state):
        gap = max(now - state.gained_at, timedelta())
        longest = max(gap.total_seconds(), longest * 0.5 ** (gap / _HALF_LIFE))
    return replace(state, gains=state.gains + 1, gained_at=now, runs_since=0, longest_gap=longest)


def _has_stopped(runs: RuleRuns, state: FreshnessState) -> bool:
    if state.gained_at is None or state.gains < _USUAL_GAINS:
        return False
    wait = runs.present.started_at - state.gained_at
    is_long = wait > _LEAST_WAIT or state.runs_since >= _LEAST_RUNS
    return is_long and wait.total_seconds() > _PATIENCE * state.longest_gap


def _status(runs: RuleRuns, state: FreshnessState) -> RuleStatus:
    if state.went_back:
        old, newest = (runs.by_id[run] for run in state.went_back)
        reason = (
            f"The answers have gone back to those of {format_time(old.started_at, seconds=False)}, "
            "several changes ago, as when an alias points at an old index."
        )
        cause, baseline = Cause.STALE_INDEX, newest.run_id
        return RuleStatus(Verdict.BREACH, None, reason=reason, baseline_run=baseline, cause=cause)
    if state.gained_at is None:
        return RuleStatus(Verdict.PASS, None, reason="No new document has been seen yet.")
    last = format_time(state.gained_at, seconds=False)
    if not _has_stopped(runs, state):
        return RuleStatus(Verdict.PASS, None, reason=f"A new document last came at {last}.")
    usual = format_duration(timedelta(seconds=round(state.longest_gap)))
    reason = f"No new document has come since {last}. Until then, one came at least every {usual}."
    return RuleStatus(Verdict.BREACH, None, reason=reason, cause=Cause.FROZEN_INDEX)
