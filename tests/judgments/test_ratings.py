"""Merging ratings into a set, and writing the merged set."""

import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.judgments.export import native_entries
from monitor.judgments.ratings import with_ratings
from monitor.model.judgments import Judgments, Passage, Query
from monitor.model.rating import Rating, RatingKind
from monitor.onboarding.query_file import records_text
from monitor.web.views.rating import scale
from tests.support.judgment_files import load, notes, write
from tests.support.watched import START

FILE = Judgments((Query("q", "refunds"),), {"q": {"filed": 1}})


def rating(doc, grade, rater="ana", **more):
    return Rating("q", "refunds", doc, f"text of {doc}", grade, rater, START, **more)


def test_a_person_wins_over_a_file_and_a_file_over_a_model():
    by_model = [rating(doc, 2, "small", by_model=True) for doc in ("filed", "rated", "other")]
    merged = with_ratings(FILE, [rating("rated", 0), *by_model])
    assert merged.grades["q"] == {"filed": 1, "rated": 0, "other": 2}
    assert merged.labelled_by == {("q", "other"): "model-labelled: small"}
    assert with_ratings(FILE, [rating("filed", 0)]).grades["q"] == {"filed": 0}


def test_the_later_person_wins_until_they_take_it_back():
    said = [rating("new", 1), rating("new", 0, "ben"), rating("new", None, "ben")]
    assert [with_ratings(FILE, said[:n]).grades["q"]["new"] for n in (1, 2, 3)] == [1, 0, 1]


def test_a_rating_stays_with_its_querys_text_when_a_file_renumbers_them():
    renumbered = Judgments((Query("q", "parcels"), Query("r", "refunds")), {"q": {}, "r": {}})
    assert with_ratings(renumbered, [rating("new", 1)]).grades == {"q": {}, "r": {"new": 1}}


def test_a_rating_never_passes_to_another_tenants_query_with_the_same_text():
    def merged(**tenants):
        queries = tuple(Query(id_, "refunds", {"tenant": name}) for id_, name in tenants.items())
        given = [rating("new", 1, fields={"tenant": "globex"})]
        return with_ratings(Judgments(queries, {query: {} for query in tenants}), given).grades

    assert merged(q="acme", r="globex") == {"q": {}, "r": {"new": 1}}
    assert merged(p="acme") == {"p": {}}
    assert merged(q="Globex Inc.") == {"q": {"new": 1}}


def test_a_rating_outlasts_a_new_name_for_a_field():
    renamed = Judgments((Query("r", "refunds", {"org": "acme"}),), {"r": {}})
    given = [rating("new", 1, fields={"tenant": "acme"})]
    assert with_ratings(renamed, given).grades == {"r": {"new": 1}}


def test_a_pool_file_does_not_take_the_fields_from_an_added_query():
    added = rating("", 1, kind=RatingKind.QUERY, fields={"tenant": "acme"})
    assert with_ratings(FILE, [added]).queries == (Query("q", "refunds", {"tenant": "acme"}),)


def test_a_files_grade_stays_on_an_id_that_went_to_another_document():
    moved = rating("filed", 1, kind=RatingKind.MOVED, moved_to="fresh", id_reused=True)
    assert with_ratings(FILE, [rating("filed", 2), moved]).grades["q"] == {"filed": 1, "fresh": 2}


def test_a_list_of_queries_may_ask_one_text_for_two_tenants(tmp_path):
    loaded = load(write(tmp_path, "q.csv", "query,tenant\nrefund,acme\nrefund,globex\ntax,acme\n"))
    assert [(query.text, query.fields["tenant"]) for query in loaded.judgments.queries] == [
        ("refund", "acme"),
        ("refund", "globex"),
        ("tax", "acme"),
    ]


def test_a_files_grade_moves_with_a_rated_document():
    moved = rating("filed", 1, kind=RatingKind.MOVED, moved_to="fresh")
    assert with_ratings(FILE, [rating("filed", 2), moved]).grades["q"] == {"fresh": 2}


