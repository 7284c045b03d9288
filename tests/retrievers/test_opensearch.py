import uuid

import pytest

from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Document, Query
from monitor.retrievers.source import probe
from monitor.scoring.evaluator import Evaluator
from tests.support.opensearch import FIELD
from tests.support.processes import fetch, fetch_json
from tests.support.retrieving import answer, answers, replay, retriever, serving, status

pytestmark = pytest.mark.xdist_group("opensearch")

MATCH = {"query": {"match": {FIELD: "{{query}}"}}}
BIG = 2**70 + 1


def search(url, index, **settings):
    return retriever("opensearch", url=url, index=index, **{"body": MATCH, **settings})


@pytest.fixture
def make_index(opensearch_url):
    prefix = uuid.uuid4().hex[:6]

    def make(name, documents, **settings):
        url = f"{opensearch_url}/{prefix}-{name}"
        definition = {"settings": {"number_of_replicas": 0, **settings}}
        fetch(f"{url}?wait_for_active_shards=0", definition, method="PUT")
        for key, document in documents.items():
            fetch(f"{url}/_doc/{key}?refresh=true", document, method="PUT")
        return f"{prefix}-{name}"

    yield make
    fetch(f"{opensearch_url}/{prefix}-*", method="DELETE")


async def test_nfcorpus_gets_its_known_scores(opensearch_url, nfcorpus_index, data):
    judgments = load_judgments([JudgmentSource(path=data / "nfcorpus")]).judgments
    got = await answers(search(opensearch_url, nfcorpus_index), judgments.queries)
    assert {each.outcome for each in got.values()} == {Outcome.OK}
    known = {"ndcg@10": 0.3217, "precision@3": 0.3612, "recall@10": 0.1541, "mrr@10": 0.5232}
    rankings = {query: list(each.ids) for query, each in got.items()}
    scores = Evaluator(judgments.grades, list(known)).evaluate(rankings)
    assert dict(scores.mean) == pytest.approx(known, abs=5e-5)


async def test_ids_and_titles_are_those_of_a_plain_search(opensearch_url, nfcorpus_index):
    body = {"query": {"match": {FIELD: "vitamin"}}, "size": 25}
    hits = fetch_json(f"{opensearch_url}/{nfcorpus_index}/_search", body)["hits"]["hits"]
    params = {"preference": "fixed", "search_type": "dfs_query_then_fetch"}
    settings = search(opensearch_url, nfcorpus_index, title="_source.title", params=params)
    result = await replay(settings, ["vitamin", "zzzzqqq"], depth=25)
    assert result.answers[""] == {
        "vitamin": Answer(tuple(hit["_id"] for hit in hits)),
        "zzzzqqq": Answer(),
    }
    assert result.documents == {hit["_id"]: Document(hit["_source"]["title"]) for hit in hits}
    assert (result.latencies[""] >= 0).all()


async def test_a_probe_gets_whole_hits(opensearch_url, nfcorpus_index):
    reply = await probe(search(opensearch_url, nfcorpus_index), Query("1", "vitamin"))
    assert set(reply.data["hits"]["hits"][0]["_source"]) == {"title", FIELD}


async def test_a_shard_that_fails_makes_a_partial_answer(opensearch_url, make_index):
    sound = make_index("sound", {"a": {FIELD: "apple"}})
    broken = make_index("broken", {"b": {FIELD: 1}})
    got = await answer(search(opensearch_url, f"{sound},{broken}"), "apple")
    assert (got.ids, got.outcome) == (("a",), Outcome.PARTIAL)
    assert got.reason.startswith("1 of 2 shards failed: failed to create query")


async def test_a_shard_that_has_no_node_makes_a_partial_answer(opensearch_url, make_index):
    nowhere = {"routing.allocation.require._name": "no-such-node"}
    indexes = [make_index("sound", {"a": {FIELD: "apple"}}), make_index("lost", {}, **nowhere)]
    got = await answer(search(opensearch_url, ",".join(indexes)), "apple")
    assert got.outcome is Outcome.PARTIAL
    assert got.reason.startswith("1 of 2 shards failed")


@pytest.mark.parametrize(
    ("index", "reason"),
    [
        ("absent", "HTTP 404 Not Found: no such index [absent]"),
        ("absent-*", "no index matches absent-*"),
    ],
)
async def test_a_missing_index_is_no_empty_ranking(opensearch_url, index, reason):
    got = await answers(search(opensearch_url, index), ["a", "b"])
    assert set(got.values()) == {Answer((), Outcome.FAILED, reason)}


