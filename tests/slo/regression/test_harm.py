"""A change that does harm breaches. One that does none is an event, and becomes the normal."""

import random
from dataclasses import replace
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

JUDGMENTS, GOOD = collection(60)


def inserted(rankings, ranks):
    """A new document for each query that has a rank."""
    return rankings | {
        query: [*rankings[query][:rank], f"new-{query}", *rankings[query][rank:9]]
        for query, rank in ranks.items()
    }


def jittered(seed):
    """Each query's documents, by scores that another set of shards shifts a little."""
    chance, deep = random.Random(seed), collection(60, depth=14)[1]
    return {
        query: sorted(docs, key=lambda doc: docs.index(doc) + chance.gauss(0, 1.5))[:10]
        for query, docs in deep.items()
    }


def events(monitor, rankings, runs):
    statuses = [monitor.run(rankings) for _ in range(runs)]
    assert {status.verdict for status in statuses} == {"pass"}
    return [status.event and status.event.kind for status in statuses]


@pytest.mark.parametrize("seed", range(5))
def test_a_reshard_is_one_event_and_a_loss_straight_after_it_breaches(seed):
    monitor, resharded = Recorded(JUDGMENTS).learn(jittered(seed)), jittered(seed + 100)
    assert events(monitor, resharded, 1) == ["changed"]
    assert monitor.check(without(resharded, spread(resharded, 20))).verdict == "breach"
    assert not any(events(monitor, resharded, 20))


def test_a_new_replica_is_soon_usual():
    monitor, chance = Recorded(JUDGMENTS).learn(jittered(1)), random.Random(1)
    replicas = jittered(1), jittered(2)
    found = [
        events(monitor, {q: chance.choice(replicas)[q] for q in GOOD}, 1)[0] for _ in range(30)
    ]
    assert found[0] == "changed"
    assert not any(found[6:])


@pytest.mark.parametrize(("days", "verdict"), [(0, "pass"), (1, "pass"), (2, "breach")])
def test_an_improvement_is_an_event_that_may_be_rolled_back_until_it_has_stood(days, verdict):
    worse = changed(GOOD, first(20), backwards)
    monitor = Recorded(JUDGMENTS).learn(worse)
    event = monitor.run(GOOD).event
    assert (event.kind, event.queries) == ("improved", 20)
    assert event.sentence.endswith("in 20 of 60 queries; ndcg@10 rose from 0.789 to 0.967.")
    monitor.now += timedelta(days=days)
    assert monitor.verdicts(worse, 12) == {verdict}


def test_unjudged_documents_spread_over_the_ranks_are_an_event_that_points_to_pool():
    ingested = inserted(GOOD, {query: number % 9 for number, query in enumerate(GOOD)})
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    event = monitor.run(ingested).event
    assert event.kind == "new_documents"
    assert event.score_change < -0.04
    assert "`pool`" in event.sentence
    assert not any(events(monitor, ingested, 30))


def test_the_same_documents_breach_if_they_are_known_to_be_irrelevant():
    ingested = inserted(GOOD, {query: number % 9 for number, query in enumerate(GOOD)})
    judgments = judged({q: grades | {f"new-{q}": 0} for q, grades in JUDGMENTS.grades.items()})
    assert Recorded(judgments).learn(GOOD).verdicts(ingested, 3) == {"breach"}


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("same", [True, False])
def test_new_documents_that_take_over_a_first_rank_breach_until_they_leave_it(rank, same):
    taken = inserted(GOOD, dict.fromkeys(first(12), rank))
    if same:
        taken = changed(taken, first(12), lambda r: [*r[:rank], "spam", *r[rank + 1 :]])
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    assert f"a new result took rank {rank + 1} in 12 of 60 queries" in monitor.run(taken).reason
    assert monitor.verdicts(taken, 20) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}


@pytest.mark.parametrize("seed", range(5))
def test_a_takeover_among_noisy_answers_stands_until_its_document_leaves(seed):
    luck = random.Random(seed)

    def noisy(pinned=()):
        answers = {}
        for query, ranking in GOOD.items():
            others = luck.sample([*ranking[2:], *(f"{query}-{n}" for n in range(4))], 8)
            answer = [*ranking[:2], *others] if luck.random() < 0.4 else ranking
            answers[query] = ["spam"] * (query in pinned) + answer
        return answers

    monitor = Recorded(JUDGMENTS, "")
    assert "breach" not in {monitor.run(noisy()).verdict for _ in range(6)}
    verdicts = [monitor.run(noisy(first(12))).verdict for _ in range(7)]
    assert set(verdicts[2:]) == {"breach"}
    assert monitor.run(noisy()).verdict == "pass"


