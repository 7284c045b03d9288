"""`init` on replies that hold several rankings, titles and text."""

import json
from itertools import permutations
from pathlib import Path

import pytest
import yaml

from tests.support.commands import command
from tests.support.search_apis import ARTICLES, search, serve_api, write_judgments

SENTENCE = "Here is how to deal with this, step by step:"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_judgments(tmp_path)


def hits(docs):
    return [{"id": doc} for doc in docs]


def api(reply):
    """`reply` gets a query's twelve documents, worst first and then best first."""

    def respond(call):
        best = search(call.params.get("q"), 12)
        return reply(best[::-1], best)

    return respond


def init(reply, *options):
    with serve_api(api(reply)) as server:
        done = command("init", "judgments.csv", "--url", server.url, *options)
    assert (done.status, done.err) == (0, "")
    assert command("validate", "monitor.yaml").status == 0
    return done.out, yaml.safe_load(Path("monitor.yaml").read_text())["monitors"][0]


def test_a_broken_reranker_breaches():
    def pipeline(call, broken=False):
        candidates = search(call.params.get("q"), 12)
        reranked = candidates[::-1] if broken else candidates
        limit = int(call.params.get("top_k", 5))
        return {"candidates": hits(candidates), "reranked": hits(reranked[:limit])}

    with serve_api(pipeline) as server:
        assert (
            "candidates, then reranked" in command("init", "judgments.csv", "--url", server.url).out
        )
        before = command("check", "monitor.yaml", "--json").json["monitors"][0]
        server.api = lambda call: pipeline(call, broken=True)
        after = command("check", "monitor.yaml", "--json").json["monitors"][0]
    stages = yaml.safe_load(Path("monitor.yaml").read_text())["monitors"][0]["stages"]
    assert stages["candidates"]["params"] == {"q": "{{query}}", "top_k": "{{k}}"}
    assert stages["reranked"] == {"from": "candidates", "hits": "reranked"}
    assert [rule["verdict"] for rule in before["rules"][:2]] == ["pass", "learning"]
    assert [rule["verdict"] for rule in after["rules"][:2]] == ["breach", "learning"]
    assert after["measures"]["candidates.recall@10"] == 1


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (lambda raw, best: {"reranked": best, "candidates": raw}, "candidates reranked"),
        (lambda raw, best: {"candidates": best, "reranked": best}, "candidates reranked"),
        (lambda raw, best: {"results": hits(best), "preRerank": raw}, "preRerank results"),
        (lambda raw, best: {"reranked": best, "results": raw}, "results reranked"),
        (lambda raw, best: {"hits": best, "debug": {"pass": raw}}, "pass hits"),
        (lambda raw, best: {"short": best[:5], "long": raw}, "long short"),
        (lambda raw, best: {"s2": best, "s1": raw}, "s1 s2"),
        (
            lambda raw, best: {"final": best[:5], "fused": raw, "bm25": raw[:9], "dense": raw[4:]},
            "bm25 dense fused final",
        ),
        (
            lambda raw, best: {"data": {"rerank": {"hits": best}, "retrieval": {"hits": raw}}},
            "retrieval rerank",
        ),
        (
            lambda raw, best: {"steps": [{"name": "x y", "out": raw}, {"name": "z", "out": best}]},
            "x_y z",
        ),
        # The reranker is broken already, and returns strangers.
        (lambda _, best: {"candidates": hits(best), "reranked": hits("ab")}, "candidates reranked"),
    ],
)
def test_stages_are_written_in_order(reply, expected):
    out, monitor = init(reply, "--param", "q={{query}}", "--param", "k={{k}}")
    assert list(monitor["stages"]) == expected.split()
    assert "Cannot tell" not in out


@pytest.mark.parametrize(
    "reply",
    [
        lambda raw, best: {"related": hits(raw), "results": hits(best[:3])},
        lambda _, best: {"results": hits(best), "facets": hits("ab"), "tokens": best[0].split("-")},
        lambda _, best: {"results": hits(best), "highlights": hits(best)},
        lambda _, best: {"results": [{"id": d, "name": d, "links": best} for d in best[:4]]},
    ],
)
def test_other_lists_are_no_stages(reply):
    out, monitor = init(reply)
    assert monitor["retriever"]["hits"] == "results"
    assert "may be a ranking" not in out


