"""A monitor as `init` writes it, without a database, and the messages that its on-call gets."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from benchmarks.contradictions import contradictions
from monitor.alerting.conditions import breach_key, conditions, shrunk_from
from monitor.alerting.messages import AlertContext
from monitor.alerting.routing import Routing
from monitor.alerting.state_machine import AlertState, AlertStep
from monitor.cycle.baselines import history_after
from monitor.cycle.faults import diagnose_breaches
from monitor.model.alert import AlertPolicy, Notification, Reason, Route
from monitor.model.answer import Answers
from monitor.model.judgments import Judgments
from monitor.model.measure import FINAL, RETRIES, Floats, Measure
from monitor.model.rule import Rule
from monitor.model.run import History, Run, RunResult
from monitor.onboarding.first_rules import RulePlan
from monitor.scoring.answers import score_answers
from monitor.scoring.summary import summarise
from monitor.slo.evaluate import evaluate
from monitor.slo.language import default_name, parse_expectation
from monitor.slo.spot_check import SpotChecker

# One receiver that takes everything, and is told of incidents, as a chat or a pager is.
_ROUTING = Routing((Route("on-call", destination="drill", per_incident=True),))


class Message(NamedTuple):
    """News of trouble: an alert that has fired or got worse. `rule` and `cause` may be empty."""

    alert: str
    rule: str
    cause: str
    summary: str
    contradictions: list[str]


def make_rule(expect: str, name: str | None = None, severity: str | None = None) -> Rule:
    parsed = parse_expectation(expect)
    usual = "critical" if parsed.threshold else "warning"
    return Rule(name or default_name(parsed, None, {}), parsed, severity or usual)


def first_rules(judgments: Judgments, answers: Answers) -> tuple[Rule, ...]:
    """What `init` would write, having seen these answers."""
    has_text = any(answer.texts for answer in answers[FINAL].values())
    plan = RulePlan(judgments, frozenset(), has_text)
    proposed = plan.rules(score_answers(judgments, answers, plan.measures))
    return tuple(make_rule(rule.expect, rule.name, rule.severity) for rule in proposed)


class OnCall:
    """Takes each run through the steps of `cycle/run.py`. A shallow copy goes its own way."""

    def __init__(self, judgments: Judgments, rules: tuple[Rule, ...]) -> None:
        self.judgments, self.rules = judgments, rules
        self._history = History()
        self._alerts: Mapping[str, AlertState] = {}
        self._runs = self._shrunk_from = 0
        self.is_unsettled = False  # whether the daemon would recheck

    @property
    def firing(self) -> set[str]:
        """The names of the rules whose alerts fire."""
        keys = {key for key, state in self._alerts.items() if state.alert}
        return {rule.name for rule in self.rules if breach_key(rule) in keys}

    def spot_checker(self) -> SpotChecker:
        return SpotChecker(self.rules, self._history, summarise(self._result))

    def see(
        self, answers: Answers, now: datetime, reported: Mapping[Measure, Floats] | None = None
    ) -> list[Message]:
        self._runs += 1
        history = self._history
        reported = reported or {Measure(RETRIES): np.zeros(len(self.judgments.queries))}
        run = Run(self.judgments, answers, run_id=self._runs, started_at=now, reported=reported)
        result = diagnose_breaches(evaluate(run, history, self.rules), history)
        faults = {**history.faults, **result.faults}
        self._shrunk_from = shrunk_from(self._shrunk_from, result, history)
        context = AlertContext(
            "drill", "drill.yaml", result, {}, self._shrunk_from, faults, lambda _: None, False
        )
        step = AlertStep(self._alerts, _ROUTING, now)
        step.observe(conditions(context, AlertPolicy()))
        self._alerts, self._result, self.is_unsettled = step.states, result, step.is_unsettled
        standing = {rule.key for rule in self.rules if step.states[breach_key(rule)].began_at}
        faults = {key: fault for key, fault in faults.items() if key in standing}
        self._history = replace(history_after(result, history), faults=faults)
        return list(_news(step.notifications, result))


def _news(notifications: list[Notification], result: RunResult) -> Iterator[Message]:
    causes = {diagnosis.sentence: diagnosis.cause for diagnosis in result.diagnoses.values()}
    for notification in notifications:
        if notification.reason in (Reason.FIRED, Reason.UPDATED):
            labels, words = notification.alert.labels, notification.alert.annotations
            cause = causes.get(words.get("cause", ""), "")
            found = contradictions(f"{words['summary']}\n{words['description']}")
            yield Message(
                labels["alertname"], labels.get("rule", ""), cause, words["summary"], found
            )