def test_files_that_disagree_give_a_warning_with_the_pairs(tmp_path):
    rows = {"a": "tv,d1,2\ntv,d2,1", "b": "tv,d1,0\ntv,d2,1\ntv,d3,1", "c": "tv,d3,2"}
    files = [write(tmp_path, f"{n}.csv", f"query,docid,rating\n{r}\n") for n, r in rows.items()]
    loaded = load(*files)
    assert "other grades to 1 pair: 'd1' for 'tv' (0 here, 2 there)" in notes(loaded)
    assert loaded.judgments.conflicts == {
        ("tv", "d1"): (("a.csv", 2), ("b.csv", 0)),
        ("tv", "d3"): (("b.csv", 1), ("c.csv", 2)),
    }


@pytest.mark.parametrize(
    ("grades", "settings", "words"),
    [
        ("1 3", {}, "Not relevant,Partly relevant,Relevant,Highly relevant"),
        ("Exact Irrelevant", {}, "Irrelevant,Partial,Exact"),
        ("Top Poor", {"grades": {"Top": 1, "Poor": 0}}, "Poor,Top"),
        ("1 2 3", {"relevant_from": 3}, "Not relevant,Related but not enough,Relevant"),
    ],
)
def test_the_scale_is_the_sets_own_in_words(tmp_path, grades, settings, words):
    rows = "".join(f"tv,d{at},{grade}\n" for at, grade in enumerate(grades.split()))
    loaded = load(write(tmp_path, "a.csv", f"query,docid,rating\n{rows}"), **settings)
    assert [level.words for level in scale(loaded.judgments)] == words.split(",")


_IDS = st.sampled_from(["d1", "007", "1.10", "no", "null", "a, b", "a;b", "[x]", "é", "d:3", "n/a"])
_WORDS = st.sampled_from(["tv", "2030", "yes", "null", "a | b, c", "[a]", "Refunds take days."])
_PHRASES = st.sampled_from(["Refunds take days.", "It is 2030 now", "null and void"])
_FIELDS = st.dictionaries(
    st.sampled_from(["team", "answer", "url", "rating", "question", "source", "context", "a.b"]),
    _WORDS | st.tuples(_WORDS, _WORDS),
    max_size=2,
)


@st.composite
def sets(draw):
    texts = draw(st.lists(_WORDS, min_size=1, max_size=4, unique=True))
    ids = [draw(st.sampled_from([text, f"0{at}"])) for at, text in enumerate(texts)]
    some = lambda values: draw(st.dictionaries(st.sampled_from(ids), values))  # noqa: E731
    graded = st.dictionaries(_IDS, st.sampled_from([0.0, 0.5, 2.0]), max_size=3)
    grades = {query: draw(graded) for query in ids}
    passages = some(st.tuples(st.builds(Passage, _PHRASES, st.booleans())))
    if any(grades.values()):
        grades[ids[0]]["best"] = 3.0
    pairs = [(query, doc) for query in ids for doc in grades[query]]
    return Judgments(
        tuple(Query(query, text, draw(_FIELDS)) for query, text in zip(ids, texts, strict=True)),
        grades,
        draw(st.sampled_from([None, 2.0])),
        passages,
        forbidden=some(st.tuples(st.sampled_from(["d9", "a, b"]))),
        retired_ids=draw(st.frozensets(st.sampled_from(["d8", "08", "x, y"]))),
        expect_nothing=frozenset(some(st.none())),
        labelled_by={pair: "model-labelled" for pair in pairs if draw(st.booleans())},
    )


@given(sets(), st.sampled_from([".yaml", ".json", ".jsonl"]))
def test_an_exported_set_reads_back_the_same(judgments, suffix):
    with tempfile.TemporaryDirectory() as folder:
        text = records_text(native_entries(judgments), suffix)
        read = load(write(Path(folder), f"merged{suffix}", text)).judgments
    assert vars(replace(read)) == vars(replace(judgments))
