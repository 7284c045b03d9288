"""One run compared with a rule's baseline, group by group."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monitor.model.event import RunEvent
from monitor.model.regression import WHOLE, AbsentQueries, Regression, RegressionState
from monitor.model.rule import Verdict
from monitor.scoring.index import Flags, Ints
from monitor.slo.groups import find_again, left_on_purpose, select_groups
from monitor.slo.regression.baseline import ENOUGH_ANSWERS, Baseline, Change
from monitor.slo.regression.comparison import GroupComparison
from monitor.slo.regression.detect import Detection, find_at_first, find_sudden, find_while_learning
from monitor.slo.regression.drift import Drift, find_drift
from monitor.slo.regression.events import find_event
from monitor.slo.regression.limits import CONFIRMING, FALSE_ALARM, ChanceLimits
from monitor.slo.regression.queries import ESTABLISHED, RuleQueries
from monitor.slo.regression.ranked import RankedRun, distinct
from monitor.slo.regression.recovery import Recovery, RecoveryCheck, moved_on

# Good runs in the baseline: enough to see how results vary, and few enough to follow a corpus.
WINDOW = 9
# From this many on, a plain loss breaches while the rest is still being learned.
_FEWEST_RUNS = 3
# Noise may hide a loss in one run, which then enters the window. So this many of the latest runs
# are also compared with as many before them.
_RECENT = 3
# The share of failed queries that makes a run an outage. It is the default of `max_failed`.
_OUTAGE = 0.05
# The fewest steady results, three queries' worth, from which to tell how far a corpus has changed.
_ENOUGH_RESULTS = 30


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
    _at_onset: "dict[int, Evaluation]" = field(default_factory=dict)

    def change(self, run: RankedRun, against: tuple[int, ...] = ()) -> Change:
        """A run against the window, or against some other runs."""
        if (against, run.id) not in self._changes:
            if against not in self._baselines:
                runs = [self.queries.run(run) for run in against or self.state.baseline_runs]
                self._baselines[against] = Baseline(runs, self.state.changed_at)
            baseline = self._baselines[against]
            enough = 1 if against else min(ENOUGH_ANSWERS, len(self.state.window))
            self._changes[against, run.id] = Change(self.queries, baseline, run, enough)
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
        """By group. The whole also answers for groups that the rule no longer has."""
        whole = [self._present_groups[WHOLE], *self._former_groups]
        return {**self._present_groups, WHOLE: min(whole, key=lambda one: one.verdict.rank)}

    @property
    def all_verdicts(self) -> list[GroupVerdict]:
        return [*self._present_groups.values(), *self._former_groups]

    @cached_property
    def event(self) -> RunEvent | None:
        """The harmless change that came with the run, if it passed."""
        if self.verdicts[WHOLE].verdict is not Verdict.PASS or self.is_open:
            return None
        whole = self._tested(self.comparisons[WHOLE], self.queries.groups[WHOLE])
        return find_event(whole, any(found.harmless_runs for found in self.recoveries.values()))

    @cached_property
    def is_open(self) -> bool:
        """Whether a regression is open after the run."""
        return any(
            one.verdict is Verdict.BREACH or (one.regression and one.verdict is Verdict.UNKNOWN)
            for one in self.all_verdicts
        )

    @cached_property
    def recoveries(self) -> Mapping[tuple[str | None, str], Recovery]:
        """How each open regression stands, by its `by` and group."""
        return {(r.by, r.group): self.recovery(r) for r in self.state.regressions}

    def recovery(self, regression: Regression, *, count_missing: bool = True) -> Recovery:
        """Checks the queries that the regression was found in, whatever groups they are in now."""
        then = self._evaluation_at(regression.onset)
        judgments = then.queries.judgments
        if regression.query_ids:
            at = then.queries.positions(regression.query_ids)
        else:
            rule = replace(self.queries.rule, by=regression.by, where=regression.where)
            at = select_groups(rule, judgments).get(regression.group, np.zeros(0, np.intp))
        kept, at_now = find_again(judgments, at, self.queries.judgments, self.queries.selected)
        comparison = self.comparisons[WHOLE if self._is_former(regression) else regression.group]
        missing = None
        gone = at[~kept]
        if len(gone):
            gone = gone[~left_on_purpose(judgments, self.queries.judgments)[gone]]
        if count_missing and len(gone):
            onset = then.onset(regression)
            as_then = replace(comparison, change=then.change(then.run), at=gone)
            missing = RecoveryCheck(regression, onset, onset, as_then)
        changes = self.onset(regression), self.change(self.run, regression.against)
        if self.state.may_be_undone:
            at_now = at_now[~self._rolled_back[at_now]]
        comparison = replace(comparison, at=at_now)
        return RecoveryCheck(regression, *changes, comparison, missing).recovery()

    @cached_property
    def returned(self) -> list[tuple[AbsentQueries, Ints]]:
        """For each set of absent queries, the positions of those that this run has answered."""
        found, among = [], self.queries.selected & self.run.answered
        for absent in self.state.absent:
            then = self.queries.as_in(absent.window[-1])
            at = then.positions(absent.query_ids)
            found.append((absent, find_again(then.judgments, at, self.queries.judgments, among)[1]))
        return found

    @cached_property
    def comparisons(self) -> Mapping[str, GroupComparison]:
        change, groups = self.change(self.run), self.queries.groups
        limits = ChanceLimits(FALSE_ALARM / len(groups))
        return {
            group: GroupComparison(
                change=change,
                at=change.among(at),
                usual=self.state.base_rates.get(group, {}),
                limits=limits,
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
            return _share_gone(self.change(self.previous), at)
        return _share_arrived(self.change(self.run), at)

    def _evaluation_at(self, run_id: int) -> "Evaluation":
        """An earlier run under its own judgments, which have the queries that left since."""
        if run_id not in self._at_onset:
            then = self.queries.as_in(run_id)
            self._at_onset[run_id] = Evaluation(then, self.state, then.run(run_id), None)
        return self._at_onset[run_id]

    def _is_former(self, regression: Regression) -> bool:
        if regression.by is None:
            return False
        return regression.by != self.queries.rule.by or regression.group not in self.queries.groups

    @cached_property
    def _former_groups(self) -> list[GroupVerdict]:
        """Regressions outlive their group, whether `by` was edited or its queries have left."""
        verdicts = []
        for regression in filter(self._is_former, self.state.regressions):
            if self.is_outage:
                verdicts.append(self._present_groups[WHOLE]._replace(regression=regression))
            else:
                found = self.recoveries[regression.by, regression.group]
                counted = found.counted(regression)
                verdicts.append(GroupVerdict(found.verdict, found.evidence, counted))
        return verdicts

    @cached_property
    def _present_groups(self) -> Mapping[str, GroupVerdict]:
        verdicts = {}
        known = {r.group: r for r in self.state.regressions if not self._is_former(r)}
        for group, at in self.queries.groups.items():
            regression = known.get(group)
            if self.is_outage or self._mostly_failed(at):
                evidence = f"{len(at) - self.run.answered[at].sum()} of {len(at)} queries failed"
                verdicts[group] = GroupVerdict(Verdict.UNKNOWN, evidence, regression)
            elif len(self.state.window) < WINDOW and not regression:
                verdicts[group] = self._while_learning(group)
            else:
                verdicts[group] = self._verdict(group, regression)
        return verdicts

    def _while_learning(self, group: str) -> GroupVerdict:
        seen = len(self.state.window)
        find = find_while_learning if seen >= _FEWEST_RUNS else find_at_first
        if seen and (found := find(self.comparisons[group])):
            return GroupVerdict(Verdict.BREACH, found.evidence, self._open(found, group))
        return GroupVerdict(Verdict.LEARNING, f"{seen} of {WINDOW} runs seen")

    @cached_property
    def _former_unrepaired(self) -> Flags:
        flags = np.zeros(len(self.run.scores), np.bool_)
        for regression in filter(self._is_former, self.state.regressions):
            found = self.recoveries[regression.by, regression.group]
            flags[found.unrepaired] |= found.verdict is Verdict.PASS
        return flags

    @cached_property
    def _rolled_back(self) -> Flags:
        """The queries that again have their answers from before the last harmless change.

        A run during a deploy, or during its rollback, sees only part of it, which may pass.
        """
        state, docs = self.state, self.run.docs
        led_to_it = bool(state.regressions) and state.changed_at in state.window[-1:]
        if not (state.may_be_undone or led_to_it) or state.changed_at not in state.window[1:]:
            return np.zeros(len(self.run.scores), np.bool_)
        before = self.queries.run(state.window[state.window.index(state.changed_at) - 1])
        has_changed = (docs != self.change(self.run).baseline.docs).any(axis=0)
        flags: Flags = has_changed & before.answered & (docs == before.docs).all(axis=0)
        return flags

    def _verdict(self, group: str, regression: Regression | None) -> GroupVerdict:
        # What is still missing of an old fault must not open a new regression.
        members = self.queries.groups[group]
        tested = members[~(self._former_unrepaired | self._rolled_back)[members]]
        if regression:
            found = self.recoveries[regression.by, group]
            regression = found.counted(regression)
            if found.verdict is not Verdict.PASS:
                return GroupVerdict(found.verdict, found.evidence, regression)
            tested = np.setdiff1d(tested, found.unrepaired)
        if len(self.state.window) < WINDOW:
            verdict = self._while_learning(group)
            return verdict._replace(regression=verdict.regression or regression)
        comparison = self._tested(self.comparisons[group], tested)
        detection = find_sudden(comparison) or self._find_drift(comparison)
        if detection := detection or self._find_on_return(comparison, tested):
            return GroupVerdict(Verdict.BREACH, detection.evidence, self._open(detection, group))
        if regression and self.previous:
            everywhere = self._tested(self.comparisons[group], members[~self._rolled_back[members]])
            if evidence := moved_on(everywhere, self.change(self.previous)):
                return GroupVerdict(Verdict.BREACH, evidence, regression)
        answered, new = int(self.run.answered[members].sum()), int(self._new[members].sum())
        if 2 * new > answered:
            evidence = f"{new} of {answered} queries are new or reworded"
            return GroupVerdict(Verdict.LEARNING, evidence, regression)
        return GroupVerdict(Verdict.PASS, "", regression)

    def _tested(self, comparison: GroupComparison, among: Ints) -> GroupComparison:
        at = among[self._established[among]]
        return replace(comparison, at=at) if len(at) < len(comparison.at) else comparison

    @cached_property
    def _established(self) -> Flags:
        often: Flags = self.change(self.run).baseline.answers >= ESTABLISHED
        return self.run.answered & often

    @cached_property
    def _new(self) -> Flags:
        """The answered queries that have no normal yet, in the window or from before they left."""
        new = self.run.answered & ~self._established
        for _, back in self.returned:
            new[back] = False
        return new

    def _find_on_return(self, group: GroupComparison, tested: Ints) -> Detection | None:
        """Compares queries that have come back with the window from before they left."""
        for absent, back, turnover in self._returned_with_turnover:
            change = self.change(self.run, absent.window)
            at = tested[back[tested] & (change.baseline.answers[tested] >= ENOUGH_ANSWERS)]
            comparison = replace(
                group,
                change=change,
                at=at,
                is_whole=group.is_whole and 2 * len(at) > len(tested),
                runs_since=absent.age + group.runs_since,
                turnover=turnover,
            )
            if detection := find_sudden(comparison):
                evidence = f"among the queries that came back, {detection.evidence}"
                return Detection(detection.signal, evidence, absent.window, self.queries.ids(at))
        return None

    @cached_property
    def _returned_with_turnover(self) -> list[tuple[AbsentQueries, Flags, float]]:
        """The queries that stayed show how far the corpus has moved on, if there are enough."""
        found = []
        for absent, at in self.returned:
            if not len(at):
                continue
            back = np.zeros(len(self.run.scores), np.bool_)
            back[at] = True
            last_good = self.change(self.queries.run(self.state.window[-1]), absent.window)
            stayed = np.flatnonzero(self.queries.selected & last_good.compared & ~back)
            if last_good.baseline.steady[:, stayed].sum() >= _ENOUGH_RESULTS:
                turnover = _share_gone(last_good, stayed) + self._turnover(stayed)
            else:
                turnover = _share_arrived(self.change(self.run, absent.window), at)
            found.append((absent, back, turnover))
        return found

    def _find_drift(self, comparison: GroupComparison) -> Detection | None:
        return next(filter(None, (find_drift(comparison, drift) for drift in self._drifts)), None)

    @cached_property
    def _drifts(self) -> list[Drift]:
        state, stored = self.state, self.queries.run
        last, since = stored(state.window[-1]), state.missed + 1
        anchors = [anchor for anchor in reversed(state.anchors) if anchor.age]
        if not state.missed:
            now = [last, self.run]
            drifts = [Drift([stored(a.first), stored(a.second)], now, a.age + 1) for a in anchors]
            if state.learned + 1 >= 3 * _RECENT:
                runs = [*map(stored, state.window), self.run]
                earlier, then, latest = (runs[-n * _RECENT :][:_RECENT] for n in (3, 2, 1))
                drifts.append(Drift(then, latest, _RECENT, earlier))
            return drifts
        # After a gap the window is itself the past, and this run has no neighbour to confirm it.
        older = [] if state.regressions else anchors
        drifts = [Drift([stored(a.second)], [self.run], a.age + since) for a in older]
        return [Drift([last], [self.run], since), *drifts]

    def _open(self, detection: Detection, group: str) -> Regression:
        change = self.change(self.run, detection.against)
        ids = detection.query_ids
        at = self.queries.positions(ids) if ids else self.queries.groups[group]
        falls = change.falls[change.among(at)]
        # A fall within its own standard error is not one that an edit could be seen to undo.
        fall = float(falls.mean()) if falls.sum() >= np.sqrt(falls @ falls) else 0.0
        rule = self.queries.rule
        by = None if group == WHOLE else rule.by
        return Regression(
            self.run.id,
            detection.signal,
            detection.evidence,
            fall,
            detection.against,
            by,
            group,
            rule.where,
            ids,
        )


def _share_gone(change: Change, at: Ints) -> float:
    """The share of some queries' steady results that are no longer in place."""
    steady = change.baseline.steady[:, at] & change.compared[at]
    return float((steady & ~change.in_place[:, at]).sum() / max(steady.sum(), 1))


def _share_arrived(change: Change, at: Ints) -> float:
    """A gap hides what left the corpus meanwhile, but about as much will have arrived."""
    arrived = distinct(change.run.docs, change.arrived, at)
    steady = distinct(change.baseline.docs, change.baseline.steady, at)
    return (arrived + CONFIRMING * math.sqrt(arrived + 1)) / max(steady, 1)
