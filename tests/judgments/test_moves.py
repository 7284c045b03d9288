"""Ratings follow their documents to new ids, and no further."""

from hypothesis import given
from hypothesis import strategies as st

from monitor.judgments.moves import find_moves
from monitor.judgments.ratings import standing, with_ratings
from monitor.model.answer import Answer
from monitor.model.ids import text_id
from monitor.model.judgments import Judgments, Query
from monitor.model.measure import FINAL
from monitor.model.rating import Rating, RatingKind
from monitor.model.run import Run
from tests.support.watched import START

UNRATED = Judgments((Query("q", "refunds"),), {"q": {}})


def rating(doc, text, grade=1, kind=RatingKind.GRADE):
    return Rating("q", "refunds", doc, text, grade, "ana", START, kind=kind)


def after(ratings, *indexes):
    """The merged set after a run on each index, which gives the hits' texts by id."""
    runs = [
        Run(UNRATED, {FINAL: {"q": Answer(tuple(i), texts=tuple(i.values()))}}) for i in indexes
    ]
    for at, run in enumerate(runs):
        ratings = [*ratings, *find_moves(standing(ratings), run, runs[:at])]
    return with_ratings(UNRATED, ratings)


def test_a_mark_on_a_deleted_copy_does_not_pass_to_the_original():
    both, one = {"original": "A", "copy": "A"}, {"original": "A"}
    merged = after([rating("copy", "A", kind=RatingKind.FORBIDDEN)], both, one, {}, one)
    assert merged.forbidden == {"q": ("copy",)}


def test_a_rating_follows_across_a_run_with_no_hits():
    assert after([rating("old", "A")], {"old": "A"}, {}, {"new": "A"}).grades == {"q": {"new": 1}}


def test_a_rating_stays_on_a_document_that_is_edited():
    assert after([rating("d", "A")], {"d": "A"}, {"d": "A, edited"}).grades == {"q": {"d": 1}}


def test_marks_do_not_pass_to_the_documents_that_take_their_ids():
    marks = [rating("1", "A", kind=RatingKind.FORBIDDEN), rating("2", "B", kind=RatingKind.GONE)]
    merged = after(marks, dict(zip("1234", "ABCD", strict=True)), {"1": "C", "2": "D"})
    assert (merged.forbidden, merged.retired_ids) == ({"q": (text_id("A"),)}, {text_id("B")})


@given(st.lists(st.permutations("ABCDE"), min_size=1, max_size=4), st.integers(1, 5))
def test_grades_stay_with_their_texts_however_the_ids_are_dealt(orders, rated):
    indexes = [dict(zip("12345", order, strict=True)) for order in orders]
    grades = dict(zip("ABCDE"[:rated], range(5), strict=False))
    ratings = [rating(d, text, grades[text]) for d, text in indexes[0].items() if text in grades]
    merged = after(ratings, *indexes)
    assert {indexes[-1][doc]: grade for doc, grade in merged.grades["q"].items()} == grades
