import asyncio
import json

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.model.answer import Answer, Outcome
from monitor.retrievers.streams import EventReader
from tests.support.retrieving import answer, answer_to, plain, serving
from tests.support.search_apis import ndjson, sse

SOURCES = {"type": "sources", "sources": [{"id": "a"}, {"id": "b"}]}
TOKEN, DONE = {"type": "token", "text": "Yes"}, {"type": "done"}
HITS, UNTIL = "[?type == 'sources'].sources[]", "type == 'sources'"
FOUND = Answer(("a", "b"))
TEXTS = st.text('a :{"\n\r\u00e9\u2028\x85', max_size=6)


@pytest.mark.parametrize("until", [None, UNTIL])
@pytest.mark.parametrize(
    "body",
    [
        sse(TOKEN, SOURCES, DONE),
        sse(SOURCES, "[DONE]").rstrip(),
        sse(SOURCES, DONE).replace(b"\n", b"\r\n"),
        sse(SOURCES, DONE).replace(b"\n", b"\r"),
        b"\xef\xbb\xbf: hello\n\nretry: 5\n\n" + sse("plain words", SOURCES) + b"event: end\n\n",
        b'data: {"type": "sources",\ndata:"sources": ["a", "b"]}\n\n' + sse(DONE),
        ndjson(TOKEN, SOURCES, DONE),
        ndjson(SOURCES, {"done": True}).rstrip(),
    ],
)
async def test_a_stream_is_a_list_of_its_events(body, until):
    assert await answer_to(body, hits=HITS, until=until) == FOUND


async def test_an_events_name_and_bare_data_can_be_read():
    body = b'event: docs\ndata: ["a", "b"]\n\n'
    assert await answer_to(body, hits="[?event == 'docs'].data[]", until="event == 'docs'") == FOUND


async def test_until_hangs_up_before_the_answer_is_generated():
    hung_up = asyncio.Event()

    async def chat(seen):
        response = web.StreamResponse()
        await response.prepare(seen.request)
        await response.write(sse(TOKEN, SOURCES))
        try:
            await asyncio.Event().wait()
        finally:
            hung_up.set()

    async with serving(chat) as service, asyncio.timeout(20):
        until = "length(sources) > `0`"  # an error for events with no such key
        assert await answer(plain(service.url, hits=HITS, until=until)) == FOUND
        await hung_up.wait()


async def test_a_whole_stream_without_sources_is_an_empty_answer():
    assert await answer_to(sse(TOKEN, DONE), hits=HITS, until=UNTIL) == Answer(())


@pytest.mark.parametrize(
    ("body", "until", "reason"),
    [
        (sse(SOURCES, TOKEN), None, "cut short"),
        (ndjson(SOURCES, TOKEN), None, "cut short"),
        (sse(TOKEN), UNTIL, "cut short"),
        (b"", UNTIL, "cut short"),
        (b": ping\n\n", None, "cut short"),
        (sse(TOKEN, SOURCES)[:-9], UNTIL, "cut short"),
        (ndjson(SOURCES, TOKEN)[:-5], "end_of_reply", "cut short"),
        (sse(SOURCES, {"type": "error", "errorText": "index gone"}, DONE), None, "index gone"),
        (sse({"type": "error", "content": "index gone"}, SOURCES), UNTIL, "index gone"),
        (b"event: error\ndata: index gone\n\n" + sse(DONE), UNTIL, "index gone"),
        (sse(TOKEN) + b'{"error": {"message": "index gone"}}', UNTIL, "index gone"),
        (b'{\n "error": "index gone"\n}', UNTIL, "index gone"),
        (sse({"event": "workflow_finished", "data": {"error": "index gone"}}), UNTIL, "index gone"),
        (sse({"type": "finish", "finishReason": "error"}, "[DONE]"), UNTIL, "`finishReason`"),
        (sse({"type": "abort"}, "[DONE]"), UNTIL, "abort"),
        (b"<html>", UNTIL, "not JSON: it is HTML"),
        (b"Yes.\nIt is so.\n", None, "not JSON"),
    ],
)
async def test_a_stream_that_is_cut_short_or_reports_an_error_fails(body, until, reason):
    got = await answer_to(body, hits=HITS, until=until, retries=0)
    assert got.outcome is Outcome.FAILED
    assert reason in got.reason


async def test_a_dropped_connection_fails_even_with_no_end_marker_wanted():
    async def drop(seen):
        response = web.StreamResponse()
        await response.prepare(seen.request)
        await response.write(ndjson({"id": "a"}))
        seen.request.transport.close()
        return response

    assert (await answer_to(drop, until="end_of_reply", retries=0)).outcome is Outcome.FAILED


@pytest.mark.parametrize("ids", [(), ("a",), ("a", "b")])
async def test_a_hit_on_each_line(ids):
    body = ndjson(*({"id": key} for key in ids))
    assert await answer_to(body, until="end_of_reply") == Answer(ids)


async def test_a_cut_stream_is_asked_again():
    async with serving(sse(TOKEN), sse(SOURCES)) as service:
        assert (await answer(plain(service.url, hits=HITS, until=UNTIL))).ids == FOUND.ids


async def test_an_error_event_repeats_no_secret():
    body = sse({"type": "error", "message": "bad key hunter2-hunter2"})
    got = await answer_to(body, hits=HITS, headers={"X-Key": "hunter2-hunter2"})
    assert got.reason == "the reply reports an error: bad key ***"


@pytest.mark.parametrize(
    ("piece", "more", "reason"),
    [(b"data: " + b"x" * 999, {"max_reply": "64KiB"}, "max_reply"), (b"{}\n" * 999, {}, "100,000")],
    ids=["bytes", "events"],
)
async def test_an_endless_stream_is_refused(piece, more, reason):
    async def endless(seen):
        response = web.StreamResponse()
        await response.prepare(seen.request)
        while True:
            await response.write(piece)
            await asyncio.sleep(0)

    assert reason in (await answer_to(endless, hits=HITS, until=UNTIL, **more)).reason


async def test_ids_in_a_stream_keep_their_digits():
    body = b'data: {"type": "sources", "sources": [{"id": 1.10}]}\n\n'
    assert (await answer_to(body, hits=HITS, until=UNTIL)).ids == ("1.10",)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.dictionaries(TEXTS, TEXTS, max_size=2), max_size=5),
    st.sampled_from(["data: {}\n\n", "data:{}\r\n\r\n", "{}\n", "{}\r\n"]),
    st.integers(1, 9),
)
def test_events_do_not_depend_on_how_the_bytes_arrive(events, form, size):
    body = "".join(form.format(json.dumps(e, ensure_ascii=False)) for e in events).encode()
    reader = EventReader(lambda _: False)
    for start in range(0, len(body), size):
        reader.feed(body[start : start + size])
    assert reader.events == events
