import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.model.errors import InputError
from monitor.model.judgments import Query
from tests.support.judgment_files import by_text, load, refusal, write

TV = {"a": 3, "42": 1}


def rated(doc_key, grade_key):
    return [{doc_key: "a", grade_key: "3.000"}, {doc_key: 42, grade_key: 1}]


def pair(doc, *ratings):
    judgements = [{"rating": r} for r in ratings] + [{"rating": 0, "unrateable": True}]
    return {"query_text": "tv", "doc_id": doc, "judgements": judgements}


WORKBENCH = {"judgmentRatings": [{"query": 'tv#{"x":"y"}', "ratings": rated("docId", "rating")}]}
RRE = {"placeholders": {"$query": "tv"}}
SEARCH = {"bool": {"must": {"match": {"title": "tv"}}, "filter": [{"match": {"kind": "x"}}]}}
SHAPES = {
    "native": [{"query": "tv", "relevant": TV}],
    "one record": {"Question": "tv", "relevant_docs": rated("id", "grade")},
    "ragtune": {"queries": [{"id": "q", "text": "tv", "relevant_docs": rated("id", "score")}]},
    "by id": {"q1": {"query": "tv", "relevant": TV}},
    "parallel lists": [{"query": "tv", "doc_ids": ["a", 42], "grades": [3, 1]}],
    "row each": [{"query": "tv"} | row for row in rated("doc_id", "rating")],
    "quepid ratings": {"queries": [{"query": "tv", "ratings": TV}]},
    "quepid case": {
        "case_name": "c",
        "queries": [{"query_text": "tv", "ratings": [*rated("doc_id", "rating"), {"doc_id": "z"}]}],
    },
    "quepid book": {"query_doc_pairs": [pair("a", 2, 3), pair(42, 3, 2, 1, 0), pair("z")]},
    "rre gains": {"queries": [RRE | {"relevant_documents": {"a": {"gain": 3}, "42": {}}}]},
    "rre group": {"query_groups": [{"queries": [RRE], "relevant_documents": {3: ["a"], 1: [42]}}]},
    "rank_eval": {
        "requests": [{"id": "r", "request": {"query": SEARCH}, "ratings": rated("_id", "rating")}]
    },
    "workbench": WORKBENCH,
    "workbench reply": {"took": 1, "hits": {"hits": [{"_source": WORKBENCH}]}},
    "vertex": [{"queryEntry": {"query": "tv", "targets": [t]}} for t in rated("uri", "score")],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_json_shape_is_recognised_from_its_content(tmp_path, shape):
    assert by_text(load(write(tmp_path, "export", SHAPES[shape]))) == {"tv": TV}


def test_native_ids_and_fields_stay_as_typed(tmp_path):
    text = (
        "- {id: 007, query: tv, relevant: [010, no, 1.10, '12:30'], label: 0, tags: [a, b]}\n"
        "- {id: 7, Query: tv, relevant: null, metadata: {validated: yes}}\n"
    )
    judgments = load(write(tmp_path, "j.yaml", text)).judgments
    assert judgments.queries == (
        Query("007", "tv", {"label": "0", "tags": ("a", "b")}),
        Query("7", "tv", {"validated": "yes"}),
    )
    assert judgments.grades == {"007": {"010": 1, "no": 1, "1.10": 1, "12:30": 1}, "7": {}}


def test_json_numbers_stay_as_typed(tmp_path):
    path = write(tmp_path, "j.json", '[{"query": 1984, "relevant": [1.10, 123456789012345678901]}]')
    assert by_text(load(path)) == {"1984": {"1.10": 1, "123456789012345678901": 1}}


def test_ragas_results_are_neither_judgments_nor_fields(tmp_path):
    row = {"user_input": "tv", "reference_context_ids": [1, "b"], "retrieved_context_ids": ["c"]}
    lines = json.dumps(row) + "\n\n" + json.dumps({"user_input": "radio"})
    loaded = load(write(tmp_path, "j.jsonl", lines))
    assert by_text(loaded) == {"tv": {"1": 1, "b": 1}, "radio": {}}
    assert loaded.judgments.queries[0].fields == {}


def test_a_mapping_may_be_keyed_by_query_text(tmp_path):
    path = write(tmp_path, "j.yaml", "red shoes: [a, b]\ntv: {c: 0.5}\n")
    assert by_text(load(path)) == {"red shoes": {"a": 1, "b": 1}, "tv": {"c": 0.5}}


def test_rre_queries_that_differ_in_a_placeholder_stay_apart(tmp_path):
    queries = [
        {"placeholders": {"$query": "tv", "$size": size}, "relevant_documents": {"1": [size]}}
        for size in (32, 55)
    ]
    judgments = load(write(tmp_path, "j.json", {"queries": queries})).judgments
    assert judgments.grades == {"tv [size=32]": {"32": 1}, "tv [size=55]": {"55": 1}}
    assert judgments.queries[0].fields == {"size": "32"}


def test_a_template_parameter_is_chosen_by_columns(tmp_path):
    request = {"id": "r", "params": {"field": "title", "words": "tv"}, "ratings": []}
    path = write(tmp_path, "j.json", {"requests": [request]})
    assert "`columns.query`" in refusal(path).message
    loaded = load(path, columns={"query": "words"})
    assert loaded.judgments.queries == (Query("r", "tv", {"field": "title"}),)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("- {query: a, relevant: [x]}\n- {query: b, relevant: {x: high}}", 2, "'high'"),
        ("- {query: a, relevant: [x]}\n- {query: b, relevent: [x]}", 2, "not 'relevent'"),
        ("- {query: a, relevant: [x]}\n- {relevant: [x]}", 2, "query is missing"),
        ('// exported\n{"query": "a", "relevant": ["x"]}\n{"query": "b"}', 1, "a comment"),
        ('[{"query": "a",\n /* new */ "relevant": ["x"]}]', 2, "a comment"),
        ('{"query": "a", "relevant": ["x"]}\n{"query": "b", "relevant": {"x": "z"}}', 2, "'z'"),
        ('{"query": "a", "relevant": ["x"]}\n{"query": "b" "relevant": 1}', 2, "not valid JSON"),
        ('[\n{"query": "a", "relevant": ["x"]},\n{"query": [], "relevant": []}]', 3, "be text"),
        ('[\n{"query": "a",\n"relevant": {"x": 1, "x": 2}}]', 3, "'x' is repeated"),
        ('[{"query": "a\\ud800", "relevant": ["x"]}]', 1, "half of a character"),
        pytest.param("[" * 100_000, None, "nested too deep", id="deep"),
    ],
)
def test_a_bad_tree_is_refused_with_line_and_cause(tmp_path, text, line, cause):
    problem = refusal(write(tmp_path, "judgments", text))
    assert cause in problem.message
    assert problem.line == line


