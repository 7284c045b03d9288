"""Recognising a rule after an edit, so that its history, state and alerts follow it.

All of these are stored under `Rule.key`, which holds the severity and the name. A rule is known by
what it measures, so when its key changes, they move to the new key.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import compress, product, starmap
from typing import NamedTuple, TypeVar

from monitor.alerting.state_machine import AlertState, alert_key
from monitor.model.alert import AlertName
from monitor.model.rule import Rule
from monitor.store.monitors import MonitorState, RuleRecord

T = TypeVar("T")

# How long a removed rule's learned state waits for it to come back. It keeps runs from retention.
_KEEP_REMOVED_FOR = timedelta(days=30)


def follow_rules(state: MonitorState, rules: Sequence[Rule]) -> MonitorState:
    """The state under the keys of these rules."""
    matches = match_rules(state, rules)
    if moves := moved_keys(state, rules, matches):
        latest = state.latest
        state = replace(
            state,
            latest=latest
            and replace(
                latest,
                rules=_moved(latest.rules, moves),
                definitions=_moved(latest.definitions, moves),
            ),
            rules=_moved(state.rules, moves),
            alerts=_moved(state.alerts, moved_alert_keys(state, rules)),
            rule_states=_moved(state.rule_states, moves),
            baselines=_moved(state.baselines, moves),
            faults=_moved(state.faults, moves),
        )
    known = {rule.key for rule in matches.values()}
    return _inherit(state, (rule for rule in rules if rule.key not in known))


def record_rules(state: MonitorState, rules: Sequence[Rule], now: datetime) -> MonitorState:
    """Note that these rules judged a run, and forget what rules long removed had learned."""
    records = {k: replace(r, removed_at=r.removed_at or now) for k, r in state.rules.items()}
    records |= {rule.key: _record(rule) for rule in rules}
    kept = {k for k, r in records.items() if now - (r.removed_at or now) < _KEEP_REMOVED_FOR}
    return replace(
        state,
        rules=records,
        rule_states={key: value for key, value in state.rule_states.items() if key in kept},
        baselines={key: value for key, value in state.baselines.items() if key in kept},
    )


def match_rules(state: MonitorState, rules: Sequence[Rule]) -> dict[str, Rule]:
    """Each stored key with the rule that it now is. New and removed rules are left out."""
    judged = state.latest.definitions if state.latest else {}
    matches = {
        rule.key: rule
        for rule in rules
        if (old := judged.get(rule.key))
        and (old.expect, old.by, old.where) == (rule.expect, rule.by, rule.where)
    }
    if len(matches) == len(rules):
        return matches

    def pair_within(of_key: Callable[[str], Hashable], of_rule: Callable[[Rule], Hashable]) -> None:
        taken = {rule.key for rule in matches.values()}
        keys, left = defaultdict(list), defaultdict(list)
        for key in state.rules:
            if key not in matches:
                keys[of_key(key)].append(key)
        for rule in rules:
            if rule.key not in taken:
                left[of_rule(rule)].append(rule)
        for shared, alike in left.items():
            matches.update(_pair_up(state, keys[shared], alike))

    def name_and_subject(key: str) -> Hashable:
        return _name(key), state.rules[key].subject

    pair_within(lambda key: replace(state.rules[key], removed_at=None), _record)
    # A rule that keeps its name may change its `where`.
    pair_within(name_and_subject, lambda rule: (rule.name, rule.expect.subject))
    # Of some that release 0.1 stored, only the name is known.
    pair_within(name_and_subject, lambda rule: (rule.name, None))
    return matches


def stored_keys(state: MonitorState, rules: Sequence[Rule]) -> dict[str, str]:
    """The key that each rule's history is under until the next run. A new rule's is empty."""
    found = {rule.key: key for key, rule in match_rules(state, rules).items()}
    return {rule.key: found.get(rule.key, "") for rule in rules}


def moved_keys(
    state: MonitorState, rules: Sequence[Rule], matches: Mapping[str, Rule] | None = None
) -> dict[str, str]:
    """New keys by old. A removed rule whose key another rule takes gets a spare one."""
    matches = match_rules(state, rules) if matches is None else matches
    moves = {key: rule.key for key, rule in matches.items() if key != rule.key}
    for key in (state.rules.keys() - matches.keys()) & {rule.key for rule in rules}:
        moves[key] = _spare(key, state.rules)
    return moves


def moved_alert_keys(state: MonitorState, rules: Sequence[Rule]) -> dict[str, str]:
    """New keys by old. A breach goes by its rule's key, and a warning by its rule's name."""
    matches = match_rules(state, rules)
    moves = {
        alert_key(AlertName.BREACH, old): alert_key(AlertName.BREACH, new)
        for old, new in moved_keys(state, rules, matches).items()
    }
    for warning in (AlertName.UNDECIDED, AlertName.BUDGET):
        moves |= _moved_warnings(warning, state.alerts, matches, rules)
    return moves


def _moved_warnings(
    warning: AlertName,
    alerts: Mapping[str, AlertState],
    matches: Mapping[str, Rule],
    rules: Sequence[Rule],
) -> dict[str, str]:
    """Rules that share a name share its warnings, so names can split and merge."""
    heirs: dict[str, str] = {}
    for key, rule in matches.items():
        old, new = alert_key(warning, _name(key)), alert_key(warning, rule.name)
        can_warn = rule.objective or warning is not AlertName.BUDGET
        if old in alerts and can_warn and heirs.get(old) != old:
            heirs[old] = new
    # Of two that merge, one that fires carries on.
    by_new = {heirs[old]: old for old in sorted(heirs, key=lambda old: bool(alerts[old].alert))}
    moves = {old: new for new, old in by_new.items()}
    in_use = {alert_key(warning, rule.name) for rule in rules}
    return moves | {old: _spare(old, alerts) for old in (alerts.keys() - moves.keys()) & in_use}


class _Likeness(NamedTuple):
    """What a stored rule shares with a configured one, and whether it is in force."""

    in_force: bool
    threshold: bool
    by: bool
    name: bool
    severity: bool

    @property
    def weight(self) -> int:
        """A threshold outweighs a name or a severity, and being in force outweighs all together."""
        return sum(compress((10, 3, 2, 2, 2), self))


_LIKEST_FIRST = sorted(
    starmap(_Likeness, product((True, False), repeat=5)), key=lambda one: -one.weight
)
_SEVERITY_FIRST = sorted(_LIKEST_FIRST, key=lambda one: not one.severity)


def _pair_up(state: MonitorState, keys: Sequence[str], rules: Sequence[Rule]) -> dict[str, Rule]:
    """The pairs that explain the edit with the least change.

    Taking the likest pair first can mislead: when a warning at 0.9 and a page at 0.8 both rise by
    0.1, the page has the warning's old threshold. So pairing by severity first is tried as well.
    """
    pairings = []
    for order in (_LIKEST_FIRST, _SEVERITY_FIRST):
        total, pairs = 0, dict[str, Rule]()
        old = {key: _stored_traits(state, key) for key in keys}
        new = {rule.key: rule for rule in rules}
        for likeness in order:
            if not (old and new):
                break
            alike = defaultdict[tuple[object, ...], list[Rule]](list)
            for rule in reversed(new.values()):
                traits = True, rule.expect.threshold, rule.by, rule.name, rule.severity
                alike[tuple(compress(traits, likeness))].append(rule)
            for key in list(old):
                if found := alike.get(tuple(compress(old[key], likeness))):
                    total, pairs[key] = total + likeness.weight, found.pop()
                    del old[key], new[pairs[key].key]
        pairings.append((total, pairs))
    return max(pairings, key=lambda pairing: pairing[0])[1]


def _stored_traits(state: MonitorState, key: str) -> tuple[object, ...]:
    """In the order of `_Likeness`. What is no longer known is like nothing."""
    old = state.latest.definitions.get(key) if state.latest else None
    known = (old.expect.threshold, old.by) if old else (object(), object())
    return state.rules[key].removed_at is None, *known, _name(key), _severity(key)


def _inherit(state: MonitorState, new: Iterable[Rule]) -> MonitorState:
    """Start a new rule from one that measures the same, or it might learn from an incident."""
    if not (learning := [rule for rule in new if rule.needs_history]):
        return state
    siblings = {record: key for key, record in reversed(list(state.rules.items()))}
    inherited = {
        rule.key: state.rule_states[sibling]
        for rule in learning
        if (sibling := siblings.get(_record(rule), "")) in state.rule_states
    }
    return replace(state, rule_states={**state.rule_states, **inherited})


def _record(rule: Rule) -> RuleRecord:
    tests = (f"{field}={'|'.join(sorted(set(rule.where[field])))}" for field in sorted(rule.where))
    return RuleRecord(rule.expect.subject, ", ".join(tests))


def _moved(by_key: Mapping[str, T], moves: Mapping[str, str]) -> dict[str, T]:
    return {moves.get(key, key): value for key, value in by_key.items()}


def _spare(key: str, taken: Collection[str]) -> str:
    while key in taken:
        key += "~"
    return key


def _severity(key: str) -> str:
    return key.partition(":")[0]


def _name(key: str) -> str:
    return key.partition(":")[2]
