"""When would rules have fired? Stored runs go through the daemon's own verdicts and counting."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import tee

from monitor.alerting.state_machine import ACCEPTED
from monitor.alerting.streak import Streak, advance
from monitor.analysis.archive import Archive
from monitor.analysis.lookup import no_such_rule, rules_named, with_depth
from monitor.config.models import Monitor
from monitor.cycle.baselines import history_after
from monitor.cycle.check import Progress
from monitor.model.errors import InputError
from monitor.model.measure import LATENCY
from monitor.model.rule import Rule, RuleStatus, Statistic, Verdict
from monitor.model.run import History, Run, RunSummary
from monitor.slo.evaluate import accepted_state, evaluate
from monitor.slo.feasibility import ceiling_problem, selection_problem
from monitor.slo.language import default_name, parse_expectation
from monitor.slo.regression import RECENT_RUNS
from monitor.store.events import incidents_during
from monitor.store.history import RunRange
from monitor.store.runs import with_latencies


@dataclass(frozen=True)
class RuleOverrides:
    """What to try in place of each rule's own settings."""

    by: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fire_after: int | None = None
    clear_after: int | None = None


def trial_rules(monitor: Monitor, typed: Sequence[str], overrides: RuleOverrides) -> list[Rule]:
    rules = [rule for text in typed for rule in _named(monitor, text)] if typed else monitor.rules
    if not rules:
        raise InputError(f"{monitor.name} has no rules; try one with --rule 'precision@3 >= 0.8'")
    changed = [_changed(rule, overrides) for rule in rules]
    for rule in changed:
        measure = rule.expect.measure
        if (measure.k or 0) > (depth := monitor.depth(measure.stage)):
            raise InputError(
                f"{measure} looks deeper than the {depth} results that {monitor.name} stores; "
                f"use {measure._replace(k=depth)}, or raise `depth` for later runs"
            )
        judgments = monitor.judgments
        if problem := selection_problem(rule, judgments) or ceiling_problem(rule, judgments):
            raise InputError(problem)
    return changed


def _named(monitor: Monitor, text: str) -> list[Rule]:
    by_name = [rule for rule in rules_named(monitor.rules, text) if rule.name == text.strip()]
    if by_name:
        return by_name
    try:
        typed = parse_expectation(text)
    except ValueError as error:
        if set(text).isdisjoint("<>=≥≤("):
            raise InputError(*no_such_rule([monitor], text).problems, str(error)) from None
        raise InputError(str(error)) from None
    expect = replace(typed, measure=with_depth(monitor, typed.measure))
    return [
        Rule(
            default_name(expect, None, {}),
            expect,
            "warning" if expect.statistic is Statistic.NO_REGRESSION else "critical",
            fire_after=monitor.policy.fire_after,
            clear_after=monitor.policy.clear_after,
        )
    ]


def _changed(rule: Rule, overrides: RuleOverrides) -> Rule:
    by, where = overrides.by or rule.by, {**rule.where, **overrides.where}
    unnamed = rule.name == default_name(rule.expect, rule.by, rule.where)
    return replace(
        rule,
        name=default_name(rule.expect, by, where) if unnamed else rule.name,
        by=by,
        where=where,
        fire_after=overrides.fire_after or rule.fire_after,
        clear_after=overrides.clear_after or rule.clear_after,
    )


@dataclass(frozen=True)
class BacktestAlert:
    """An alert that would have fired, with the rule's value then. An open one has no end."""

    run_id: int
    fired_at: datetime
    value: float | None
    resolved_run: int | None = None
    resolved_at: datetime | None = None
    accepted: bool = False


@dataclass
class RuleBacktest:
    """How a rule fared: the runs with each verdict, the range of its values, and its alerts."""

    rule: Rule
    verdicts: dict[Verdict, int] = field(default_factory=lambda: dict.fromkeys(Verdict, 0))
    lowest: float | None = None
    highest: float | None = None
    firings: list[BacktestAlert] = field(default_factory=list)
    _streak: Streak = field(default_factory=Streak)

    def count(self, result: RuleStatus, run: RunSummary) -> None:
        self.verdicts[result.verdict] += 1
        if (value := result.value) is not None:
            self.lowest = value if self.lowest is None else min(self.lowest, value)
            self.highest = value if self.highest is None else max(self.highest, value)
        was_firing = self._streak.firing
        self._streak = advance(
            self._streak,
            result.verdict,
            fire_after=self.rule.fire_after,
            clear_after=self.rule.clear_after,
            now=run.started_at,
        )
        if self._streak.firing and not was_firing:
            self.firings.append(BacktestAlert(run.run_id, run.started_at, value))
        elif was_firing and not self._streak.firing:
            ended = replace(self.firings[-1], resolved_run=run.run_id, resolved_at=run.started_at)
            self.firings[-1] = ended

    def accept(self, moment: datetime) -> None:
        if self._streak.firing:
            self.firings[-1] = replace(self.firings[-1], resolved_at=moment, accepted=True)
        self._streak = Streak()


