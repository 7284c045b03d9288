"""A stand-in search service in its own process, which looks its answers up.

It answers as a plain JSON service, and as OpenSearch's `_msearch`.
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

from benchmarks.speed.inputs import Drift, Rankings, write
from tests.support.processes import PROJECT, Process, fetch, free_port


@contextmanager
def run_service(
    folder: Path, rankings: Rankings, *, change_after: int = 0, churn: float = 0
) -> Iterator[str]:
    """Gives its URL. After every `change_after` answers, the share `churn` of rankings changes."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    settings = {"rankings": rankings, "change_after": change_after, "churn": churn}
    command = [sys.executable, "-m", __name__, write(folder / "service.json", settings), port]
    with Process(command, ready=lambda: fetch(f"{url}/ready"), cwd=PROJECT):
        yield url


def retriever_section(kind: str, url: str) -> dict[str, Any]:
    """The settings by which a retriever of this type reaches the service."""
    keys = {
        "http": {"url": f"{url}/find", "params": {"q": "{{query}}", "k": "{{k}}"}, "hits": "hits"},
        "opensearch": {"index": "docs", "body": {"query": {"match": {"text": "{{query}}"}}}},
    }
    return {"type": kind, "url": url} | keys[kind]


class _Service:
    def __init__(self, rankings: Rankings, change_after: int, churn: float) -> None:
        self._drift = Drift(rankings, churn)
        self._change_after, self._answered = change_after, 0

    async def handle(self, request: web.BaseRequest) -> web.Response:
        reply = {}
        if request.path == "/find":
            reply = {"hits": self._hits(request.query["q"])}
        elif request.path.endswith("/_msearch"):
            searches = map(orjson.loads, (await request.read()).splitlines()[1::2])
            reply = {"responses": [self._search(s["query"]["match"]["text"]) for s in searches]}
        return web.Response(body=orjson.dumps(reply), content_type="application/json")

    def _search(self, text: str) -> Any:
        hits = [{"_id": doc} for doc in self._ranking(text)]
        return {"took": 1, "_shards": {"total": 1, "successful": 1}, "hits": {"hits": hits}}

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
