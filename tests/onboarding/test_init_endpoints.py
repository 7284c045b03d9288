"""`init` against chats that stream their sources, MCP servers, and replies in other shapes."""

import json
from pathlib import Path

import pytest
import yaml

from monitor.onboarding import discovery
from tests.support import mcp_server
from tests.support.commands import command
from tests.support.mcp_server import run_mcp
from tests.support.search_apis import ARTICLES, ndjson, search, serve_api, sse, write_judgments

QUERY, K = "{{query}}", "{{k}}"
WORDS = ("Yes", ", you", " can")
TOKENS = [{"type": "token", "id": "t1", "delta": word} for word in WORDS]
CHUNKS = [{"id": "c1", "choices": [{"delta": {"content": word}}]} for word in WORDS]
DONE = {"type": "done"}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_judgments(tmp_path)


def init(url, *more, file="judgments.csv"):
    """The monitor that it writes, once its scores are seen to be those of the search."""
    done = command("init", "--url", url, file, *more)
    assert done.status == 0, done.err
    (checked,) = command("check", "monitor.yaml", "--json").json["monitors"]
    assert checked["queries"]["scored"] == 8 or file != "judgments.csv"
    assert checked["measures"].get("precision@3", 1) == 1
    return yaml.safe_load(Path("monitor.yaml").read_text())["monitors"][0]


def chat(reply):
    def api(call):
        if call.method != "POST":
            return 405, {}
        if "message" not in call.body:
            return 422, {"detail": "message is required"}
        found = search(call.body["message"], call.body.get("top_k", 4))
        return reply([{"id": doc, "text": ARTICLES[doc]} for doc in found])

    return serve_api(api)


def columns(hits):
    return {"document": [h["text"] for h in hits], "metadata": [{"id": h["id"]} for h in hits]}


