import random
from dataclasses import replace

import pytest

from monitor.slo.language import parse_expectation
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
FAULTS = {
    "a twentieth of the documents lost": without(GOOD, spread(GOOD, 20)),
    "three answers empty": changed(GOOD, first(3), lambda _: []),
    "three answers crossed": GOOD | {f"q{n}": GOOD[f"q{n + 1}"] for n in range(3)},
    "a fifth in reverse order": changed(GOOD, first(20), backwards),
    "twelve with their best results last": changed(GOOD, first(12), lambda r: [*r[4:], *r[:4]]),
    "the third result first": changed(GOOD, GOOD, lambda r: [r[2], *r[:2], *r[3:]]),
    "every answer cut short": changed(GOOD, GOOD, lambda r: r[:2]),
    "new ids": changed(GOOD, GOOD, lambda r: [f"{doc}#1" for doc in r]),
    "spam on top": changed(GOOD, GOOD, lambda r: ["spam", *r[:9]]),
}


@pytest.mark.parametrize("fault", [name for name in FAULTS if "crossed" not in name])
def test_there_is_a_verdict_from_the_second_run(fault):
    monitor = Recorded(JUDGMENTS)
    assert monitor.run(GOOD).reason == "There is no earlier run to compare with yet."
    assert monitor.check(GOOD).verdict == "pass"
    assert monitor.verdicts(FAULTS[fault], 3) == {"breach"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_breaches_until_it_is_repaired_and_again_if_it_returns(fault):
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    assert monitor.verdicts(FAULTS[fault], 20) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}
    assert monitor.verdicts(FAULTS[fault], 2) == {"breach"}


@pytest.mark.parametrize("glitch", ["all empty", "half lost"])
@pytest.mark.parametrize("fault", ["three answers empty", "a twentieth of the documents lost"])
def test_a_bad_run_early_on_does_not_blunt_the_rule(glitch, fault):
    monitor = Recorded(JUDGMENTS)
    monitor.verdicts(GOOD, 6)
    monitor.run(
        dict.fromkeys(GOOD, ()) if glitch == "all empty" else without(GOOD, spread(GOOD, 2))
    )
    monitor.verdicts(GOOD, 3)
    assert monitor.verdicts(FAULTS[fault], 2) == {"breach"}


def test_a_steep_fall_in_a_few_queries_of_a_deterministic_set_breaches():
    judgments, good = collection(40)
    monitor = Recorded(judgments, "precision@3").learn(good)
    assert monitor.verdicts(changed(good, first(4), backwards), 3) == {"breach"}


def test_a_breach_says_what_was_seen_against_what_is_usual():
    monitor = Recorded(JUDGMENTS, "precision@4").learn(GOOD)
    last_good = monitor.runs[-1].run_id
    result = monitor.run(without(GOOD, {f"d{n}x0" for n in range(40)}))
    assert result.value == pytest.approx(0.65)
    assert result.reason == (
        "precision@4 is 0.65 against a usual 0.75: 40 top results vanished, and 0 arrived."
    )
    assert result.baseline_run == last_good
    assert result.worst[0] == ("q0", 0.5)
    later = monitor.run(without(GOOD, {f"d{n}x0" for n in range(30)}))
    assert later.reason == (
        "precision@4 is 0.675 against a usual 0.75: when it began, 40 top results vanished, and 0 "
        "arrived; 25% of that is back."
    )


@pytest.mark.parametrize(("restored", "verdict"), [(0.4, "breach"), (0.8, "pass")])
def test_an_incident_ends_when_most_of_what_it_named_is_back(restored, verdict):
    lost = sorted(spread(GOOD, 3))
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(without(GOOD, lost), 3)
    assert monitor.verdicts(without(GOOD, lost[int(restored * len(lost)) :]), 30) == {verdict}


def test_repairing_one_fault_does_not_excuse_another_that_came_meanwhile():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    shard = spread(GOOD, 10)
    monitor.verdicts(FAULTS["three answers empty"], 40)
    monitor.verdicts(changed(without(GOOD, shard), first(3), lambda _: []), 2)
    assert monitor.verdicts(without(GOOD, shard), 5) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}


def test_a_fault_that_strikes_other_queries_each_run_stays_a_breach():
    monitor, chance = Recorded(JUDGMENTS).learn(GOOD), random.Random(1)
    for _ in range(20):
        assert monitor.verdicts(changed(GOOD, chance.sample(first(100), 3), lambda _: [])) == {
            "breach"
        }


