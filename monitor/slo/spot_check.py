"""Whether a sample of fresh answers calls for a full run.

The bar is low, as a needless run only costs requests. Any change will do, better or worse, that is
more than the answers make by themselves from run to run. The run then judges it, and is what later
samples are compared with, so one change starts one run.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from monitor.comparison.comparison import USUAL_STEPS, WEIGHTS, Comparison, weigh
from monitor.comparison.ranking import NOTHING, TOP, View, rank
from monitor.model.answer import Answers, Outcome
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, LATENCY, RESULTS, Floats, Measure
from monitor.model.regression import RegressionState
from monitor.model.rule import Rule, Verdict
from monitor.model.run import History, Run, RunSummary
from monitor.scoring.answers import score_run, still_asked
from monitor.scoring.statistics import distribution
from monitor.slo.verdict import judge_threshold

# For each kind of change, in words, its size for each query: from 0 to 1, or NaN if not compared.
Changes = Mapping[str, Floats]

# A sample's mean change must pass the usual one by so many standard errors, and by this much.
_Z, _LEAST_CHANGE = 3.0, 0.01
# More failures than this are no noise.
_OUTAGE = 0.1
# A few timings cannot decide a percentile, so their median must also have moved by this factor,
# and by more than a fast service's jitter.
_LATENCY_FACTOR, _JITTER_SECONDS = 1.5, 0.01


class SpotChecker:
    """The checks that follow one run: the last of `history`, of which `latest` is the summary."""

    def __init__(self, rules: Sequence[Rule], history: History, latest: RunSummary) -> None:
        self.last = history.runs[-1]
        self.judgments: Judgments = self.last.judgments
        self._rules = [rule for rule in rules if rule.key in latest.rules]
        self._history, self._latest = history, latest
        self._seen: Answers = {stage: {} for stage in self.last.answers}
        self._timed: Mapping[str, Mapping[str, float]] = {}

    def reason_to_run(self, sample: Run) -> str:
        """Why a run should start now, or "". The samples since the last run also count together."""
        self._seen = _merged(self._seen, sample.answers)
        self._timed = {
            stage: {
                **self._timed.get(stage, {}),
                **dict(zip(sample.judgments.query_ids, sample.known_latencies(stage), strict=True)),
            }
            for stage in sample.latencies
        }
        return next(self._reasons(sample), "")

    def _reasons(self, sample: Run) -> Iterator[str]:
        yield from self._latency_reasons(sample)
        patched = _merged(self.last.answers, self._seen)
        if patched == self.last.answers:
            return
        yield from self._threshold_reasons(replace(self.last, answers=patched))
        seen = replace(self.last, answers=self._seen)
        for run in (replace(self.last, answers=sample.answers), seen):
            for kind, sizes in self._changes(self._history.runs, run).items():
                if _stands_out(sizes, self._usual.get(kind, np.zeros(1))):
                    yield kind
        # A fault that strikes other requests each time is the usual noise, and so is its end.
        for good, harm in self._standing:
            for kind, sizes in self._changes([good], seen).items():
                if kind in harm and _stands_out(-sizes, -harm[kind]):
                    yield "the answers are back to normal"

    def _threshold_reasons(self, patched: Run) -> Iterator[str]:
        """One answer can decide a rule such as `never`, however noisy the others are."""
        was, now = self._verdicts(self.last), self._verdicts(patched)
        for rule in self._rules:
            if now.get(rule.key) not in (was.get(rule.key), Verdict.UNKNOWN):
                yield f"{rule.name} may now {now[rule.key]}"

    def _latency_reasons(self, sample: Run) -> Iterator[str]:
        for rule in self._rules:
            was_breached = self._latest.rules[rule.key].verdict is Verdict.BREACH
            for verdict in self._latency_verdicts(rule, sample):
                if verdict is (Verdict.PASS if was_breached else Verdict.BREACH):
                    yield f"{rule.name} may now {verdict}"

    def _latency_verdicts(self, rule: Rule, sample: Run) -> Iterator[Verdict]:
        """What the timings since the run prove, and what the sample says if all are different."""
        measure, bound = rule.expect.measure, rule.expect.threshold
        if not (bound and measure.kind == LATENCY):
            return
        timed = [self._timed[measure.stage].get(one, np.nan) for one in self.judgments.query_ids]
        yield judge_threshold(rule, bound, self.judgments, np.array(timed)).verdict
        seconds = sample.known_latencies(measure.stage)
        usual, now = self._latest.latencies.get(measure.stage), distribution(seconds)
        medians = [one.quantiles[0.5] for one in (usual, now) if one]
        if now and (not usual or max(medians) > _LATENCY_FACTOR * min(medians) + _JITTER_SECONDS):
            of_all = replace(rule, by=None, where={})
            yield judge_threshold(of_all, bound, sample.judgments, seconds).verdict

    @cached_property
    def _usual(self) -> Changes:
        """The middling one of the latest changes from run to run, so that no one change sets it.

        Only runs in the last one's condition count, or a brief fault would pass for noise.
        """
        recent, condition = self._history.runs[-2 * USUAL_STEPS :], self._condition(self.last)
        runs = [run for run in recent if self._condition(run) == condition]
        steps = [self._changes(runs[:at], runs[at]) for at in range(1, len(runs))[-USUAL_STEPS:]]
        return {
            kind: sorted((step[kind] for step in steps), key=_mean)[(len(steps) - 1) // 2]
            for kind in (steps[0] if steps else ())
        }

    def _condition(self, run: Run) -> tuple[object, ...]:
        """Whether it was an outage, or showed a fault that has ended, and what it breached."""
        states = (s for s in self._history.rule_states.values() if isinstance(s, RegressionState))
        ended = (fault for state in states for fault in state.regressions if not fault.is_open)
        breached = [rule for rule, one in self._verdicts(run).items() if one is Verdict.BREACH]
        is_outage = _mean(self._failed(run, FINAL)) > _OUTAGE
        return is_outage, any(run.run_id in fault.after for fault in ended), breached

    def _verdicts(self, run: Run) -> dict[str, Verdict]:
        """Of the thresholds that answers decide, by the rule's key."""
        return {
            rule.key: judge_threshold(
                rule, bound, self.judgments, score_run(run, self.judgments, rule.expect.measure)
            ).verdict
            for rule in self._rules
            if (bound := rule.expect.threshold) and rule.expect.measure.is_scored
        }

    @cached_property
    def _standing(self) -> list[tuple[Run, Changes]]:
        """The last good run of each breached rule, and how the latest run differs from it."""
        breached = (key for key, one in self._latest.rules.items() if one.verdict is Verdict.BREACH)
        good_runs = dict.fromkeys(map(self._history.baselines.get, breached))
        return [(good, self._changes([good], self.last)) for good in good_runs if good]

    def _changes(self, before: Sequence[Run], after: Run) -> Changes:
        measures = dict.fromkeys(rule.expect.measure for rule in self._rules)
        changes = {}
        for stage in dict.fromkeys([FINAL, *(measure.stage for measure in measures)]):
            where = f" at stage {stage}" if stage else ""
            view = View.of(Measure(RESULTS, TOP, stage), self.judgments, [self.last])
            rankings = [rank(run, self.judgments, view) for run in (*before[-USUAL_STEPS:], after)]
            change = Comparison.of(rankings[:-1], rankings[-1:])
            failed = self._failed(after, stage) - self._failed(before[-1], stage)
            changes[f"queries fail, or work again{where}"] = abs(failed)
            # Results that several runs agree on show a loss through the noise.
            changes[f"results are missing{where}"] = _per_query(change, weigh(change.left))
            changes[f"results have moved{where}"] = _per_query(change, _displaced(change))
        for measure in (measure for measure in measures if measure.is_scored):
            old, new = (score_run(run, self.judgments, measure) for run in (before[-1], after))
            changes[f"{measure} has changed"] = abs(new - old) / np.fmax(np.fmax(old, new), 1)
        return changes

    def _failed(self, run: Run, stage: str) -> Floats:
        answers = map(still_asked(run, self.judgments, stage).get, self.judgments.query_ids)
        return np.array([one.outcome != Outcome.OK if one else np.nan for one in answers], float)


def _merged(old: Answers, new: Answers) -> Answers:
    return {stage: {**answers, **new[stage]} for stage, answers in old.items()}


def _displaced(change: Comparison) -> Floats:
    """For each query, the weight that its results lost by falling or leaving."""
    falls = (WEIGHTS[:TOP, None] - WEIGHTS[change.ranks]).clip(0) * (change.old != NOTHING)
    weights: Floats = falls.sum(axis=0)
    return weights


def _per_query(change: Comparison, weights: Floats) -> Floats:
    """As shares of each answer's weight, in the order of all queries."""
    shares = np.full(len(change.after[-1].answers), np.nan)
    shares[change.at] = weights / np.maximum(change.held, 1)
    return shares


def _mean(values: Floats) -> float:
    return float(np.nansum(values) / max(int(np.count_nonzero(~np.isnan(values))), 1))


def _stands_out(sample: Floats, usual: Floats) -> bool:
    """Whether the sample's mean is higher than that of as many of the usual values would be."""
    size = int(np.count_nonzero(~np.isnan(sample)))
    error = (_mean((usual - _mean(usual)) ** 2) / max(size, 1)) ** 0.5
    return bool(size) and _mean(sample) > _mean(usual) + max(_Z * error, _LEAST_CHANGE)
