import pytest

from monitor.model.answer import Answer, Outcome
from monitor.model.judgments import Document
from monitor.model.measure import FINAL
from monitor.model.secrets import Secrets
from monitor.replay import Replayer, Stage
from tests.support.engines import CHROMA_COLLECTIONS, run_chroma
from tests.support.processes import fetch, fetch_json
from tests.support.retrieving import (
    MINUTE,
    answer,
    embeddings,
    replay,
    retriever,
    serving,
    unjudged,
)


@pytest.fixture(scope="module")
def url():
    with run_chroma() as url:
        yield url


@pytest.fixture
async def chroma(url):
    async with serving(embeddings(lambda _: [0.0, 0.0])) as model:
        yield lambda name, **more: retriever(
            "chroma", url=url, collection=name, embed={"url": model.url}, **more
        )


def fill(url, name, ids):
    """Nearest to the origin first. A chunk's document is the first letter of its id."""
    created = fetch_json(url + CHROMA_COLLECTIONS, {"name": name})
    records = {
        "ids": ids,
        "embeddings": [[float(n), 1.0] for n in range(len(ids))],
        "metadatas": [{"source": key[0]} for key in ids],
        "documents": [f"text of {key}" for key in ids],
    }
    fetch(f"{url}{CHROMA_COLLECTIONS}/{created['id']}/add", records)


async def test_chunks_are_ranked_filtered_and_mapped_to_documents(url, chroma):
    fill(url, "chunks", ["b1", "b2", "a1"])
    assert await answer(chroma("chunks"), depth=2) == Answer(("b1", "b2"))
    assert await answer(chroma("chunks", body={"where": {"source": "z"}})) == Answer()
    result = await replay(chroma("chunks", document="metadata.source", text="document"))
    assert result.answers[FINAL]["q"].ids == ("b", "a")
    assert result.documents["b"] == Document(text="text of b1")


async def test_a_collection_is_found_again_after_it_is_rebuilt(url, chroma):
    async with Replayer([Stage(FINAL, chroma("rebuilt"), 10)], Secrets()) as replayer:

        async def run():
            return (await replayer.replay(unjudged("q"), MINUTE)).answers[FINAL]["q"]

        fill(url, "rebuilt", ["old"])
        assert await run() == Answer(("old",))
        fetch(f"{url}{CHROMA_COLLECTIONS}/rebuilt", method="DELETE")
        gone = await run()
        assert gone.outcome is Outcome.FAILED
        assert "does not exist" in gone.reason
        fill(url, "rebuilt", ["new"])
        assert await run() == Answer(("new",))
