import pytest

from monitor.judgments.advice import weaknesses
from monitor.model.judgments import Judgments, Query


def judged(docs=("a", "b", "c"), texts=None):
    texts = texts or [f"query {number}" for number in range(30)]
    queries = tuple(Query(text, text) for text in texts)
    return Judgments(queries, {text: dict.fromkeys(docs, 1.0) for text in texts})


def test_a_sound_set_has_no_weaknesses():
    assert weaknesses(judged(["d1", "d10", "d100"])) == []


@pytest.mark.parametrize(
    ("judgments", "finding"),
    [
        (judged(texts=["a", "b"]), "move a mean by 0.50"),
        (judged(["a"]), "precision@3 cannot exceed 0.333"),
        (judged(["CACM-756", "cacm-0756", "x"]), "padding or case"),
        (judged(["CACM-756", "CACM-0046", "x"]), "padded unevenly"),
        (judged(["1.23457E+11", "a", "b"]), "spreadsheet"),
        (judged(texts=["red  shoes", "Red shoes", *map(str, range(30))]), "spacing or case"),
    ],
)
def test_each_weakness_is_named_alone(judgments, finding):
    (only,) = weaknesses(judgments)
    assert finding in only
