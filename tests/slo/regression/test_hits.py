"""Harm that shows in what the hits are: copies, stubs for text, and their own scores."""

import numpy as np
import pytest

from monitor.model.measure import TOP_SCORE, Measure
from tests.support.histories import Recorded, changed, first, spread, without
from tests.support.hit_faults import (
    IDS,
    JUDGMENTS,
    copied,
    deleted,
    other_model,
    text_of,
    top_scores,
    with_text,
)


def watching(measure, answers=IDS, score=None):
    monitor = Recorded(JUDGMENTS, measure)
    monitor.reported = top_scores(score) if score else {}
    monitor.verdicts(answers, 3)
    return monitor


def stubbed(stub, every=1):
    struck = spread(IDS, every)
    return with_text(text=lambda doc: stub if doc in struck else text_of(doc))


@pytest.mark.parametrize("measure", ["ndcg@10", ""])
@pytest.mark.parametrize(
    ("broken", "evidence"),
    [
        (with_text(copied(3, "-2")), "duplicates, up from 0"),
        (with_text(copied(30, "")), "duplicates, up from 0"),
        (with_text(copied(10, "-old")), "duplicates, up from 0"),
        (stubbed("None"), "the text of 400 top results is missing"),
        (stubbed("[object Object]", 5), "the text of 80 top results is missing"),
        (with_text(deleted()), "results"),
    ],
    ids=["new ids", "one id", "old versions", "stubs", "some stubs", "deleted"],
)
def test_a_fault_in_the_hits_breaches_until_it_is_repaired(measure, broken, evidence):
    monitor = watching(measure, with_text())
    assert evidence in monitor.run(broken).reason
    assert monitor.verdicts(broken, 14) == {"breach"}
    assert monitor.verdicts(with_text(), 3) == {"pass"}


def test_repeated_ids_need_no_text():
    assert "duplicates, up from 0" in watching("ndcg@10").run(copied(30, "")).reason


def test_one_popular_page_that_is_posted_again_passes():
    popular = changed(IDS, first(12), lambda docs: [*docs[:8], "faq", docs[8]])
    twice = changed(IDS, first(12), lambda docs: [*docs[:8], "faq", "faq-2"])
    assert watching("mrr@10", with_text(popular)).verdicts(with_text(twice), 3) == {"pass"}


def test_a_few_more_copies_pass_where_copies_are_common():
    variants = {query: [*docs[:8], f"{docs[0]}-2", docs[9]] for query, docs in IDS.items()}
    more = changed(variants, first(9), lambda docs: [*docs[:9], f"{docs[1]}-2"])
    assert watching("ndcg@10", with_text(variants)).verdicts(with_text(more), 3) == {"pass"}


@pytest.mark.parametrize(("was", "now"), [(0.62, 0.49), (0.38, 0.51)], ids=["cosine", "distance"])
def test_other_results_with_other_scores_breach_until_the_scores_are_back(was, now):
    monitor = watching("ndcg@10", score=was)
    monitor.reported = top_scores(now)
    assert f"the mean top score went from {was} to {now}" in monitor.run(other_model()).reason
    assert monitor.verdicts(other_model(), 14) == {"breach"}
    monitor.reported = top_scores(was)
    assert monitor.verdicts(IDS, 3) == {"pass"}


@pytest.mark.parametrize(
    ("was", "now", "answers"),
    [
        (0.62, 0.49, changed(IDS, first(5), lambda docs: docs[:9])),
        (0.62, 0.61, other_model()),
        (12, 9, other_model()),
        (None, 0.49, other_model()),
        (0.62, np.nan, other_model()),
    ],
    ids=["another scale", "a small shift", "BM25", "score is set", "score is removed"],
)
def test_other_scores_alone_pass(was, now, answers):
    monitor = watching("ndcg@10", score=was)
    monitor.reported = top_scores(now)
    assert monitor.verdicts(answers, 3) == {"pass"}


def test_a_better_model_may_have_other_scores():
    worse = without(IDS, {docs[0] for docs in IDS.values()})
    monitor = watching("ndcg@10", worse, score=0.62)
    monitor.reported = top_scores(0.49)
    assert monitor.verdicts(other_model(), 3) == {"pass"}


def test_scores_that_are_no_longer_read_are_not_back():
    monitor = watching("ndcg@10", score=0.62)
    monitor.reported = top_scores(0.49)
    monitor.run(other_model())
    monitor.reported = {Measure(TOP_SCORE): np.full(len(IDS), np.nan)}
    assert monitor.verdicts(other_model(), 3) == {"breach"}
