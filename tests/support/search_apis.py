"""A small word-matching search engine, served on loopback in any shape that a test gives it."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

TOPICS = ("password", "invoice", "refund", "shipping", "export", "billing", "login", "privacy")
# Twelve articles match each topic. The first four are relevant.
ARTICLES = {f"{topic}-{n}x": f"About {topic}, part {n}" for topic in TOPICS for n in range(12)}


def search(query, limit=5):
    """Ids, best first. Like many engines, it lists everything when it gets no query."""
    words = (query or "").split()
    found = [doc for doc in ARTICLES if not words or doc.partition("-")[0] in words]
    return found[: int(limit)]


def write_judgments(folder, name="judgments.csv"):
    rows = [f"help with {topic},{topic}-{n}x,1" for topic in TOPICS for n in range(4)]
    path = folder / name
    path.write_text("\n".join(["query,docid,rating", *rows]) + "\n")
    return path


def sse(*events):
    """A body of server-sent events. Text is sent as it is."""
    texts = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return "".join(f"data: {text}\n\n" for text in texts).encode()


def ndjson(*events):
    return "".join(f"{json.dumps(event)}\n" for event in events).encode()


class Call(NamedTuple):
    method: str
    path: str
    params: dict
    body: dict
    headers: dict


def plain_api(call):
    hits = search(call.params.get("q"), call.params.get("limit", 5))
    return {"results": [{"id": doc, "title": ARTICLES[doc]} for doc in hits]}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        call = Call(self.command, url.path, dict(parse_qsl(url.query)), body, dict(self.headers))
        self.server.calls.append(call)
        reply = self.server.api(call)
        if reply is None:
            return
        status, reply = reply if isinstance(reply, tuple) else (200, reply)
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = answer  # noqa: N815

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serve_api(api=plain_api):
    """`api` turns a `Call` into a reply, a status and a reply, or None to drop the connection."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.api, server.calls = api, []
        server.url = f"http://127.0.0.1:{server.server_port}/search"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
