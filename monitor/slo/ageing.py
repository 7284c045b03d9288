"""Noticing that judged results have given way to unrated ones, a few at a time.

The top results are compared with those of a reference run, both under today's judgments. So a set
that was always sparse has not aged, and each rating of a new result makes up for one that left.
"""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from monitor.model.ageing import Ageing
from monitor.model.answer import Outcome
from monitor.model.cause import Cause
from monitor.model.judgments import Judgments
from monitor.model.measure import Floats, Measure
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import History, Run
from monitor.scoring.answers import in_order, scorable, still_asked
from monitor.scoring.cache import per_run
from monitor.scoring.unrated import depth_of, rated_measures, unrated
from monitor.slo.groups import wants_high_scores

# Shares of the judged top results. Ratings are needed from the larger share, or from the
# smaller one when a threshold is near.
_LEAST_AGEING, _MOST_AGEING = 0.01, 0.05
_NEAR = 0.08
# One run's change is sudden above the larger share, and above the smaller if it is no jitter.
_LEAST_SUDDEN, _ALWAYS_SUDDEN = 0.04, 0.1
_FEWEST_RESULTS = 3
# One change, however small, is not ageing.
_FEWEST_RISES = 2
_JITTER_MARGIN = 3
_JITTER_KEPT = 0.75

Statuses = Collection[tuple[Rule, RuleStatus]]


def check_ageing(
    run: Run, history: History, measures: Collection[Measure], statuses: Statuses
) -> Ageing | None:
    """The state after a run that was no outage. It looks as deep as the shallowest measure."""
    judgments, measure = run.judgments, rated_measures(measures)[0]
    if not (history.runs and measure in measures and scorable(judgments).any()):
        return None
    state, previous = history.ageing, history.runs[-1]
    reference = history.reference if state and state.depth == depth_of(measure) else None
    now, before = _counts(run, judgments, measure), _counts(previous, judgments, measure)
    if 2 * np.isfinite(now[0]).sum() < scorable(judgments).sum():
        return state  # most answers are empty, which says nothing of ageing
    is_edited = not judgments.same_labels(previous.judgments)
    then = _counts(reference, judgments, measure) if reference else before
    if not (state and reference) or _is_outdated(state, then, before, is_edited=is_edited):
        state, then = Ageing(previous.run_id), before
    if np.array_equal(then, now, equal_nan=True):
        return None  # so that retention need not keep an old run

    (judged, lost), steps = _since(then, now), np.nan_to_num(now[1] - before[1])
    # Jitter goes both ways at once, which ageing and faults do not.
    both_ways = min(np.square(steps[steps > 0]).sum(), np.square(steps[steps < 0]).sum())
    jitter = max(math.sqrt(2 * both_ways), _JITTER_KEPT * state.jitter)
    margin = _JITTER_MARGIN * jitter
    step, sudden, rises = lost - state.lost, state.sudden, state.rises
    ordinary = np.clip(margin, _LEAST_SUDDEN * judged, _ALWAYS_SUDDEN * judged)
    # A fault that stands may spread or waver by small steps too.
    has_fault = any(status.faults for _, status in statuses)
    is_sudden = has_fault or abs(step) > max(ordinary, _FEWEST_RESULTS)
    if is_sudden and not (is_edited and step < 0):
        sudden += step
    elif step > 0:
        rises += 1
    sudden = max(min(sudden, lost), 0)

    least = max(_LEAST_AGEING * judged, _FEWEST_RESULTS)
    if state.is_confirmed:  # without ratings it lasts, as documents come and go
        limit = least if is_edited else 1
    elif any(_is_near(rule, status) for rule, status in statuses):
        limit = least + int(jitter)
    else:
        limit = max(_MOST_AGEING * judged, least) + int(margin)
    is_over = lost - sudden >= limit
    runs_over = state.runs_over + 1 if is_over and rises >= _FEWEST_RISES else 0
    figures = depth_of(measure), judged, lost, sudden, rises, round(jitter, 2), runs_over
    return Ageing(state.reference_run, *figures)


def explain_ageing(ageing: Ageing | None, rule: Rule, status: RuleStatus) -> RuleStatus:
    """Ageing is the cause of a threshold's breach if it is most of the loss, and no fault shows."""
    if not (ageing and status.verdict is Verdict.BREACH and _is_floor(rule)) or status.faults:
        return status
    if ageing.rises < _FEWEST_RISES or ageing.ratings_needed < max(ageing.sudden, _FEWEST_RESULTS):
        return status
    return replace(status, cause=Cause.JUDGMENTS_AGED, reason=ageing.sentence)


def _is_floor(rule: Rule) -> bool:
    expect = rule.expect
    return bool(expect.threshold and expect.measure.needs_judgments and wants_high_scores(expect))


def _is_outdated(state: Ageing, then: Floats, before: Floats, *, is_edited: bool) -> bool:
    """Whether the previous run is a better reference: it has more queries, or is better judged."""
    if 2 * np.isfinite(then[0] + before[0]).sum() < np.isfinite(before[0]).sum():
        return True
    judged, lost = _since(then, before)
    by_chance = _MOST_AGEING * judged + _JITTER_MARGIN * state.jitter
    return lost <= 0 if is_edited else lost < -by_chance


def _since(then: Floats, now: Floats) -> tuple[int, int]:
    """Over the queries that both answered: the judged results then, and the rise in unrated."""
    rises = now[1] - then[1]
    return int(then[0][np.isfinite(rises)].sum()), int(np.nansum(rises))


def _is_near(rule: Rule, status: RuleStatus) -> bool:
    """Whether a little more ageing could breach a threshold, or it is breached already."""
    expect, value = rule.expect, status.value
    if not (expect.threshold and _is_floor(rule)):
        return False
    is_close = value is not None and math.isclose(value, expect.threshold.value, rel_tol=_NEAR)
    return is_close or status.verdict is Verdict.BREACH


@per_run
def _counts(run: Run, judgments: Judgments, measure: Measure) -> Floats:
    """A row of each query's judged top results, and a row of its unrated. NaN if it has none."""
    counts, depth = np.full((2, len(judgments.queries)), np.nan), depth_of(measure)
    answers = in_order(judgments, still_asked(run, judgments, measure.stage))
    for at in np.flatnonzero(scorable(judgments)).tolist():
        query_id, answer = judgments.query_ids[at], answers[at]
        if answer.outcome is Outcome.OK and answer.ids:
            # A document that was retired since has lost its grade.
            had_grade = run.judgments.grades[query_id].keys() & judgments.retired_ids
            left = sum(r.doc not in had_grade for r in unrated(judgments, query_id, answer, depth))
            counts[:, at] = len(answer.keys[:depth]) - left, left
    return counts
