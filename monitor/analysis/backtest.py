"""When would rules have fired? Stored runs go through the daemon's own verdicts and counting."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from monitor.alerting.state_machine import ACCEPTED
from monitor.alerting.streak import Streak, advance
from monitor.analysis.archive import Archive
from monitor.analysis.lookup import no_such_rule, rules_named, with_depth
from monitor.config.models import Monitor
from monitor.cycle.baselines import history_after
from monitor.cycle.check import Progress
from monitor.model.errors import InputError
from monitor.model.measure import LATENCY
from monitor.model.rule import Rule, RuleStatus, Verdict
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
        typed = parse_expectation(text, monitor.flags)
    except ValueError as error:
        if set(text).isdisjoint("<>=≥≤("):
            raise InputError(*no_such_rule([monitor], text).problems, str(error)) from None
        raise InputError(str(error)) from None
    expect = typed if typed.is_never else replace(typed, measure=with_depth(monitor, typed.measure))
    return [
        Rule(
            default_name(expect, None, {}),
            expect,
            expect.default_severity,
            fire_after=1 if expect.is_never else monitor.policy.fire_after,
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

    def count(self, result: RuleStatus, run: Run) -> None:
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
    accepts = _accepts(archive, rules, first, last)
    # Numbered, as two thresholds on one measure would otherwise share a key.
    numbered = [replace(rule, name=str(at)) for at, rule in enumerate(rules)]
    is_timed = any(rule.expect.measure.kind == LATENCY for rule in rules)
    kept = RECENT_RUNS if any(rule.needs_history for rule in rules) else 1
    # The runs before the period, so that a regression rule does not begin by learning.
    history = History(tuple(archive.load_all(archive.recent(kept, first.run_id - 1))))
    for run in archive.load_all(archive.runs_in(wanted)):
        while accepts and accepts[0][0] < run.started_at:
            moment, position = accepts.popleft()
            rule = numbered[position]
            states = {**history.rule_states, rule.key: accepted_state(rule, history)}
            history = replace(history, rule_states=states)
            records[position].accept(moment)
        timed = with_latencies(archive.connection, archive.id, run) if is_timed else run
        result = evaluate(timed, history, numbered)
        history = history_after(result, history, kept)
        for record, (_, status) in zip(records, result.rules, strict=True):
            record.count(status, run)
        if progress:
            progress(archive.monitor.name, 1)
    if last.run_id == archive.latest_id:
        for moment, position in accepts:
            records[position].accept(moment)
    return Backtest(archive.monitor.name, first, last, archive.count(wanted), records)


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
