"""Probes: `judgments from-documents`, `init --documents`, and `init` with a URL alone."""

import gzip
import json
import random
from pathlib import Path

import pytest
import yaml

from monitor.judgments.load import load_judgments
from monitor.judgments.source import JudgmentSource
from tests.support.commands import command
from tests.support.engines import change_meilisearch, run_meilisearch
from tests.support.needs import need_module
from tests.support.opensearch import beir_index
from tests.support.processes import fetch
from tests.support.search_apis import serve_api

MANUALS = [
    {
        "id": f"m{n}",
        "title": f"Manual for model x{n}z",
        "body": f"How to start the x{n}z, in steps.",
    }
    for n in range(60)
]


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_documents(documents):
    Path("docs.jsonl").write_text("".join(json.dumps(doc) + "\n" for doc in documents))
    return "docs.jsonl"


def probes_in(path):
    loaded = load_judgments([JudgmentSource(path=Path(path))])
    assert "generated" in loaded.format
    return {query: doc for query, grades in loaded.judgments.grades.items() for doc in grades}


def from_documents(path, *flags):
    Path("probes.csv").unlink(missing_ok=True)
    done = command("judgments", "from-documents", path, "-o", "probes.csv", *flags)
    assert done.status == 0, done.err
    return done.out, probes_in("probes.csv")


def test_a_probe_is_a_title_of_its_own_or_else_the_opening_words():
    words = "one two three four five six seven eight nine ten eleven twelve"
    documents = [
        {"_id": 1, "title": "Refunds", "text": "a"},
        {"_id": 1, "title": "Refunds", "text": "its second chunk"},
        {"_id": "a;b", "title": "<b>Shipping</b>\n times"},
        {"_id": 3, "title": "FAQ"},
        {"_id": 4, "title": " faq"},
        {"_id": 5, "title": None, "text": f"## {words} thirteen"},
        {"_id": 6, "title": "", "text": "退款" * 100},
        {"_id": 7, "title": "---"},
        {"title": "No id"},
    ]
    out, probes = from_documents(write_documents(documents))
    assert probes == {"Refunds": "1", "Shipping times": "a;b", words: "5", "退款" * 18: "6"}
    assert "skipped 2 documents with no id or no words" in out
    assert "skipped 1 title that several documents share" in out
    assert "not relevance" in out


def test_every_format_and_order_gives_the_same_sample():
    _, expected = from_documents(write_documents(MANUALS), "--size", 20)
    assert len(expected) == 20
    shuffled = random.Random(0).sample(MANUALS, len(MANUALS))
    Path("docs.csv").write_text(
        "Catalogue export\n\nNr;Titel\n" + "".join(f"{d['id']};{d['title']}\n" for d in shuffled)
    )
    named = "--columns", "{id: Nr, title: Titel}"
    assert from_documents("docs.csv", "--size", 20, *named)[1] == expected
    assert from_documents("docs.jsonl", "--size", 20, "--seed", 1)[1] != expected
    nested = [{"_id": doc["id"], "_source": {"name": doc["title"]}} for doc in MANUALS]
    assert from_documents(write_documents(nested), "--size", 20)[1] == expected
    table = need_module("pyarrow").Table.from_pylist(MANUALS)
    need_module("pyarrow.parquet").write_table(table, "docs.parquet")
    assert from_documents("docs.parquet", "--size", 20)[1] == expected


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([], "there are no documents"),
        ([{"title": "a"}], "name it with --columns id=NAME"),
        ([{"id": 1, "Titel": "a"}], "name it with --columns title=NAME"),
        ([doc | {"title": "Manual"} for doc in MANUALS], "--columns title= uses their opening"),
    ],
)
def test_documents_that_give_no_probe_say_why(documents, message):
    done = command("judgments", "from-documents", write_documents(documents), "-o", "probes.csv")
    assert done.status == 2
    assert message in done.err


def verdicts():
    """The exit status, and the verdicts of the three rules about the probes."""
    done = command("check", "monitor.yaml", "--record", "--json")
    return done.status, [rule["verdict"] for rule in done.json["monitors"][0]["rules"][:3]]


