"""One run, judged against a rule's memory, group by group."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.model.judgments import Judgments
from monitor.model.rule import Rule, Verdict
from monitor.model.run import Run
from monitor.slo.groups import select_groups
from monitor.slo.regression.baseline import Baseline, Change
from monitor.slo.regression.limits import CONFIRMING, FALSE_ALARM, Limits
from monitor.slo.regression.memory import WHOLE, Incident, Memory
from monitor.slo.regression.recovery import Review
from monitor.slo.regression.runs import Positions, RankedRun, as_docs, distinct, stored_run
from monitor.slo.regression.slide import Drift, find_slide
from monitor.slo.regression.sudden import find_sudden
from monitor.slo.regression.trial import Finding, Trial

WINDOW = 9
# A query counts towards a verdict once it has been answered in this many runs of the window.
_SEASONED = 7
# The default of `max_failed`.
_OUTAGE = 0.05


@dataclass(frozen=True)
class Scope:
    """What a rule looks at: its queries, and the stored runs under today's judgments."""

    rule: Rule
    judgments: Judgments
    snapshots: Mapping[int, Run]

    @cached_property
    def groups(self) -> Mapping[str, Positions]:
        """The rule's groups and their whole, which shows a loss spread too thin for any one."""
        groups = select_groups(self.rule, self.judgments)
        if self.rule.by is None:
            return groups
        return {**groups, **select_groups(replace(self.rule, by=None), self.judgments)}

    def run(self, run_id: int) -> RankedRun:
        return stored_run(self.snapshots[run_id], self.judgments, self.rule.expect.measure)

    def is_relevant(self, position: int, doc: int) -> bool:
        return doc in as_docs(self.judgments.relevant(self.judgments.query_ids[position]))


class Ruling(NamedTuple):
    """A group's verdict. An incident stays on the record until the whole rule passes."""

    verdict: Verdict
    evidence: str = ""
    incident: Incident | None = None


@dataclass
class Hearing:
    """`previous` is the run before `run`, good or bad, when it is known."""

    scope: Scope
    memory: Memory
    run: RankedRun
    previous: RankedRun | None
    _changes: dict[tuple[tuple[int, ...], int], Change] = field(default_factory=dict)
    _baselines: dict[tuple[int, ...], Baseline] = field(default_factory=dict)

    def change(self, run: RankedRun, against: tuple[int, ...] = ()) -> Change:
        """A run against the window, or against the runs that a slide was measured from."""
        if (against, run.id) not in self._changes:
            if against not in self._baselines:
                runs = [self.scope.run(run) for run in against or self.memory.baseline_runs]
                self._baselines[against] = Baseline(runs)
            baseline = self._baselines[against]
            change = Change(baseline, run, enough=1) if against else Change(baseline, run)
            self._changes[against, run.id] = change
        return self._changes[against, run.id]

    def onset(self, incident: Incident) -> Change:
        run = self.run if incident.onset == self.run.id else self.scope.run(incident.onset)
        return self.change(run, incident.against)

    @cached_property
    def is_outage(self) -> bool:
        """Whether more queries failed than now and then do, or than always do."""
        at = self.scope.groups[WHOLE]
        if self._mostly_failed(at):
            return True
        failed = int(self.run.failed[at].sum())
        if failed <= max(1, _OUTAGE * len(at)) or not self.memory.window:
            return False
        past = [self.scope.run(run).failed[at].sum() for run in self.memory.window]
        return bool(failed > max(1, _OUTAGE * len(at)) + max(2 * np.median(past), past[-1]))

    @cached_property
    def rulings(self) -> Mapping[str, Ruling]:
        rulings = {}
        for group, at in self.scope.groups.items():
            incident = self.memory.incidents.get(group)
            if self.is_outage or self._mostly_failed(at):
                evidence = f"{len(at) - self.run.answered[at].sum()} of {len(at)} queries failed"
                rulings[group] = Ruling(Verdict.UNKNOWN, evidence, incident)
            elif len(self.memory.window) < WINDOW and not incident:
                evidence = f"{len(self.memory.window)} of {WINDOW} runs seen"
                rulings[group] = Ruling(Verdict.LEARNING, evidence)
            else:
                rulings[group] = self._rule_on(group, incident)
        return rulings

    @cached_property
    def trials(self) -> Mapping[str, Trial]:
        change, groups = self.change(self.run), self.scope.groups
        limits = Limits(FALSE_ALARM / len(groups))
        return {
            group: Trial(
                change=change,
                at=change.among(at),
                usual=self.memory.usual.get(group, {}),
                limits=limits,
                is_relevant=self.scope.is_relevant,
                is_whole=group == WHOLE,
                runs_since=self.memory.missed + 1,
                turnover=self._turnover(at),
            )
            for group, at in groups.items()
        }

    def _mostly_failed(self, at: Positions) -> bool:
        answered = int(self.run.answered[at].sum())
        return not answered or self.run.failed[at].sum() > answered

    def _turnover(self, at: Positions) -> float:
        if not self.memory.missed:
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

    def _rule_on(self, group: str, incident: Incident | None) -> Ruling:
        trial = self.trials[group]
        at = seasoned = trial.at[trial.change.baseline.answers[trial.at] >= _SEASONED]
        if incident:
            changes = self.onset(incident), self.change(self.run, incident.against)
            whole_group = replace(trial, at=self.scope.groups[group])
            found = Review(incident, *changes, whole_group).recovery()
            if found.verdict is not Verdict.PASS:
                return Ruling(found.verdict, found.evidence, incident)
            # What is still missing of the old fault must not open a new incident.
            at = np.setdiff1d(at, found.owing)
        if len(at) < len(trial.at):
            trial = replace(trial, at=at)
        if finding := find_sudden(trial) or self._find_slide(trial):
            return Ruling(Verdict.BREACH, finding.evidence, self._open(finding, group))
        answered = int(self.run.answered[self.scope.groups[group]].sum())
        if 2 * len(seasoned) < answered:
            evidence = f"{answered - len(seasoned)} of {answered} queries are new or reworded"
            return Ruling(Verdict.LEARNING, evidence, incident)
        return Ruling(Verdict.PASS, "", incident)

    def _find_slide(self, trial: Trial) -> Finding | None:
        return next(filter(None, (find_slide(trial, drift) for drift in self._drifts)), None)

    @cached_property
    def _drifts(self) -> list[Drift]:
        memory, stored = self.memory, self.scope.run
        last, since = stored(memory.window[-1]), memory.missed + 1
        anchors = [anchor for anchor in reversed(memory.anchors) if anchor.age]
        if not memory.missed:
            now = [last, self.run]
            return [Drift([stored(a.first), stored(a.second)], now, a.age + 1) for a in anchors]
        # After a gap the window is itself the past, and this run has no neighbour to confirm it.
        older = [] if memory.incidents else anchors
        drifts = (Drift([stored(a.second)], [self.run], a.age + since) for a in older)
        return [Drift([last], [self.run], since), *drifts]

    def _open(self, finding: Finding, group: str) -> Incident:
        change = self.change(self.run, finding.against)
        falls = change.falls[change.among(self.scope.groups[group])]
        # A fall within its own standard error is not one that an edit could be seen to undo.
        fall = float(falls.mean()) if falls.sum() >= np.sqrt(falls @ falls) else 0.0
        return Incident(self.run.id, finding.signal, finding.evidence, fall, finding.against)
