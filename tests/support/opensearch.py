"""A real OpenSearch, and BEIR collections to search in it."""

import gzip
import json
import os
import socket
import uuid
from contextlib import contextmanager

from tests.support.processes import (
    DATA,
    NotInstalledError,
    Process,
    fetch,
    fetch_json,
    free_port,
    unless_offline,
)

FIELD = "contents"
_LAUNCHER = DATA.parent / "tools" / "opensearch"
_TRANSPORT_OFFSET = 100


@contextmanager
def run_opensearch():
    """Gives the URL in RETRIEVAL_MONITOR_TEST_OPENSEARCH_URL, or that of a server started here."""
    unless_offline("OpenSearch")
    if url := os.environ.get("RETRIEVAL_MONITOR_TEST_OPENSEARCH_URL"):
        yield url.rstrip("/")
        return
    if not _LAUNCHER.exists():
        raise NotInstalledError("OpenSearch (RETRIEVAL_MONITOR_TEST_OPENSEARCH_URL)")
    port = _free_port_pair()
    url = f"http://127.0.0.1:{port}"
    health = f"{url}/_cluster/health?wait_for_status=yellow"
    with Process([_LAUNCHER, port], ready=lambda: fetch(health), timeout=280):
        yield url


@contextmanager
def beir_index(url, collection, *, shards=1):
    """Gives the name of a private index of `nfcorpus` or `scifact`, and deletes it afterwards.

    A `match` query on `FIELD` gives the published BM25 scores. `title` is stored for display.
    """
    corpus = DATA / collection / "corpus.jsonl.gz"
    if not corpus.exists():
        raise NotInstalledError("the test data (RETRIEVAL_MONITOR_TEST_DATA)")
    name = f"{collection}-{uuid.uuid4().hex[:8]}"
    fetch(f"{url}/{name}", _definition(shards), method="PUT")
    try:
        reply = fetch_json(
            f"{url}/{name}/_bulk?refresh=true&filter_path=errors",
            _bulk_body(corpus),
            content_type="application/x-ndjson",
        )
        assert not reply["errors"], f"OpenSearch refused part of {collection}"
        yield name
    finally:
        fetch(f"{url}/{name}?ignore_unavailable=true", method="DELETE")


def _definition(shards):
    return {
        "settings": {
            "number_of_shards": shards,
            "number_of_replicas": 0,
            "similarity": {"default": {"type": "BM25", "k1": 0.9, "b": 0.4}},
        },
        "mappings": {
            "properties": {
                FIELD: {"type": "text", "analyzer": "english"},
                "title": {"type": "text", "analyzer": "english"},
            }
        },
    }


def _bulk_body(corpus):
    lines = []
    with gzip.open(corpus) as file:
        for document in map(json.loads, file):
            title = document["title"]
            lines.append({"index": {"_id": document["_id"]}})
            lines.append({"title": title, FIELD: f"{title}\n{document['text']}"})
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


def _free_port_pair():
    while True:
        port = free_port()
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port + _TRANSPORT_OFFSET))
            except (OSError, OverflowError):
                continue
        return port
