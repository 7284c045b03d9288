import json

import jmespath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Document
from monitor.retrievers.replies import JsonPath
from tests.support.retrieving import answer, answer_to, plain, replay, serving, status


@pytest.mark.parametrize(
    ("reply", "settings", "ids"),
    [
        ([{"id": "b", "score": 1}, {"id": "c", "score": 1}], {}, "b c"),
        ({"a": {"b": [{"d": {"n": 42}}]}}, {"hits": "a.b", "id": "d.n"}, "42"),
        (["0042", 42, {"id": "x"}], {}, "0042 42 x"),
        ([["a", 0.9], ["b", 0.8]], {"id": "[0]"}, "a b"),
        ({"g": [{"h": ["a"]}, {"h": ["b"]}]}, {"hits": "g[].h[]"}, "a b"),
        ([{"id": ["a"]}], {}, "a"),
        (["a", "a", "x"], {}, "a a x"),
        (["a", "b", {}], {"depth": 2}, "a b"),
        ([], {}, ""),
        (["re\u0301sume\u0301.pdf", "77.0", "1.10"], {}, "résumé.pdf 77 1.10"),
        ([{"id": "e\u0301#1"}, {"id": "é#2"}], {"document": {"pattern": "^(.+)#"}}, "é"),
        ({"r": None}, {"hits": "r || `[]`"}, ""),
        (b"[42.0, 1.10, 9007199254740993.0]", {}, "42 1.10 9007199254740993"),
        (b'\xef\xbb\xbf[{"id": "a", "score": NaN}]', {}, "a"),
        (rb'["a\u0000b", "c\ud800"]', {}, "a\ufffdb c\ufffd"),
    ],
)
async def test_ids_are_read_as_text_in_the_order_served(reply, settings, ids):
    assert await answer_to(reply, **settings) == Answer(tuple(ids.split()))


@given(st.lists(st.integers(-(2**130), 2**130) | st.integers(2**53, 2**65), max_size=4))
async def test_a_whole_number_keeps_every_digit(numbers):
    reply = json.dumps([{"id": number, "score": 0.5} for number in numbers]).encode()
    assert (await answer_to(reply)).ids == tuple(map(str, numbers))


@pytest.mark.parametrize(
    ("reply", "hits", "reason"),
    [
        (b"<html>Sign in</html>", "r", "the reply is not JSON: it is HTML or XML"),
        (b"", "r", "the reply is not JSON: it is empty"),
        (b"[" * 100_000, "r", "the reply is not JSON: it is malformed or plain text"),
        ({"took": 1, "docs": []}, "r", "no list at `r`; the reply has the keys docs, took"),
        ({"a": {"docs": []}}, "a.r", "no list at `a.r`; `a` has the keys docs"),
        ({"r": None}, "r", "no list at `r`; `r` is null"),
        ({"r": []}, "@", "the reply is no list, so set `hits`; the reply has the keys r"),
        ({"error": "down"}, "r", "the reply reports an error: down"),
        ([{"id": "a"}, {"sku": 1}], "@", "a hit has no id at `id`; the hit has the keys sku"),
        ([{"id": None}], "@", "a hit has no id at `id`; `id` is null"),
        ([{"id": True}], "@", "a hit has no id at `id`; `id` is true or false"),
        ([{"id": ""}], "@", "a hit has no id at `id`; `id` is empty text"),
        (b'[{"id": NaN}]', "@", "a hit has no id at `id`; `id` is a number"),
        ([["a", 1]], "@", "a hit has no id at `id`; the hit is a list"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_an_unreadable_reply_fails_and_shows_what_is_there(reply, hits, reason):
    assert await answer_to(reply, hits=hits) == Answer((), Outcome.FAILED, reason)


KEYS = st.sampled_from("ab")
JSON = st.recursive(
    st.none() | st.integers() | KEYS, lambda part: st.lists(part) | st.dictionaries(KEYS, part)
)


@given(st.lists(KEYS, min_size=1, max_size=3).map(".".join), JSON)
def test_a_plain_path_finds_what_jmespath_finds(expression, data):
    path = JsonPath(expression)
    assert path.keys
    assert path.find(data) == jmespath.search(expression, data)


@pytest.mark.parametrize(
    "document", ["meta.doc", {"pattern": "^(.+)#"}, {"field": "url", "pattern": "[A-Z]"}]
)
async def test_chunks_collapse_into_their_documents(document):
    chunks = [{"id": c, "meta": {"doc": c[0]}, "url": f"/{c}"} for c in ("A#1", "A#2", "B#1")]
    assert await answer_to(chunks, document=document) == Answer(("A", "B"))


def chunks_of(size, total=10_000):
    return lambda seen: [f"d{n // size}#{n}" for n in range(min(int(seen.query["k"]), total))]


@pytest.mark.parametrize(
    ("reply", "asked", "found"),
    [
        (chunks_of(2), [12], 3),
        (chunks_of(10), [12, 48], 3),
        (chunks_of(10, total=15), [12, 48], 2),
        (chunks_of(1000), [12, 48, 60], 1),
    ],
)
async def test_more_chunks_are_fetched_until_the_depth_is_filled(reply, asked, found):
    async with serving(reply) as service:
        got = await answer(plain(service.url, document={"pattern": "^(.+)#"}), depth=3)
    assert [int(seen.query["k"]) for seen in service.seen] == asked
    assert got.ids == ("d0", "d1", "d2")[:found]


async def test_a_failed_deeper_request_is_not_scored_as_a_short_ranking():
    async with serving(chunks_of(10), status(400)) as service:
        got = await answer(plain(service.url, document={"pattern": "^(.+)#"}), depth=3)
    assert got.outcome is Outcome.FAILED


async def test_a_documents_title_and_text_come_from_its_best_chunk():
    hits = [
        {"doc": "A", "t": ["Two", "parts"], "body": "best\x00"},
        {"doc": "A", "t": "other", "body": "worse"},
        {"doc": "B"},
    ]
    async with serving(hits) as service:
        result = await replay(plain(service.url, document="doc", title="t", text="body"))
    assert result.documents == {"A": Document("Two parts", "best\ufffd")}