async def test_a_query_that_sinks_its_batch_fails_alone(opensearch_url, make_index):
    index = make_index("one", {"a": {FIELD: "apple"}})
    body = {"query": {"match": {FIELD: {"query": "{{query}}", "operator": "{{fields.op}}"}}}}
    queries = [Query(op, "apple", {"op": op}) for op in ("and", "nonsense", "or")]
    settings = search(opensearch_url, index, body=body, retries=0)
    got = await answers(settings, queries)
    assert [each.outcome for each in got.values()] == ["ok", "failed", "ok"]


async def test_a_search_pipeline_is_applied(opensearch_url, make_index):
    index = make_index("piped", {"a": {FIELD: "apple"}, "b": {FIELD: "apple pie"}})
    pipeline = f"{opensearch_url}/_search/pipeline/{index}"
    only_pies = {"filter_query": {"query": {"match": {FIELD: "pie"}}}}
    fetch(pipeline, {"request_processors": [only_pies]}, method="PUT")
    got = await answer(search(opensearch_url, index, params={"search_pipeline": index}), "apple")
    fetch(pipeline, method="DELETE")
    assert got == Answer(("b",))


async def test_each_query_may_name_its_index_and_ids_may_come_from_the_source(
    opensearch_url, make_index
):
    indexes = [make_index(name, {"x": {FIELD: "apple", "sku": name}}) for name in "ab"]
    queries = [Query(index[-1], "apple", {"index": index}) for index in indexes]
    got = await answers(search(opensearch_url, "{{fields.index}}", id="_source.sku"), queries)
    assert got == {"a": Answer(("a",)), "b": Answer(("b",))}


def entry(*ids, **more):
    shards = {"total": 2, "successful": 2, "skipped": 0, "failed": 0}
    hits = {"hits": [{"_id": key} for key in ids]}
    return {"took": 7, "timed_out": False, "_shards": shards, "hits": hits, "status": 200} | more


@pytest.mark.parametrize(
    ("more", "reason"),
    [
        ({"timed_out": True}, "timed_out"),
        ({"terminated_early": True}, "terminated_early"),
        ({"_shards": {"total": 2, "successful": 1, "failed": 0}}, "1 of 2 shards failed"),
        ({"_clusters": {"total": 2, "successful": 1, "skipped": 1}}, "a remote cluster"),
    ],
)
async def test_elasticsearchs_signs_of_a_partial_answer(more, reason):
    async with serving({"responses": [entry("a", **more)]}) as service:
        got = await answer(retriever("elasticsearch", url=service.url, index="i", body=MATCH))
    assert got.outcome is Outcome.PARTIAL
    assert reason in got.reason


async def test_batches_ask_for_ids_only_and_take_latency_from_the_engine():
    async with serving(
        lambda seen: {"responses": [entry("a")] * (seen.body.count(b"\n") // 2)}
    ) as service:
        result = await replay(search(service.url, "i", batch=2), "abc")
    assert sorted(seen.body.count(b'"_source":false') for seen in service.seen) == [1, 2]
    assert result.latencies[""].tolist() == [0.007] * 3


async def test_only_the_rejected_search_of_a_batch_is_sent_again():
    rejected = {"error": {"type": "rejected_execution_exception"}, "status": 429}
    async with serving(
        {"responses": [entry("a"), rejected]}, {"responses": [entry("b")]}
    ) as service:
        got = await answers(search(service.url, "i"), "ab")
    assert got == {"a": Answer(("a",)), "b": Answer(("b",))}


@pytest.mark.parametrize(("reply", "requests"), [({"responses": []}, 3), (status(401), 1)])
async def test_a_batch_that_is_short_or_refused_fails(reply, requests):
    async with serving(reply) as service:
        got = await answers(search(service.url, "i"), "ab")
    assert [each.outcome for each in got.values()] == [Outcome.FAILED] * 2
    assert len(service.seen) == requests


async def test_a_long_numeric_id_in_a_batch_keeps_every_digit():
    hit = b'{"_shards": {"total": 1}, "hits": {"hits": [{"_source": {"sku": %d}}]}}'
    async with serving(b'{"responses": [%s, %s]}' % (hit % 1, hit % BIG)) as service:
        got = await answers(search(service.url, "i", id="_source.sku"), "ab")
    assert got == {"a": Answer(("1",)), "b": Answer((str(BIG),))}


async def test_a_cluster_that_is_down_is_not_asked_again_for_each_query():
    async with serving(status(503)) as service:
        got = await answers(
            search(service.url, "i", retries=1, concurrency=4), map(str, range(500))
        )
    assert {each.reason for each in got.values()} == {"HTTP 503 Service Unavailable"}
    assert len(service.seen) < 50
