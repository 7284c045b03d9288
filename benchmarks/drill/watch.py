"""A monitor without a database, and two simpler detectors that watch the same runs."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from monitor.alerting.state_machine import Streak, advance
from monitor.cycle.baselines import history_after
from monitor.cycle.faults import diagnose_breaches
from monitor.model.diagnosis import Diagnosis
from monitor.model.judgments import Judgments
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import Answers, Floats, History, Run, RunResult
from monitor.slo.evaluate import evaluate

DETECTORS = ("no_regression", "threshold", "t-test")
LEARNING_RUNS = 9
_START = datetime(2026, 1, 1, tzinfo=UTC)
_EVERY = timedelta(minutes=5)
_THRESHOLD = 0.95
# One-sided at 1%. With 100 queries or more, Student's t is within 2% of the normal.
_T = 2.33


@dataclass
class Rival:
    """What a threshold and a paired t-test compare with: the runs of the learning period."""

    normal: Floats

    def verdicts(self, scores: Floats) -> tuple[Verdict, Verdict]:
        falls = self.normal - scores
        low = scores.mean() < _THRESHOLD * self.normal.mean()
        significant = falls.mean() > _T * falls.std(ddof=1) / np.sqrt(len(falls)) + 1e-9
        return _verdict(low), _verdict(significant)


def _verdict(breached: bool) -> Verdict:
    return Verdict.BREACH if breached else Verdict.PASS


class Watch:
    """Keeps the history as the store does: the latest runs, and those its state names."""

    def __init__(self, judgments: Judgments, rule: Rule) -> None:
        self.judgments, self.rule = judgments, rule
        self.history = History()
        self.streaks = dict.fromkeys(DETECTORS, Streak())
        self.result: RuleStatus | None = None
        self._runs = 0
        self._learning: list[Floats] = []
        self._last: tuple[RunResult, History]

    def firing(self) -> set[str]:
        return {name for name, streak in self.streaks.items() if streak.firing}

    def see(self, answers: Answers) -> RuleStatus:
        self._runs += 1
        rule, now = self.rule, _START + self._runs * _EVERY
        run = Run(self.judgments, answers, run_id=self._runs, started_at=now)
        judged = evaluate(run, self.history, [rule])
        result = self.result = judged.statuses[rule.key]
        verdicts = (result.verdict, *self._rivals(judged.scores[rule.expect.measure]))
        for name, verdict in zip(DETECTORS, verdicts, strict=True):
            self.streaks[name] = advance(
                self.streaks[name],
                verdict,
                fire_after=rule.fire_after,
                clear_after=rule.clear_after,
                now=now,
            )
        self._last = judged, self.history
        self.history = history_after(judged, self.history)
        return result

    def diagnosis(self) -> Diagnosis:
        """Of the latest run, as its alert would have it."""
        judged, history = self._last
        return diagnose_breaches(judged, history).diagnoses[self.rule.key]

    def _rivals(self, scores: Floats) -> tuple[Verdict, Verdict]:
        if len(self._learning) < LEARNING_RUNS:
            self._learning.append(scores)
            return Verdict.LEARNING, Verdict.LEARNING
        return Rival(np.mean(self._learning, axis=0)).verdicts(scores)