def _mutations(value, junk):
    yield junk
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: changed} for changed in _mutations(inner, junk))
    elif isinstance(value, list):
        yield from ([changed, *value[1:]] for changed in _mutations(value[0], junk))


@pytest.mark.parametrize("junk", [None, True, "", "x", 1, [], ["x"], [[]], {}, {"x": {"y": []}}])
def test_a_wrong_value_anywhere_gives_sound_judgments_or_an_input_error(tmp_path, junk):
    for shape in SHAPES.values():
        for changed in _mutations(shape, junk):
            _check_sound(write(tmp_path, "j.json", json.dumps(changed)))


pieces = ["query", "docid", "rating", "relevant", "<top>", "<num>", "qid:1", "Q0", "1", "é", "- "]


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*pieces, *',;\t\n\n "[]{}:#'])).map("".join))
def test_any_text_gives_sound_judgments_or_an_input_error(tmp_path_factory, text):
    _check_sound(write(tmp_path_factory.getbasetemp(), "queries.txt", text))


def _check_sound(path):
    with suppress(InputError):
        judgments = load(path).judgments
        assert all(type(q.id) is type(q.text) is str and q.text for q in judgments.queries)
        for grades in judgments.grades.values():
            assert all(type(doc) is str and type(g) is float for doc, g in grades.items())
