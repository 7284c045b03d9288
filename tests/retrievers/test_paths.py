"""Paths that would give a wrong score, or fail only in a run, through the commands."""

import json

import pytest

from tests.support.commands import command
from tests.support.retrieving import answer_to
from tests.support.search_apis import serve_api
from tests.support.watched import write_config

PASSAGE = "Refunds go back to the original payment method"
HITS = [{"id": "a", "text": "Parcels ship within two days"}, {"id": "b", "text": PASSAGE}]


def config(folder, url, **paths):
    (folder / "j.json").write_text(json.dumps([{"query": "refund", "passages": [PASSAGE]}]))
    retriever = {"type": "http", "url": url, "params": {"q": "{{query}}"}, "text": "text"} | paths
    section = {"name": "m", "judgments": "j.json", "rules": ["mrr > 0.1"], "retriever": retriever}
    return write_config(folder, section)


def check(folder, text, /, **paths):
    reply = {"result": {"content": [{"type": "text", "text": text}]}}
    with serve_api(lambda _: reply) as api:
        return command("check", config(folder, api.url, **paths), "--json")


@pytest.mark.parametrize("packed", [HITS, {"results": HITS}, [hit["text"] for hit in HITS]])
@pytest.mark.parametrize(
    "paths", [{"hits": "result.content"}, {"hits": "result.content[].text", "text": "@"}]
)
def test_hits_in_one_json_string_are_not_scored_as_one_hit(tmp_path, packed, paths):
    done = check(tmp_path, json.dumps(packed, indent=1), **paths)
    assert (done.status, done.json["monitors"][0]["queries"]["scored"]) == (3, 0)
    assert "from_json" in done.out


def test_from_json_reads_them(tmp_path):
    done = check(tmp_path, json.dumps(HITS), hits="from_json(result.content[0].text)")
    assert done.json["monitors"][0]["rules"][0]["value"] == 0.5


async def test_from_json_quotes_text_that_is_no_json():
    got = await answer_to({"text": "Rate limit reached"}, hits="from_json(text)")
    assert got.reason == "from_json met text that is not JSON: Rate limit reached"


@pytest.mark.parametrize(
    ("reply", "ids", "reason"),
    [
        ({"ids": [["a", "b"]], "texts": [["x", "y"]]}, ("a", "b"), ""),
        ({"ids": [[]], "texts": [[]]}, (), ""),
        ({"ids": [["a", "b"]], "texts": [["y"]]}, (), "different lengths"),
        ({"ids": [["a"]], "texts": None}, (), "no list for `text`"),
        ({"ids": [[]], "texts": [[]], "error": "no index"}, (), "no index"),
    ],
)
async def test_from_columns_joins_lists_that_run_in_parallel(reply, ids, reason):
    hits = "from_columns({id: ids[0], text: texts[0]})"
    got = await answer_to(reply, hits=hits, text="text")
    assert (got.ids, got.texts, bool(got.reason)) == (ids, ("x", "y")[: len(ids)], bool(reason))
    assert reason in got.reason


@pytest.mark.parametrize("text", [f"[1] {PASSAGE}", json.dumps({"body": PASSAGE, "tags": ["a"]})])
def test_a_single_hit_may_look_like_json(tmp_path, text):
    assert check(tmp_path, text, hits="result.content").status == 0


@pytest.mark.parametrize(
    ("path", "message"),
    [("parse(a)", "no function `parse`"), ("a[?length(b, c)]", "takes 1 argument, not 2")],
)
@pytest.mark.parametrize("key", ["hits", "text", "fail_if"])
def test_a_call_that_cannot_work_fails_in_validate(tmp_path, key, path, message):
    done = command("validate", config(tmp_path, "http://127.0.0.1:9", **{key: path}))
    assert done.status == 2
    assert message in done.err
