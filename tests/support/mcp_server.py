"""A real MCP server, made with the official package, over the articles of `search_apis`."""

import json
import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

from tests.support.needs import need_module
from tests.support.processes import wait_for
from tests.support.search_apis import ARTICLES, search


def _hits(query, limit):
    return [{"id": doc, "title": ARTICLES[doc]} for doc in search(query, limit)]


def search_articles(query: str, limit: int = 5) -> list[dict[str, str]]:
    return _hits(query, limit)


def search_as_blocks(question: str, top_k: int = 5):
    return _hits(question, top_k)


def search_as_text(words: str) -> str:
    return json.dumps({"results": _hits(words, 10)})


def search_by_tenant(query: str, tenant: str) -> list[dict[str, str]]:
    return _hits(query, 10)


def search_and_delete(query: str) -> list[str]:
    return []


def broken(query: str) -> list[str]:
    raise need_module("mcp.server.mcpserver.exceptions").ToolError("the index is gone")


@contextmanager
def run_mcp(*tools, needs_handshake=False, path="/mcp", **options):
    """`requests` lists the method and headers of each request."""
    server = need_module("mcp.server.mcpserver").MCPServer("articles", log_level="CRITICAL")
    uvicorn = need_module("uvicorn")
    for tool in tools:
        server.add_tool(tool)
    app = server.streamable_http_app(streamable_http_path=path, **options)
    requests = []

    async def front(scope, receive, send):
        if scope["type"] == "http":
            requests.append((scope["method"], {k.decode(): v for k, v in scope["headers"]}))
            if needs_handshake:  # the package then answers as its earlier releases do
                new = (b"mcp-protocol-version", b"2026-07-28")
                scope["headers"] = [header for header in scope["headers"] if header != new]
        await app(scope, receive, send)

    running = uvicorn.Server(uvicorn.Config(front, log_config=None, ws="none", loop="asyncio"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_for(lambda: running.started, "the MCP server")
            url = f"http://127.0.0.1:{listener.getsockname()[1]}{path}"
            yield SimpleNamespace(url=url, requests=requests)
        finally:
            running.should_exit = True
            thread.join()