@pytest.mark.parametrize(("every", "within"), [(100, 12), (500, 45)])
def test_a_slow_slide_is_caught_and_ends_with_its_repair(every, within):
    monitor, docs = Recorded(JUDGMENTS).learn(GOOD), sorted(spread(GOOD, 1))
    random.Random(1).shuffle(docs)
    for run in range(1, within + 1):
        slid = without(GOOD, set(docs[: run * len(docs) // every]))
        result = monitor.run(slid)
    assert result.verdict == "breach"
    assert monitor.verdicts(slid, 30) == {"breach"}
    assert monitor.verdicts(GOOD, 3) == {"pass"}


def test_a_ranker_that_decays_one_query_at_a_time_is_caught():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    verdicts = [monitor.run(changed(GOOD, first(n), backwards)).verdict for n in range(1, 31)]
    assert verdicts[0] == "pass"
    assert verdicts[-1] == "breach"


def test_one_document_behind_many_queries_is_a_regression():
    judgments = judged({query: ["faq", ranking[0]] for query, ranking in GOOD.items()})
    rankings = changed(GOOD, first(30), lambda r: ["faq", *r[:9]])
    assert Recorded(judgments).learn(rankings).verdicts(GOOD, 2) == {"breach"}


@pytest.mark.parametrize("size", [1, 5, 30])
def test_a_tiny_deterministic_set_that_loses_a_third_of_its_index_breaches(size):
    judgments, good = collection(size)
    monitor = Recorded(judgments).learn(good)
    assert monitor.verdicts(good, 20) == {"pass"}
    assert monitor.verdicts(without(good, spread(good, 3)), 20) == {"breach"}
    assert monitor.verdicts(good, 2) == {"pass"}


def test_a_loss_below_the_top_ten_shows_in_a_deep_measure():
    _, rankings = collection(50, depth=50)
    judgments = judged({query: ranking[20:24] for query, ranking in rankings.items()})
    monitor = Recorded(judgments, "recall@50").learn(rankings)
    assert monitor.verdicts(changed(rankings, rankings, lambda r: r[:23]), 3) == {"breach"}
    assert monitor.verdicts(rankings) == {"pass"}


@pytest.mark.parametrize("fault", FAULTS)
def test_accepting_makes_the_present_normal(fault):
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(FAULTS[fault], 2)
    monitor.accept()
    assert monitor.verdicts(FAULTS[fault], 30) == {"pass"}


def test_an_accepted_fault_that_is_repaired_breaches_when_it_returns():
    monitor, fault = Recorded(JUDGMENTS), FAULTS["a twentieth of the documents lost"]
    monitor.verdicts(GOOD, 3)
    assert monitor.verdicts(fault, 2) == {"breach"}
    monitor.accept()
    assert monitor.verdicts(fault, 2) | monitor.verdicts(GOOD, 2) == {"pass"}
    assert monitor.verdicts(fault, 2) == {"breach"}


def test_a_further_loss_is_caught_straight_after_accepting():
    monitor, shard = Recorded(JUDGMENTS).learn(GOOD), spread(GOOD, 10)
    monitor.verdicts(without(GOOD, shard), 2)
    monitor.accept()
    assert monitor.verdicts(without(GOOD, shard | spread(GOOD, 10, start=1)), 2) == {"breach"}


@pytest.mark.parametrize(("rank", "verdict"), [(1, "breach"), (2, "pass")])
def test_a_loss_that_spares_the_score_breaches_only_if_it_took_relevant_documents(rank, verdict):
    monitor = Recorded(JUDGMENTS, "mrr@10").learn(GOOD)
    lost = {GOOD[query][rank] for query in first(60)}
    assert monitor.verdicts(without(GOOD, lost)) == {verdict}


def test_answers_that_go_empty_breach_in_a_deploy_that_improves_the_rest():
    monitor = Recorded(JUDGMENTS).learn(changed(GOOD, GOOD, backwards))
    assert monitor.verdicts(changed(GOOD, first(12), lambda _: []), 15) == {"breach"}


@pytest.mark.parametrize("rule", ["no_regression(ndcg@10)", "no_regression", "ndcg@10 >= 0.95"])
def test_each_fault_is_numbered_while_it_stands_whatever_else_does(rule):
    monitor, shard = Recorded(JUDGMENTS), spread(GOOD, 10)
    monitor.rule = replace(monitor.rule, expect=parse_expectation(rule))
    empty = dict.fromkeys(first(3), ())
    monitor.learn(GOOD).verdicts(GOOD | empty, 20)
    assert monitor.run(GOOD | empty).faults == {1}
    assert monitor.run(without(GOOD, shard) | empty).faults == {1, 2}
    assert monitor.run(without(GOOD, shard)).faults == {2}


def test_a_fault_that_spreads_over_a_few_runs_is_one():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    statuses = [monitor.run(changed(GOOD, first(n), lambda _: [])) for n in (10, 40, 70, 70, 70)]
    assert {status.faults for status in statuses} == {frozenset({1})}
