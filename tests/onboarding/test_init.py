import json
from pathlib import Path

import pytest
import yaml

from monitor.config.load import load_config
from tests.support.commands import command, process
from tests.support.engines import change_meilisearch, run_meilisearch
from tests.support.processes import free_port
from tests.support.search_apis import ARTICLES, plain_api, search, serve_api, write_judgments

QUERY, K = "{{query}}", "{{k}}"


def strict_api(call):
    """Like a FastAPI service: POST only, with required keys and no others."""
    if call.method != "POST":
        return 405, {"detail": "Method Not Allowed"}
    if call.body.keys() != {"question", "top_k"}:
        return 422, {"detail": [{"msg": "Field required"}]}
    found = enumerate(search(call.body["question"], call.body["top_k"]), 1)
    hits = [{"rank": n, "id": f"row{doc}", "meta": {"doc-no": doc}} for n, doc in found]
    return {"facets": ["a", "b"], "data": {"items": hits}}


def bare_api(call):
    return search(call.params.get("text"), call.params.get("n", 20))


def chunk_api(call):
    if "query" not in call.body:
        return 400, {"error": "no query"}
    docs = search(call.body["query"], 12)
    chunks = [{"chunk_id": f"c{n}{doc[::-1]}", "source": doc} for doc in docs for n in (1, 2)]
    return [{"chunks": chunks[: call.body.get("k", 4)]}]


def suffixed_api(call):
    chunks = [f"{doc}#{n}" for doc in search(call.params.get("q"), 12) for n in (1, 2)]
    return {"ids": chunks[: int(call.params.get("size", 4))]}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_judgments(tmp_path)


def written(path="monitor.yaml"):
    return yaml.safe_load(Path(path).read_text())["monitors"][0]


def checked(path="monitor.yaml"):
    """The scores of a `check` in which every threshold passes."""
    done = command("check", path, "--record", "--json")
    (monitor,) = done.json["monitors"]
    verdicts = [rule["verdict"] for rule in monitor["rules"]]
    assert (done.status, verdicts) == (0, ["pass", "learning", "pass", "pass"])
    return monitor["measures"]


@pytest.mark.parametrize(
    ("api", "found"),
    [
        (
            plain_api,
            {"params": {"q": QUERY, "limit": K}, "hits": "results", "id": "id", "title": "title"},
        ),
        (
            strict_api,
            {"body": {"question": QUERY, "top_k": K}, "hits": "data.items", "id": 'meta."doc-no"'},
        ),
        (bare_api, {"params": {"text": QUERY, "n": K}, "hits": "@", "id": "@"}),
        (
            chunk_api,
            {
                "body": {"query": QUERY, "k": K},
                "hits": "[0].chunks",
                "id": "chunk_id",
                "document": "source",
            },
        ),
        (
            suffixed_api,
            {
                "params": {"q": QUERY, "size": K},
                "hits": "ids",
                "id": "@",
                "document": {"pattern": "^([^#]+)#"},
            },
        ),
    ],
)
def test_init_then_check_needs_no_edit(api, found):
    with serve_api(api) as server:
        done = command("init", "judgments.csv", "--url", server.url)
        assert (done.status, done.err) == (0, "")
        assert written()["retriever"] == {"type": "http", "url": server.url, **found}
        assert checked()["ndcg@10"] == 1
    assert {call.path for call in server.calls} == {"/search"}


def test_it_writes_warnings_under_todays_values_and_tells_the_cost_and_the_next_step():
    with serve_api() as server:
        done = command("init", "judgments.csv", "--url", server.url, "-o", "conf/m.yaml")
        assert command("check", "conf/m.yaml").status == 3
    assert written("conf/m.yaml")["rules"] == [
        {"expect": "precision@3 >= 0.50", "severity": "warning"},
        {"expect": "no_regression(ndcg@10)", "severity": "warning"},
        {"expect": "stays_fresh", "severity": "warning"},
        {"expect": "share(retries > 0) <= 5%", "severity": "warning"},
    ]
    assert f"{(8 + 11) * 24 * 30:,} requests a month" in done.out
    assert "check conf/m.yaml --record" in done.out
    assert "Without --record, check exits 3" in done.out


