"""The examples of retrievers in the docs, read as a config is."""

import re
from urllib.parse import urlsplit

import pytest

from monitor.files.yaml_file import load_yaml
from monitor.model.answer import Answer, Outcome
from monitor.retrievers.kinds import RETRIEVERS
from tests.support.clouds import refuse_other_hosts
from tests.support.processes import PROJECT
from tests.support.retrieving import answer, answer_to, embeddings, retriever, serving, unjudged

PAGE = (PROJECT / "docs" / "retrievers.md").read_text()
RECIPES = re.findall(r"```yaml\n(.*?)```", (PROJECT / "docs" / "recipes.md").read_text(), re.S)
EXAMPLES = [*re.findall(r"```yaml\n(retriever:.*?)```", PAGE, re.S), *RECIPES]


@pytest.fixture
def load(tmp_path):
    def read(text):
        (tmp_path / "example.yaml").write_text(text)
        return load_yaml(tmp_path / "example.yaml").data

    return read


@pytest.fixture
def ask(load, monkeypatch):
    """Runs a recipe against a reply on loopback, and gives the answer and the request."""
    refuse_other_hosts(monkeypatch)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "KEY")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    recipes = load("".join(RECIPES))

    async def run(name, reply, **more):
        async with serving(reply) as service, serving(embeddings(lambda _: [0.5])) as model:
            own = {"url": service.url + urlsplit(recipes[name]["url"]).path, **more}
            own |= {"embed": {"url": model.url}} if "embed" in recipes[name] else {}
            settings = recipes[name] | own
            return await answer(retriever(settings["type"], **settings)), service.seen[-1]

    return run


def test_every_type_is_documented():
    assert [name for name in RETRIEVERS if f"`{name}`" not in PAGE] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: text.split()[2])
def test_every_example_is_valid(example, load, tmp_path):
    (tmp_path / "search.py").touch()
    for settings in load(example).values():
        assert retriever(settings["type"], beside=tmp_path, **settings).check(unjudged("q")) == []


@pytest.mark.parametrize(
    ("name", "reply", "trouble"),
    [
        ("typesense", {"hits": [{"document": {"id": "a"}}]}, {"search_cutoff": True}),
        (
            "weaviate",
            {"results": [{"id": "7f3", "properties": {"slug": "a"}}]},
            {"error": [{"message": "x"}]},
        ),
        (
            "algolia",
            {"hits": [{"objectID": "a"}], "exhaustive": {"typo": False}},
            {"exhaustive": {"rulesMatch": False}},
        ),
        ("azure", {"value": [{"id": "a"}]}, {"@search.semanticPartialResponseReason": "transient"}),
    ],
)
async def test_a_recipe_reads_its_services_reply(name, reply, trouble, ask):
    assert (await ask(name, reply))[0] == Answer(("a",))
    expected = Outcome.FAILED if "error" in trouble else Outcome.PARTIAL
    assert (await ask(name, reply | trouble))[0].outcome is expected


@pytest.mark.parametrize("success", [0, 200])
async def test_milvus_tells_an_error_by_its_code(ask, success):
    got, seen = await ask("milvus", {"code": success, "data": [{"id": 2**62 + 1, "distance": 1}]})
    assert (got, seen.json["data"]) == (Answer((str(2**62 + 1),)), [[0.5]])
    got, _ = await ask("milvus", {"code": 100, "message": "collection not found"})
    assert got.outcome is Outcome.FAILED
    assert got.reason.endswith("collection not found")


async def test_amazon_opensearch_is_signed_for_its_own_service(ask):
    def found(shards, *ids):
        hits = {"hits": [{"_id": key} for key in ids]}
        return {"_shards": {"total": shards, "successful": shards, "failed": 0}, "hits": hits}

    got, seen = await ask("amazon-opensearch", {"responses": [found(5, "a")]})
    assert (got, "/es/" in seen.headers["Authorization"]) == (Answer(("a",)), True)
    for ids in [("a",), ()]:
        got, seen = await ask("amazon-opensearch-serverless", found(0, *ids))
        assert (got, "/aoss/" in seen.headers["Authorization"]) == (Answer(ids), True)


