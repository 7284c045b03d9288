"""Monitors without a database, and two simpler detectors that watch the same runs."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from monitor.alerting.streak import Streak, advance
from monitor.cycle.baselines import history_after
from monitor.cycle.faults import diagnose_breaches
from monitor.model.answer import Answers
from monitor.model.cause import Cause
from monitor.model.judgments import Judgments
from monitor.model.measure import Floats
from monitor.model.rule import Rule, RuleStatus, Verdict
from monitor.model.run import History, Run, RunResult
from monitor.slo.evaluate import evaluate
from monitor.slo.language import parse_expectation

OURS, BARE = "no_regression", "bare"
RIVALS = ("threshold", "t-test")
DETECTORS = (OURS, BARE, *RIVALS)
LEARNING_RUNS = 9
_START = datetime(2026, 1, 1, tzinfo=UTC)
_EVERY = timedelta(minutes=5)
_THRESHOLD = 0.95
# One-sided at 1%. With 60 queries or more, Student's t is within 3% of the normal.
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


def without_grades(judgments: Judgments) -> Judgments:
    return Judgments(judgments.queries, {query: {} for query in judgments.query_ids})


class Monitor:
    """One rule, with its history kept as the store does: the latest runs, and those it names."""

    def __init__(self, judgments: Judgments, rule: Rule) -> None:
        self.judgments, self.rule = judgments, rule
        self._history = History()
        self._last: tuple[RunResult, History]

    def see(self, answers: Answers, number: int) -> RuleStatus:
        run = Run(self.judgments, answers, run_id=number, started_at=_START + number * _EVERY)
        result = evaluate(run, self._history, [self.rule])
        self._last = result, self._history
        self._history = history_after(result, self._history)
        return result.statuses[self.rule.key]

    @property
    def scores(self) -> Floats:
        """Those of the latest run, less the queries with nothing relevant."""
        scores = self._last[0].scores[self.rule.expect.measure]
        return scores[~np.isnan(scores)]

    def cause(self) -> Cause | None:
        """Of the latest run, as its alert would have it."""
        diagnosis = diagnose_breaches(*self._last).diagnoses.get(self.rule.key)
        return diagnosis and diagnosis.cause


class Watch:
    """Shows each run to all detectors. The bare rule has the queries without their judgments."""

    def __init__(self, judgments: Judgments, rule: Rule) -> None:
        withheld = without_grades(judgments)
        bare = replace(rule, expect=parse_expectation("no_regression"))
        self.monitors = {OURS: Monitor(judgments, rule), BARE: Monitor(withheld, bare)}
        self.statuses: dict[str, RuleStatus] = {}
        self._rule, self._runs = rule, 0
        self._streaks = dict.fromkeys(DETECTORS, Streak())
        self._learning: list[Floats] = []

    def firing(self) -> set[str]:
        return {name for name, streak in self._streaks.items() if streak.firing}

    def see(self, answers: Answers) -> None:
        self._runs += 1
        self.statuses = {name: m.see(answers, self._runs) for name, m in self.monitors.items()}
        ours = (status.verdict for status in self.statuses.values())
        verdicts = (*ours, *self._rivals(self.monitors[OURS].scores))
        for name, verdict in zip(DETECTORS, verdicts, strict=True):
            self._streaks[name] = advance(
                self._streaks[name],
                verdict,
                fire_after=self._rule.fire_after,
                clear_after=self._rule.clear_after,
                now=_START + self._runs * _EVERY,
            )

    def _rivals(self, scores: Floats) -> tuple[Verdict, Verdict]:
        if len(self._learning) < LEARNING_RUNS:
            self._learning.append(scores)
            return Verdict.LEARNING, Verdict.LEARNING
        return Rival(np.mean(self._learning, axis=0)).verdicts(scores)
