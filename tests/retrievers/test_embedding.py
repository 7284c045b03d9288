import pytest
from aiohttp import web

from monitor.model.answer import Answer, Outcome
from monitor.model.secrets import Secrets
from monitor.replay import Replayer, Stage
from tests.support.retrieving import MINUTE, answers, embeddings, retriever, serving, unjudged

NUMBERS = embeddings(lambda text: [float(text.split()[-1])])


def by_vector(service, url, **embed):
    return retriever(url=service.url, body={"v": "{{vector}}"}, embed={"url": url, **embed})


def first_number(seen):
    return [int(seen.json["v"][0])]


async def test_each_query_gets_its_own_vector_from_batched_requests():
    queries = [str(n) for n in range(600)]
    own = {"model": "m", "input": "query: {{query}}", "body": {"dimensions": 1}, "batch": 128}
    async with serving(NUMBERS) as model, serving(first_number) as service:
        got = await answers(by_vector(service, f"{model.url}/v1/", **own), queries)
    assert got == {query: Answer((query,)) for query in queries}
    assert [seen.path for seen in model.seen] == ["/v1/embeddings"] * 5
    texts = [f"query: {query}" for query in queries[512:]]
    wanted = {"model": "m", "dimensions": 1, "encoding_format": "float", "input": texts}
    assert model.seen[-1].json == wanted


async def test_a_changed_model_shows_in_the_next_run():
    async with (
        serving(embeddings(lambda _: [1.0]), embeddings(lambda _: [2.0])) as model,
        serving(first_number) as service,
        Replayer([Stage("", by_vector(service, model.url), 10)], Secrets()) as replayer,
    ):
        runs = [await replayer.replay(unjudged("q"), MINUTE) for _ in range(2)]
    assert [run.answers[""]["q"].ids for run in runs] == [("1",), ("2",)]


async def test_a_text_that_is_refused_fails_alone():
    def picky(seen):
        return (
            web.Response(status=400, text="too long")
            if "2" in seen.json["input"]
            else NUMBERS(seen)
        )

    async with serving(picky) as model, serving(first_number) as service:
        got = await answers(by_vector(service, model.url), "123")
    assert [each.ids for each in got.values()] == [("1",), (), ("3",)]
    assert got["2"].reason == "embedding: HTTP 400 Bad Request: too long"


@pytest.mark.parametrize("vector", [b"[]", b"[NaN]", b"[null]", b'"AAAA"', b"null"])
async def test_what_is_no_vector_is_not_searched_with(vector):
    async with serving(b'{"data": [{"embedding": %s}]}' % vector) as model, serving([]) as service:
        got = await answers(by_vector(service, model.url), "1")
    assert (got["1"].outcome, service.seen) == (Outcome.FAILED, [])


async def test_a_default_key_can_be_left_out():
    async with serving(embeddings(lambda _: [1.0])) as model, serving(["a"]) as service:
        embed = {"url": model.url, "model": "voyage-3", "body": {"encoding_format": None}}
        await answers(retriever(url=service.url, body={"v": "{{vector}}"}, embed=embed), ["q"])
    assert model.seen[0].json == {"model": "voyage-3", "input": ["q"]}
