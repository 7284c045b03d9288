"""libcurl on the event loop: connections, and one request and reply on them."""

import asyncio
import os
import re
import selectors
import threading
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import pycurl
from multidict import CIMultiDict
from yarl import URL

from monitor.net.errors import RequestError, status_error
from monitor.net.routes import Route
from monitor.net.settings import CONTROL_CHARACTER, HttpSettings
from monitor.net.timeouts import loop_timeouts
from monitor.text import format_duration

_IDLE_SECONDS = 15
_CLOSING_SECONDS = 0.05
_TIMER_SLACK_SECONDS = 0.001  # libcurl rounds to this
_OPTIONS = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
    pycurl.ACCEPT_ENCODING: "gzip, deflate",
    pycurl.PATH_AS_IS: True,
    pycurl.NOSIGNAL: True,
    pycurl.NOPROXY: "",  # the route has decided
    pycurl.MAXAGE_CONN: _IDLE_SECONDS,
    # A moved address or an expired certificate must show, even if connections are never idle.
    pycurl.MAXLIFETIME_CONN: 60,
    pycurl.DNS_CACHE_TIMEOUT: 10,
    pycurl.SSL_SESSIONID_CACHE: False,
}
_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}
_NOT_CONNECTED = (pycurl.E_COULDNT_CONNECT, pycurl.E_OPERATION_TIMEDOUT, pycurl.E_SSL_CONNECT_ERROR)
_NOT_FOUND = (pycurl.E_COULDNT_RESOLVE_HOST, pycurl.E_COULDNT_RESOLVE_PROXY)
# The second is for any protocol, despite its name.
_NOT_HTTP = (pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_FTP_WEIRD_SERVER_REPLY)
_BAD_TLS_FILES = (
    pycurl.E_SSL_CERTPROBLEM,
    pycurl.E_SSL_CACERT_BADFILE,
    pycurl.E_BAD_FUNCTION_ARGUMENT,
)
_BLANK_LINES = (b"\r\n", b"\n")


class Request(NamedTuple):
    """One HTTP request to an encoded URL. For `headers`, see `HttpClient.headers`.

    They must not be changed once they have been sent.
    """

    method: str
    url: str
    headers: CIMultiDict[str]
    body: bytes | None = None


class Response(NamedTuple):
    """A reply. `head` is its lines before the body, after those of any tunnel or interim reply."""

    status: int
    body: bytes
    head: list[bytes]

    @property
    def own_head(self) -> list[bytes]:
        starts = [at for at, line in enumerate(self.head) if line.startswith(b"HTTP/")]
        return self.head[max(starts, default=0) :]

    @property
    def has_whole_head(self) -> bool:
        return any(line in _BLANK_LINES for line in self.own_head)

    def header(self, name: str) -> str:
        """The header's value, or nothing."""
        for line in self.own_head:
            key, _, value = line.decode(errors="replace").partition(":")
            if key.lower() == name.lower():
                return value.strip()
        return ""


def invalid_request() -> RequestError:
    return RequestError("the request has an invalid URL or header, or two sets of credentials")


