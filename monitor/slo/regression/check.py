"""The verdict of a regression rule on one run."""

import numpy as np

from monitor.model.answers import Answers, Floats, History, Memo
from monitor.model.assessment import RuleResult
from monitor.model.judgments import Judgments
from monitor.model.rules import Rule, Verdict

RECENT_RUNS = 10


def check_regression(
    rule: Rule, judgments: Judgments, answers: Answers, scores: Floats, history: History
) -> RuleResult:
    from monitor.scoring.answers import score_answers

    if np.isnan(scores).all():
        return RuleResult(rule, Verdict.UNKNOWN, None, memo=history.memos.get(rule.key))
    value = float(np.nanmean(scores))
    if len(history.runs) < 5:
        return RuleResult(rule, Verdict.LEARNING, value, memo=Memo())
    memo = history.memos.get(rule.key, Memo())
    baseline = next((run for run in history.runs if run.run_id in memo.runs), history.runs[-1])
    measure = rule.expect.measure
    usual = score_answers(judgments, baseline.answers, [measure])[measure]
    verdict = Verdict.BREACH if np.nanmean(scores - usual) < -0.02 else Verdict.PASS
    memo = Memo((baseline.run_id,))
    return RuleResult(rule, verdict, value, baseline_run=baseline.run_id, memo=memo)


def accepted(rule: Rule, history: History) -> Memo:
    return Memo(tuple(run.run_id for run in history.runs[-1:]))