@dataclass(frozen=True)
class Backtest:
    monitor: str
    first: RunSummary
    last: RunSummary
    runs: int
    records: tuple[RuleBacktest, ...]

    def seconds_firing(self, record: RuleBacktest) -> float:
        return sum(map(self.seconds_of, record.firings))

    def seconds_of(self, firing: BacktestAlert) -> float:
        return ((firing.resolved_at or self.last.started_at) - firing.fired_at).total_seconds()


def backtest(
    archive: Archive,
    rules: Sequence[Rule],
    wanted: RunRange,
    progress: Progress | None = None,
) -> Backtest:
    """Each run is judged with the judgments that it had."""
    first, last = archive.run(wanted.first), archive.run(wanted.last)
    records = tuple(map(RuleBacktest, rules))
    evaluator, accepts = (
        _BacktestEvaluator(archive, rules, first),
        _accepts(archive, rules, first, last),
    )
    count = 0
    for summary, run in _in_order(archive, wanted):
        while accepts and accepts[0][0] < summary.started_at:
            moment, position = accepts.popleft()
            evaluator.accept(position)
            records[position].accept(moment)
        for record, result in zip(records, evaluator.statuses(run), strict=True):
            record.count(result, summary)
        count += 1
        if progress:
            progress(archive.monitor.name, 1)
    if last.run_id == archive.latest_id:
        for moment, position in accepts:
            records[position].accept(moment)
    return Backtest(archive.monitor.name, first, last, count, records)


def _in_order(archive: Archive, wanted: RunRange) -> Iterator[tuple[RunSummary, Run]]:
    runs, same_runs = tee(archive.runs_in(wanted))
    return zip(runs, archive.load_all(same_runs), strict=True)


def _accepts(
    archive: Archive, rules: Sequence[Rule], first: RunSummary, last: RunSummary
) -> deque[tuple[datetime, int]]:
    """When changes were accepted, by rule position. Else one alert would hide all later ones."""
    ended = {
        (firing.alert.ends_at, firing.rule_key)
        for incident in incidents_during(
            archive.connection, archive.id, first.started_at, last.started_at
        )
        for firing in incident.firings
        if firing.rule_key and ACCEPTED in firing.resolution
    }
    keys = archive.stored_keys
    found = [
        (moment, position)
        for moment, key in ended
        for position, rule in enumerate(rules)
        if moment and (keys[rule.key] == key if rule.key in keys else rule.needs_history)
    ]
    return deque(sorted(set(found)))


class _BacktestEvaluator:
    """Evaluates stored runs in order. Like the daemon it holds only recent ones in memory."""

    def __init__(self, archive: Archive, rules: Sequence[Rule], first: RunSummary) -> None:
        self._archive = archive
        # Numbered, as two thresholds on one measure would otherwise share a key.
        self._rules = [replace(rule, name=str(at)) for at, rule in enumerate(rules)]
        self._timed = any(rule.expect.measure.kind == LATENCY for rule in rules)
        self._kept = RECENT_RUNS if any(rule.needs_history for rule in rules) else 1
        # The runs before the period, so that a regression rule does not begin by learning.
        self._history = History(
            tuple(archive.load_all(archive.recent(self._kept, first.run_id - 1)))
        )
        self._reusable: dict[str, RuleStatus] = {}

    def statuses(self, run: Run) -> list[RuleStatus]:
        archive, statuses = self._archive, self._reusable if self._repeats_the_last(run) else {}
        if self._timed:
            run = with_latencies(archive.connection, archive.id, run)
        rules = [rule for rule in self._rules if rule.key not in statuses]
        if rules:
            result = evaluate(run, self._history, rules)
            self._history = history_after(result, self._history, self._kept)
            statuses = {**statuses, **result.statuses}
        self._reusable = {r.key: statuses[r.key] for r in self._rules if _follows_answers(r)}
        return [statuses[rule.key] for rule in self._rules]

    def accept(self, position: int) -> None:
        rule = self._rules[position]
        rule_states = {**self._history.rule_states, rule.key: accepted_state(rule, self._history)}
        self._history = replace(self._history, rule_states=rule_states)

    def _repeats_the_last(self, run: Run) -> bool:
        last = self._history.runs[-1] if self._history.runs else None
        if last is None or last.judgments is not run.judgments:
            return False
        return last.depths == run.depths and last.answers == run.answers


def _follows_answers(rule: Rule) -> bool:
    """Whether the same answers always give the rule the same verdict."""
    return not rule.needs_history and rule.expect.measure.kind != LATENCY
