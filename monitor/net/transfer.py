"""One request and its reply, as libcurl makes them, and its failures in our words."""

import asyncio
import gzip
import io
import os
import re
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pycurl
from multidict import CIMultiDict
from pydantic import ByteSize
from yarl import URL

from monitor.net.errors import RequestError, status_error
from monitor.net.routes import Route, is_address
from monitor.net.settings import CONTROL_CHARACTER

# libcurl's code and text, or nothing after a success.
Failure = tuple[int, str] | None

IDLE_SECONDS = 15
_OPTIONS = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
    pycurl.ACCEPT_ENCODING: "gzip, deflate",
    # libcurl refuses a reply with an unknown encoding, and some servers put their charset there.
    pycurl.HTTP_CONTENT_DECODING: False,
    pycurl.PATH_AS_IS: True,
    pycurl.NOSIGNAL: True,
    pycurl.NOPROXY: "",  # the route has decided
    pycurl.MAXAGE_CONN: IDLE_SECONDS,
    # A moved address or an expired certificate must show, even if connections are never idle.
    pycurl.MAXLIFETIME_CONN: 60,
    pycurl.DNS_CACHE_TIMEOUT: 10,
    pycurl.SSL_SESSIONID_CACHE: False,
}
_NOT_CONNECTED = (pycurl.E_COULDNT_CONNECT, pycurl.E_OPERATION_TIMEDOUT, pycurl.E_SSL_CONNECT_ERROR)
NOT_LOOKED_UP = (
    pycurl.E_COULDNT_RESOLVE_HOST,
    pycurl.E_COULDNT_RESOLVE_PROXY,
    pycurl.E_ABORTED_BY_CALLBACK,
)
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


class Handle:
    """A libcurl handle, which makes one transfer at a time and keeps its options for the next."""

    def __init__(self, route: Route, on_opening: Callable[..., int]) -> None:
        self.curl = curl = pycurl.Curl()
        self.done: asyncio.Future[Failure]
        self._url = ""
        self._room = 0
        self._is_late = self._has_addresses = False
        self._route = route
        self._method = "GET"
        self._headers: Mapping[str, str] | None = None
        self._chunks: list[bytes] = []
        self._head: list[bytes] = []
        for option, value in (_OPTIONS | _route_options(route)).items():
            curl.setopt(option, value)
        curl.setopt(pycurl.SOCKOPTFUNCTION, on_opening)
        curl.setopt(pycurl.RESOLVER_START_FUNCTION, self._on_lookup)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_chunk)
        curl.setopt(pycurl.HEADERFUNCTION, self._head.append)

    def prepare(self, request: Request, max_reply: int) -> None:
        method, url, headers, body = request
        curl, self._url, self._room = self.curl, url, max_reply
        self._is_late = self._has_addresses = False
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

    @property
    def peer(self) -> tuple[str, int]:
        """The host and port to connect to."""
        url = URL(self._route.proxy or self._url)
        return url.raw_host or "", url.port or 0

    def give_addresses(self, addresses: list[str]) -> None:
        """The peer's, which libcurl then keeps for all handles for a while."""
        host, port = self.peer
        listed = ",".join(f"[{one}]" if ":" in one else one for one in addresses)
        self.curl.setopt(pycurl.RESOLVE, [f"+{host}:{port}:{listed}"])
        self._has_addresses = True

    def next_step(self, loop: asyncio.AbstractEventLoop) -> asyncio.Future[Failure]:
        """What to wait for until `end_step` or `expire`."""
        if self._is_late:
            raise TimeoutError
        self.done = loop.create_future()
        return self.done

    def end_step(self, failure: Failure) -> None:
        if not self.done.done():
            self.done.set_result(failure)

    def expire(self) -> None:
        self._is_late = True
        if not self.done.done():
            self.done.set_exception(TimeoutError())

    def take_response(self, failure: Failure, max_reply: ByteSize) -> Response:
        """Raises `RequestError` unless there is a whole reply."""
        status = self.curl.getinfo(pycurl.RESPONSE_CODE)
        response = Response(status, b"".join(self._chunks), self._head.copy())
        self._chunks.clear()
        self._head.clear()
        if self._room < 0:
            raise _too_large(max_reply)
        if not (failure or response.body or response.has_whole_head):
            failure = pycurl.E_PARTIAL_FILE, ""  # libcurl takes it for an empty reply
        if failure and not _ended_with_its_connection(*failure, response):
            raise self._error(*failure, response)
        if response.body and b"content-encoding" in b"".join(response.head).lower():
            return response._replace(body=_unpacked(response, max_reply))
        return response

    def close(self) -> None:
        self.curl.close()
        self._chunks.clear()

    def _on_lookup(self, *_: object) -> int:
        """Leaves names to us. libcurl would look one up for each request, on a few threads in all.

        So one name that hangs would hold up all others, and then the end of the process.
        """
        return 0 if self._has_addresses or is_address(self.peer[0]) else 1

    def _on_chunk(self, chunk: bytes) -> int | None:
        self._room -= len(chunk)
        if self._room < 0:
            return 0  # ends the transfer
        self._chunks.append(chunk)
        return None

    def _error(self, code: int, text: str, response: Response) -> RequestError:
        """In our own words, because those of libcurl may quote the URL or the reply."""
        url = URL(self._url)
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
        if code in _NOT_CONNECTED or code in NOT_LOOKED_UP:
            peer = "the proxy" if self._route.proxy and not tunnel else server
            why = _connection_fault(code, text, self.curl.getinfo(pycurl.OS_ERRNO))
            return RequestError(f"cannot connect to {peer}: {why}", retryable=True)
        if code == pycurl.E_URL_MALFORMAT:
            return invalid_request()
        if code in _NOT_HTTP:
            return RequestError(f"{server} did not answer in valid HTTP", retryable=True)
        if response.status:
            return _unreadable()
        return RequestError(f"{server} closed the connection", retryable=True)


def _too_large(max_reply: ByteSize) -> RequestError:
    return RequestError(f"the reply is larger than `max_reply` ({max_reply.human_readable()})")


def _unreadable() -> RequestError:
    return RequestError("the reply was cut short or could not be decoded", retryable=True)


def _unpacked(response: Response, max_reply: ByteSize) -> bytes:
    body, encoding = response.body, response.header("Content-Encoding").lower()
    is_whole = True
    try:
        if encoding == "gzip":
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(max_reply + 1)
        elif encoding == "deflate":
            has_header = body[0] & 0x0F == zlib.DEFLATED  # servers differ
            unpacker = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
            body, is_whole = unpacker.decompress(body, max_reply + 1), unpacker.eof
    except (gzip.BadGzipFile, EOFError, zlib.error):
        is_whole = False
    if len(body) > max_reply:
        raise _too_large(max_reply)
    if not is_whole:
        raise _unreadable()
    return body


def _route_options(route: Route) -> dict[int, Any]:
    options: dict[int, Any] = {pycurl.PROXY: ""}
    if route.proxy:
        proxy = URL(route.proxy)
        options[pycurl.PROXY] = str(proxy)  # libcurl wants a password's signs escaped
        options[pycurl.PROXYPORT] = proxy.port or 0  # libcurl's default is 1080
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
    return "its subjectAltName lacks this host" if "match" in text else "it could not be verified"


def _connection_fault(code: int, text: str, errno: int) -> str:
    if code in NOT_LOOKED_UP:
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
