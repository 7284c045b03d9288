"""Replies that come as a success, but say that the search failed."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.model.answer import Outcome
from monitor.retrievers.reply_errors import reported_error
from tests.support.commands import command
from tests.support.retrieving import answer, answer_to, embeddings, retriever, serving
from tests.support.search_apis import plain_api, serve_api, write_judgments

DOWN = "index unavailable"
REPORTED = "the reply reports an error: "


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"error": DOWN}, DOWN),
        ({"error": {"code": 503, "message": DOWN}}, DOWN),
        ({"error": True, "message": DOWN}, DOWN),
        ({"errors": [{"message": DOWN, "path": ["search"]}]}, DOWN),
        ({"errors": ["Did you mean shoes?", DOWN]}, DOWN),
        ({"errors": {"index": ["is missing"]}}, "`errors` is set"),
        ({"errorCode": "E17", "ErrorMessage": DOWN}, DOWN),
        ({"error_code": 17}, "`error_code` is 17"),
        ({"error": {"code": 7}, "message": "No results"}, "`error` is set"),
        ({"error": "no index `prodcts`; did you mean it?"}, "no index `prodcts`; did you mean it?"),
        ({"error": "No results: backend is down"}, "No results: backend is down"),
        ({"success": False, "message": DOWN}, DOWN),
        ({"ok": False}, "`ok` is false"),
        ({"status": "error"}, "`status` is error"),
        ({"status": "FAILED", "detail": DOWN}, DOWN),
        ({"status": {"code": 500, "message": DOWN}}, DOWN),
        ({"code": 503, "msg": DOWN}, DOWN),
        ({"meta": {"status": "INTERNAL_ERROR", "reason": DOWN}}, DOWN),
    ],
)
@pytest.mark.parametrize("hits", [[], ["a"], None])
async def test_a_reported_error_fails_the_query(fields, reason, hits):
    found = await answer_to(fields | {"results": hits}, hits="results")
    assert (found.outcome, found.ids, found.reason) == (Outcome.FAILED, (), REPORTED + reason)


@pytest.mark.parametrize(
    "fields",
    [
        {"error": None, "errors": [], "success": True, "status": "ok"},
        {"error": "", "errors": {}, "error_code": 0, "code": 200},
        {"error": False, "errors": 0, "failed": 0, "status": 200},
        {"error": {"code": 0, "message": "all is well"}},
        {"error": {"code": None, "message": ""}, "errors": [None]},
        {"error": "Did you mean shoes?"},
        {"errors": [{"type": "spelling", "word": "sheos"}]},
        {"spelling": {"errors": ["sheos"]}, "spelling_errors": 1, "message": "Try shoes"},
        {"success": False, "message": "No results found."},
        {"status": "NO_ERROR", "result": 450},
        {"status": "ZERO_RESULTS", "warnings": ["slow"]},
        {"query": "error", "filters": {"status": "failed"}, "facets": {"error": 3}},
    ],
)
async def test_a_healthy_reply_is_scored(fields):
    hits = [{"id": "a", "error": "E42", "status": "error", "success": False}]
    found = await answer_to(fields | {"results": hits}, hits="results")
    assert (found.outcome, found.ids) == (Outcome.OK, ("a",))


@pytest.mark.parametrize(
    ("reply", "hits"),
    [
        ({"data": {"search": {"error": DOWN, "hits": []}}}, "data.search.hits"),
        ({"errors": [{"message": DOWN}], "data": {"search": []}}, "data.search[*].node"),
        ({"results": [{"error": DOWN, "hits": []}]}, "results[0].hits"),
        ([{"error": DOWN, "hits": []}], "[0].hits[?score > `0`]"),
        ({"error": DOWN}, "results || `[]`"),
        ({"error": DOWN}, "@"),
    ],
)
async def test_an_error_is_found_anywhere_on_the_way_to_the_hits(reply, hits):
    assert (await answer_to(reply, hits=hits)).reason == REPORTED + DOWN


@pytest.mark.parametrize(
    ("reply", "hits"),
    [([{"id": "error", "error": DOWN}], "@"), ({"error": 0.9}, "keys(@)")],
)
async def test_hits_are_never_read_as_errors(reply, hits):
    assert (await answer_to(reply, hits=hits)).ids == ("error",)


async def test_fail_if_decides_only_about_the_keys_that_it_names():
    own = {"hits": "results", "fail_if": "errors[?fatal]"}
    assert (await answer_to({"errors": [{"message": "slow"}], "results": ["a"]}, **own)).ids
    assert (await answer_to({"error": DOWN, "results": []}, **own)).reason == REPORTED + DOWN


@pytest.mark.parametrize(
    ("kind", "place", "reply"),
    [
        ("solr", {"collection": "c"}, {"response": {"docs": []}}),
        ("vespa", {}, {"root": {}}),
        ("meilisearch", {"index": "i"}, {"hits": []}),
        ("pinecone", {}, {"result": {"hits": []}}),
        ("qdrant", {"collection": "c"}, {"result": {"points": []}}),
        ("chroma", {"collection": "c"}, {"ids": [[]]}),
        ("opensearch", {"index": "i", "body": {}}, {"responses": [{"hits": {"hits": []}}]}),
    ],
)
async def test_every_engine_fails_on_a_reported_error(kind, place, reply):
    for error, reason in ((DOWN, REPORTED + DOWN), (None, "")):
        lookup = [{"id": "c-1"}] if kind == "chroma" else []
        async with (
            serving(*lookup, reply | {"error": error}) as service,
            serving(embeddings(lambda _: [1.0])) as model,
        ):
            embed = {"embed": {"url": model.url}} if kind in ("qdrant", "chroma") else {}
            found = await answer(retriever(kind, url=service.url, **place, **embed))
        assert (found.outcome, found.reason) == (Outcome.FAILED if error else Outcome.OK, reason)


async def test_a_python_function_can_report_an_error(tmp_path):
    (tmp_path / "find.py").write_text(f"def f(query): return {{'error': {DOWN!r}, 'hits': []}}")
    found = await answer(retriever("python", object="find:f", hits="hits", beside=tmp_path))
    assert found.reason == REPORTED + DOWN


_KEYS = st.sampled_from(["error", "errors", "status", "meta", "code", "message", "ok", "type"])
_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(_KEYS, _JSON, max_size=4))
def test_nothing_else_in_a_reply_hides_its_error(others):
    assert reported_error(others | {"exception": DOWN}).startswith(REPORTED)


def test_check_reports_an_outage_and_not_bad_ranking(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KEY", "hunter2hunter2")
    write_judgments(tmp_path)
    with serve_api(plain_api) as server:
        command("init", "judgments.csv", "--url", server.url, "--header", "X-Key: ${KEY}")
        server.api = lambda call: {"error": f"{DOWN} for {call.headers['X-Key']}", "results": []}
        done = command("check", "monitor.yaml", "--json")
        again = command(
            "init",
            "judgments.csv",
            "--url",
            server.url,
            "-o",
            "b.yaml",
            "--header",
            "X-Key: ${KEY}",
        )
    assert "breach" not in {rule["verdict"] for rule in done.json["monitors"][0]["rules"]}
    assert (done.status, again.status) == (3, 2)
    assert f"{DOWN} for ***" in done.out
    assert f"{DOWN} for ***" in again.err
