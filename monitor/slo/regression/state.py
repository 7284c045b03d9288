"""What a run leaves in a rule's state. Only good runs shape the baseline."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from monitor.model.event import EventKind
from monitor.model.regression import (
    PRESENT,
    WHOLE,
    AbsentQueries,
    Anchor,
    OutlierRun,
    Regression,
    RegressionState,
    Signal,
    SignalCount,
    SignalCounts,
)
from monitor.model.rule import Verdict
from monitor.scoring.index import Flags
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.groups import find_again, left_on_purpose
from monitor.slo.regression.baseline import ENOUGH_ANSWERS
from monitor.slo.regression.comparison import GroupComparison
from monitor.slo.regression.drift import Drift
from monitor.slo.regression.limits import CHURN
from monitor.slo.regression.queries import RuleQueries
from monitor.slo.regression.ranked import RankedRun
from monitor.slo.regression.verdicts import WINDOW, Evaluation

# The good runs between anchors, and how many of that spacing are kept. The near ones catch a loss
# of 1% a run, and the far ones reach back 256 runs, for ten stored runs in all.
_ANCHORS = {8: 3, 128: 2}
# An outlier is kept for this many runs after the window: a replica that answers one run in ten is
# nearly always seen again by then.
_OUTLIER_RUNS = 30
# Each onset keeps a run in memory, so groups that break one after another share a few.
_MOST_ONSETS = 3
# Each set of absent queries keeps a window of runs in memory, so only the largest few are kept.
_MOST_ABSENCES = 3
# Faults of single requests, which need no change to the corpus.
EVERY_RUN = (Signal.EMPTIED, Signal.BROKEN)
# The rates follow about the last twenty runs.
_DECAY = 0.95
# A count this small, one event about sixty runs ago, is dropped to keep the state small.
_NEGLIGIBLE = 0.05


def next_state(evaluation: Evaluation) -> RegressionState:
    """The state after a run, good or bad."""
    state, verdicts = evaluation.state, evaluation.all_verdicts
    if not evaluation.is_open and not evaluation.is_outage:
        return _with_excused(evaluation, learn(evaluation))
    regressions = [verdict.regression for verdict in verdicts if verdict.regression]
    return replace(state, missed=state.missed + 1, regressions=_bounded(evaluation, regressions))


def learn(evaluation: Evaluation) -> RegressionState:
    """The state with the run as its latest good one, and every regression closed."""
    state = evaluation.state
    window = (*state.window, evaluation.run.id)[-WINDOW:]
    # What a regression left unrepaired would read as drift from any earlier run.
    afresh = bool(state.regressions) and state.missed > 1
    # So would the score that new documents cost until they are judged.
    afresh |= bool(evaluation.event and evaluation.event.kind is EventKind.NEW_DOCUMENTS)
    changed_at = _changed_at(evaluation)
    learned = 1 if afresh else state.learned + 1
    return replace(
        state,
        window=window,
        changed_at=changed_at if changed_at in window[1:] else None,
        may_be_undone=_may_be_undone(evaluation),
        learned=learned,
        missed=0,
        anchors=() if afresh else _anchors(state, window, learned),
        outlier=_outlier(evaluation),
        base_rates=state.base_rates if changed_at == evaluation.run.id else _base_rates(evaluation),
        regressions=(),
        absent=_absent(evaluation, window),
    )


def repeated(state: RegressionState) -> RegressionState:
    """The state after a run with the same answers as all of the window."""
    window, learned = (*state.window[1:], PRESENT), state.learned + 1
    return replace(state, window=window, learned=learned, anchors=_anchors(state, window, learned))


def _changed_at(evaluation: Evaluation) -> int | None:
    """A harmless change is normal at once. Two in a row are noise, such as a new replica's."""
    state, event = evaluation.state, evaluation.event
    if event is None:
        return state.changed_at
    is_noise = state.changed_at == state.window[-1] and event.kind is not EventKind.IMPROVED
    return None if is_noise else evaluation.run.id