@pytest.mark.parametrize("keys", list(permutations(["retrieved", "reranked", "results"])))
def test_the_order_of_a_replys_keys_does_not_matter(keys):
    def reply(raw, best):
        rankings = {"retrieved": raw, "reranked": best, "results": best[:5]}
        return {key: rankings[key] for key in keys}

    _, monitor = init(reply, "--param", "q={{query}}", "--param", "k={{k}}")
    assert list(monitor["stages"]) == ["retrieved", "reranked", "results"]


def test_more_rankings_than_a_monitor_can_have_are_said():
    out, monitor = init(lambda _, best: {f"shop{n}": best for n in range(21)})
    assert "more than 20 rankings, so only `shop0` is watched" in out
    assert monitor["retriever"]["hits"] == "shop0"


def test_an_unknown_order_is_said_and_both_rankings_are_watched():
    out, monitor = init(lambda raw, best: {"left": best, "right": raw})
    assert "Cannot tell which of left, right your users get" in out
    assert "# Cannot tell which" in Path("monitor.yaml").read_text()
    assert monitor["rules"][1:3] == [
        {"expect": "no_regression(ndcg@10)", "severity": "warning"},
        {"expect": "no_regression(left.ndcg@10)", "severity": "warning"},
    ]


@pytest.mark.parametrize("reranked", [[], [{"index": 1}, {"index": 0}]])
def test_a_reranker_without_ids_is_named(reranked):
    out, _ = init(lambda _, best: {"candidates": hits(best), "reranked": reranked})
    assert "`reranked` may be a ranking too" in out


def test_stages_with_other_keys_are_read_and_keep_their_text():
    def reply(raw, best):
        return {
            "candidates": [{"id": f"{doc}#1", "text": f"{SENTENCE} {doc}"} for doc in raw],
            "reranked": [{"doc": {"key": doc, "title": ARTICLES[doc]}} for doc in best[:6]],
        }

    with serve_api(api(reply)) as server:
        command("init", "judgments.csv", "--url", server.url)
        checked = command("check", "monitor.yaml", "--json").json["monitors"][0]
        command("pool", "monitor.yaml", "--live", "-o", "pool.csv")
    assert checked["measures"]["ndcg@10"] == 1
    row = next(row for row in Path("pool.csv").read_text().splitlines() if "login-4x" in row)
    assert ARTICLES["login-4x"] in row
    assert SENTENCE in row


@pytest.mark.parametrize(
    ("fields", "title", "text"),
    [
        ({"text": "T", "title": "T", "summary": "T"}, "title", "text"),
        ({"page_content": "T", "metadata": {"title": "T"}}, "metadata.title", "page_content"),
        ({"author_name": "T", "content_type": "T", "chunkText": "T"}, None, "chunkText"),
        ({"productName": "T", "wording": SENTENCE + "T"}, "productName", "wording"),
        ({"body": ["T"] * 5, "highlight": {"title": "T"}, "text": ""}, None, "body"),
        ({"url": "https://example.com/T"}, None, None),
    ],
)
def test_title_and_text_are_set_when_hits_have_them(fields, title, text):
    def hit(doc):
        return {"id": doc} | json.loads(json.dumps(fields).replace('T"', f'of {doc}"'))

    retriever = init(lambda _, best: [hit(doc) for doc in best])[1]["retriever"]
    assert (retriever.get("title"), retriever.get("text")) == (title, text)


def test_solrs_fields_with_several_values_are_read_whole():
    def reply(_, best):
        docs = [{"id": doc, "title": ["A"], "body_txt_en": ["B", "C"]} for doc in best]
        return {"response": {"docs": docs}}

    retriever = init(reply, "--type", "solr", "--index", "help")[1]["retriever"]
    assert (retriever["title"], retriever["text"]) == ("title", "body_txt_en")
