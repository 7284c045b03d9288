"""Results that differ in every run, as behind a query rewriter that samples."""

import random

import pytest

from monitor.diagnosis.diagnose import diagnose
from monitor.model.cause import Cause
from monitor.scoring.measures import parse_measure
from tests.support.histories import (
    Recorded,
    changed,
    collection,
    first,
    judged,
    snapshot,
    spread,
    without,
)

JUDGMENTS, DEEP = collection(60, depth=25)
LOST = spread(DEEP, 14)


def sampled(chance, lost=()):
    """Each run shifts the scores a little, and now and then leaves out a good document."""

    def score(rank):
        return rank + chance.gauss(0, 1.5) + 20 * (chance.random() < 0.04)

    ranked = {q: sorted(docs, key=lambda doc: score(docs.index(doc))) for q, docs in DEEP.items()}
    return {query: [doc for doc in docs if doc not in lost][:10] for query, docs in ranked.items()}


@pytest.mark.parametrize("measure", ["ndcg@10", ""])
@pytest.mark.parametrize("seed", range(4))
def test_noise_does_not_breach_before_its_rate_is_known(seed, measure):
    monitor, chance = Recorded(JUDGMENTS, measure), random.Random(seed)
    assert {monitor.run(sampled(chance)).verdict for _ in range(9)} == {"learning", "pass"}


@pytest.mark.parametrize("seed", range(4))
def test_answers_whose_length_varies_by_itself_do_not_breach_the_bare_rule(seed):
    monitor, chance = Recorded(JUDGMENTS, ""), random.Random(seed)
    full = {query: docs[:10] for query, docs in DEEP.items()}
    for _ in range(12):
        short = [query for query in first(30) if chance.random() < 0.15]
        assert monitor.run(changed(full, short, lambda docs: docs[:4])).verdict != "breach"
    assert monitor.check(changed(full, full, lambda docs: docs[:4])).verdict == "breach"


@pytest.mark.parametrize("seed", range(6))
def test_a_loss_that_noise_hides_in_one_run_breaches_by_the_third_until_it_is_back(seed):
    monitor, chance = Recorded(JUDGMENTS), random.Random(seed)
    for _ in range(20):
        monitor.run(sampled(chance))
    verdicts = [monitor.run(sampled(chance, LOST)).verdict for _ in range(12)]
    assert set(verdicts[2:]) == {"breach"}
    assert {monitor.run(sampled(chance)).verdict for _ in range(12)} == {"pass"}


def test_a_loss_all_over_the_index_is_not_put_down_to_the_few_queries_that_it_broke():
    judgments, chance = judged({q: docs[:1] for q, docs in DEEP.items()}), random.Random(6)
    *recent, before = (snapshot(n, judgments, sampled(chance)) for n in range(1, 9))
    after = snapshot(9, judgments, sampled(chance, LOST))
    found = diagnose(before, after, parse_measure("ndcg@10"), recent=recent)
    assert found.cause is Cause.DOCUMENTS_GONE


@pytest.mark.parametrize("size", [200, 6_000])
def test_results_that_come_and_go_are_not_taken_for_lost_in_a_set_of_any_size(size):
    judgments, good = collection(size)
    flaky, steady = ({f"d{n}x1" for n in range(start, size, 4)} for start in (0, 1))
    monitor = Recorded(judgments)
    monitor.run(without(good, flaky))
    monitor.verdicts(good, 8)
    assert monitor.check(without(good, flaky)).verdict == "pass"
    assert f"{size // 4:,} top results vanished" in monitor.check(without(good, steady)).reason
