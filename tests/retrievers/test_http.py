import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from monitor.files.text import Unquoted
from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Query
from monitor.net.errors import RequestError
from monitor.retrievers.source import probe
from tests.support.processes import free_port
from tests.support.retrieving import (
    answer,
    answer_to,
    answers,
    plain,
    retriever,
    serving,
    status,
    unjudged,
)

FIELDS = {"tenant": "a/b", "tags": ("x", "y"), "two words": "007"}


async def sent_for(query, path="", **settings):
    async with serving([]) as service:
        assert await answer(retriever(url=service.url + path, **settings), query) == Answer()
    return service.seen[0]


@given(st.text(min_size=1) | st.sampled_from([".", "..", "{{k}}", "a%20b", '"}, "x": "', "a+b &c"]))
async def test_any_text_arrives_as_itself_in_path_parameters_and_body(text):
    seen = await sent_for(
        text,
        "/s/{{query}}/x?in={{ query }}",
        params={"q": "{{query}}"},
        body={"q": "{{query}}", "deep": [{"both": "<{{query}}>"}]},
    )
    assert seen.rel_url.parts == ("/", "s", text, "x")
    assert dict(seen.query) == {"in": text, "q": text}
    assert seen.json == {"q": text, "deep": [{"both": f"<{text}>"}]}


async def test_a_whole_value_keeps_its_type():
    body = {
        "k": "{{k}}",
        "id": "{{query_id}}",
        "tags": "{{fields.tags}}",
        "code": "{{fields.two words}}",
        "text": "top {{k}} of {{fields.tags}}",
        "{{fields.tenant}}": [Unquoted("1.5"), Unquoted("true"), "2", None, "{{k}}"],
    }
    seen = await sent_for(Query("7", "q", FIELDS), body=body)
    assert seen.method == "POST"
    assert seen.json == {
        "k": 10,
        "id": "7",
        "tags": ["x", "y"],
        "code": "007",
        "text": "top 10 of x,y",
        "a/b": [1.5, True, "2", None, 10],
    }


async def test_parameters_repeat_for_lists_and_headers_take_placeholders():
    params = {"fq": ["a", "b"], "tag": "{{fields.tags}}", "v": Unquoted("1.10"), "k": "{{k}}"}
    headers = {"X-Tenant": "{{fields.tenant}}"}
    seen = await sent_for(Query("7", "q", FIELDS), "/café menu", params=params, headers=headers)
    assert (seen.method, seen.headers["X-Tenant"]) == ("GET", "a/b")
    assert seen.raw_path == "/caf%C3%A9%20menu?fq=a&fq=b&tag=x&tag=y&v=1.10&k=10"


async def test_a_field_that_a_query_lacks_is_left_out():
    optional = {"q": "{{query}}", "locale": "{{fields.locale}}"}
    seen = await sent_for("q", params=optional, body=optional)
    assert dict(seen.query) == seen.json == {"q": "q"}


async def test_a_query_that_cannot_be_sent_fails_alone():
    queries = [
        Query("ok", "q", {"t": "a"}),
        Query("lacks", "q"),
        Query("break", "q", {"t": "a\nb"}),
    ]
    async with serving(["d"]) as service:
        got = await answers(plain(service.url, headers={"X-T": "{{fields.t}}"}), queries)
    assert got["ok"] == Answer(("d",))
    assert got["lacks"].reason == "the query has no value for {{fields.t}}"
    assert (got["break"].outcome, len(service.seen)) == (Outcome.FAILED, 1)


@pytest.mark.parametrize(
    ("fail_if", "reply", "outcome", "reason"),
    [
        ("timed_out", {"timed_out": True, "r": ["a"]}, "partial", "`timed_out` is true"),
        ("failed > `0`", {"failed": 1, "r": []}, "partial", "`failed > `0`` is true"),
        ("errors", {"errors": [{"message": "no class"}]}, "failed", "`errors` is set: no class"),
        ("failed", {"failed": 0, "r": ["a"]}, "ok", ""),
        ("errors", {"errors": [], "r": ["a"]}, "ok", ""),
        ("length(n)", {"n": 1, "r": []}, "failed", "`length(n)` met a value of the wrong type"),
    ],
)
async def test_fail_if_keeps_a_reply_from_being_scored(fail_if, reply, outcome, reason):
    got = await answer_to(reply, hits="r", fail_if=fail_if)
    assert (got.outcome, got.reason) == (outcome, reason)