SHAPES = {
    "sources first": (
        lambda hits: sse({"type": "start"}, {"type": "sources", "sources": hits}, *TOKENS, DONE),
        {"hits": "[?type == 'sources'].sources[]", "until": "type == 'sources'"},
    ),
    "a named event": (
        lambda hits: b"event: docs\n" + sse(hits, *WORDS),
        {"hits": "[?event == 'docs'].data[]", "until": "event == 'docs'"},
    ),
    "sources last": (
        lambda hits: sse(*TOKENS, {"event": "message_end", "metadata": {"found": hits}}),
        {"hits": "[?event == 'message_end'].metadata.found[]", "until": "event == 'message_end'"},
    ),
    "NDJSON with no kinds": (
        lambda hits: ndjson({"context": {"docs": hits}}, *CHUNKS),
        {"hits": "[].context.docs[]", "until": "context.docs != `null`"},
    ),
    "empty at first, then repeated": (
        lambda hits: sse(*({"data": {"docs": docs}} for docs in ([], hits, hits)), {"data": True}),
        {"hits": "[].data.docs[]", "until": "data.docs"},
    ),
    "an event for each source": (
        lambda hits: sse(*({"type": "source"} | hit for hit in hits), *TOKENS, DONE),
        {"hits": "[?type == 'source']", "until": "type == 'token'"},
    ),
    "sources in parts": (
        lambda hits: ndjson(*({"obj": {"type": "docs", "docs": [h]}} for h in hits), *CHUNKS, DONE),
        {"hits": "[?obj.type == 'docs'].obj.docs[]", "until": "choices != `null`"},
    ),
    "inside a chat's choices": (
        lambda hits: sse({"choices": [{"delta": {"citations": hits}}]}, *CHUNKS, "[DONE]"),
        {
            "hits": "[].choices[0].delta.citations[]",
            "until": "choices != `null`",
        },
    ),
    "a hit on each line": (lambda hits: ndjson(*hits), {"hits": "[?id]", "until": "end_of_reply"}),
    "hits that have types of their own": (
        lambda hits: ndjson(*(hit | {"type": "ab"[n % 2]} for n, hit in enumerate(hits))),
        {"hits": "[?id]", "until": "end_of_reply"},
    ),
    "parallel lists in an event": (
        lambda hits: sse({"sources": [columns(hits)]}, *CHUNKS, "[DONE]"),
        {
            "hits": "[].sources[] | [0].from_columns({text: document, metadata: metadata})",
            "id": "metadata.id",
            "until": "sources != `null`",
        },
    ),
    "parallel lists": (
        lambda hits: {f"{key}s": [column] for key, column in columns(hits).items()},
        {"hits": "from_columns({text: documents[0], metadata: metadatas[0]})", "id": "metadata.id"},
    ),
    "JSON in a string": (
        lambda hits: {"body": json.dumps({"results": hits})},
        {"hits": "from_json(body).results"},
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_it_finds_the_sources_of_a_chat(shape):
    reply, paths = SHAPES[shape]
    with chat(reply) as server:
        request = {"type": "http", "url": server.url, "body": {"message": QUERY, "top_k": K}}
        assert init(server.url)["retriever"] == request | {"id": "id", "text": "text"} | paths


def test_it_reads_a_stream_as_far_as_its_last_stage():
    def reply(hits):
        stages = {"type": "retrieved", "docs": hits[::-1]}, {"type": "reranked", "docs": hits}
        return sse(*stages, *TOKENS, DONE)

    with chat(reply) as server:
        first, last = init(server.url)["stages"].values()
    assert first["until"] == "type == 'reranked'"
    assert last["hits"] == "[?type == 'reranked'].docs[]"


def test_it_tries_the_messages_of_a_chat_and_gives_a_slow_one_time(monkeypatch):
    def api(call):
        if "messages" not in call.body:
            return 400, {}
        return sse({"sources": search(call.body["messages"][-1]["content"])}, *CHUNKS, "[DONE]")

    monkeypatch.setattr(discovery, "_SLOW_SECONDS", 0)
    with serve_api(api) as server:
        found = init(server.url)["retriever"]
    assert found["body"] == {"messages": [{"role": "user", "content": QUERY}]}
    assert found["timeout"] == "1m"


def test_hits_that_come_joined_into_one_text_get_no_measure_of_their_order():
    rows = [
        {"query": f"help with {w}", "passages": [ARTICLES[search(w)[0]]]}
        for w in ("refund", "login")
    ]
    Path("golden.json").write_text(json.dumps(rows))
    with chat(lambda hits: {"content": [{"text": "\n---\n".join(h["text"] for h in hits)}]}) as api:
        assert init(api.url, file="golden.json")["measures"] == ["coverage@5", "words@5"]


def test_the_words_of_an_answer_are_not_taken_for_hits():
    Path("queries.txt").write_text("help with refund\nhelp with login\n")

    def answer(hits):
        return sse(*({"type": "token", "id": "t", "text": hit["id"]} for hit in hits), DONE)

    with chat(answer) as server:
        done = command("init", "--url", server.url, "queries.txt")
    assert done.status == 2
    assert "no one list of sources" in done.err


@pytest.mark.parametrize(
    ("tool", "options", "found"),
    [
        ("search_articles", {}, {"args": {"query": QUERY, "limit": K}, "title": "title"}),
        ("search_articles", {"needs_handshake": True, "path": "/tools"}, {"title": "title"}),
        ("search_as_blocks", {}, {"hits": "result.content", "id": "from_json(text).id"}),
        (
            "search_as_text",
            {},
            {
                "args": {"words": QUERY},
                "hits": "from_json(result.structuredContent.result).results",
            },
        ),
    ],
)
def test_it_finds_the_tool_of_an_mcp_server(tool, options, found):
    tools = mcp_server.search_and_delete, getattr(mcp_server, tool), mcp_server.broken
    with run_mcp(*tools, **options) as server:
        written = init(server.url)["retriever"]
    assert written == written | {"type": "mcp", "tool": tool} | found


def test_it_leaves_an_unclear_tool_or_argument_to_the_user():
    with run_mcp(mcp_server.search_articles, mcp_server.search_by_tenant) as server:
        start = ("init", "--url", server.url, "judgments.csv")
        assert "--tool; the server has search_articles" in command(*start).err
        assert "needs tenant" in command(*start, "--tool", "search_by_tenant").err
        assert {headers["mcp-method"] for _, headers in server.requests} == {b"tools/list"}
        written = init(server.url, "--tool", "search_by_tenant", "--body", '{"tenant": "a"}')
    assert written["retriever"]["args"] == {"tenant": "a", "query": QUERY}
