"""`init` with no judged ids to go by: queries, logs, passages, and files that are ambiguous."""

import json
import uuid
from pathlib import Path

import pytest
import yaml

from tests.support.commands import command
from tests.support.search_apis import ARTICLES, TOPICS, plain_api, search, serve_api

QUERIES = [f"help with {topic}" for topic in TOPICS]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("queries.txt").write_text("\n".join(QUERIES))


def text_of(doc):
    topic, number = doc.removesuffix("x").split("-")
    return " ".join(f"{word}{topic}{'z' * int(number)}" for word in "abcdefghijkl") + "."


def found(call):
    return search(call.params.get("q"), call.params.get("limit", 5))


def text_api(call):
    return {"results": [{"id": doc, "text": text_of(doc)} for doc in found(call)]}


def init(server, *arguments):
    done = command("init", *arguments, "--url", server.url)
    assert done.status == 0, done.err
    return done.out, yaml.safe_load(Path("monitor.yaml").read_text())["monitors"][0]


def expectations(monitor):
    return [rule["expect"] if isinstance(rule, dict) else rule for rule in monitor["rules"]]


def verdicts():
    done = command("check", "monitor.yaml", "--record", "--json")
    return [rule["verdict"] for rule in done.json["monitors"][0]["rules"]]


def test_a_list_of_queries_gives_rules_that_catch_empty_answers_and_missing_text():
    with serve_api(text_api) as server:
        out, monitor = init(server, "queries.txt")
        assert monitor["judgments"] == "queries.txt"
        assert expectations(monitor) == [
            "share(results@10 < 1) <= 15%",
            "words@10 >= 60",
            "no_regression",
            "stays_fresh",
            "share(retries > 0) <= 5%",
        ]
        assert "not whether they are good" in out
        assert set(verdicts()) == {"pass", "learning"}
        server.api = lambda call: {"results": [{"id": doc, "text": "x"} for doc in found(call)]}
        assert verdicts()[:2] == ["pass", "breach"]
        server.api = lambda _: {"results": []}
        assert verdicts()[0] == "breach"


@pytest.mark.parametrize(
    ("reply", "paths"),
    [
        (lambda docs: docs, {"hits": "@", "id": "@"}),
        (
            lambda docs: {
                "tokens": [doc[:4] for doc in docs * 2],
                "facets": [{"id": doc[::-1]} for doc in docs],
                "items": [{"rank": n, "slug": d, "name": ARTICLES[d]} for n, d in enumerate(docs)],
            },
            {"hits": "items", "id": "slug", "title": "name"},
        ),
        (
            lambda docs: {"data": [{"id": uuid.uuid4().hex, "doc": {"sku": doc}} for doc in docs]},
            {"hits": "data", "id": "doc.sku"},
        ),
        (
            lambda docs: {"hits": [{"brand_id": doc[:3], "product_id": doc} for doc in docs]},
            {"hits": "hits", "id": "product_id"},
        ),
        (
            lambda docs: {"sources": [{"score": 0.5, "chunk": text_of(doc)} for doc in docs]},
            {"hits": "sources", "text": "chunk", "score": "score"},
        ),
    ],
)
def test_the_hits_are_found_with_no_judged_id(reply, paths):
    with serve_api(lambda call: reply(found(call))) as server:
        _, monitor = init(server, "queries.txt")
        assert verdicts()[0] == "pass"
    request = {"type": "http", "url": server.url, "params": {"q": "{{query}}", "limit": "{{k}}"}}
    assert monitor["retriever"] == request | paths


def test_two_configs_in_one_folder_both_record():
    with serve_api() as one, serve_api() as other:
        init(one, "queries.txt")
        init(other, "queries.txt", "-o", "staging.yaml")
        for config in "monitor.yaml", "staging.yaml":
            assert command("check", config, "--record").status == 0


def test_documents_are_not_taken_for_queries():
    documents = ({"_id": doc, "title": doc, "text": text_of(doc) * 9} for doc in ARTICLES)
    Path("corpus.jsonl").write_text("\n".join(map(json.dumps, documents)))
    with serve_api() as server:
        done = command("init", "corpus.jsonl", "--url", server.url)
    assert (done.status, server.calls) == (2, [])
    assert "--documents" in done.err


def test_a_service_that_ignores_the_query_is_refused():
    with serve_api(lambda _: [{"id": doc} for doc in ARTICLES]) as server:
        done = command("init", "queries.txt", "--url", server.url)
    assert done.status == 2
    assert "no request brought results that depend on the query" in done.err


def test_stages_are_found_with_no_judged_id():
    def api(call):
        docs = search(call.params.get("q"), 12)
        return {"reranked": docs[:5], "related": docs[5:], "candidates": docs[::-1]}

    with serve_api(api) as server:
        _, monitor = init(server, "queries.txt")
        assert set(verdicts()) == {"pass", "learning"}
    assert list(monitor["stages"]) == ["candidates", "reranked"]


def test_a_log_is_sampled_into_a_file_beside_the_config():
    searches = [*QUERIES * 3, "seen once", "jo@example.com", "jo@example.com"]
    rows = (f"2030-01-01,u{n},{query},5\n" for n, query in enumerate(searches))
    Path("log.csv").write_text("timestamp,user_id,query,num_results\n" + "".join(rows))
    with serve_api() as server:
        out, monitor = init(server, "log.csv")
        assert set(verdicts()) == {"pass", "learning"}
    assert monitor["judgments"] == "monitor-queries.csv"
    assert "8 of 10 queries" in out
    assert "example.com" not in Path("monitor-queries.csv").read_text()