def _may_be_undone(evaluation: Evaluation) -> bool:
    """A gain must be kept, unless it only came of a repair that was still under way."""
    state, event = evaluation.state, evaluation.event
    if event is None:
        return state.may_be_undone
    return event.kind is EventKind.CHANGED or bool(state.regressions)


def with_absent(
    state: RegressionState, then: RuleQueries, now: RuleQueries, remaining: Flags
) -> tuple[AbsentQueries, ...]:
    """The absent queries, with those that have a normal in the window but are not `remaining`."""
    if len(state.window) < WINDOW:
        return state.absent
    at = np.flatnonzero(then.established([then.run(run) for run in state.window]))
    kept, _ = find_again(then.judgments, at, now.judgments, remaining)
    if kept.all():
        return state.absent
    kept |= left_on_purpose(then.judgments, now.judgments)[at]
    known = {
        (query.id, query.text)
        for absent in state.absent
        for query in map(then.runs[absent.window[-1]].judgments.query, absent.query_ids)
    }
    leaving = map(then.judgments.query, then.ids(at[~kept]))
    if not (ids := tuple(query.id for query in leaving if (query.id, query.text) not in known)):
        return state.absent
    newest_first = (AbsentQueries(ids, state.window), *state.absent)
    return tuple(sorted(newest_first, key=lambda one: -len(one.query_ids))[:_MOST_ABSENCES])


def _absent(evaluation: Evaluation, window: tuple[int, ...]) -> tuple[AbsentQueries, ...]:
    """Queries are absent from when they lose their normal until the window has learned it again."""
    state, queries = evaluation.state, evaluation.queries
    if not state.window:
        return ()
    established = queries.established([*map(queries.run, window[:-1]), evaluation.run])
    still = []
    for absent, back in evaluation.returned:
        # What a closed regression left unrepaired is normal now, and must not be found again.
        done = set(queries.ids(back if state.regressions else back[established[back]]))
        if ids := tuple(query for query in absent.query_ids if query not in done):
            still.append(replace(absent, query_ids=ids))
    state, then = replace(state, absent=tuple(still)), queries.as_in(state.window[-1])
    found = with_absent(state, then, queries, established)
    return tuple(replace(absent, age=absent.age + state.missed + 1) for absent in found)


def _with_excused(evaluation: Evaluation, after: RegressionState) -> RegressionState:
    """Keeps the regressions that an edit to the grades closed, in case the edit is undone."""
    state = evaluation.state
    if not state.regressions:
        return after
    excused = tuple(
        replace(regression, against=regression.against or state.baseline_runs)
        for regression in state.regressions
        if evaluation.recoveries[regression.by, regression.group].by_edit
    )
    return replace(after, excused=excused or state.excused, closed_by_edit=bool(excused))


def _bounded(evaluation: Evaluation, regressions: Sequence[Regression]) -> tuple[Regression, ...]:
    """Groups that broke in many different runs are measured from a later one, as bad for them."""
    onsets = list(dict.fromkeys(regression.onset for regression in regressions))
    if len(onsets) <= _MOST_ONSETS:
        return tuple(regressions)
    oldest, following = sorted(onset for onset in onsets if onset >= 0)[:2]
    first, second = (evaluation.queries.runs[onset].judgments for onset in (oldest, following))
    if first.queries != second.queries or not first.same_labels(second):
        return tuple(regressions)  # the later run may lack their queries
    return tuple(replace(r, onset=following) if r.onset == oldest else r for r in regressions)


def _anchors(state: RegressionState, window: tuple[int, ...], at: int) -> tuple[Anchor, ...]:
    anchors = tuple(replace(a, age=a.age + state.missed + 1) for a in state.anchors)
    first = min(_ANCHORS)
    if at % first == 0 and len(window) > 1:
        anchors = (*anchors, Anchor(window[-2], window[-1], at))
    return tuple(
        anchor
        for anchor in anchors
        if any(
            (anchor.at - first) % spacing == 0 and at - anchor.at < spacing * kept
            for spacing, kept in _ANCHORS.items()
        )
    )


