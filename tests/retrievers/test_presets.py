"""A real Meilisearch, and then replies written from each engine's API reference."""

import pytest

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Document, Query
from tests.support.engines import change_meilisearch, run_meilisearch
from tests.support.retrieving import answer, embeddings, replay, retriever, serving, status

ARTICLES = [
    {"id": 1, "title": "Reset your password", "lang": "en"},
    {"id": 2, "title": "Password zurücksetzen", "lang": "de"},
    {"id": 3, "title": "Shipping times", "lang": "en"},
]


@pytest.fixture(scope="module")
def meilisearch():
    with run_meilisearch() as url:
        settings = {"filterableAttributes": ["lang"]}
        change_meilisearch(url, "/indexes/help/settings", settings, "PATCH")
        change_meilisearch(url, "/indexes/help/documents", ARTICLES)
        yield lambda **more: retriever("meilisearch", **{"url": url, "index": "help", **more})


async def test_meilisearch_ranks_and_takes_the_users_parameters(meilisearch):
    assert await answer(meilisearch(), "password") == Answer(("2", "1"))
    assert await answer(meilisearch(), "password", depth=1) == Answer(("2",))
    assert await answer(meilisearch(body={"page": 1}), "password", depth=1) == Answer(("2",))
    assert await answer(meilisearch(), "zzzzz") == Answer()
    filtered = meilisearch(body={"filter": "lang = {{fields.lang}}"}, title="title")
    result = await replay(filtered, [Query("q", "password", {"lang": "en"})])
    assert result.documents == {"1": Document("Reset your password")}


async def test_meilisearch_names_a_missing_index(meilisearch):
    got = await answer(meilisearch(index="absent"))
    assert got == Answer((), Outcome.FAILED, "HTTP 404 Not Found: Index `absent` not found.")


async def exchange(kind, reply, *, embed=False, **settings):
    async with serving(reply) as service, serving(embeddings(lambda _: [0.5, 1.0])) as model:
        vectors = {"embed": {"url": model.url}} if embed else {}
        made = retriever(kind, url=service.url, retries=0, **vectors, **settings)
        return await answer(made, "a: b"), service.seen[0]


def solr(**header):
    docs = [{"id": "a"}, {"id": "b"}]
    return {"responseHeader": {"status": 0, **header}, "response": {"numFound": 2, "docs": docs}}


def vespa(*ids, **more):
    children = [{"id": f"id:shop:item::{i}", "relevance": "-Infinity", "fields": {}} for i in ids]
    root = {"id": "toplevel", "coverage": {"coverage": 100, "full": True}, **more}
    return {"root": root | ({"children": children} if ids else {})}


async def test_meilisearch_takes_a_vector_for_hybrid_search():
    body = {"hybrid": {"embedder": "own", "semanticRatio": 1}}
    reply = {"hits": [{"id": 3}], "processingTimeMs": 2, "semanticHitCount": 1}
    got, seen = await exchange("meilisearch", reply, embed=True, index="help", body=body)
    assert (got, seen.json) == (
        Answer(("3",)),
        {"q": "a: b", "limit": 10, "vector": [0.5, 1], **body},
    )


async def test_vespa_gets_its_query_and_may_omit_an_empty_list():
    body = {"yql": "select * from item where userQuery()"}
    got, seen = await exchange("vespa", vespa("a"), body=body, document={"pattern": "::(.+)"})
    assert (got, seen.path) == (Answer(("a",)), "/search/")
    assert seen.json == {"query": "a: b", "hits": 40, **body}
    assert (await exchange("vespa", vespa()))[0] == Answer()


@pytest.mark.parametrize(("path", "first"), [("id", str(2**64 - 1)), ("payload.sku", "a")])
async def test_qdrant_fetches_the_payload_only_when_it_is_read(path, first):
    points = [{"id": 2**64 - 1, "version": 3, "score": 0.7, "payload": {"sku": "a"}}]
    reply = {"result": {"points": points}, "status": "ok", "time": 0.002}
    own = {"collection": "shop", "id": path, "body": {"using": "dense"}}
    got, seen = await exchange("qdrant", reply, embed=True, **own)
    assert (got, seen.path) == (Answer((first,)), "/collections/shop/points/query")
    wanted = {"query": [0.5, 1.0], "limit": 10, "with_payload": path != "id", "using": "dense"}
    assert seen.json == wanted


