"""The `solr` preset against a real Solr."""

import pytest

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Query
from tests.support.retrieving import answer, embeddings, retriever, serving

pytestmark = pytest.mark.xdist_group("solr")

DIMENSIONS = 768


def vector(towards):
    """Written out, it is longer than the URLs that Solr takes."""
    return [1.0 if n == towards else 0.0123456789 for n in range(DIMENSIONS)]


@pytest.fixture(scope="module")
def collection(solr):
    articles = [
        {"id": "a", "title": "Reset your password", "lang": "en", "vector": vector(0)},
        {"id": "b", "title": "Password zurücksetzen", "lang": "de", "vector": vector(1)},
        {"id": "c", "title": "Shipping times", "lang": "en", "vector": vector(2)},
    ]
    with solr.collection(articles, dimensions=DIMENSIONS) as name:
        yield name


@pytest.fixture
def search(solr, collection):
    def settings(params=None, **more):
        own = {"collection": collection, "params": {"qf": "title", **(params or {})}, **more}
        return retriever("solr", url=solr.url, retries=0, **own)

    return settings


async def test_it_ranks_plain_words_with_the_users_filters(search):
    assert await answer(search(), "password") == Answer(("b", "a"))
    assert await answer(search(), "password", depth=1) == Answer(("b",))
    assert await answer(search(), 'shipping: "times (') == Answer(("c",))
    assert await answer(search(), "zzzzz") == Answer()
    filtered = search({"fq": ["lang:{{fields.lang}}", "id:*"]})
    assert await answer(filtered, Query("q", "password", {"lang": "en"})) == Answer(("a",))


async def test_a_query_too_long_for_a_url_keeps_its_letters(search):
    assert await answer(search(), "zurücksetzen" + " 検索" * 400) == Answer(("b",))


@pytest.mark.parametrize(("body", "first"), [({}, "b"), ({"filter": ["lang:en", "-id:a"]}, "c")])
async def test_a_vector_query_is_not_limited_by_the_urls_length(search, body, first):
    async with serving(embeddings(lambda _: vector(1))) as model:
        knn = {"q": "{!knn f=vector topK={{k}}}{{vector}}"}
        got = await answer(search(knn, body=body, embed={"url": model.url}), depth=1)
    assert got == Answer((first,))


async def test_a_lost_shard_or_a_time_limit_makes_an_answer_partial(solr, collection, search):
    shards = {"shards": f"{solr.url}/{collection},{solr.url}/lost", "shards.tolerant": "true"}
    reason = "Solr answered in part (partialResults)"
    assert await answer(search(shards), "shipping") == Answer(("c",), Outcome.PARTIAL, reason)
    assert await answer(search({"timeAllowed": "0"}), "times") == Answer(
        (), Outcome.PARTIAL, reason
    )


async def test_an_error_is_told_in_solrs_words(search):
    unsortable = await answer(search({"sort": "vector asc"}))
    assert unsortable.outcome is Outcome.FAILED
    assert "Dense Vector" in unsortable.reason
    assert (await answer(search(collection="absent"))).reason == "HTTP 404 Not Found"
