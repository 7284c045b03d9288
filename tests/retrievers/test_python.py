import fcntl
import os
import signal
import sys
from datetime import timedelta
from functools import partial
from importlib.util import find_spec
from textwrap import dedent

import pytest

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Document, Query
from monitor.model.secrets import Secrets
from monitor.replay import Replayer, Stage
from tests.support.needs import missing
from tests.support.processes import PROJECT, Process, eventually, wait_for
from tests.support.retrieving import (
    MINUTE,
    answer,
    answers,
    embeddings,
    replay,
    retriever,
    serving,
    unjudged,
)


@pytest.fixture
def python(tmp_path):
    def make(code, target="app:search", **settings):
        (tmp_path / f"{target.partition(':')[0]}.py").write_text(dedent(code))
        return retriever("python", object=target, beside=tmp_path, **settings)

    return make


@pytest.mark.parametrize(
    "code",
    [
        "def search(words, how_many): return [words, how_many]",
        "def search(query, mode='x', *, top_k=2): print('noise'); return [{'id': query}, top_k]",
        "async def search(*, k, question): return (question, k)",
        "def search(query, k, /): yield query; yield float(k)",
        "class search:\n  def __call__(self, text, limit=1): return [text, limit]",
        "import dataclasses\nHit = dataclasses.make_dataclass('Hit', ['id'])\n"
        "def search(): return lambda q, n: [Hit(q), Hit(n)]",
        "class search:\n  k = 2\n  def invoke(self, text): return [text, self.k]",
        "import numpy\ndef search(query, k): return [query, numpy.int64(k)]",
    ],
)
async def test_a_function_is_given_the_query_and_k(python, code):
    assert await answer(python(code), "é q", depth=7) == Answer(("é q", "7"))


async def test_arguments_vectors_and_paths_work_as_over_http(python):
    code = "def search(query, vector, tenant): return {'r': [tenant, vector[0], 2**70 + 1]}"
    async with serving(embeddings(lambda _: [0.5])) as model:
        own = {"args": {"tenant": "{{fields.t}}"}, "embed": {"url": model.url}, "hits": "r"}
        got = await answer(python(code, **own), Query("1", "q", {"t": "acme"}))
    assert got == Answer(("acme", "0.5", str(2**70 + 1)))


async def test_the_module_runs_in_its_folder_even_if_named_like_ours(python, tmp_path):
    (tmp_path / "ids.txt").write_text("a b")
    settings = python("def search(q): return open('ids.txt').read().split()", "monitor:search")
    assert await answer(settings) == Answer(("a", "b"))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise KeyError('x private-word\\0')", "KeyError: 'x ***\\x00'"),
        ("sys.exit(3)", "SystemExit: 3"),
        ("os._exit(4)", "the Python process exited with status 4"),
        ("ctypes.string_at(0)", "the Python process was ended by a signal: Segmentation fault"),
        ("while True: pass", "no answer within 1s"),
        ("return ['x' * 2**26]", "the result is larger than 64MiB as JSON"),
        ("input()", "EOFError: EOF when reading a line"),
        ("return None", "the reply is no list, so set `hits`; the reply is null"),
    ],
)
async def test_a_call_that_hangs_or_crashes_fails_alone(python, fault, reason):
    code = f"""
        import ctypes, os, resource, sys
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        def search(query):
            if query == "bad":
                {fault}
            return [query]
    """
    got = await answers(
        python(code, timeout="1s" if "within" in reason else "1m"),
        ["a", "bad", "b"],
        secrets=["private-word"],
    )
    assert list(got.values()) == [Answer(("a",)), Answer((), "failed", reason), Answer(("b",))]


async def test_a_module_that_cannot_load_is_tried_once_in_each_run(python, tmp_path):
    settings = python("open('loads', 'a').write('x')\nimport absent_library")
    async with Replayer([Stage("", settings, 10)], Secrets()) as replayer:
        broken = await replayer.replay(unjudged(*"abc"), MINUTE)
        python("def search(query): return [query]")
        mended = await replayer.replay(unjudged("a"), MINUTE)
    reason = "loading app:search: ModuleNotFoundError: No module named 'absent_library'"
    assert set(broken.answers[""].values()) == {Answer((), Outcome.FAILED, reason)}
    assert (tmp_path / "loads").read_text() == "x"
    assert mended.answers[""] == {"a": Answer(("a",))}


