"""A real LangChain retriever is indexed anew, and chunked anew, under the running daemon."""

import json
from importlib.util import find_spec

from tests.support import chunking
from tests.support.needs import missing

RETRIEVER = """
import json, re, uuid, zlib
from pathlib import Path

import numpy as np
from langchain_core.embeddings import Embeddings
from langchain_core.runnables import RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore

HERE = Path(__file__).parent
TEXT = (HERE / "corpus.md").read_text(encoding="utf-8")


class HashedWords(Embeddings):
    def embed_query(self, text):
        vector = np.zeros(512)
        for word in re.findall(r"\\w{5,}", text.lower()):
            vector[zlib.crc32(word.encode()) % 512] = 1
        return (vector + 1e-6).tolist()

    def embed_documents(self, texts):
        return [self.embed_query(text) for text in texts]


def index(size):
    store = InMemoryVectorStore(HashedWords())
    chunks = [TEXT[at : at + size] for at in range(0, len(TEXT), size)]
    store.add_texts(chunks, ids=[uuid.uuid4().hex for _ in chunks])
    return store.as_retriever(search_kwargs={"k": 10})


indexes = {}


def ask(query):
    settings = (HERE / "index.json").read_text()
    if settings not in indexes:
        indexes[settings] = index(json.loads(settings)["size"])
    return indexes[settings].invoke(query)


search = RunnableLambda(ask)
"""


def test_new_ids_are_quiet_smaller_chunks_page_and_a_rollback_resolves(setup, receiver, data):
    if not find_spec("langchain_core"):
        missing("langchain_core")
    folder = setup.folder
    text, questions = chunking.corpus(data, "state_of_the_union")
    text = text[:20_000]
    golden = [
        {"query": question, "passages": [text[start:end] for start, end in spans]}
        for question, spans in questions.items()
        if max(end for _, end in spans) <= len(text)
    ]
    (folder / "golden.json").write_text(json.dumps(golden))
    (folder / "corpus.md").write_text(text, encoding="utf-8")
    (folder / "rag.py").write_text(RETRIEVER)

    def deploy(version, size):
        (folder / "next.json").write_text(json.dumps({"version": version, "size": size}))
        (folder / "next.json").replace(folder / "index.json")

    deploy(1, 1200)
    retriever = {"type": "python", "object": "rag:search", "text": "page_content"}
    rules = ["no_regression(coverage@5)"]
    setup.write(setup.monitor(judgments="golden.json", retriever=retriever, rules=rules))
    with setup.daemon() as daemon:
        daemon.wait_for(lambda: daemon.metric("retrieval_rule_verdict", verdict="pass"), "a pass")
        deploy(2, 1200)
        daemon.wait_for_runs(4)
        assert daemon.metric("retrieval_rule_verdict", verdict="pass")
        assert receiver.alerts == []

        deploy(3, 200)
        receiver.wait_for(1)
        (alert,) = receiver.alerts
        assert alert["status"] == "firing"
        assert "chunks changed" in alert["annotations"]["cause"].lower()

        deploy(4, 1200)
        daemon.wait_for(lambda: receiver.alerts[-1]["status"] == "resolved", "the resolve")
