"""One run's scores and verdicts. Live runs, back-tests and drills all come through here."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.rule import FINAL, LATENCY, Measure, Rule, Verdict
from monitor.model.run import (
    Answers,
    Assessment,
    Floats,
    History,
    Outcome,
    QueryCounts,
    Replay,
    RuleResult,
)
from monitor.scoring.answers import in_order, scorable, score_answers
from monitor.scoring.notes import answer_notes
from monitor.scoring.statistics import mean
from monitor.slo.feasibility import selection_problem
from monitor.slo.regression import check_regression
from monitor.slo.verdict import as_sentence, judge


def assess(
    replay: Replay,
    judgments: Judgments,
    history: History,
    rules: Sequence[Rule],
    measures: Iterable[Measure],
) -> Assessment:
    """Scores `measures` and any others that the rules name, and judges each rule."""
    named = dict.fromkeys([*measures, *(rule.expect.measure for rule in rules)])
    ranking = [measure for measure in named if measure.kind != LATENCY]
    scores = score_answers(judgments, replay.answers, ranking)
    failures = _failures(judgments, replay.answers)
    return Assessment(
        scores=scores,
        means={m: value for m in ranking if (value := mean(scores[m])) is not None},
        counts=_counts(judgments, failures),
        failures=failures,
        results=tuple(_result(rule, judgments, replay, scores, history) for rule in rules),
        notes=answer_notes(judgments, replay.answers, ranking),
    )


def _result(
    rule: Rule,
    judgments: Judgments,
    replay: Replay,
    scores: Mapping[Measure, Floats],
    history: History,
) -> RuleResult:
    if problem := selection_problem(rule, judgments):
        memo = history.memos.get(rule.key)
        return RuleResult(rule, Verdict.UNKNOWN, None, reason=as_sentence(problem), memo=memo)
    measure, threshold = rule.expect.measure, rule.expect.threshold
    if threshold is None:
        return check_regression(rule, judgments, replay.answers, scores[measure], history)
    if measure.kind != LATENCY:
        return judge(rule, threshold, judgments, scores[measure])
    return judge(rule, threshold, judgments, _latencies(judgments, replay, measure.stage))


def _latencies(judgments: Judgments, replay: Replay, stage: str) -> Floats:
    """A partial answer's time says nothing of how long a whole one would have taken."""
    whole = [a.outcome == Outcome.OK for a in in_order(judgments, replay.answers.get(stage, {}))]
    return np.where(whole, replay.latencies.get(stage, np.nan), np.nan)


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


def _counts(judgments: Judgments, failures: Mapping[str, str]) -> QueryCounts:
    scored = scorable(judgments).copy()
    scored[[judgments.positions[query_id] for query_id in failures]] = False
    count = int(scored.sum())
    return QueryCounts(count, len(failures), len(scored) - count - len(failures))