def test_a_pasted_url_keeps_its_parameters_but_not_its_sample_query():
    def api(call):
        return search(call.params.get("kw"), 10) if call.params.get("v") == "02" else (400, {})

    with serve_api(api) as server:
        command("init", "judgments.csv", "--url", f"{server.url}?v=02&kw=refund")
        assert written()["retriever"]["params"] == {"v": "02", "kw": QUERY}
        assert checked()["ndcg@10"] == 1


@pytest.mark.parametrize("refusal", [None, (403, {}), (500, {})])
def test_a_service_that_takes_a_wrong_request_badly_is_still_found(refusal):
    def api(call):
        if call.method == "GET":
            return refusal
        return search(call.body["text"], 10) if "text" in call.body else None

    with serve_api(api) as server:
        command("init", "judgments.csv", "--url", server.url)
    assert written()["retriever"]["body"] == {"text": QUERY}


def test_a_given_body_is_kept_with_its_types():
    body = {"find": {"words": QUERY, "most": K}, "rerank": True, "tenant": "1e3", "boost": 1.5}
    with serve_api(lambda call: search(*call.body["find"].values())) as server:
        command("init", "judgments.csv", "--url", server.url, "--body", json.dumps(body))
        checked()
    assert server.calls[-1].body | {"find": body["find"]} == body


def test_one_failing_query_leaves_a_config_that_passes():
    with serve_api(lambda c: (400, {}) if "refund" in str(c.params) else plain_api(c)) as server:
        done = command("init", "judgments.csv", "--url", server.url)
        assert "1 of 8 queries failed" in done.out
        checked()


def guarded(call):
    allowed = call.headers.get("Authorization") == "Bearer s3cret-token"
    return plain_api(call) if allowed else (401, {"error": "who are you"})


def test_secrets_become_references(tmp_path, monkeypatch):
    with serve_api(guarded) as server:
        url = f"{server.url}?api_key=s3cret-key"
        header = "Authorization: Bearer s3cret-token"
        done = command("init", "judgments.csv", "--url", url, "--header", header)
        assert "s3cret" not in done.out + done.err + (tmp_path / "monitor.yaml").read_text()
        assert "export SEARCH_TOKEN=" in done.out
        monkeypatch.setenv("SEARCH_TOKEN", "s3cret-token")
        monkeypatch.setenv("SEARCH_API_KEY", "s3cret-key")
        checked()
    assert server.calls[-1].params["api_key"] == "s3cret-key"


@pytest.mark.parametrize("typed", ["s3cret-token", "${MY_TOKEN}"])
def test_a_variable_that_holds_the_secret_already_is_used(monkeypatch, typed):
    monkeypatch.setenv("MY_TOKEN", "s3cret-token")
    with serve_api(guarded) as server:
        header = f"Authorization: Bearer {typed}"
        command("init", "judgments.csv", "--url", server.url, "--header", header)
        assert written()["retriever"]["headers"] == {"Authorization": "Bearer ${MY_TOKEN}"}
        checked()


@pytest.mark.parametrize(
    ("api", "flags", "message"),
    [
        (guarded, [], "HTTP 401 Unauthorized: who are you; give its credential"),
        (guarded, ["--type", "meilisearch"], "give its credential"),
        (lambda _: (404, {}), [], "GET gave: HTTP 404 Not Found. POST gave: HTTP 404"),
        (lambda _: b"<html>", [], "the reply is not JSON"),
        (lambda _: list(ARTICLES), [], "no request brought results that depend on the query"),
        (
            lambda call: [doc.upper() for doc in search(call.params.get("q"))],
            [],
            "It returned 'PASSWORD-0X', 'PASSWORD-1X', 'PASSWORD-2X'; judged ids look like 'pass",
        ),
        (plain_api, ["--body", "{q: {{query}}}"], "--body is not JSON"),
        (plain_api, ["--header", "token"], "--header: write a name, a colon and a value"),
        (plain_api, ["--header", "A: ${RM_UNSET}"], "set the environment variable RM_UNSET"),
        (plain_api, ["--param", "q={{qeury}}"], "{{qeury}} is no placeholder"),
        (plain_api, ["--param", "q={{fields.x}}"], "names a field that no query has"),
        (plain_api, ["--type", "sql"], "--type takes http, opensearch"),
        (plain_api, ["--index", "docs"], "name the engine with --type"),
    ],
)
def test_what_cannot_work_exits_2_with_the_cause_and_writes_nothing(tmp_path, api, flags, message):
    with serve_api(api) as server:
        done = command("init", "judgments.csv", "--url", server.url, *flags)
    assert done.status == 2
    assert message in done.err
    assert not (tmp_path / "monitor.yaml").exists()