def _outlier(evaluation: Evaluation) -> OutlierRun | None:
    outlier = evaluation.state.outlier
    if outlier and outlier.age >= _OUTLIER_RUNS:
        outlier = None
    dip = _brief_breach(evaluation) or _dip(evaluation)
    if dip and (not outlier or 2 * dip.depth >= outlier.depth) and not _lacked(evaluation, dip.run):
        return dip
    return replace(outlier, age=outlier.age + 1) if outlier else None


def _dip(evaluation: Evaluation) -> OutlierRun | None:
    """The last good run, if it scored under the runs on both sides. An improvement is no dip."""
    if len(evaluation.state.window) < 2:
        return None
    *earlier, last = map(evaluation.queries.run, evaluation.state.window)
    rise = _lead(evaluation, evaluation.run, last)
    if rise <= TOLERANCE:
        return None
    fall = max(_lead(evaluation, run, last) for run in earlier)
    return OutlierRun(last.id, min(fall, rise)) if 2 * fall >= rise else None


def _brief_breach(evaluation: Evaluation) -> OutlierRun | None:
    """A breach that rested on a few queries, and was over before it could fire an alert."""
    regressions = evaluation.state.regressions
    if not regressions or evaluation.state.missed >= evaluation.queries.rule.fire_after:
        return None
    if any(regression.signal != Signal.LARGE_FALL for regression in regressions):
        return None
    onset = evaluation.queries.run(regressions[0].onset)
    return OutlierRun(onset.id, _lead(evaluation, evaluation.run, onset))


def _lead(evaluation: Evaluation, run: RankedRun, other: RankedRun) -> float:
    leads = (run.scores - other.scores)[evaluation.queries.groups[WHOLE]]
    return float(leads.sum(where=~np.isnan(leads)))


def _lacked(evaluation: Evaluation, run_id: int) -> bool:
    """Whether a run was short of documents that the present one has. A replica only reorders."""
    run, other = evaluation.run, evaluation.queries.run(run_id)
    drift, at = Drift([run], [other], age=0), evaluation.queries.groups[WHOLE]
    at = at[drift.compared[at]]
    places, filled = (np.count_nonzero(one.docs.take(at, axis=1)) for one in (run, other))
    left, came = drift.balance(at)
    allowed = 2 * CHURN * places
    return bool(places - filled > allowed or left - 2 * came > allowed)


def _base_rates(evaluation: Evaluation) -> Mapping[str, SignalCounts]:
    """Each group's counts with a good run added. Those with nothing to count are left out."""
    state = evaluation.state
    if len(state.window) < ENOUGH_ANSWERS or state.missed:
        return state.base_rates
    # A recheck of an unchanged corpus says nothing about how much a change usually moves.
    unchanged = np.array_equal(evaluation.run.docs, evaluation.change(evaluation.run).baseline.docs)
    quiet_runs = min(max(state.learned - ENOUGH_ANSWERS, 0), 1 / (1 - _DECAY))
    usual = {}
    for group, comparison in evaluation.comparisons.items():
        learning = evaluation.verdicts[group].verdict is Verdict.LEARNING
        signals = EVERY_RUN if unchanged else comparison.observed
        counts = {
            **comparison.usual,
            **{s: _added(comparison, s, quiet_runs, learning) for s in signals},
        }
        if kept := {signal: t for signal, t in counts.items() if t.events >= _NEGLIGIBLE}:
            usual[group] = kept
    return usual


def _added(
    comparison: GroupComparison, signal: Signal, quiet_runs: float, learning: bool
) -> SignalCount:
    """A signal with no count has not shown for `quiet_runs`."""
    events, chances, _ = comparison.observed[signal]
    # A major change that did no harm, such as a better ranker, must not become the usual rate.
    if events and not learning:
        events = min(events, max(1, comparison.limits.count(comparison.expected(signal))))
    past = comparison.usual.get(signal, SignalCount(0, chances * quiet_runs))
    return SignalCount(
        events=round(past.events * _DECAY + events, 3),
        chances=round(past.chances * _DECAY + chances, 1),
        peak=round(max(past.peak * _DECAY, events), 3),
    )
