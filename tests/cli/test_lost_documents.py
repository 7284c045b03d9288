"""From a real index that loses documents, to the page, and back."""

import gzip
import json
import random

import pytest

from tests.support.commands import command
from tests.support.opensearch import FIELD, beir_index
from tests.support.processes import fetch_json

pytestmark = pytest.mark.xdist_group("opensearch")


def bulk(index_url, lines):
    body = "".join(json.dumps(line) + "\n" for line in lines).encode()
    reply = fetch_json(f"{index_url}/_bulk?refresh=true", body, content_type="application/x-ndjson")
    assert not reply["errors"]


def test_losing_a_tenth_of_nfcorpus_pages_and_a_repair_or_accept_resolves(
    opensearch_url, data, receiver, tmp_path
):
    with gzip.open(data / "nfcorpus/corpus.jsonl.gz") as file:
        corpus = list(map(json.loads, file))
    lost = {doc["_id"]: doc for doc in random.Random(0).sample(corpus, len(corpus) // 10)}
    deletions = [{"delete": {"_id": doc_id}} for doc_id in lost]
    additions = [
        line
        for doc_id, doc in lost.items()
        for line in ({"index": {"_id": doc_id}}, {FIELD: f"{doc['title']}\n{doc['text']}"})
    ]
    config = tmp_path / "monitor.yaml"

    def record(runs):
        """The last run's exit status, and the pages so far."""
        statuses = [command("check", config, "--record").status for _ in range(runs)]
        return statuses[-1], [alert["status"] for alert in receiver.alerts]

    with beir_index(opensearch_url, "nfcorpus") as index:
        search = {"query": {"match": {FIELD: "{{query}}"}}}
        monitor = {
            "name": "nfcorpus",
            "judgments": str(data / "nfcorpus"),
            "retriever": {
                "type": "opensearch",
                "url": opensearch_url,
                "index": index,
                "body": search,
            },
            "rules": ["no_regression(ndcg@10)"],
        }
        alerts = [{"type": "webhook", "url": receiver.url}]
        config.write_text(json.dumps({"monitors": [monitor], "alerts": alerts}))
        assert record(11) == (0, [])

        bulk(f"{opensearch_url}/{index}", deletions)
        assert record(2) == (1, ["firing"])
        said = receiver.alerts[0]["annotations"]
        assert "documents are gone" in said["cause"]
        listed = said["description"].partition("Gone: ")[2].partition(" and ")[0].split(", ")
        assert len(listed) == 10
        assert lost.keys() >= set(listed)
        assert said["cause"] in command("explain", config).out

        bulk(f"{opensearch_url}/{index}", additions)
        assert record(2) == (0, ["firing", "resolved"])

        bulk(f"{opensearch_url}/{index}", deletions)
        assert record(2) == (1, ["firing", "resolved", "firing"])
        assert command("accept", config).status == 0
        assert "accepted" in receiver.alerts[-1]["annotations"]["summary"]
        assert record(2) == (0, ["firing", "resolved"] * 2)
