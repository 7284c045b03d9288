"""One run's scores and verdicts. Live runs, back-tests and drills all come through here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from monitor.model.alert import AlertPolicy
from monitor.model.answer import Answers, Outcome, QueryCounts
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, LATENCY, RETRIES, Floats, Measure
from monitor.model.regression import FreshnessState, RegressionState, RuleState, ThresholdState
from monitor.model.rule import OWN_FAULT, Rule, RuleStatus, Statistic, Verdict
from monitor.model.run import History, Run, RunResult
from monitor.scoring.answers import depth_problem, in_order, scorable, score_measures
from monitor.scoring.notes import answer_notes
from monitor.scoring.statistics import mean
from monitor.slo.ageing import check_ageing, explain_ageing
from monitor.slo.feasibility import selection_problem
from monitor.slo.flags import explain_flags
from monitor.slo.groups import is_outage, wants_high_scores
from monitor.slo.regression import accepted, check_freshness, check_regression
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
    judged = [(rule, *_judge_rule(rule, run, scores, history, max_failed)) for rule in rules]
    statuses = tuple((rule, status) for rule, status, _ in judged)
    unavailable = is_outage(counts.failed, sum(counts), max_failed)
    ageing = history.ageing if unavailable else check_ageing(run, history, named, statuses)
    return RunResult(
        run=run,
        scores=scores,
        means={m: value for m in ranking if (value := mean(scores[m])) is not None},
        counts=counts,
        failures=failures,
        unavailable=unavailable,
        rules=tuple((rule, explain_ageing(ageing, rule, status)) for rule, status in statuses),
        notes=answer_notes(judgments, run.answers, list(filter(run.reaches, ranking))),
        rule_states={rule.key: learned for rule, _, learned in judged if learned},
        ageing=ageing,
    )


def accepted_state(rule: Rule, history: History) -> RuleState:
    """The rule's state once the latest run has been accepted as normal."""
    if rule.expect.statistic is Statistic.STAYS_FRESH:
        return FreshnessState(None)
    state = history.rule_states.get(rule.key)
    return accepted(rule, history.runs, _as_regression(state)) if rule.needs_history else NO_BREACH


def _judge_rule(
    rule: Rule, run: Run, scores: Mapping[Measure, Floats], history: History, max_failed: float
) -> tuple[RuleStatus, RuleState | None]:
    state, measure = history.rule_states.get(rule.key), rule.expect.measure
    if problem := selection_problem(rule, run.judgments) or depth_problem(run, measure):
        return RuleStatus(Verdict.UNKNOWN, None, reason=as_sentence(problem)), state
    if rule.expect.statistic is Statistic.STAYS_FRESH:
        seen = state if isinstance(state, FreshnessState) else None
        return check_freshness(rule, run, history.runs, seen, max_failed)

    def compare() -> tuple[RuleStatus, RegressionState]:
        known = _as_regression(state)
        if rule.expect.threshold and not (known and known.found):
            known = _since_last_pass(rule, history) or known
        return check_regression(rule, run, history.runs, known, max_failed)

    if (threshold := rule.expect.threshold) is None:
        return compare()
    last_breach = state if isinstance(state, ThresholdState) else None

    def check(values: Floats) -> tuple[RuleStatus, ThresholdState | None]:
        return check_threshold(rule, threshold, run, values, last_breach, history)

    if measure.kind == LATENCY:
        seconds = _latencies(run, measure.stage)
        measured, learned = check(seconds)
        least, _ = check(np.maximum(seconds - run.lag, 0.0))
        status = _allow_for_lag(measured, least, is_timed=run.is_timed(measure.stage))
        return status, last_breach if status.delayed else learned
    values = scores[measure]
    # Failed queries have alerts of their own, so a few must not leave this rule undecided too.
    if measure.kind == RETRIES and not is_outage(np.isnan(values).sum(), len(values), max_failed):
        values = np.nan_to_num(values)
    status, learned = check(values)
    if measure.is_flag:
        return explain_flags(rule, status, run), learned
    if learned and status.verdict is Verdict.BREACH and wants_high_scores(rule.expect):
        compared, further = compare()
        own = _own_faults(history.baselines.get(rule.key), further)
        faults = frozenset(OWN_FAULT if number in own else number for number in compared.faults)
        return replace(status, faults=faults), replace(learned, further=further)
    return status, learned


def _since_last_pass(rule: Rule, history: History) -> RegressionState | None:
    """A breach's first runs are compared with the last pass, so one that flaps is no news."""
    last_pass = history.baselines.get(rule.key)
    is_recent = last_pass and any(run.run_id == last_pass.run_id for run in history.runs[-2:])
    return RegressionState((last_pass.run_id,)) if last_pass and is_recent else None


def _own_faults(last_pass: Run | None, state: RegressionState) -> set[int]:
    """The numbers of the faults that took a threshold from its last pass to a breach."""
    last = last_pass.run_id if last_pass else 0
    return {one.number for one in state.regressions if one.before[-1] <= last}


def _as_regression(state: RuleState | None) -> RegressionState | None:
    if isinstance(state, ThresholdState):
        return state.further
    return state if isinstance(state, RegressionState) else None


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


def _latencies(run: Run, stage: str) -> Floats:
    """A partial answer's time says nothing of how long a whole one would have taken."""
    whole = [a.outcome == Outcome.OK for a in in_order(run.judgments, run.answers.get(stage, {}))]
    return np.where(whole, run.latencies.get(stage, np.nan), np.nan)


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
    unjudged = (m for m in measures if not (m.needs_judgments or m.is_about_requests))
    scored = scorable(judgments, next(unjudged, None)).copy()
    scored[[judgments.positions[query_id] for query_id in failures]] = False
    count = int(scored.sum())
    return QueryCounts(count, len(failures), len(scored) - count - len(failures))