class _Handle:
    """A libcurl handle, which makes one transfer at a time and keeps its options for the next."""

    def __init__(self, route: Route, on_opening: Callable[..., int]) -> None:
        self.curl = curl = pycurl.Curl()
        self.done: asyncio.Future[tuple[int, str] | None]
        self.room = 0
        self._route = route
        self._method = "GET"
        self._headers: Mapping[str, str] | None = None
        self._chunks: list[bytes] = []
        self._head: list[bytes] = []
        for option, value in (_OPTIONS | _route_options(route)).items():
            curl.setopt(option, value)
        curl.setopt(pycurl.SOCKOPTFUNCTION, on_opening)
        curl.setopt(pycurl.RESOLVER_START_FUNCTION, on_opening)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_chunk)
        curl.setopt(pycurl.HEADERFUNCTION, self._head.append)

    def prepare(self, request: Request) -> None:
        method, url, headers, body = request
        curl = self.curl
        curl.setopt(pycurl.URL, url)
        if method != "GET" or self._method != "GET" or body:
            curl.setopt(pycurl.POSTFIELDS, body or b"")
            if not body and method in ("GET", "DELETE"):
                curl.setopt(pycurl.HTTPGET, True)
            curl.setopt(pycurl.CUSTOMREQUEST, method)
            self._method = "" if body else method
        if headers is not self._headers:
            curl.setopt(pycurl.HTTPHEADER, _header_lines(headers))
            self._headers = headers

    def expire(self) -> None:
        if not self.done.done():
            self.done.set_exception(TimeoutError())

    def take_response(self) -> Response:
        status = self.curl.getinfo(pycurl.RESPONSE_CODE)
        response = Response(status, b"".join(self._chunks), self._head.copy())
        self._chunks.clear()
        self._head.clear()
        return response

    def close(self) -> None:
        self.curl.close()
        self._chunks.clear()

    def _on_chunk(self, chunk: bytes) -> int | None:
        self.room -= len(chunk)
        if self.room < 0:
            return 0  # ends the transfer
        self._chunks.append(chunk)
        return None

    def error(self, code: int, text: str, response: Response, url: URL) -> RequestError:
        """In our own words, because those of libcurl may quote the URL or the reply."""
        server = f"{url.host}:{url.port}"
        tunnel = self.curl.getinfo(pycurl.HTTP_CONNECTCODE)
        if tunnel >= 300:
            return status_error(tunnel, "").during("proxy")
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            why = _certificate_fault(text)
            return RequestError(f"the certificate of {server} is not trusted ({why}); see `tls.ca`")
        if code in _BAD_TLS_FILES:
            files = "the `tls` files" if self._route.versions else "SSL_CERT_FILE and `tls` files"
            return RequestError(f"{files} must be PEM, with a matching, plain key")
        if code in _NOT_CONNECTED or code in _NOT_FOUND:
            peer = "the proxy" if self._route.proxy and not tunnel else server
            why = _connection_fault(code, text, self.curl.getinfo(pycurl.OS_ERRNO))
            return RequestError(f"cannot connect to {peer}: {why}", retryable=True)
        if code == pycurl.E_URL_MALFORMAT:
            return invalid_request()
        if code in _NOT_HTTP:
            return RequestError(f"{server} did not answer in valid HTTP", retryable=True)
        if response.status:
            return RequestError("the reply was cut short or could not be decoded", retryable=True)
        return RequestError(f"{server} closed the connection", retryable=True)


def _route_options(route: Route) -> dict[int, Any]:
    options: dict[int, Any] = {pycurl.PROXY: route.proxy or ""}
    if route.proxy:
        options[pycurl.PROXYPORT] = URL(route.proxy).port or 0  # libcurl's default is 1080
    tls = {
        "SSLVERSION": pycurl.SSLVERSION_TLSv1_2,  # or later
        "SSL_VERIFYPEER": route.verify,
        "SSL_VERIFYHOST": 2 if route.verify else 0,
        "CAINFO": route.ca_file and os.fsencode(route.ca_file),
        "CAPATH": route.ca_folder and os.fsencode(route.ca_folder),
        "KEYPASSWD": "",  # or OpenSSL would ask for one at the terminal
    }
    if route.cert:
        tls |= {"SSLCERT": os.fsencode(route.cert), "SSLKEY": os.fsencode(route.key or route.cert)}
    for name, value in tls.items():
        options[getattr(pycurl, name)] = options[getattr(pycurl, f"PROXY_{name}")] = value
    return options


def _header_lines(headers: CIMultiDict[str]) -> list[bytes]:
    """To libcurl, `Name:` drops a header of its own, and `Name;` is one with no value."""
    lines = [f"{name}:" for name in ("Expect", "Content-Type") if name not in headers]
    lines += [f"{name}: {text}" if text.strip() else f"{name};" for name, text in headers.items()]
    # libcurl would send a line break as it is.
    if CONTROL_CHARACTER.search("".join([*lines, *headers.values()])):
        raise invalid_request()
    return [line.encode() for line in lines]


