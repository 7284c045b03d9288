"""Recognising a rule after an edit, so that its history, state and alerts follow it.

All of these are stored under `Rule.key`, which holds the severity and the name. A rule is known by
what it measures, so when its key changes, they move to the new key.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import product
from operator import attrgetter
from typing import NamedTuple, TypeVar

from monitor.alerting.state_machine import alert_key
from monitor.model.alert import AlertName
from monitor.model.regression import RegressionState
from monitor.model.rule import Rule
from monitor.store.monitors import MonitorState, RuleRecord

T = TypeVar("T")

# How long a removed rule's learned state waits for it to come back. It keeps runs from retention.
_KEEP_REMOVED_FOR = timedelta(days=30)


class _Identity(NamedTuple):
    subject: str
    where: str
    name: str
    severity: str


# What a rule must share with a stored one to be the same rule, in the order in which it is tried.
_SAME_RULE = (
    attrgetter("subject", "name", "severity"),
    attrgetter("subject", "name"),
    attrgetter("subject", "where", "severity"),
    attrgetter("subject", "where"),
)


def follow_rules(state: MonitorState, rules: Sequence[Rule]) -> MonitorState:
    """The state under the keys of these rules."""
    known = {rule.key for rule in _match_rules(state, rules).values()}
    if moves := moved_keys(state, rules):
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


def stored_keys(state: MonitorState, rules: Sequence[Rule]) -> dict[str, str]:
    """The key that each rule's history is under until the next run. It is empty if another's is."""
    keys = {rule.key: "" if rule.key in state.rules else rule.key for rule in rules}
    return keys | {rule.key: key for key, rule in _match_rules(state, rules).items()}


def moved_keys(state: MonitorState, rules: Sequence[Rule]) -> dict[str, str]:
    """New keys by old. A removed rule whose key another rule takes gets a spare one."""
    matches = _match_rules(state, rules)
    moves = {key: rule.key for key, rule in matches.items() if key != rule.key}
    for key in (state.rules.keys() - matches.keys()) & {rule.key for rule in rules}:
        moves[key] = _spare(key, state.rules)
    return moves


def moved_alert_keys(state: MonitorState, rules: Sequence[Rule]) -> dict[str, str]:
    """New keys by old. A breach goes by its rule's key, and a warning by its rule's name."""
    moves = {
        alert_key(AlertName.BREACH, old): alert_key(AlertName.BREACH, new)
        for old, new in moved_keys(state, rules).items()
    }
    names = {rule.name for rule in rules}
    for key, rule in _match_rules(state, rules).items():
        name = _identity(key, state.rules[key]).name
        for warning in (AlertName.UNDECIDED, AlertName.BUDGET):
            old, new = alert_key(warning, name), alert_key(warning, rule.name)
            is_free = new not in state.alerts and new not in moves.values()
            if old in state.alerts and name not in names and is_free:
                moves[old] = new
    return moves


def _match_rules(state: MonitorState, rules: Sequence[Rule]) -> dict[str, Rule]:
    """Each stored key with the rule that it now is. A removed rule is the last to be chosen."""
    matches: dict[str, Rule] = {}
    waiting = {_identity(rule.key, _record(rule)): rule for rule in rules}
    in_force = {key: record for key, record in state.rules.items() if not record.removed_at}
    for records, shared in product((in_force, state.rules), _SAME_RULE):
        if not waiting:
            break
        stored = {
            shared(_identity(k, record)): k for k, record in records.items() if k not in matches
        }
        for identity in list(waiting):
            if key := stored.pop(shared(identity), None):
                matches[key] = waiting.pop(identity)
    return matches


def _identity(key: str, record: RuleRecord) -> _Identity:
    severity, _, name = key.partition(":")
    return _Identity(record.subject, record.where, name, severity)


def _inherit(state: MonitorState, new: Iterable[Rule]) -> MonitorState:
    """Start a new rule from one that measures the same, or it might learn from an incident.

    Failing that, one that has an open fault in another measure of the same stage will do.
    """
    if not (learning := [rule for rule in new if rule.needs_history]):
        return state
    known = [(state.rules[k], one) for k, one in state.rule_states.items() if k in state.rules]
    siblings = dict(reversed(known))
    breached = {
        _without_measure(record): learned
        for record, learned in known
        if not record.removed_at and isinstance(learned, RegressionState) and learned.is_open
    }
    inherited = {
        rule.key: learned
        for rule in learning
        if (learned := siblings.get(_record(rule)) or breached.get(_without_measure(_record(rule))))
    }
    return replace(state, rule_states={**state.rule_states, **inherited})


def _without_measure(record: RuleRecord) -> tuple[str, str]:
    """`no_regression(first.ndcg@10)` gives `no_regression(first.`."""
    return re.sub(r"[^.(]+\)$", "", record.subject), record.where


def _record(rule: Rule) -> RuleRecord:
    tests = (f"{field}={'|'.join(sorted(set(rule.where[field])))}" for field in sorted(rule.where))
    return RuleRecord(rule.expect.subject, ", ".join(tests))


def _moved(by_key: Mapping[str, T], moves: Mapping[str, str]) -> dict[str, T]:
    return {moves.get(key, key): value for key, value in by_key.items()}


def _spare(key: str, taken: Collection[str]) -> str:
    while key in taken:
        key += "~"
    return key
