"""One run's scores and verdicts. Live runs, back-tests and drills all come through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from monitor.model.alert import AlertPolicy
from monitor.model.answer import Answers, Outcome, QueryCounts
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, LATENCY, Floats, Measure
from monitor.model.regression import PRESENT, RegressionState, RuleState, ThresholdState
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import History, Run, RunResult
from monitor.scoring.answers import depth_problem, in_order, scorable, score_measures
from monitor.scoring.notes import answer_notes
from monitor.scoring.statistics import mean
from monitor.slo.feasibility import selection_problem
from monitor.slo.regression import accepted, check_regression, numbered
from monitor.slo.threshold import NO_BREACH, check_threshold
from monitor.slo.verdict import as_sentence

_TOO_BUSY = "The monitor was too busy to time the answers."


def evaluate(
    run: Run,
    history: History,
    rules: Sequence[Rule],
    measures: Iterable[Measure] = (),
    max_failed: float = AlertPolicy.max_failed,
) -> RunResult:
    """Scores `measures` and any others that the rules name, and judges each rule."""
    judgments = run.judgments
    named = dict.fromkeys([*measures, *(rule.expect.measure for rule in rules)])
    ranking = [measure for measure in named if measure.is_scored]
    scores = score_measures(run, ranking)
    failures = _failures(judgments, run.answers)
    counts = _counts(judgments, failures, named)
    judged = [(rule, *_judge_rule(rule, run, scores, history)) for rule in rules]
    return RunResult(
        run=run,
        scores=scores,
        means={m: value for m in ranking if (value := mean(scores[m])) is not None},
        counts=counts,
        failures=failures,
        unavailable=_is_unavailable(counts, max_failed),
        rules=tuple((rule, status) for rule, status, _ in judged),
        notes=answer_notes(judgments, run.answers, list(filter(run.reaches, ranking))),
        rule_states={rule.key: learned for rule, _, learned in judged if learned},
    )


def accepted_state(rule: Rule, history: History) -> RuleState:
    """The rule's state once the latest run has been accepted as normal."""
    return accepted(rule, history) if rule.needs_history else NO_BREACH


def _judge_rule(
    rule: Rule, run: Run, scores: Mapping[Measure, Floats], history: History
) -> tuple[RuleStatus, RuleState | None]:
    if problem := selection_problem(rule, run.judgments) or depth_problem(run, rule.expect.measure):
        status = RuleStatus(Verdict.UNKNOWN, None, reason=as_sentence(problem))
        return status, _stored_state(rule, history)
    measure, threshold = rule.expect.measure, rule.expect.threshold
    if threshold is None:
        history = replace(history, runs=tuple(old for old in history.runs if old.reaches(measure)))
        return check_regression(rule, run, scores.get(measure), history)
    state = _stored_state(rule, history)
    last_breach = state if isinstance(state, ThresholdState) else None

    def check(values: Floats) -> tuple[RuleStatus, RuleState | None]:
        return check_threshold(rule, threshold, run.judgments, values, last_breach, history)

    if measure.kind != LATENCY:
        return check(scores[measure])
    seconds = _latencies(run, measure.stage)
    measured, learned = check(seconds)
    least, _ = check(np.maximum(seconds - run.lag, 0.0))
    status = _allow_for_lag(measured, least, is_timed=run.is_timed(measure.stage))
    return status, last_breach if status.delayed else learned


def _allow_for_lag(measured: RuleStatus, least: RuleStatus, *, is_timed: bool) -> RuleStatus:
    """A latency rule's verdict stands only if it is the same with the run's lag taken off."""
    groups = tuple(
        one if one.verdict is other.verdict else one._replace(verdict=Verdict.UNKNOWN, value=None)
        for one, other in zip(measured.groups, least.groups, strict=True)
    )
    if measured.verdict is not least.verdict:
        reason = f"{_TOO_BUSY} If this lasts, lower `concurrency` or give it more processor time."
        return RuleStatus(Verdict.UNKNOWN, None, groups=groups, reason=reason, delayed=True)
    if is_timed:
        return replace(measured, groups=groups)
    if measured.verdict is Verdict.BREACH:
        return replace(least, groups=groups)
    groups = tuple(group._replace(value=None) for group in groups)
    return replace(measured, value=None, groups=groups, reason=measured.reason or _TOO_BUSY)


def _stored_state(rule: Rule, history: History) -> RuleState | None:
    """The rule's state, with the id that the store gave to the run last judged."""
    state = history.rule_states.get(rule.key)
    if isinstance(state, RegressionState):
        return numbered(state, history)
    if state and state.breached_run == PRESENT and history.runs:
        return replace(state, breached_run=history.runs[-1].run_id)
    return state


def _latencies(run: Run, stage: str) -> Floats:
    """A partial answer's time says nothing of how long a whole one would have taken."""
    whole = [a.outcome == Outcome.OK for a in in_order(run.judgments, run.answers.get(stage, {}))]
    return np.where(whole, run.latencies.get(stage, np.nan), np.nan)


def _is_unavailable(counts: QueryCounts, max_failed: float) -> bool:
    if counts.failed == sum(counts):
        return counts.failed > 0
    return counts.failed >= 2 and round(counts.failed / sum(counts) - max_failed, 12) > 0


def _failures(judgments: Judgments, answers: Answers) -> dict[str, str]:
    """The reason for each failed query, from the first stage that failed it."""
    failures: dict[str, str] = {}
    ok = Outcome.OK
    for stage in dict.fromkeys([*answers, FINAL]):
        ordered = in_order(judgments, answers.get(stage, {}))
        for query_id, answer in zip(judgments.query_ids, ordered, strict=True):
            if answer.outcome != ok and query_id not in failures:
                reason = answer.reason or f"{answer.outcome} answer"
                failures[query_id] = f"stage {stage}: {reason}" if stage else reason
    return failures


def _counts(
    judgments: Judgments, failures: Mapping[str, str], measures: Iterable[Measure]
) -> QueryCounts:
    """A query without judgments is skipped, unless its answer is measured without them."""
    unjudged = (m for m in measures if not m.needs_judgments and m.kind != LATENCY)
    scored = scorable(judgments, next(unjudged, None)).copy()
    scored[[judgments.positions[query_id] for query_id in failures]] = False
    count = int(scored.sum())
    return QueryCounts(count, len(failures), len(scored) - count - len(failures))