@pytest.mark.parametrize("size", [20, 23, 50, 60, 100])
def test_answers_that_keep_only_their_first_result_breach(size):
    judgments, good = collection(size, depth=4)
    strays = changed(good, first(8), lambda r: [r[0], "stray-1", "stray-2", "stray-3"])
    monitor = Recorded(judgments).learn(good)
    assert monitor.verdicts(strays, 3) == {"breach"}
    assert monitor.verdicts(good, 2) == {"pass"}


ONE_EACH = judged({query: ranking[:1] for query, ranking in GOOD.items()})
TWO_DEAD = without(GOOD, {"d0x0", "d1x0"})


def test_two_queries_that_lose_all_that_is_relevant_breach_until_it_is_back():
    monitor = Recorded(ONE_EACH).learn(GOOD)
    assert monitor.check(without(GOOD, {"d0x0"})).verdict == "pass"
    assert "2 of 60 queries lost all that was relevant" in monitor.run(TWO_DEAD).reason
    assert monitor.verdicts(TWO_DEAD, 20) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}


def test_they_pass_if_as_many_queries_start_to_work():
    before = without(GOOD, {"d2x0", "d3x0"})
    assert Recorded(ONE_EACH).learn(before).verdicts(TWO_DEAD, 3) == {"pass"}


def test_three_queries_worse_and_three_better_are_an_event():
    judgments, good = collection(25)
    before = without(good, {f"d{n}x{rank}" for n in (3, 4, 5) for rank in (3, 5, 6, 7)})
    after = without(good, {f"d{n}x{rank}" for n in (0, 1, 2) for rank in (1, 5, 6, 7)})
    assert events(Recorded(judgments).learn(before), after, 2) == ["changed", None]


def test_a_regression_ends_when_its_queries_are_retired():
    monitor = Recorded(ONE_EACH).learn(GOOD)
    monitor.verdicts(TWO_DEAD, 2)
    emptied = replace(ONE_EACH, grades={**ONE_EACH.grades, "q0": {}, "q1": {}})
    monitor.judgments = emptied
    assert monitor.verdicts(TWO_DEAD) == {"unknown"}
    monitor.judgments = replace(emptied, retired=frozenset(first(2)))
    assert monitor.verdicts(TWO_DEAD, 3) == {"pass"}


@pytest.mark.parametrize("measure", ["ndcg@10", ""])
def test_documents_lost_early_on_are_not_learned(measure):
    monitor = Recorded(JUDGMENTS, measure)
    monitor.verdicts(GOOD, 3)
    assert monitor.verdicts(without(GOOD, spread(GOOD, 10)), 15) == {"breach"}
    assert monitor.verdicts(GOOD) == {"pass"}


@pytest.mark.parametrize("rank", [2, 4])
def test_eight_queries_worse_and_next_to_none_better_breach_though_little_else_moved(rank):
    before = changed(GOOD, ["q59"], lambda r: [*r[1:], r[0]])
    after = changed(GOOD, first(8), lambda r: [*r[1 : rank + 1], r[0], *r[rank + 1 :]])
    after = changed(after, ["q59"], lambda r: [*r[1:9], r[0], r[9]])
    monitor = Recorded(ONE_EACH).learn(before)
    assert monitor.verdicts(after, 8) == {"breach"}
    assert monitor.verdicts(before, 2) == {"pass"}


def test_stock_that_turns_over_may_take_its_share_of_the_score():
    judgments, good = collection(300)
    sold = spread(good, 33)
    restocked = changed(good, good, lambda r: [f"n{doc}" if doc in sold else doc for doc in r])
    assert events(Recorded(judgments).learn(good), restocked, 12) == ["changed", *[None] * 11]


def reranked(rankings):
    """Another ranker: it keeps the first four results, and replaces the others."""
    return changed(rankings, rankings, lambda r: [*r[:4], *(f"{doc}b" for doc in r[4:])])


