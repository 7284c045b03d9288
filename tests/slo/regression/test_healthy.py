import random
from datetime import timedelta

import pytest

from tests.support.histories import (
    Recorded,
    backwards,
    changed,
    collection,
    first,
    judged,
    spread,
    without,
)

JUDGMENTS, GOOD = collection(100)
ONE = judged({"q": ["A"]})
REPLICAS = ({"q": ["A", "B"]}, {"q": ["B", "A"]})


def test_a_burst_of_churn_after_a_long_quiet_passes():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(GOOD, 30)
    churned = without(GOOD, {f"d{n}x0" for n in range(5)})
    churned = changed(churned, first(10)[5:], lambda r: [f"new{r[0]}", *r[:9]])
    assert monitor.verdicts(churned, 30) == {"pass"}


def test_an_index_that_is_rebuilt_and_breaks_ties_anew_passes():
    tied = changed(GOOD, first(9), lambda r: [*r[:3], *r[4:7], r[3], *r[7:]])
    rebuilt = changed(GOOD, first(21)[9:], lambda r: [*r[:3], *r[4:7], r[3], *r[7:]])
    assert Recorded(JUDGMENTS).learn(tied).verdicts(rebuilt, 12) == {"pass"}


def test_a_better_ranker_passes_and_then_becomes_the_baseline():
    worse = changed(GOOD, GOOD, backwards)
    monitor = Recorded(JUDGMENTS).learn(worse)
    assert monitor.verdicts(GOOD, 10) == {"pass"}
    monitor.now += timedelta(days=7)
    assert monitor.verdicts(worse, 2) == {"breach"}


def test_losing_only_documents_that_earn_nothing_passes():
    junk = {f"d{n}x{rank}" for n in range(100) for rank in (5, 6)}
    assert Recorded(JUDGMENTS).learn(GOOD).verdicts(without(GOOD, junk), 12) == {"pass"}


def test_replicas_that_alternate_are_no_regression():
    monitor = Recorded(ONE)
    assert {monitor.run(REPLICAS[run % 2]).verdict for run in range(60)} == {"learning", "pass"}


def test_a_fault_that_comes_and_goes_is_not_learned():
    monitor, bad = Recorded(JUDGMENTS).learn(GOOD), without(GOOD, spread(GOOD, 10))
    for _ in range(10):
        assert (monitor.verdicts(bad), monitor.verdicts(GOOD)) == ({"breach"}, {"pass"})


def test_answers_that_are_often_empty_by_chance_are_usual():
    monitor, chance = Recorded(JUDGMENTS), random.Random(1)
    verdicts = [
        monitor.run(
            changed(GOOD, [q for q in GOOD if chance.random() < 0.02], lambda _: [])
        ).verdict
        for _ in range(200)
    ]
    assert verdicts.count("breach") <= 1


@pytest.mark.parametrize("by", [None, "team"])
def test_a_corpus_that_always_churns_fast_teaches_its_own_rate(by):
    chance, docs = random.Random(1), collection(100, depth=20)[1]
    present = {doc for ranking in docs.values() for doc in ranking if chance.random() < 0.8}
    monitor, verdicts = Recorded(JUDGMENTS, by=by), set()
    for _ in range(150):
        for doc in (doc for ranking in docs.values() for doc in ranking):
            if chance.random() < (0.03 if doc in present else 0.12):
                present ^= {doc}
        verdicts |= monitor.verdicts(
            {q: [d for d in r if d in present][:10] for q, r in docs.items()}
        )
    assert verdicts == {"learning", "pass"}