def _certificate_fault(text: str) -> str:
    found = re.search(r"(?:certificate problem|verify result): ([a-zA-Z ,'-]*\w)", text)
    if found:
        return found[1]
    return "it is for another host" if "match" in text else "it could not be verified"


def _connection_fault(code: int, text: str, errno: int) -> str:
    if code in _NOT_FOUND:
        return "the name was not found"
    if code == pycurl.E_SSL_CONNECT_ERROR:
        found = re.search(r"SSL routines:\w*:([\w /]+)", text)
        return f"TLS failed ({found[1].upper().replace(' ', '_') if found else 'no handshake'})"
    return os.strerror(errno).lower() if errno else "no address answered"


def _ended_with_its_connection(code: int, text: str, response: Response) -> bool:
    """Whether a reply of no stated length lacks only TLS's closing message, as many servers' do."""
    if code != pycurl.E_RECV_ERROR or not re.search(r"unexpected (tls )?eof", text, re.I):
        return False
    has_length = response.header("Content-Length") or response.header("Transfer-Encoding")
    return not has_length and response.has_whole_head


class _Sockets:
    """The sockets that libcurl waits for, behind one file descriptor for the event loop.

    libcurl drops a socket after each reply and asks for it again with the next request. Doing as it
    says, as `pycurl.AsyncCurlMulti` does, would double the cost of a request. So an idle socket
    stays registered until it has something to read, or its number may have been given to another.
    """

    def __init__(self) -> None:
        self.selector = selectors.DefaultSelector()
        self._events: dict[int, int] = {}
        self._idle: set[int] = set()

    def watch(self, what: int, socket: int, _multi: object, _data: object) -> None:
        events = _EVENTS.get(what)
        if self._events.get(socket) == selectors.EVENT_READ:
            if events is None:
                self._idle.add(socket)
                return
            if events == selectors.EVENT_READ:
                self._idle.discard(socket)
                return
        self._forget(socket)
        if events:
            self.selector.register(socket, events)
            self._events[socket] = events

    def ready(self) -> list[int]:
        sockets = [key.fd for key, _ in self.selector.select(0)]
        for socket in self._idle.intersection(sockets):
            self._forget(socket)
            sockets.remove(socket)
        return sockets

    def on_opening(self, *_: object) -> int:
        """For when libcurl opens a socket, or starts a name lookup, which may open one."""
        for socket in list(self._idle):
            self._forget(socket)
        return 0

    def _forget(self, socket: int) -> None:
        self._idle.discard(socket)
        if self._events.pop(socket, None):
            self.selector.unregister(socket)