@pytest.mark.parametrize(("found", "verdict"), [(0, "breach"), (3, "pass")])
def test_another_ranker_that_scores_a_little_lower_passes_if_it_finds_more(found, verdict):
    before = reranked(without(GOOD, {f"d{n}x3" for n in range(found)}))
    before = changed(before, first(30)[20:], lambda r: [r[2], *r[:2], *r[3:]])
    after = changed(GOOD, first(20)[5:], lambda r: [r[2], *r[:2], *r[3:]])
    assert Recorded(JUDGMENTS).learn(before).verdicts(after, 3) == {verdict}


def test_lost_documents_stay_a_breach_though_other_queries_make_up_the_score():
    before = changed(GOOD, first(60)[56:], backwards)
    lost = without(GOOD, {f"d{n}x5" for n in range(40)} | {"d0x0", "d1x0"})
    monitor = Recorded(JUDGMENTS).learn(before)
    assert monitor.verdicts(lost, 20) == {"breach"}
    assert monitor.check(lost).value > monitor.check(before).value


@pytest.mark.parametrize("measure", ["ndcg@10", ""])
def test_one_bad_pod_of_three_stays_a_breach_as_it_strikes_other_queries(measure):
    monitor, chance = Recorded(JUDGMENTS, measure).learn(GOOD), random.Random(1)
    pods = GOOD, GOOD, without(GOOD, spread(GOOD, 4))
    for _ in range(40):
        assert monitor.verdicts({q: chance.choice(pods)[q] for q in GOOD}) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}


@pytest.mark.parametrize(("deploying", "returning"), [(0, 3), (0, 8), (3, 0), (8, 0), (8, 3)])
def test_a_rollback_resolves_though_a_run_saw_only_the_best_of_the_bad_deploy(deploying, returning):
    judgments = judged({query: [ranking[1], f"{ranking[0]}b"] for query, ranking in GOOD.items()})
    bad = changed(GOOD, GOOD, lambda r: [f"{doc}c" for doc in r])
    bad |= changed({q: GOOD[q] for q in first(8)}, first(8), lambda r: [f"{d}b" for d in r])
    monitor = Recorded(judgments).learn(GOOD)
    assert monitor.verdicts(GOOD | {query: bad[query] for query in first(deploying)}) == {"pass"}
    assert monitor.verdicts(bad, 2) == {"breach"}
    monitor.run(GOOD | {query: bad[query] for query in first(returning)})
    assert monitor.verdicts(GOOD, 20) == {"pass"}


def test_a_rollback_resolves_though_a_canary_first_struck_only_queries_that_score_nothing():
    judgments = judged({q: ["unfound"] if q in first(6) else r[:1] for q, r in GOOD.items()})
    monitor = Recorded(judgments).learn(GOOD)

    def canary(queries):
        return changed(GOOD, queries, lambda r: [f"{doc}b" for doc in r])

    assert monitor.verdicts(canary(first(6))) == {"pass"}
    assert monitor.verdicts(canary(first(12)[6:]), 2) == {"breach"}
    assert monitor.verdicts(GOOD, 12) == {"pass"}


def test_another_ranker_that_scores_higher_within_chance_may_be_rolled_back():
    before = changed(GOOD, first(12), lambda r: [r[2], *r[:2], *r[3:]])
    after = reranked(changed(GOOD, first(21)[12:], lambda r: [r[2], *r[:2], *r[3:]]))
    monitor = Recorded(JUDGMENTS).learn(before)
    assert events(monitor, after, 3) == ["changed", None, None]
    assert events(monitor, before, 12) == ["changed", *[None] * 11]


def test_a_loss_is_not_over_because_churn_has_indexed_half_of_it_again():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    assert monitor.verdicts(without(GOOD, {f"d{n}x1" for n in range(60)}), 60) == {"breach"}
    churned = {f"d{n}x{rank}" for n in range(60) for rank in (5, 7)}
    reason = monitor.run(without(GOOD, churned | {f"d{n}x1" for n in range(30)})).reason
    assert "when it began, 60 top results vanished" in reason
    assert reason.endswith("50% of that is back.")


@pytest.mark.parametrize("measure", ["ndcg@10", ""])
@pytest.mark.parametrize("bad", [lambda r: [f"{doc}b" for doc in r], lambda _: []])
def test_a_canary_stays_a_breach_through_a_run_in_which_it_strikes_few_queries(measure, bad):
    monitor = Recorded(JUDGMENTS, measure).learn(GOOD)
    assert monitor.verdicts(changed(GOOD, first(8), bad)) == {"breach"}
    assert monitor.verdicts(changed(GOOD, ["q20"], bad)) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}
