"""Whatever is edited while alerts fire, each destination gets every firing closed exactly once."""

import random
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from monitor.alerting.routing import Routing
from monitor.alerting.state_machine import AlertStep, Condition
from monitor.model.alert import Reason, Route, matches
from monitor.model.rule import Verdict
from monitor.model.schedule import Window

SEVERITIES = ("warning", "critical")


def condition(rule, verdict, severity):
    labels = {"alertname": "Breach", "monitor": "help", "rule": rule, "severity": severity}
    return Condition(rule, verdict, labels, lambda _began_at: {"summary": rule}, 1, 1)


def some_routes(rng):
    matches = [{}, *({"severity": (severity,)} for severity in SEVERITIES)]
    return tuple(
        Route(f"name-{rng.random()}", rng.choice(matches), destination=f"webhook:{place}")
        for place in rng.sample("abcd", rng.randrange(4))
    )


@pytest.mark.parametrize("seed", range(20))
def test_every_firing_is_sent_once_and_resolved_once(seed):
    rng, now, states = random.Random(seed), datetime(2030, 1, 1, tzinfo=UTC), {}
    alerts, pages = defaultdict(set), defaultdict(set)  # what is open, by destination
    for turn in range(200):
        now += timedelta(minutes=5)
        silence = (Window(now, timedelta(minutes=1)),) if rng.random() < 0.1 else ()
        step = AlertStep(states, Routing(some_routes(rng), silence), now)
        if turn == 199:
            step.dismiss(list(states), "the test is over")
        elif rng.random() < 0.3:
            step.notify_new_destinations()
        else:
            verdicts = [Verdict.BREACH, Verdict.PASS, Verdict.PASS, Verdict.UNKNOWN]
            step.observe(
                [condition(r, rng.choice(verdicts), rng.choice(SEVERITIES)) for r in "xyz"]
            )
        states = step.states
        for message in step.notifications:
            to, alert = message.destination, message.alert.fingerprint
            assert (alert in alerts[to]) == (message.reason is Reason.RESOLVED)
            alerts[to] ^= {alert}
            if message.reason is Reason.FIRED:
                pages[to].add(message.page_key)
            elif not message.page_stays_open:
                pages[to].remove(message.page_key)
    assert len(alerts) == 4
    assert not any(alerts.values())
    assert not any(pages.values())


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("pages_once", [False, True])
def test_an_incident_has_one_open_page_that_is_as_severe_as_its_alerts(seed, pages_once):
    rng, now, states = random.Random(seed), datetime(2030, 1, 1, tzinfo=UTC), {}
    pages, opened = {}, 0  # the last message of each open page, by destination and key
    for _ in range(100):
        now += timedelta(minutes=5)
        routes = [replace(r, per_incident=True, pages_once=pages_once) for r in some_routes(rng)]
        step = AlertStep(states, Routing(tuple(routes)), now)
        verdicts = [Verdict.BREACH, Verdict.PASS, Verdict.PASS, Verdict.UNKNOWN]
        found = [condition(r, rng.choice(verdicts), rng.choice(SEVERITIES)) for r in "wxyz"]
        step.observe([replace(c, fault=rng.choice("ab")) for c in found])
        states = step.states
        for message in step.notifications:
            page = message.destination, message.page_key
            assert (pages.pop(page, None) is None) == (message.reason is Reason.FIRED)
            opened += message.reason is Reason.FIRED
            if message.reason is not Reason.RESOLVED:
                pages[page] = message
        held = {(m.destination, m.incident): m.alert.severity_rank for m in pages.values()}
        firing = [state for state in states.values() if state.alert]
        assert len(held) == len(pages)
        assert {incident for _, incident in held} <= {state.incident for state in firing}
        for route, state in product(routes, firing):
            if matches(route.match, state.alert.labels):
                assert held[route.destination, state.incident] <= state.alert.severity_rank
    assert opened > 5