async def test_a_process_lasts_until_the_deadline_or_the_end_stops_it(python):
    code = "import os, time\ndef search(q): time.sleep(600 * (q == 'slow')); return [os.getpid()]"
    async with Replayer([Stage("", python(code), 10)], Secrets()) as replayer:

        async def process_id():
            return int((await replayer.replay(unjudged("q"), MINUTE)).answers[""]["q"].ids[0])

        first = await process_id()
        assert await process_id() == first
        await replayer.replay(unjudged(*["slow"]), timedelta(milliseconds=100))
        second = await process_id()
    for ended in (first, second):
        with pytest.raises(ProcessLookupError):
            os.kill(ended, 0)


def test_a_missing_module_is_found_without_running_any_code(python, tmp_path):
    assert python("raise SystemExit").check(unjudged("q")) == []
    (fault,) = retriever("python", object="absent.sub:f", beside=tmp_path).check(unjudged("q"))
    assert "there is no absent.py" in fault


def need(package):
    if not find_spec(package):
        missing(f"the Python package {package}")


RANKED = tuple(f"d{n}" for n in range(12))


async def test_a_langchain_retriever_is_asked_for_k(python):
    need("langchain_core")
    code = """
        from langchain_core.embeddings import Embeddings
        from langchain_core.vectorstores import InMemoryVectorStore

        class ByNumber(Embeddings):
            def embed_query(self, text): return [1.0, float(text)]
            def embed_documents(self, texts): return [self.embed_query(t) for t in texts]

        store = InMemoryVectorStore(ByNumber())
        store.add_texts([str(n) for n in range(20)], ids=[f"d{n}" for n in range(20)])
        search = store.as_retriever().with_config(tags=["wrapped"])
    """
    result = await replay(python(code, text="page_content"), ["0"], depth=12)
    assert result.answers[""]["0"].ids == RANKED
    assert result.documents["d3"] == Document(text="3")


async def test_a_llamaindex_retriever_is_asked_for_k_and_its_chunks_map_to_documents(python):
    need("llama_index")
    code = """
        from llama_index.core import Document, VectorStoreIndex
        from llama_index.core.embeddings import MockEmbedding
        from llama_index.core.node_parser import SentenceSplitter

        class ByNumber(MockEmbedding):
            def _get_query_embedding(self, text): return [1.0, float(text)]
            def _get_text_embedding(self, text): return [1.0, float(text)]

        search = VectorStoreIndex.from_documents(
            [Document(text=str(n), id_=f"d{n}") for n in range(20)],
            embed_model=ByNumber(embed_dim=2),
            transformations=[SentenceSplitter(tokenizer=str.split)],
        ).as_retriever()
    """
    result = await replay(python(code, document="ref_doc_id", text="text"), ["0"], depth=12)
    assert result.answers[""]["0"].ids == RANKED
    assert result.documents["d3"] == Document(text="3")


async def test_a_llamaindex_query_engine_gives_its_reranked_hits_with_their_text(python):
    need("llama_index")
    code = """
        from llama_index.core import VectorStoreIndex
        from llama_index.core.embeddings import MockEmbedding
        from llama_index.core.llms import MockLLM
        from llama_index.core.postprocessor.types import BaseNodePostprocessor
        from llama_index.core.schema import TextNode

        class Nearest(BaseNodePostprocessor):
            top_n: int = 2
            def _postprocess_nodes(self, nodes, query_bundle):
                wanted = float(query_bundle.query_str)
                return sorted(nodes, key=lambda hit: abs(int(hit.text) - wanted))[: self.top_n]

        nodes = [TextNode(text=str(n), id_=f"d{n}", metadata={"lang": "en"}) for n in range(20)]
        search = VectorStoreIndex(nodes, embed_model=MockEmbedding(embed_dim=2)).as_query_engine(
            llm=MockLLM(), similarity_top_k=20, node_postprocessors=[Nearest()]
        )
    """
    got = await answer(python(code, text="text"), "17.1", depth=3)
    assert (got.ids, got.texts) == (("d17", "d18", "d16"), ("17", "18", "16"))


HAYSTACK = """
    import os
    os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
    from haystack import Document
    from haystack.components.retrievers import InMemoryBM25Retriever, InMemoryEmbeddingRetriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore

    store = InMemoryDocumentStore()
    store.write_documents([
        Document(content="apple" + " pie" * n, meta={"key": f"d{n}"}, embedding=[20.0 - n, 1.0])
        for n in range(20)
    ])
    sparse, dense = InMemoryBM25Retriever(store), InMemoryEmbeddingRetriever(store)
"""