@pytest.mark.parametrize(("prefix", "graded"), [("", True), ("old-", False)])
def test_clicks_give_grades_if_their_ids_are_the_services(prefix, graded):
    rows = (
        f"{query},{prefix}{doc},{position},{int(position == 1)}\n"
        for query in QUERIES * 10
        for position, doc in enumerate(search(query), 1)
    )
    Path("log.csv").write_text("query,doc_id,position,clicked\n" + "".join(rows))
    with serve_api() as server:
        out, monitor = init(server, "log.csv")
        assert set(verdicts()) == {"pass", "learning"}
    assert ("ndcg@10" in monitor["measures"], "clicks gave no grades" in out) == (
        graded,
        not graded,
    )


def write_passages(**more):
    golden = [
        {"question": query, "reference_contexts": [text_of(search(query)[1])], **more}
        for query in QUERIES
    ]
    Path("golden.json").write_text(json.dumps(golden))
    return "golden.json"


@pytest.mark.parametrize(
    ("hit", "paths"),
    [
        (
            lambda doc: {"node": {"node_id": doc, "blob": text_of(doc)}, "text": f"On {doc} " * 9},
            {"id": "node.node_id", "text": "node.blob"},
        ),
        (text_of, {"text": "@"}),
    ],
)
def test_passages_find_the_hits_and_their_text(hit, paths):
    with serve_api(lambda call: {"answer": "Yes.", "found": list(map(hit, found(call)))}) as server:
        _, monitor = init(server, write_passages())
        assert set(verdicts()) == {"pass", "learning"}
    assert monitor["retriever"].items() >= (paths | {"hits": "found"}).items()
    guards = ["coverage@5 >= 0.50", "no_regression(ndcg@10)", "no_regression(coverage@5)"]
    assert expectations(monitor)[:3] == guards


def test_passages_are_used_alone_where_the_ids_are_of_an_earlier_index():
    with serve_api(text_api) as server:
        _, monitor = init(server, write_passages(relevant=["gone"]))
        assert set(verdicts()) == {"pass", "learning"}
    assert monitor["judgments"]["match"] == "text"


def test_results_that_hold_no_passage_are_refused():
    with serve_api(plain_api) as server:
        done = command("init", write_passages(), "--url", server.url)
    assert done.status == 2
    assert "hold none of the expected passages" in done.err


def test_a_sources_settings_are_taken_and_written():
    rows = (f"{query} é;{search(query)[0]};Přesně\n" for query in QUERIES)
    Path("g.csv").write_text("Dotaz;Článek;Shoda\n" + "".join(rows), encoding="cp1250")
    flags = "--columns", "query=Dotaz,doc=Článek,grade=Shoda", "--grades", "{Přesně: 2}"
    with serve_api() as server:
        _, monitor = init(server, "g.csv", *flags, "--encoding", "cp1250")
        assert set(verdicts()) == {"pass", "learning"}
    assert monitor["judgments"] == {
        "path": "g.csv",
        "columns": {"query": "Dotaz", "doc": "Článek", "grade": "Shoda"}
        | dict.fromkeys(("id", "passage", "contains"), ""),
        "grades": {"Přesně": 2},
        "encoding": "cp1250",
    }


def test_a_column_that_is_added_later_does_not_change_how_the_file_is_read():
    def write(header, more):
        rows = (f"{query},{search(query)[0]}{more}\n" for query in QUERIES)
        Path("g.csv").write_text(header + "".join(rows))

    write("question,expected_file\n", "")
    with serve_api() as server:
        init(server, "g.csv")
        write("question,expected_file,query,url,score\n", ",other,https://example.com/a,0")
        assert set(verdicts()) == {"pass", "learning"}


def write_two_ids(second):
    rows = (f"{query},T-{n}7,{second(query)}\n" for n, query in enumerate(QUERIES))
    Path("g.csv").write_text("query,alpha,beta\n" + "".join(rows))
    return "g.csv"


def test_the_retriever_settles_which_column_holds_the_ids():
    with serve_api() as server:
        out, monitor = init(server, write_two_ids(lambda query: search(query)[0]))
        assert set(verdicts()) == {"pass", "learning"}
    assert monitor["judgments"]["columns"]["doc"] == "beta"
    assert "Going by what the service returns" in out


def test_columns_that_the_retriever_cannot_tell_apart_are_left_to_the_user():
    rows = (f"{query},{search(query)[0]},{search(query)[1]}\n" for query in QUERIES)
    Path("g.csv").write_text("query,alpha,beta\n" + "".join(rows))
    with serve_api() as server:
        done = command("init", "g.csv", "--url", server.url)
    assert done.status == 2
    assert "--columns" in done.err


@pytest.mark.parametrize(
    ("later", "note"),
    [
        (lambda _: {"reranked": None, "rerank_model": None}, "a later stage may be missing"),
        (lambda _: {"results": None}, "a later stage may be missing"),
        (lambda _: {}, "holds only `candidates`, so a later stage may be missing"),
        (
            lambda docs: {} if "password-0x" in docs else {"reranked": docs[:3]},
            "`reranked` was null or missing in 1 of 6 replies",
        ),
    ],
)
def test_a_later_stage_that_is_null_or_missing_is_noticed(later, note):
    with serve_api(lambda call: {"candidates": found(call)} | later(found(call))) as server:
        out, _ = init(server, "queries.txt")
    assert note in out
    assert "rerank_model" not in out


def test_a_list_that_starts_with_queries_that_find_nothing_is_taken():
    Path("queries.txt").write_text("\n".join([*(f"aa {n}" for n in range(6)), *QUERIES]))
    with serve_api() as server:
        _, monitor = init(server, "queries.txt")
    assert monitor["retriever"]["hits"] == "results"