def test_a_dead_service_is_named():
    done = command("init", "judgments.csv", "--url", f"127.0.0.1:{free_port()}")
    assert done.status == 2
    assert "cannot connect to 127.0.0.1" in done.err


def test_it_never_overwrites(tmp_path):
    (tmp_path / "monitor.yaml").write_text("mine")
    with serve_api() as server:
        done = command("init", "judgments.csv", "--url", server.url)
    assert (done.status, server.calls) == (2, [])
    assert (tmp_path / "monitor.yaml").read_text() == "mine"


@pytest.mark.xdist_group("opensearch")
@pytest.mark.parametrize(
    "typed",
    [
        "--url {server} --type opensearch --index {index}",
        "--url {server}/{index}/_search",
        "--url {server}/{index}",
    ],
)
def test_opensearch_with_nfcorpus_needs_no_edit(data, opensearch_url, nfcorpus_index, typed):
    flags = typed.format(server=opensearch_url, index=nfcorpus_index).split()
    done = process("init", data / "nfcorpus", *flags)
    assert done.status == 0, done.err
    assert written()["retriever"] == {
        "type": "opensearch",
        "url": opensearch_url,
        "index": nfcorpus_index,
        "body": {"query": {"multi_match": {"query": QUERY, "fields": ["contents", "title"]}}},
        "title": "_source.title",
        "text": "_source.contents",
        "score": "_score",
        "total": "hits.total.value",
    }
    assert checked()["ndcg@10"] > 0.3


def test_meilisearch_needs_no_edit():
    articles = [
        {"n": n, "slug": doc, "name": title} for n, (doc, title) in enumerate(ARTICLES.items())
    ]
    with run_meilisearch() as url:
        change_meilisearch(url, "/indexes/help/documents?primaryKey=n", articles)
        change_meilisearch(url, "/indexes/help/settings", {"stopWords": ["help", "with"]}, "PATCH")
        for n, typed in enumerate([url, f"{url}/indexes/help/search"]):
            done = command("init", "judgments.csv", "--url", typed, "-o", f"{n}.yaml")
            assert done.status == 0, done.err
            found = {
                "type": "meilisearch",
                "url": url,
                "index": "help",
                "total": "estimatedTotalHits",
            }
            assert written(f"{n}.yaml")["retriever"] == found | {"id": "slug", "title": "name"}
            assert checked(f"{n}.yaml")["ndcg@10"] == 1


def solr_api(call):
    if call.path != "/solr/help/select":
        return 404, {}
    docs = search(call.params.get("q"), call.params["rows"])
    return {"response": {"docs": [{"id": doc, "title": [ARTICLES[doc]]} for doc in docs]}}


def test_a_pasted_solr_url_gives_its_collection():
    with serve_api(solr_api) as server:
        url = server.url.replace("/search", "/solr")
        command("init", "judgments.csv", "--url", f"{url}/help/select", "--type", "Solr")
        assert written()["retriever"] == {
            "type": "solr",
            "url": url,
            "collection": "help",
            "title": "title",
        }
        assert checked()["ndcg@10"] == 1


def test_qrels_keep_their_queries_file_and_relevance_level(tmp_path):
    (tmp_path / "qrels").write_text("7 0 refund-0x 2\n7 0 refund-1x 1\n8 0 login-0x 2\n")
    (tmp_path / "topics.tsv").write_text("7\trefund\n8\tlogin\n")
    with serve_api() as server:
        flags = "--queries", "topics.tsv", "--relevant-from", 2
        command("init", "qrels", "--url", server.url, *flags)
        assert checked()["precision@3"] == pytest.approx(1 / 3)
    assert written()["judgments"] == {"path": "qrels", "queries": "topics.tsv", "relevant_from": 2}


def test_each_config_gets_its_own_id_and_a_retention():
    Path("other").mkdir()
    with serve_api(plain_api) as api:
        for output in ("monitor.yaml", "other/monitor.yaml"):
            done = command("init", "judgments.csv", "--url", api.url, "-o", output)
            assert done.status == 0, done.err
    one, other = (load_config(Path(name, "monitor.yaml")) for name in (".", "other"))
    assert len({one.id, other.id, "monitor.yaml"}) == 3
    assert one.retention.days == 90