def test_init_on_documents_drops_a_title_that_the_index_shares():
    index = [*MANUALS, MANUALS[0] | {"id": "twin"}]

    def api(call):
        return {"hits": [doc for doc in index if doc["title"] == call.params.get("q")]}

    with serve_api(api) as server:
        done = command("init", "--documents", write_documents(MANUALS), "--url", server.url)
        assert done.status == 0, done.err
        assert verdicts() == (0, ["pass", "learning", "learning"])
        del index[:20]
        for name in "check", "explain":
            assert "generated probes" in command(name, "monitor.yaml").out
    assert "precision" not in command("validate", "monitor.yaml").out
    assert probes_in("monitor-probes.csv") == {doc["title"]: doc["id"] for doc in MANUALS[1:]}
    assert "not relevance" in done.out
    assert "not relevance" in Path("monitor.yaml").read_text()
    assert yaml.safe_load(Path("monitor.yaml").read_text())["monitors"][0]["rules"][:3] == [
        {"expect": "hit_rate@10 >= 0.50", "name": "probes-found", "severity": "warning"},
        {"expect": "no_regression(mrr@10)", "name": "probes-rank", "severity": "critical"},
        {"expect": "no_regression", "severity": "warning"},
    ]


def test_a_plain_service_cannot_be_sampled():
    with serve_api() as server:
        done = command("init", "--url", server.url)
    assert done.status == 2
    assert "a list of queries or a log, or --documents PATH" in done.err


@pytest.mark.xdist_group("opensearch")
def test_a_url_alone_pages_when_a_tenth_of_the_index_is_deleted(data, opensearch_url):
    with gzip.open(data / "nfcorpus" / "corpus.jsonl.gz") as corpus:
        ids = [json.loads(line)["_id"] for line in corpus]
    with beir_index(opensearch_url, "nfcorpus") as index, serve_api(lambda _: {}) as receiver:
        done = command("init", "--url", f"{opensearch_url}/{index}")
        assert done.status == 0, done.err
        assert len(probes_in("monitor-probes.csv")) == 200
        with Path("monitor.yaml").open("a") as config:
            config.write(f"alerts: [{{type: webhook, url: '{receiver.url}'}}]\n")
        for _ in range(20):
            status, found = verdicts()
            assert status == 0, found
            if found == ["pass"] * 3:
                break
        assert found == ["pass"] * 3
        assert receiver.calls == []

        tenth = {"query": {"ids": {"values": random.Random(0).sample(ids, len(ids) // 10)}}}
        fetch(f"{opensearch_url}/{index}/_delete_by_query?refresh=true", tenth)
        assert [verdicts() for _ in range(3)][-1] == (1, ["pass", "breach", "breach"])
    alerts = [alert for call in receiver.calls for alert in call.body["alerts"]]
    page = next(alert for alert in alerts if alert["labels"]["severity"] == "critical")
    assert "documents are gone" in page["annotations"]["description"]
    assert "not relevance" in page["annotations"]["description"]


def test_meilisearch_is_sampled_by_opening_words_where_titles_are_shared():
    chunks = [{"ref": doc["id"], "title": "Manual", "body": doc["body"]} for doc in MANUALS]
    with run_meilisearch() as url:
        change_meilisearch(url, "/indexes/help/documents?primaryKey=ref", chunks)
        done = command("init", "--url", url)
        assert done.status == 0, done.err
        assert verdicts() == (0, ["pass", "learning", "learning"])
    assert probes_in("monitor-probes.csv") == {doc["body"]: doc["id"] for doc in MANUALS}


@pytest.mark.xdist_group("solr")
def test_solr_is_sampled(solr):
    with solr.collection(MANUALS) as name:
        done = command("init", "--url", f"{solr.url}/{name}")
        assert done.status == 0, done.err
        assert verdicts() == (0, ["pass", "learning", "learning"])
    assert probes_in("monitor-probes.csv") == {doc["title"]: doc["id"] for doc in MANUALS}


def test_documents_inside_a_json_object_are_not_called_invalid():
    Path("docs.json").write_text(json.dumps({"docs": MANUALS}, indent=1))
    done = command("judgments", "from-documents", "docs.json", "-o", "probes.csv")
    assert done.status == 2
    assert "save the rows as JSON Lines" in done.err
