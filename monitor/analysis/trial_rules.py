"""The rules that a back-test tries: the monitor's own, or ones typed for the occasion."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from monitor.analysis.naming import check_stored_depth, no_such_rule, place, rules_named
from monitor.model.errors import InputError
from monitor.model.rules import Rule, Statistic
from monitor.plan import Monitor
from monitor.slo.feasibility import ceiling_problem, selection_problem
from monitor.slo.language import default_name, parse_expectation


@dataclass(frozen=True)
class Changes:
    """What to try in place of each rule's own settings."""

    by: str | None = None
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    fire_after: int | None = None
    clear_after: int | None = None


def trial_rules(monitor: Monitor, typed: Sequence[str], changes: Changes) -> list[Rule]:
    rules = [rule for text in typed for rule in _named(monitor, text)] if typed else monitor.rules
    if not rules:
        raise InputError(f"{monitor.name} has no rules; try one with --rule 'precision@3 >= 0.8'")
    changed = [_changed(rule, changes) for rule in rules]
    for rule in changed:
        check_stored_depth(monitor, rule.expect.measure)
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
    expect = replace(typed, measure=place(monitor, typed.measure))
    return [
        Rule(
            default_name(expect, None, {}),
            expect,
            "warning" if expect.statistic is Statistic.NO_REGRESSION else "critical",
            fire_after=monitor.policy.fire_after,
            clear_after=monitor.policy.clear_after,
        )
    ]


def _changed(rule: Rule, changes: Changes) -> Rule:
    by, where = changes.by or rule.by, {**rule.where, **changes.where}
    unnamed = rule.name == default_name(rule.expect, rule.by, rule.where)
    return replace(
        rule,
        name=default_name(rule.expect, by, where) if unnamed else rule.name,
        by=by,
        where=where,
        fire_after=changes.fire_after or rule.fire_after,
        clear_after=changes.clear_after or rule.clear_after,
    )
