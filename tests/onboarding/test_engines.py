"""`init` on a real Solr and a real Chroma, and on replies written from Qdrant's API reference."""

from pathlib import Path

import pytest
import yaml

from tests.support.commands import command
from tests.support.engines import CHROMA_COLLECTIONS, run_chroma
from tests.support.processes import fetch, fetch_json
from tests.support.search_apis import ARTICLES, TOPICS, search, serve_api, write_judgments


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_judgments(tmp_path)


def init(url, *flags):
    """The retriever that `init` writes, after checking that it finds the judged documents."""
    config = Path("monitor.yaml")
    config.unlink(missing_ok=True)
    done = command("init", "judgments.csv", "--url", url, *flags)
    assert done.status == 0, done.err
    (checked,) = command("check", config, "--json").json["monitors"]
    assert checked["measures"]["ndcg@10"] == 1
    return yaml.safe_load(config.read_text())["monitors"][0]["retriever"]


def refusal(url, *flags):
    done = command("init", "judgments.csv", "--url", url, *flags, "-o", "refused.yaml")
    assert done.status == 2
    return " ".join(done.err.split())


@pytest.mark.xdist_group("solr")
def test_solr_is_recognised_and_searched_in_its_text_fields(solr):
    articles = [{"id": doc, "title": title, "lang": "en"} for doc, title in ARTICLES.items()]
    with solr.collection(articles) as name:
        found = {"type": "solr", "url": solr.url, "collection": name, "title": "title"}
        found["total"] = "response.numFound"
        usual = found | {"params": {"qf": "title"}}
        assert init(f"{solr.url}/{name}") == usual
        assert init(solr.url.removesuffix("/solr"), "--index", name) == usual
        pasted = f"{solr.url}/{name}/select?q=refund&rows=3&indent=true&fq=lang:en&df=title"
        assert init(pasted) == found | {"params": {"fq": "lang:en", "df": "title"}}
        with solr.collection(articles[:1]) as other:
            assert all(part in refusal(f"{solr.url}/#/") for part in ("--index", name, other))


def vector(text, distance=0):
    return [*(float(topic in text) for topic in TOPICS), distance / 100]


@pytest.fixture
def model():
    def embed(call):
        return {"data": [{"embedding": vector(text)} for text in call.body["input"]]}

    with serve_api(embed) as server:
        yield server


def test_chroma_is_recognised_and_its_collection_is_kept_by_name(model):
    flags = ("--embed-url", model.url, "--embed-model", "tiny")
    with run_chroma() as url:
        collection = f"{url}{CHROMA_COLLECTIONS}/"
        collection += fetch_json(url + CHROMA_COLLECTIONS, {"name": "help"})["id"]
        records = {
            "ids": list(ARTICLES),
            "embeddings": [vector(doc, n % 12) for n, doc in enumerate(ARTICLES)],
            "documents": [f"{title}, at some length. " * 8 for title in ARTICLES.values()],
        }
        fetch(f"{collection}/add", records)
        embed = {"url": model.url, "model": "tiny"}
        found = {"type": "chroma", "url": url, "collection": "help", "embed": embed}
        assert init(url, *flags) == found | {"text": "document"}
        assert init(f"{collection}/query", *flags).items() >= found.items()
        assert "Chroma searches by vector" in refusal(url)


def qdrant(vectors):
    def reply(call):
        if call.path == "/":
            return {"title": "qdrant - vector search engine", "version": "1.19.1"}
        if call.path == "/collections":
            return {"result": {"collections": [{"name": "help"}]}, "status": "ok"}
        if call.path == "/collections/help":
            return {"result": {"config": {"params": {"vectors": vectors}}}, "status": "ok"}
        if call.path != "/collections/help/points/query":
            return 404, b""
        if "size" not in vectors and call.body.get("using") not in vectors:
            return 400, {"status": {"error": "Wrong input: Not existing vector name error"}}
        docs = search(TOPICS[call.body["query"].index(1)], call.body["limit"])
        payloads = [{"payload": {"slug": doc}} if call.body["with_payload"] else {} for doc in docs]
        points = [{"id": n, "version": 1, "score": 0.5, **more} for n, more in enumerate(payloads)]
        return {"result": {"points": points}, "status": "ok", "time": 0.001}

    return reply


DENSE = {"size": 9, "distance": "Cosine"}


@pytest.mark.parametrize(
    ("path", "vectors", "flags", "using"),
    [
        ("", DENSE, (), None),
        ("/dashboard#/collections", {"text": DENSE}, (), "text"),
        ("/collections/help/points/query", {"a": DENSE, "b": DENSE}, ('{"using": "b"}',), "b"),
    ],
)
def test_qdrant_is_recognised_with_its_vectors_name(model, path, vectors, flags, using):
    with serve_api(qdrant(vectors)) as server:
        url = server.url.removesuffix("/search")
        written = init(url + path, "--embed-url", model.url, *(f"--body={f}" for f in flags))
    assert written == {
        "type": "qdrant",
        "url": url,
        "collection": "help",
        "embed": {"url": model.url},
        "id": "payload.slug",
        "score": "score",
        **({"body": {"using": using}} if using else {}),
    }


def test_a_choice_of_vectors_is_left_to_the_user(model):
    with serve_api(qdrant({"a": DENSE, "b": DENSE})) as server:
        said = refusal(server.url.removesuffix("/search"), "--embed-url", model.url)
    assert "has the vectors a" in said


def test_the_models_key_stays_out_of_the_config(model, monkeypatch):
    monkeypatch.setenv("MODEL_KEY", "private-key")
    flags = (
        "--embed-url",
        f"{model.url}?v=1",
        "--embed-header",
        "Authorization: Bearer private-key",
    )
    with serve_api(qdrant(DENSE)) as server:
        assert init(server.url.removesuffix("/search"), *flags)["embed"] == {
            "url": f"{model.url}?v=1",
            "headers": {"Authorization": "Bearer ${MODEL_KEY}"},
        }
    assert model.calls[0].headers["Authorization"] == "Bearer private-key"


@pytest.mark.parametrize("flags", [(), ("--type", "http")])
def test_a_model_that_the_request_would_not_use_is_refused(model, flags):
    with serve_api() as server:
        assert "{{vector}}" in refusal(server.url, "--embed-url", model.url, *flags)
