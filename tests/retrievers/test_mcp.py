import pytest

from monitor.model.answer import Outcome
from monitor.model.measure import FINAL
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient
from monitor.net.settings import HttpSettings
from monitor.replay import Replayer, Stage
from tests.support.mcp_server import broken, run_mcp, search_articles
from tests.support.retrieving import MINUTE, answer, answers, retriever, serving, status, unjudged
from tests.support.search_apis import TOPICS, search, sse

ARGS = {"query": "{{query}}", "limit": "{{k}}"}


def tool(url, name="search_articles", **more):
    return retriever("mcp", url=url, tool=name, **{"args": ARGS, "retries": 0, **more})


def sessions(server):
    return {headers.get("mcp-session-id") for _, headers in server.requests} - {None}


@pytest.mark.parametrize("json_response", [False, True])
@pytest.mark.parametrize("needs_handshake", [False, True])
async def test_a_real_servers_tool_is_called(needs_handshake, json_response):
    options = {"needs_handshake": needs_handshake, "json_response": json_response}
    with run_mcp(search_articles, **options) as server:
        got = await answers(tool(server.url), [*TOPICS, "nothing"], depth=3)
    assert {query: (a.outcome, list(a.ids)) for query, a in got.items()} == {
        query: (Outcome.OK, search(query, 3)) for query in got
    }
    if needs_handshake:
        assert (len(sessions(server)), server.requests[-1][0]) == (1, "DELETE")
    else:
        assert len(server.requests) == len(got)


async def test_a_session_lasts_until_the_server_forgets_it():
    with run_mcp(search_articles, needs_handshake=True) as server:
        async with Replayer([Stage(FINAL, tool(server.url), 3)], Secrets()) as replayer:

            async def ids():
                run = await replayer.replay(unjudged("refund"), MINUTE)
                return list(run.answers[FINAL]["refund"].ids)

            assert await ids() == await ids() == search("refund", 3)
            (session,) = sessions(server)
            async with HttpClient(HttpSettings()) as client:
                await client.request(
                    "DELETE", server.url, headers={"Mcp-Session-Id": session.decode()}
                )
            assert await ids() == search("refund", 3)
            assert len(sessions(server)) == 2


@pytest.mark.parametrize("needs_handshake", [False, True])
async def test_a_tool_that_fails_gives_its_reason(needs_handshake):
    with run_mcp(broken, search_articles, needs_handshake=needs_handshake) as server:
        for settings, reason in [
            (tool(server.url, "broken"), "the index is gone"),
            (tool(server.url, "serch"), "serch"),
            (tool(server.url, args={"q": "{{query}}"}), "query"),
            (tool(server.url + "/x"), "HTTP 404"),
        ]:
            got = await answer(settings)
            assert got.outcome is Outcome.FAILED
            assert reason in got.reason


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (sse({"jsonrpc": "2.0", "method": "notifications/progress"}), "cut short"),
        ({"jsonrpc": "2.0", "result": {"resultType": "input_required"}}, "more input"),
        ({"jsonrpc": "2.0", "error": {"code": -32603, "message": "no index"}}, "no index"),
        ({"result": {"content": []}}, "not JSON-RPC"),
        (status(401), "HTTP 401"),
    ],
)
async def test_a_reply_that_is_no_result_fails(reply, reason):
    async with serving(reply) as service:
        got = await answer(tool(service.url))
    assert (got.outcome, len(service.seen)) == (Outcome.FAILED, 1)
    assert reason in got.reason