class _Connections:
    """The connections of one route, and the transfers under way on them."""

    def __init__(self, route: Route) -> None:
        self.was_used = True
        self._route = route
        self._loop = asyncio.get_running_loop()
        self._timeouts = loop_timeouts()
        self._spare: list[_Handle] = []
        self._running: dict[pycurl.Curl, _Handle] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._starting: asyncio.Handle | None = None
        self._sockets = _Sockets()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._sockets.watch)
        # Callers limit their own concurrency, and age closes the idle connections.
        self._multi.setopt(pycurl.M_MAXCONNECTS, 2**20)
        self._loop.add_reader(self._sockets.selector.fileno(), self._on_ready)

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    async def transfer(self, request: Request, settings: HttpSettings) -> Response:
        """One request and its reply, of any status."""
        self.was_used = True
        handle = self._spare.pop() if self._spare else _Handle(self._route, self._sockets.on_opening)
        expire = handle.expire
        try:
            handle.prepare(request)
            handle.room, handle.done = int(settings.max_reply), self._loop.create_future()
            self._multi.add_handle(handle.curl)
            self._running[handle.curl] = handle
            self._timeouts.start(settings.timeout.total_seconds(), expire)
            # Requests that are ready together go out together, which wakes the server once.
            self._starting = self._starting or self._loop.call_soon(self._start)
            failure = await handle.done
        except BaseException as error:
            if self._running.pop(handle.curl, None):
                self._multi.remove_handle(handle.curl)
            handle.close()
            if isinstance(error, TimeoutError):
                waited = format_duration(settings.timeout)
                raise RequestError(f"no answer within {waited}", retryable=True) from None
            raise
        finally:
            self._timeouts.stop(expire)
        response = handle.take_response()
        self._spare.append(handle)
        if handle.room < 0:
            limit = settings.max_reply.human_readable()
            raise RequestError(f"the reply is larger than `max_reply` ({limit})")
        if not (failure or response.body or response.has_whole_head):
            failure = pycurl.E_PARTIAL_FILE, ""  # libcurl takes it for an empty reply
        if failure and not _ended_with_its_connection(*failure, response):
            raise handle.error(*failure, response, URL(request.url))
        return response

    def close(self) -> None:
        for curl, handle in self._running.items():
            self._multi.remove_handle(curl)
            handle.done.cancel()
        self._running.clear()
        for handle in self._spare:
            handle.close()
        for call in filter(None, (self._timer, self._starting)):
            call.cancel()
        self._loop.remove_reader(self._sockets.selector.fileno())
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, lambda *_: None)
        self._sockets.selector.close()
        # libcurl waits for any name lookup that still hangs.
        closing = threading.Thread(target=self._multi.close, daemon=True)
        closing.start()
        closing.join(_CLOSING_SECONDS)

    def _on_ready(self) -> None:
        for socket in self._sockets.ready():
            self._multi.socket_action(socket, 0)
        self._collect()

    def _start(self) -> None:
        self._starting = None
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._collect()

    def _on_timer(self) -> None:
        self._timer = None
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        self._collect()

    def _collect(self) -> None:
        """Ends the transfers that are done, and sets the timer for when libcurl wants to go on."""
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._end(curl, None)
        for curl, code, text in failed:
            self._end(curl, (code, text))
        if (wait := self._multi.timeout()) >= 0:
            due = self._loop.time() + wait / 1000
            if self._timer is None or due < self._timer.when() - _TIMER_SLACK_SECONDS:
                if self._timer:
                    self._timer.cancel()
                self._timer = self._loop.call_at(due, self._on_timer)

    def _end(self, curl: pycurl.Curl, failure: tuple[int, str] | None) -> None:
        self._multi.remove_handle(curl)
        done = self._running.pop(curl).done
        if not done.done():
            done.set_result(failure)


class Transport:
    """The connections of one event loop, which all of its clients share."""

    _by_loop: ClassVar[dict[asyncio.AbstractEventLoop, "Transport"]] = {}

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._users = 0
        self._routes: dict[Route, _Connections] = {}
        self._timer = self._loop.call_later(_IDLE_SECONDS, self._close_idle)

    @classmethod
    def acquire(cls) -> "Transport":
        """The running loop's transport, which stays open until its last user releases it."""
        loop = asyncio.get_running_loop()
        transport = cls._by_loop[loop] = cls._by_loop.get(loop) or cls()
        transport._users += 1
        return transport

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            del self._by_loop[self._loop]
            self._timer.cancel()
            while self._routes:
                self._routes.popitem()[1].close()

    def over(self, route: Route) -> _Connections:
        """The route's connections."""
        if (connections := self._routes.get(route)) is None:
            connections = self._routes[route] = _Connections(route)
        return connections

    def _close_idle(self) -> None:
        """libcurl closes old connections only when it is given a request."""
        self._timer = self._loop.call_later(_IDLE_SECONDS, self._close_idle)
        for route, connections in list(self._routes.items()):
            if not (connections.was_used or connections.is_busy):
                self._routes.pop(route).close()
            connections.was_used = False
