import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from monitor.scoring.evaluator import Evaluator

GRADED = {"A": 3, "C": 2, "B": 1, "E": 1, "F": 1, "G": 1, "H": 1, "D": 0}
TWO = {"A": 1, "B": 1}


@pytest.mark.parametrize(
    ("grades", "ranking", "expected"),
    [
        (GRADED, "BDA", {"precision@5": 0.4, "recall@5": 0.2857, "f1@5": 0.3333, "map@5": 0.2381}),
        (GRADED, "BDA", {"ndcg@5": 0.4481, "ndcg_exp@5": 0.4407, "mrr": 1, "judged@5": 1}),
        (GRADED, "BDA", {"r_precision": 0.2857, "bpref": 0.1429, "capped_precision@5": 0.4}),
        (
            dict.fromkeys("ABCDEF", 1),
            "ABxCyzDw",
            {"precision@1": 1, "precision@3": 0.6667, "precision@5": 0.6, "precision@8": 0.5},
        ),
        (dict.fromkeys("ABCDEF", 1), "ABxCyzDw", {"recall@5": 0.5}),
        ({"b": 1}, "bc", {"precision@1": 1}),
        (TWO, "AAX", {"precision@3": 0.3333, "recall@3": 0.5, "ndcg@3": 0.6131}),
        (TWO, "AAB", {"precision@2": 0.5, "map": 0.8333, "judged@2": 0.5}),
        (TWO, "AB", {"recall@3": 1, "precision@3": 0.6667, "ndcg@3": 1, "capped_precision@3": 1}),
        (dict.fromkeys("ABCDE", 3), "A", {"ndcg@10": 0.3392, "precision@10": 0.1}),
        (dict.fromkeys("ABC", 1), "xyA", {"precision@3": 0.3333, "judged@3": 0.3333}),
        (TWO, "xyA", {"mrr@2": 0, "mrr@3": 0.3333, "hit_rate@2": 0, "hit_rate@3": 1}),
        (TWO, "", {"precision": 0, "judged@3": 0, "ndcg": 0, "bpref": 0, "capped_precision": 0}),
        ({"A": 1, "J": -2}, "JA", {"ndcg@2": 0.6309, "bpref": 1, "judged@2": 1}),
        ({"A": 0.5, "B": 0.25}, "BA", {"precision@2": 1, "ndcg@2": 0.8597}),
        ({"A": 5000, "B": 4999}, "BA", {"ndcg_exp@2": 0.8597}),
    ],
)
def test_worked_examples(grades, ranking, expected):
    scores = Evaluator({"q": grades}, expected).evaluate({"q": list(ranking)})
    assert scores.mean == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("run", [{"q1": ["A"], "q2": []}, {"q1": ["A"]}, {"x": [], "q1": ["A"]}])
def test_an_empty_or_absent_answer_scores_zero(run):
    scores = Evaluator({"q1": TWO, "q2": TWO}, ["precision@1"]).evaluate(run)
    assert scores.per_query["precision@1"].tolist() == [1, 0]
    assert scores.mean == {"precision@1": 0.5}


def test_a_query_with_nothing_relevant_is_skipped():
    evaluator = Evaluator({"q1": TWO, "q2": {"A": 0}, "q3": TWO, "q4": {}}, ["precision@1"])
    scores = evaluator.evaluate({"q3": ["A"], "q2": ["A"], "q1": ["B"]})
    assert scores.query_ids == evaluator.query_ids == ("q1", "q3")
    assert evaluator.skipped == ("q2", "q4")
    assert scores.mean == {"precision@1": 1}


def test_relevant_from_leaves_the_gains_of_ndcg_alone():
    judgments, measures, run = {"q": GRADED}, ["precision@3", "ndcg@5"], {"q": list("BDA")}
    strict = Evaluator(judgments, measures, relevant_from=2).evaluate(run).mean
    assert strict["precision@3"] == pytest.approx(1 / 3)
    assert strict["ndcg@5"] == Evaluator(judgments, measures).evaluate(run).mean["ndcg@5"]


def test_ids_are_compared_as_text():
    evaluator = Evaluator({1: {"42": 1, "0043": 1, 7: 1}}, ["precision@4"])
    for ranking in (["x", 42, 43, "7"], np.array([0, 42, 43, 7])):
        assert evaluator.evaluate({1: ranking}).mean == {"precision@4": 0.5}


def test_results_have_the_usual_name_and_answer_to_the_typed_one():
    scores = Evaluator({"q": TWO}, ["P@1", "precision@1", "RR"]).evaluate({"q": ["x", "A"]})
    assert scores.mean == {"precision@1": 0, "mrr": 0.5}
    assert scores.mean["RR"] == 0.5
    for absent in ("AP", "nonsense"):
        with pytest.raises(KeyError):
            scores.mean[absent]


@pytest.mark.parametrize("ranking", ["AB", {"A": 0.1, "B": 0.9}, {"A", "B"}, None])
def test_what_has_no_order_is_refused_as_a_ranking(ranking):
    with pytest.raises(TypeError, match="list of ids, best first"):
        Evaluator({"q": TWO}, ["map"]).evaluate({"q": ranking})


@pytest.mark.parametrize(
    ("judgments", "measures", "message"),
    [
        ({"q": {"A": 0}}, ["map"], "no query has a relevant document"),
        ({"q": {"A": float("nan")}}, ["map"], "not a finite number"),
        ({"q": ["A"]}, ["map"], "must be {doc_id: number}"),
        ({"q": TWO}, [], "at least one measure"),
    ],
)
def test_unusable_arguments_are_refused(judgments, measures, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Evaluator(judgments, measures)


def test_one_long_ranking_does_not_pad_the_others():
    judgments = {f"q{number}": TWO for number in range(5000)}
    run = {query: ["A"] for query in judgments} | {"q0": [*map(str, range(99_999)), "B"]}
    evaluator = Evaluator(judgments, ["mrr", "ndcg", "bpref", "precision@100000"])
    tracemalloc.start()
    scores = evaluator.evaluate(run)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert scores.per_query["mrr"][:2].tolist() == [1e-5, 1]
    assert peak < 10 * 2**20


def test_importing_the_package_does_not_load_numpy():
    code = "import sys, monitor; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
