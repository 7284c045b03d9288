"""An HTTP server on a thread that records what it is sent, and answers as a test tells it."""

import json
import socket
import threading
from collections import deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.processes import wait_for


@dataclass(frozen=True)
class Reply:
    """With `hang`, nothing is answered, and the connection is held until `Receiver.release`."""

    status: int = 200
    body: str = "ok"
    retry_after: float | str | None = None
    hang: bool = False
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    """`abandoned` says that its sender had timed out or died by the time it was read."""

    method: str
    path: str
    headers: Message
    body: bytes
    abandoned: bool = False
    reply: Reply | None = None

    @property
    def json(self):
        return json.loads(self.body)


class Receiver:
    """Answers with the scripted replies in turn, and then with `default`.

    A reply may be a function that takes the `Request` and returns a `Reply`.
    """

    def __init__(self, url, default):
        self.url = url
        self.default = default
        self.requests = []
        self._script = deque()
        self._lock = threading.Lock()
        self._released = threading.Event()

    def script(self, *replies):
        self._script.extend(replies)

    @property
    def accepted(self):
        """The requests that were answered with success, in order."""
        return [r for r in list(self.requests) if r.reply.status < 300 and not r.reply.hang]

    @property
    def alerts(self):
        """The alerts in the accepted webhook bodies, ours or Alertmanager's, in order."""
        return [alert for request in self.accepted for alert in request.json["alerts"]]

    def wait_for(self, count, timeout=30):
        """The accepted requests, once there are at least this many."""
        wait_for(lambda: len(self.accepted) >= count, f"{count} accepted requests", timeout)
        return self.accepted

    def release(self):
        """Drops the connections that hang."""
        with self._lock:
            self._released.set()
            self._released = threading.Event()

    def answer(self, request):
        with self._lock:
            reply = self._script.popleft() if self._script else self.default
            request.reply = reply(request) if callable(reply) else reply
            self.requests.append(request)
            released = self._released
        if request.reply.hang:
            released.wait()
        return request.reply


class Handler(BaseHTTPRequestHandler):
    def _handle(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:  # the sender died halfway
            return
        request = Request(self.command, self.path, self.headers, body, self._sender_has_left())
        reply = self.server.receiver.answer(request)
        if not reply.hang:
            with suppress(ConnectionError):
                self._write(reply)

    def _sender_has_left(self):
        try:
            return not self.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def _write(self, reply):
        body = reply.body.encode()
        headers = {"Content-Length": len(body), "Retry-After": reply.retry_after, **reply.headers}
        self.send_response(reply.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = _handle  # noqa: N815

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def run_receiver(default=None, *, port=0):
    with _Server(("127.0.0.1", port), Handler) as server:
        server.receiver = Receiver(f"http://127.0.0.1:{server.server_port}", default or Reply())
        thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
        thread.start()
        try:
            yield server.receiver
        finally:
            server.shutdown()
            server.receiver.release()
