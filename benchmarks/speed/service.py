"""A stand-in search service in its own process, which looks its answers up.

It answers in the shape of each engine, and as an embedding and a chat endpoint. A vector's first
number is that of its query.
"""

import asyncio
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from aiohttp import web

from benchmarks.speed.inputs import USUAL_CHURN, Drift, Rankings, write
from tests.support.processes import PROJECT, Process, fetch, free_port

_DIMENSIONS = 384


@contextmanager
def run_service(
    folder: Path,
    rankings: Rankings,
    *,
    delay: float = 0,
    change_after: int = 0,
    churn: float = USUAL_CHURN,
    padding: int = 0,
) -> Iterator[str]:
    """Gives its URL. After every `change_after` answers, a share of the rankings change.

    `padding` adds about that many bytes of vectors to each reply.
    """
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    settings = {"rankings": rankings, "delay": delay, "change_after": change_after}
    settings |= {"churn": churn, "padding": padding}
    command = [sys.executable, "-m", __name__, write(folder / "service.json", settings), port]
    with Process(command, ready=lambda: fetch(f"{url}/collections/ready"), cwd=PROJECT):
        yield url


def retriever_section(kind: str, url: str) -> dict[str, Any]:
    """The settings by which a retriever of this type reaches the service."""
    embed = {"embed": {"url": f"{url}/v1"}}
    keys = {
        "http": {"url": f"{url}/find", "params": {"q": "{{query}}", "k": "{{k}}"}, "hits": "hits"},
        "opensearch": {"index": "docs", "body": {"query": {"match": {"text": "{{query}}"}}}},
        "solr": {"collection": "docs"},
        "vespa": {},
        "meilisearch": {"index": "docs"},
        "qdrant": {"collection": "docs", **embed},
        "pinecone": embed,
        "chroma": {"collection": "docs", **embed},
    }
    return {"type": kind, "url": url} | keys[kind]


class _Service:
    def __init__(
        self, rankings: Rankings, delay: float, change_after: int, churn: float, padding: int
    ) -> None:
        self._drift = Drift(rankings, churn if change_after else 0)
        vectors = orjson.dumps([0.0371] * (padding // len("0.0371,")))
        self._padding = {"vectors": orjson.Fragment(vectors)} if padding else {}
        self._delay, self._change_after, self._answered = delay, change_after, 0

    async def handle(self, request: web.BaseRequest) -> web.Response:
        if self._delay:
            await asyncio.sleep(self._delay)
        if request.method == "GET":
            reply = self._get(request.path, request.query.get("q", ""))
        elif request.path.endswith("/_msearch"):
            searches = map(orjson.loads, (await request.read()).splitlines()[1::2])
            reply = {"responses": [self._search(s["query"]["match"]["text"]) for s in searches]}
        else:
            reply = self._post(request.path, orjson.loads(await request.read()))
        return web.Response(body=orjson.dumps(reply), content_type="application/json")

    def _get(self, path: str, text: str) -> Any:
        if "/collections/" in path:
            return {"id": "docs"}
        return {"hits": self._hits(text), **self._padding} if path == "/find" else self._solr(text)

    def _solr(self, text: str) -> Any:
        return {"response": {"docs": self._hits(text)}}

    def _search(self, text: str) -> Any:
        hits = [{"_id": doc} for doc in self._ranking(text)]
        return {"took": 1, "_shards": {"total": 1, "successful": 1}, "hits": {"hits": hits}}

    def _post(self, path: str, body: Any) -> Any:
        match path.strip("/").split("/"):
            case ["v1", "embeddings"]:
                numbers = (int(text.rpartition("q")[2]) for text in body["input"])
                return {"data": [{"embedding": [n] + [0.0371] * _DIMENSIONS} for n in numbers]}
            case ["v1", "chat", "completions"]:
                return {"choices": [{"message": {"content": "1"}}]}
            case ["search"]:
                return {"root": {"children": self._hits(body["query"])}}
            case ["indexes", *_]:
                return {"hits": self._hits(body["q"])}
            case ["collections", *_]:
                return {"result": {"points": self._hits(f"q{body['query'][0]}")}}
            case ["query"]:
                return {"matches": self._hits(f"q{body['vector'][0]}")}
            case _:
                return {"ids": [self._ranking(f"q{body['query_embeddings'][0][0]}")]}

    def _hits(self, text: str) -> list[dict[str, Any]]:
        return [{"id": doc, "score": 1 / rank} for rank, doc in enumerate(self._ranking(text), 1)]

    def _ranking(self, text: str) -> list[str]:
        ranking = self._drift.rankings.get(text.rpartition(" ")[2], [])
        self._answered += 1
        if self._answered == self._change_after:
            self._answered = 0
            self._drift.step()
        return ranking


async def _serve(settings: Path, port: int) -> None:
    service = _Service(**json.loads(await asyncio.to_thread(settings.read_text)))
    server = web.Server(service.handle, access_log=None)
    listener = await asyncio.get_running_loop().create_server(
        server, "127.0.0.1", port, backlog=4096
    )
    await listener.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(Path(sys.argv[1]), int(sys.argv[2])))