async def test_haystack_retrievers_are_asked_for_k_by_text_or_vector(python):
    need("haystack")
    async with serving(embeddings(lambda _: [1.0, 0.0])) as model:
        dense = python(HAYSTACK, "app:dense", id="meta.key", embed={"url": model.url})
        sparse = python(HAYSTACK, "app:sparse", id="meta.key")
        result = await replay([Stage("dense", dense, 12), Stage("", sparse, 12)], ["apple"])
    assert [got["apple"] for got in result.answers.values()] == [Answer(RANKED)] * 2


PIPELINES = """
    from haystack import Pipeline, SuperComponent, component
    from haystack.components.joiners import DocumentJoiner

    @component
    class Embedder:
        @component.output_types(embedding=list[float])
        def run(self, text: str): return {"embedding": [1.0, 0.0]}

    @component
    class LongestFirst:
        top_k = 2
        @component.output_types(documents=list[Document])
        def run(self, query: str, documents: list[Document], skip: int = 0):
            ranked = sorted(documents, key=lambda document: -len(document.content))
            return {"documents": ranked[skip : skip + self.top_k]}

    @component
    class Generator:
        @component.output_types(replies=list[str])
        def run(self, documents: list[Document], style: str): raise RuntimeError("billed")

    def build(*edges, **components):
        pipeline = Pipeline()
        for name, part in components.items():
            pipeline.add_component(name, part)
        for edge in edges:
            pipeline.connect(*edge.split())
        return pipeline

    def hybrid(*edges, **more):
        return build(
            "embedder dense.query_embedding", "dense joiner", "sparse joiner", "joiner ranker",
            *edges, ranker=LongestFirst(), embedder=Embedder(), joiner=DocumentJoiner(),
            dense=InMemoryEmbeddingRetriever(store, top_k=2),
            sparse=InMemoryBM25Retriever(store, top_k=6), **more
        )

    rag = hybrid("ranker generator.documents", generator=Generator())
    wrapped = SuperComponent(hybrid(), {"query": ["sparse.query", "embedder.text", "ranker.query"]})
    branches = build(sparse=sparse, dense=dense)
"""


async def test_haystack_pipelines_give_their_last_documents_with_their_text(python):
    need("haystack")
    async with serving(embeddings(lambda _: [1.0, 0.0])) as model:
        own = {
            "rag": {"args": {"ranker": {"skip": 1}}},
            "wrapped": {},
            "branches": {"hits": "dense", "embed": {"url": model.url}},
        }
        make = partial(python, HAYSTACK + PIPELINES, id="meta.key", text="content")
        stages = [Stage(name, make(f"app:{name}", **own[name]), 3) for name in own]
        result = await replay(stages, ["apple"])
    assert {name: got["apple"].ids for name, got in result.answers.items()} == {
        "rag": ("d4", "d3", "d2"),
        "wrapped": ("d5", "d4", "d3"),
        "branches": ("d0", "d1", "d2"),
    }
    assert result.answers["rag"]["apple"].texts[2] == "apple pie pie"


def test_a_call_that_hangs_does_not_outlive_a_killed_daemon(python, tmp_path):
    python("""
        import fcntl, time
        def search(query):
            fcntl.flock(held := open("lock", "w"), fcntl.LOCK_EX)
            print("hanging")
            time.sleep(600)
    """)
    daemon = (
        "import asyncio; from tests.support.retrieving import answer, retriever;"
        f"asyncio.run(answer(retriever('python', object='app:search', folder={str(tmp_path)!r})))"
    )
    with Process([sys.executable, "-c", daemon], cwd=PROJECT) as process:
        process.wait_for(lambda: "hanging" in process.output)
        process.stop(signal.SIGKILL)
    with (tmp_path / "lock").open() as lock:
        wait_for(lambda: not fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB), "the worker's end")


async def test_what_the_code_prints_is_logged_without_secrets(python, caplog):
    code = "def search(query, token): print('using', token); return ['a']"
    await answer(python(code, args={"token": "s3cret-value"}))
    await eventually(lambda: "app:search printed: using ***" in caplog.text)
    assert "s3cret" not in caplog.text
