"""The measures on passages, in sets that also have ids, and from Python."""

import math
import random

import numpy as np
import pytest

from monitor import Evaluator
from monitor.model.answer import Answer, Outcome
from monitor.model.measure import Measure
from monitor.scoring.answers import ceilings, score_stage
from monitor.scoring.measures import KINDS, parse_measure
from tests.support.chunking import by_passages

DICE = random.Random(0)
TEXTS = {name: " ".join(f"{DICE.getrandbits(24):06x}" for _ in range(30)) for name in "ABCDxyz"}
A, B, C = TEXTS["A"], TEXTS["B"], TEXTS["C"]


def scores(passages, hits, *measures):
    return Evaluator({}, measures, passages={"q": passages}).evaluate(texts={"q": hits}).mean


def test_a_passage_earns_once_where_it_becomes_half_covered():
    hits = [TEXTS["x"], A[:84], A[84:], A, B[:42] + TEXTS["y"]]
    expected = {
        "coverage@2": 0.2,
        "coverage@5": 0.6,
        "recall@2": 0,
        "recall@5": 0.5,
        "precision@10": 0.3,
        "mrr@5": 0.5,
        "hit_rate@1": 0,
        "hit_rate@2": 1,
        "f1@3": 4 / 7,
        "map@5": 1 / 6,
        "ndcg@5": 0.5 / (1 + 1 / math.log2(3)),
        "results@3": 3,
        "words@2": 42,
    }
    assert scores([A, B], hits, *expected) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [*KINDS, "coverage"])
def test_one_chunk_that_holds_every_passage_reaches_the_ceiling_of_one(kind):
    measure = Measure(kind, 1)
    assert scores([A, B, C], [A + B + C], measure)[measure] == 1
    assert ceilings(by_passages({"q": [A, B, C]}), [measure])[measure] == [1]


def test_with_one_passage_in_each_hit_text_scores_as_ids_do():
    dice = random.Random(1)
    measures = [Measure(kind, k) for kind in KINDS if kind != "judged" for k in (1, 3, 10, None)]
    for _ in range(100):
        relevant = dice.sample("ABCD", dice.randint(1, 4))
        ranking = dice.sample(list(TEXTS), dice.randint(0, 7))
        by_id = Evaluator({"q": dict.fromkeys(relevant, 1)}, measures).evaluate({"q": ranking})
        by_text = scores([TEXTS[d] for d in relevant], [TEXTS[d] for d in ranking], *measures)
        assert by_text == pytest.approx(by_id.mean)


def test_a_query_with_ids_keeps_their_scores_and_gains_coverage():
    judgments = by_passages(
        {"text": [A], "both": [A], "failed": [A], "no text": [A], "empty": [A]},
        {"both": {"other": 1}, "ids": {"a": 1}, "unjudged": {}},
    )
    answers = dict.fromkeys(judgments.query_ids, Answer(("a",), texts=(A,)))
    answers |= {"failed": Answer(outcome=Outcome.FAILED), "no text": Answer(("a",))}
    answers["empty"] = Answer()
    expected = {
        "recall@5": [1, 0, np.nan, np.nan, 0, 1, np.nan],
        "coverage@5": [1, 1, np.nan, np.nan, 0, np.nan, np.nan],
        "results@5": [1, 1, np.nan, 1, 0, 1, 1],
        "words@5": [30, 30, np.nan, np.nan, 0, 30, 30],
    }
    found = score_stage(judgments, answers, map(parse_measure, expected))
    np.testing.assert_equal({str(measure): list(v) for measure, v in found.items()}, expected)


def test_the_evaluator_takes_ids_and_text_together():
    evaluator = Evaluator(
        {1: {"a": 1}, 3: {}}, ["mrr", "coverage"], passages={1: [A]}, contains={2: "99.9%"}
    )
    found = evaluator.evaluate({1: ["x", "a"]}, texts={1: [A, B], 2: ["99.95%", "", "99.9%"]})
    assert (found.query_ids, evaluator.skipped) == (("1", "2"), ("3",))
    assert found.per_query["mrr"].tolist() == [1 / 2, 1 / 3]
    assert found.mean["coverage"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Evaluator({"q": {"a": 1}}, "coverage@5"), "needs `passages`"),
        (lambda: Evaluator({}, "mrr", passages={"q": [A]}).evaluate({"q": ["a"]}), "pass texts"),
        (lambda: Evaluator({"q": {"a": 1}}, "mrr").evaluate(texts={"q": [A]}), "pass a run"),
        (lambda: scores(["..."], [A], "mrr"), "no letter or digit"),
        (lambda: scores(["a" * 50_001], [A], "mrr"), "limit of 50,000"),
        (lambda: scores([A], ["a" * 100_001], "mrr"), "limit of 100,000"),
        (lambda: scores([A], [{"text": A}], "mrr"), "a dict in place of a text"),
    ],
)
def test_the_evaluator_refuses_what_it_would_score_wrongly(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
