"""One run compared with a rule's baseline, group by group."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.regression import (
    WHOLE,
    Regression,
    RegressionState,
)
from monitor.model.rule import Rule, Verdict
from monitor.model.run import Run
from monitor.scoring.index import Ints
from monitor.slo.groups import select_groups
from monitor.slo.regression.baseline import (
    Baseline,
    Change,
    RankedRun,
    as_docs,
    distinct,
    ranked_run,
)
from monitor.slo.regression.detect import Drift, Finding, GroupComparison, find_drift, find_sudden
from monitor.slo.regression.limits import (
    CONFIRMING,
    FALSE_ALARM,
    Limits,
)
from monitor.slo.regression.recovery import RecoveryCheck

# Good runs in the baseline: enough to see how results vary, and few enough to follow a corpus.
WINDOW = 9
# A query counts towards a verdict once it has been answered in this many runs of the window,
# which lets it fail now and then.
ESTABLISHED = 7
# The share of failed queries that makes a run an outage. It is the default of `max_failed`.
_OUTAGE = 0.05


@dataclass(frozen=True)
class RuleQueries:
    """What a rule looks at: its queries, and the stored runs under today's judgments."""

    rule: Rule
    judgments: Judgments
    runs: Mapping[int, Run]

    @cached_property
    def groups(self) -> Mapping[str, Ints]:
        """The rule's groups and their whole, which shows a loss spread too thin for any one."""
        groups = select_groups(self.rule, self.judgments)
        if self.rule.by is None:
            return groups
        return {**groups, **select_groups(replace(self.rule, by=None), self.judgments)}

    def run(self, run_id: int) -> RankedRun:
        return ranked_run(self.runs[run_id], self.judgments, self.rule.expect.measure)

    def is_relevant(self, position: int, doc: int) -> bool:
        return doc in as_docs(self.judgments.relevant(self.judgments.query_ids[position]))


class GroupVerdict(NamedTuple):
    """A group's verdict. A regression stays on the record until the whole rule passes."""

    verdict: Verdict
    evidence: str = ""
    regression: Regression | None = None