@pytest.mark.parametrize(
    ("signs", "reason"),
    [
        ({"_shards": {"total": 2, "successful": 1, "failed": 1}}, "1 of 2 shards failed"),
        ({"_shards": {"failed": 1}}, "1 of the shards failed"),
        ({"timed_out": True}, "the search timed out in the engine (timed_out)"),
        ({"_shards": {"total": 2, "successful": 2, "failed": 0}, "timed_out": False}, ""),
        ({"_shards": "three", "timed_out": "no"}, ""),
    ],
)
async def test_a_search_engines_partial_answer_is_known_without_being_told(signs, reason):
    got = await answer_to({**signs, "r": ["a"]}, hits="r")
    assert (got.outcome, got.reason) == ("partial" if reason else "ok", reason)


async def test_http_206_is_a_partial_answer():
    got = await answer_to(status(206, '["a"]'))
    assert got == Answer(("a",), Outcome.PARTIAL, "HTTP 206 Partial Content")


@pytest.mark.parametrize("code", [200, 500])
@pytest.mark.parametrize("more", [{}, {"fail_if": "error"}])
async def test_secrets_stay_out_of_reasons(code, more):
    echo = status(code, '{"error": "private-given private-header private-body private-url"}')
    own = {"headers": {"X-K": "private-header"}, "body": {"token": "private-body"}, "retries": 0}
    async with serving(echo) as service:
        settings = plain(f"{service.url}?key=private-url", **own, **more)
        got = await answer(settings, secrets=["private-given"])
    assert got.reason.endswith("*** *** *** ***")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"body": {"q": "{{qeury}}"}}, "is no placeholder"),
        ({"url": "http://{{fields.host}}/"}, "not in its host"),
        ({"body": '{"q": "{{query}}"}'}, "as a mapping"),
        ({"hits": "$.results"}, "not JMESPath"),
        ({"fail_if": "failed > 0"}, "not JMESPath"),
        ({"fail_if": "timed_out == true"}, "between backticks"),
        ({"fail_if": 'status == "error"'}, "single quotes"),
        ({"document": {"pattern": "("}}, "not a regular expression"),
        ({"rate": "0/s"}, "greater than 0"),
    ],
)
def test_a_mistake_in_the_settings_names_its_mend(settings, message):
    with pytest.raises(ValidationError, match=message):
        retriever(**{"url": "http://search.test", **settings})


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"params": {"q": "{{fields.tenat}}"}}, "no query has; their fields are tags, tenant"),
        ({"params": {"k": "{{k}}", "q": "{query}"}}, "the same request"),
        ({"body": {"v": "{{vector}}"}}, "needs `embed`"),
        ({"embed": {"url": "http://embed.test"}}, "its vectors are not sent"),
    ],
)
def test_faults_are_found_without_sending(settings, fault):
    judgments = unjudged(Query("1", "q", FIELDS))
    assert plain("http://search.test/{{fields.tenant}}").check(judgments) == []
    (found,) = plain("http://search.test", **settings).check(judgments)
    assert fault in found


async def test_a_probe_shows_the_reply_without_reading_it():
    async with serving({"anything": [1]}, status(404)) as service:
        assert (await probe(plain(service.url), Query("1", "q"), 3)).data == {"anything": [1]}
        with pytest.raises(RequestError, match="HTTP 404"):
            await probe(plain(service.url), Query("1", "q"))
    assert service.seen[0].query["k"] == "3"


async def test_a_host_that_is_a_secret_is_not_named():
    host = f"127.0.0.1:{free_port()}"
    got = await answer(plain(f"http://{host}", retries=0), secrets=[host])
    assert got.reason == "cannot connect to ***: connection refused"