@pytest.mark.parametrize(
    ("name", "search"), [("bedrock", "vector"), ("bedrock-managed", "managed")]
)
async def test_bedrocks_recipes_fit_the_api_model_that_botocore_ships(ask, name, search):
    pytest.importorskip("botocore", minversion="1.45")  # older ones lack managed knowledge bases
    from botocore.session import Session
    from botocore.validate import validate_parameters

    service = Session().get_service_model("bedrock-agent-runtime")
    retrieve = service.operation_model("Retrieve")
    location = {"type": "S3", "s3Location": {"uri": "s3://kb/a.pdf"}}
    reply = {"retrievalResults": [{"content": {"text": "words"}, "location": location}] * 100}
    validate_parameters(reply, retrieve.output_shape)

    got, seen = await ask(f"{name}-knowledge-base", reply)
    assert got.ids == ("s3://kb/a.pdf",)
    validate_parameters(seen.json | {"knowledgeBaseId": "KB12345678"}, retrieve.input_shape)
    assert seen.path == retrieve.http["requestUri"].format(knowledgeBaseId="KB12345678")
    assert f"/{service.signing_name}/aws4_request" in seen.headers["Authorization"]
    # botocore does not check the model's maximum.
    assert (
        seen.json["retrievalConfiguration"][f"{search}SearchConfiguration"]["numberOfResults"]
        == 100
    )
    blocked = {"retrievalResults": [], "guardrailAction": "INTERVENED"}
    assert (await ask(f"{name}-knowledge-base", blocked))[0].outcome is Outcome.PARTIAL


@pytest.mark.parametrize("ids", [("a",), ()])
async def test_vertex_ai_search_leaves_out_an_empty_list(ask, ids):
    results = {"results": [{"id": key, "document": {"id": key}} for key in ids]} if ids else {}
    got, seen = await ask("vertex-ai-search", {"attributionToken": "t", **results}, auth=None)
    assert (got, seen.json) == (Answer(ids), {"query": "q", "pageSize": 10})
    assert seen.raw_path.endswith("/servingConfigs/default_search:search")


@pytest.mark.parametrize(("depth", "outcome"), [(25, Outcome.OK), (50, Outcome.PARTIAL)])
async def test_a_page_that_vertex_ai_search_has_capped_is_not_scored(depth, outcome):
    reply = {"results": [{"id": str(n)} for n in range(25)], "nextPageToken": "t"}
    assert (await answer_to(reply, hits="results", depth=depth)).outcome is outcome


TEXT = "Refunds take five days"


@pytest.mark.parametrize(
    ("name", "reply", "doc", "sent"),
    [
        (
            "open-webui",
            {"documents": [[TEXT]], "metadatas": [[{"source": "a.md"}]], "distances": [[0.7]]},
            None,
            {"query": "q", "k": 10},
        ),
        (
            "dify",
            {"records": [{"score": 0.7, "segment": {"id": "a", "content": TEXT}}]},
            "a",
            {"query": "q"},
        ),
        (
            "ragflow",
            {"code": 0, "data": {"chunks": [{"id": "a", "content": TEXT, "similarity": 0.7}]}},
            "a",
            {"question": "q", "page_size": 10},
        ),
        ("onyx", {"results": [{"title": "Refunds", "content": TEXT}]}, None, {"query": "q"}),
        (
            "anythingllm",
            {"results": [{"id": "a", "text": TEXT, "metadata": {"title": "a.md"}, "score": 0.7}]},
            "a",
            {"query": "q", "topN": 10},
        ),
        (
            "openai-vector-store",
            {"data": [{"filename": "a.md", "score": 0.7, "content": [{"text": TEXT}]}]},
            "a.md",
            {"query": "q", "max_num_results": 40},
        ),
    ],
)
async def test_a_rag_servers_recipe_reads_its_reply(ask, name, reply, doc, sent):
    got, seen = await ask(name, reply)
    assert (got.outcome, got.texts) == (Outcome.OK, (TEXT,))
    assert doc in (None, *got.ids)
    assert sent.items() <= seen.json.items()


async def test_ragflow_tells_an_error_by_its_code(ask):
    got, _ = await ask("ragflow", {"code": 102, "message": "You do not own the dataset"})
    assert got.outcome is Outcome.FAILED
    assert got.reason.endswith("You do not own the dataset")