@dataclass
class Evaluation:
    """Compares one run with a rule's baseline, and gives a verdict for each group.

    `previous` is the run before `run`, good or bad, when it is known.
    """

    queries: RuleQueries
    state: RegressionState
    run: RankedRun
    previous: RankedRun | None
    _changes: dict[tuple[tuple[int, ...], int], Change] = field(default_factory=dict)
    _baselines: dict[tuple[int, ...], Baseline] = field(default_factory=dict)

    def change(self, run: RankedRun, against: tuple[int, ...] = ()) -> Change:
        """A run against the window, or against some other runs."""
        if (against, run.id) not in self._changes:
            if against not in self._baselines:
                runs = [self.queries.run(run) for run in against or self.state.baseline_runs]
                self._baselines[against] = Baseline(runs)
            baseline = self._baselines[against]
            change = Change(baseline, run, enough=1) if against else Change(baseline, run)
            self._changes[against, run.id] = change
        return self._changes[against, run.id]

    def onset(self, regression: Regression) -> Change:
        run = self.run if regression.onset == self.run.id else self.queries.run(regression.onset)
        return self.change(run, regression.against)

    @cached_property
    def is_outage(self) -> bool:
        """Whether more queries failed than now and then do, or than always do."""
        at = self.queries.groups[WHOLE]
        if self._mostly_failed(at):
            return True
        failed = int(self.run.failed[at].sum())
        if failed <= max(1, _OUTAGE * len(at)) or not self.state.window:
            return False
        past = [self.queries.run(run).failed[at].sum() for run in self.state.window]
        return bool(failed > max(1, _OUTAGE * len(at)) + max(2 * np.median(past), past[-1]))

    @cached_property
    def verdicts(self) -> Mapping[str, GroupVerdict]:
        verdicts = {}
        known = {regression.group: regression for regression in self.state.regressions}
        for group, at in self.queries.groups.items():
            regression = known.get(group)
            if self.is_outage or self._mostly_failed(at):
                evidence = f"{len(at) - self.run.answered[at].sum()} of {len(at)} queries failed"
                verdicts[group] = GroupVerdict(Verdict.UNKNOWN, evidence, regression)
            elif len(self.state.window) < WINDOW and not regression:
                evidence = f"{len(self.state.window)} of {WINDOW} runs seen"
                verdicts[group] = GroupVerdict(Verdict.LEARNING, evidence)
            else:
                verdicts[group] = self._verdict(group, regression)
        return verdicts

    @cached_property
    def comparisons(self) -> Mapping[str, GroupComparison]:
        change, groups = self.change(self.run), self.queries.groups
        limits = Limits(FALSE_ALARM / len(groups))
        return {
            group: GroupComparison(
                change=change,
                at=change.among(at),
                usual=self.state.base_rates.get(group, {}),
                limits=limits,
                is_relevant=self.queries.is_relevant,
                is_whole=group == WHOLE,
                runs_since=self.state.missed + 1,
                turnover=self._turnover(at),
            )
            for group, at in groups.items()
        }

    def _mostly_failed(self, at: Ints) -> bool:
        answered = int(self.run.answered[at].sum())
        return not answered or self.run.failed[at].sum() > answered

    def _turnover(self, at: Ints) -> float:
        if not self.state.missed:
            return 0.0
        if self.previous and 2 * self.previous.answered[at].sum() > len(at):
            change = self.change(self.previous)
            steady = change.baseline.steady[:, at] & change.compared[at]
            return float((steady & ~change.in_place[:, at]).sum() / max(steady.sum(), 1))
        # An outage hid what left the corpus meanwhile, but about as much will have arrived.
        change = self.change(self.run)
        arrived = distinct(self.run.docs, change.arrived, at)
        steady_count = distinct(change.baseline.docs, change.baseline.steady, at)
        return (arrived + CONFIRMING * math.sqrt(arrived + 1)) / max(steady_count, 1)

    def _verdict(self, group: str, regression: Regression | None) -> GroupVerdict:
        comparison = self.comparisons[group]
        at = established = comparison.at[
            comparison.change.baseline.answers[comparison.at] >= ESTABLISHED
        ]
        if regression:
            changes = self.onset(regression), self.change(self.run, regression.against)
            whole_group = replace(comparison, at=self.queries.groups[group])
            found = RecoveryCheck(regression, *changes, whole_group).recovery()
            if found.verdict is not Verdict.PASS:
                return GroupVerdict(found.verdict, found.evidence, regression)
            # What is still missing of the old fault must not open a new regression.
            at = np.setdiff1d(at, found.unrepaired)
        if len(at) < len(comparison.at):
            comparison = replace(comparison, at=at)
        if finding := find_sudden(comparison) or self._find_drift(comparison):
            return GroupVerdict(Verdict.BREACH, finding.evidence, self._open(finding, group))
        answered = int(self.run.answered[self.queries.groups[group]].sum())
        if 2 * len(established) < answered:
            evidence = f"{answered - len(established)} of {answered} queries are new or reworded"
            return GroupVerdict(Verdict.LEARNING, evidence, regression)
        return GroupVerdict(Verdict.PASS, "", regression)

    def _find_drift(self, comparison: GroupComparison) -> Finding | None:
        return next(filter(None, (find_drift(comparison, drift) for drift in self._drifts)), None)

    @cached_property
    def _drifts(self) -> list[Drift]:
        state, stored = self.state, self.queries.run
        last, since = stored(state.window[-1]), state.missed + 1
        anchors = [anchor for anchor in reversed(state.anchors) if anchor.age]
        if not state.missed:
            now = [last, self.run]
            return [Drift([stored(a.first), stored(a.second)], now, a.age + 1) for a in anchors]
        # After a gap the window is itself the past, and this run has no neighbour to confirm it.
        older = [] if state.regressions else anchors
        drifts = (Drift([stored(a.second)], [self.run], a.age + since) for a in older)
        return [Drift([last], [self.run], since), *drifts]

    def _open(self, finding: Finding, group: str) -> Regression:
        change = self.change(self.run, finding.against)
        falls = change.falls[change.among(self.queries.groups[group])]
        # A fall within its own standard error is not one that an edit could be seen to undo.
        fall = float(falls.mean()) if falls.sum() >= np.sqrt(falls @ falls) else 0.0
        rule = self.queries.rule
        by = None if group == WHOLE else rule.by
        return Regression(
            self.run.id,
            finding.signal,
            finding.evidence,
            fall,
            finding.against,
            by,
            group,
            rule.where,
        )