@pytest.mark.parametrize("ids", [(), ("a",)])
async def test_pinecone_searches_by_vector(ids):
    reply = {"matches": [{"id": key, "score": 0.9} for key in ids], "namespace": "n"}
    got, seen = await exchange("pinecone", reply, embed=True, namespace="n")
    assert (got, seen.path) == (Answer(ids), "/query")
    assert seen.json == {"vector": [0.5, 1], "topK": 10, "includeMetadata": False, "namespace": "n"}
    assert seen.headers["X-Pinecone-Api-Version"] == "2026-07"


async def test_pinecones_api_version_can_be_set():
    _, seen = await exchange("pinecone", {}, headers={"x-pinecone-api-version": "2027-01"})
    assert seen.headers.getall("X-Pinecone-Api-Version") == ["2027-01"]


async def test_pinecone_searches_by_text():
    reply = {"result": {"hits": [{"_id": "a", "_score": 0.9, "fields": {}}]}}
    got, seen = await exchange("pinecone", reply, body={"query": {"filter": {"x": 1}}})
    assert (got, seen.path) == (Answer(("a",)), "/records/namespaces/__default__/search")
    assert seen.json == {"query": {"inputs": {"text": "a: b"}, "top_k": 10, "filter": {"x": 1}}}


async def test_pinecone_searches_a_document_index():
    score_by = {"type": "text", "fields": ["body"], "query": "{{query}}"}
    reply = {"matches": [{"_id": "a", "_score": 0.9}], "namespace": "n"}
    got, seen = await exchange("pinecone", reply, namespace="n", body={"score_by": [score_by]})
    assert (got, seen.path) == (Answer(("a",)), "/namespaces/n/documents/search")
    assert seen.json == {"top_k": 10, "score_by": [score_by | {"query": "a: b"}]}


NEEDS = {
    "solr": {"collection": "c"},
    "qdrant": {"collection": "c", "embed": True},
    "meilisearch": {"index": "i", "body": {"hybrid": {"embedder": "e", "semanticRatio": 1.0}}},
}
DEGRADED = {"coverage": 70, "full": False, "degraded": {"timeout": True, "match-phase": False}}
TIMED_OUT = [{"code": 12, "summary": "Timed out", "message": "Backend timeout"}]


@pytest.mark.parametrize(
    ("kind", "reply", "outcome", "reason"),
    [
        ("solr", solr(segmentTerminatedEarly=True), "partial", "(segmentTerminatedEarly)"),
        ("solr", {"error": {"msg": "undefined field x", "code": 400}}, "failed", "undefined field"),
        ("vespa", vespa("a", coverage=DEGRADED), "partial", "part of the corpus (timeout)"),
        ("vespa", vespa(coverage={"coverage": 50, "full": False}), "partial", "(coverage)"),
        ("vespa", vespa("a", errors=TIMED_OUT), "partial", "Backend timeout"),
        ("vespa", vespa(errors=TIMED_OUT), "failed", "Backend timeout"),
        ("vespa", status(403, '{"Message": "User is not authorized"}'), "failed", "not authorized"),
        ("vespa", {"status": "up"}, "failed", "has the keys status"),
        ("meilisearch", {"hits": [], "processingTimeMs": 1501}, "partial", "search cutoff"),
        ("meilisearch", {"hits": [{"id": 1}], "semanticHitCount": 0}, "partial", "to keyword"),
        ("qdrant", status(404, '{"status": {"error": "Not found: c"}}'), "failed", "Not found: c"),
        ("qdrant", {"status": {"error": "Service internal error"}}, "failed", "internal error"),
        (
            "pinecone",
            status(429, '{"code": 8, "message": "No read units"}'),
            "failed",
            "read units",
        ),
    ],
)
async def test_an_engines_own_signs_of_trouble_are_known(kind, reply, outcome, reason):
    got, _ = await exchange(kind, reply, **NEEDS.get(kind, {}))
    assert got.outcome == outcome
    assert reason in got.reason
