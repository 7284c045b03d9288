from dataclasses import asdict

import pytest

from monitor.analysis.sweep import sweep
from monitor.model.errors import InputError
from monitor.model.judgments import Document
from tests.support.scoring import FAILED, answered, judged

JUDGMENTS = judged({"A": 1, "B": 1, "n": 0}, "A", "ABC", "")
ANSWERS = answered("AnBx", "Ax", FAILED, "A")


def test_each_k_has_its_scores_counts_and_ceilings_over_the_scored_queries():
    found = sweep(JUDGMENTS, ANSWERS)
    assert [row.k for row in found.cut_offs] == [1, 2, 3, 4]
    assert (found.scored, found.failed, found.skipped, found.best_k) == (2, 1, 1, 1)
    assert asdict(found.cut_offs[2]) == pytest.approx(
        {"k": 3, "precision": 0.5, "recall": 1, "f1": 0.65}
        | {"precision_ceiling": 0.5, "recall_ceiling": 1, "f1_ceiling": 0.65}
        | {"useful": 1.5, "distractors": 1, "unjudged": 0.5, "context_characters": None}
        | {"coverage": None, "results": 2.5, "words": None}
    )


def test_context_grows_by_each_text_and_by_the_mean_where_it_is_unknown():
    documents = {"A": Document("ab", "x" * 8), "n": Document("", "x" * 40), "x": Document("title")}
    found = sweep(JUDGMENTS, ANSWERS, documents, ks=[2, 1])
    assert [row.context_characters for row in found.cut_offs] == [10, 40]
    assert found.text_known == 0.75


def test_a_deep_run_is_swept_in_widening_steps():
    found = sweep(judged("A"), answered([*map(str, range(59)), "A"]))
    assert [row.k for row in found.cut_offs][18:] == [19, 20, 25, 30, 40, 50, 60]
    assert found.best_k == 60


def test_no_k_is_best_when_nothing_is_found():
    found = sweep(judged("A"), answered(""))
    assert found.best_k is None
    assert "Every answer is empty" in found.notes[0]


def test_nothing_to_sweep_is_an_error():
    with pytest.raises(InputError):
        sweep(judged("A"), answered(FAILED))
