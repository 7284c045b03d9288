"""The HTTP client that retrievers, senders and judges share."""

import ipaddress
import ssl
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache, partial
from importlib.metadata import version
from typing import Any, NamedTuple, Self
from urllib.request import getproxies_environment, proxy_bypass

import aiohttp
import orjson
from multidict import CIMultiDict
from yarl import URL

from monitor.model.secrets import Secrets
from monitor.net.auth import Authenticator, Basic, ClientCredentials, Credential, TokenFile
from monitor.net.clouds import Aws, Google
from monitor.net.errors import (
    RequestError,
    body_message,
    parse_retry_after,
    retry,
    status_error,
    transport_error,
)
from monitor.net.redaction import Redactor, header_secrets, named_secrets, url_secrets
from monitor.net.settings import AuthSettings, HttpSettings, TlsSettings
from monitor.text import format_duration

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5
_LOOPBACK = ("127.0.0.0/8", "::1")
_LONGEST_RETRYING = 120.0
_SHORTEST_PATH_TOKEN = 20


class Request(NamedTuple):
    """One HTTP request. `headers` are all that is sent: see `HttpClient.headers`."""

    method: str
    url: URL
    headers: CIMultiDict[str]
    body: bytes | None = None


class Response(NamedTuple):
    """A successful reply."""

    status: int
    body: bytes


class HttpClient:
    """Sends requests with the settings' TLS, credentials, proxy and limits.

    Every failure is a `RequestError`. Redirects are followed within one origin only.
    """

    def __init__(self, settings: HttpSettings, secrets: Secrets | None = None) -> None:
        self._settings = settings
        self._timeout = aiohttp.ClientTimeout(settings.timeout.total_seconds(), ceil_threshold=1e9)
        self._tls = settings.tls or TlsSettings()
        self._proxy_for = cache(proxy_for)
        self.redactor = Redactor(secrets, header_secrets(settings.headers))
        self._auth = self._authenticator(settings.auth) if settings.auth else None

    def _authenticator(self, auth: AuthSettings) -> Authenticator:
        if auth.aws:
            return Aws(auth.aws, self.redactor, self._settings.timeout)
        if auth.google:
            return Google(auth.google, self.redactor, self._settings.timeout)
        if auth.token_url:
            return ClientCredentials(auth.token_url, auth, self.redactor, self._post_form)
        if auth.token_file:
            return TokenFile(auth.token_file, auth, self.redactor)
        return Basic(auth, self.redactor)

    async def __aenter__(self) -> Self:
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=self._timeout,
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def headers(self, defaults: Mapping[str, str]) -> CIMultiDict[str]:
        """Our User-Agent and these, overridden by the user's own."""
        headers = _own_headers(defaults)
        headers.update(self._settings.headers)
        return headers

    async def request(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, str] | None = None,
        json: Any = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        """The body of a successful reply, after as many retries as the settings allow."""
        sent = self.headers({} if json is None else {"Content-Type": "application/json"})
        sent.update(headers or {})
        content = body if json is None else orjson.dumps(json)
        attempt = partial(self.send, Request(method, URL(url).extend_query(params), sent, content))
        return (await retry(attempt, self._settings.retries, _LONGEST_RETRYING)).body

    async def authenticate(self) -> None:
        """Fetches the credential now, so that a request that is timed does not wait for it."""
        if self._auth:
            try:
                await self._auth.current()
            except RequestError as error:
                raise self._redacted(error) from None

    async def send(self, request: Request) -> Response:
        """One attempt."""
        try:
            if self._auth is None:
                return await self._exchange(request)
            return await self._send_as(self._auth, request)
        except RequestError as error:
            raise self._redacted(error) from None

    def _redacted(self, error: RequestError) -> RequestError:
        """Even our own words name a host or a file, which may have come from a secret."""
        error.args = (self.redactor.redact(str(error)),)
        return error

    async def _send_as(self, auth: Authenticator, request: Request) -> Response:
        credential = await auth.current()
        try:
            return await self._exchange(request, credential)
        except RequestError as error:
            if error.status not in auth.refusals:
                raise
            if (newer := await auth.after_refusal(credential)) == credential:
                raise
        return await self._exchange(request, newer)

    async def _post_form(self, url: str, form: bytes, headers: Mapping[str, str]) -> bytes:
        # The token endpoint is another party, so it gets none of the user's headers.
        return (await self._exchange(Request("POST", URL(url), _own_headers(headers), form))).body

    async def _exchange(
        self, unsigned: Request, credential: Credential | None = None, redirects: int = 0
    ) -> Response:
        request = _signed(unsigned, credential) if credential else unsigned
        method, url, headers, body = request
        try:
            proxy = self._proxy_for(url.scheme, url.raw_host, url.port)
            response = await self._session.request(
                method,
                url,
                data=body,
                headers=headers,
                allow_redirects=False,
                ssl=self._tls_for(url, proxy),
                proxy=proxy,
            )
            content = await self._read(response)
        except TimeoutError:
            waited = format_duration(self._settings.timeout)
            raise RequestError(f"no answer within {waited}", retryable=True) from None
        except (
            aiohttp.ClientError,
            aiohttp.http.HttpProcessingError,
            OSError,
            ValueError,
        ) as error:
            raise transport_error(error, url) from None
        if response.status < 300:
            return Response(response.status, content)
        if response.status in _REDIRECTS and "Location" in response.headers:
            if redirects == _MOST_REDIRECTS:
                raise RequestError("too many redirects", status=response.status)
            return await self._exchange(_redirected(unsigned, response), credential, redirects + 1)
        raise status_error(
            response.status,
            self.redactor.excerpt(body_message(content), _secrets_in(request)),
            parse_retry_after(response.headers.get("Retry-After", ""), datetime.now(UTC)),
        )

    def _tls_for(self, url: URL, proxy: str | None) -> ssl.SSLContext | bool:
        """Never aiohttp's own context for a handshake, as a command leaves it no certificates."""
        if url.scheme == "https":
            return tls_context(self._tls)
        return tls_context(TlsSettings()) if proxy and proxy.lower().startswith("https") else True

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        chunks, room = [], int(self._settings.max_reply)
        try:
            while not response.content.at_eof():
                chunks.append(await response.content.readany())
                room -= len(chunks[-1])
                if room < 0:
                    limit = self._settings.max_reply.human_readable()
                    raise RequestError(f"the reply is larger than `max_reply` ({limit})")
        except BaseException:
            response.close()
            raise
        return b"".join(chunks)


@cache
def _user_agent() -> str:
    return f"retrieval-monitor/{version('retrieval-monitor')}"


def _own_headers(more: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict({"User-Agent": _user_agent(), **more})


def _signed(request: Request, credential: Credential) -> Request:
    headers = request.headers.copy()
    headers.update(credential.sign(*request))
    return request._replace(headers=headers)


def _redirected(request: Request, response: aiohttp.ClientResponse) -> Request:
    """Any part of a request may hold a credential, so none of it goes to another origin."""
    url, status = request.url, response.status
    try:
        target = url.join(URL(response.headers["Location"]))
        origin = (target.scheme, target.host, target.port)
    except ValueError:
        raise RequestError(f"HTTP {status} redirects to an invalid URL", status=status) from None
    if origin != (url.scheme, url.host, url.port):
        where = "{}://{}:{}".format(*origin)[:100]
        message = f"HTTP {status} redirects to another origin, {where}; if it is right, use its URL"
        raise RequestError(message, status=status)
    target = target.with_user(url.user).with_password(url.password)
    if status == 303:
        return request._replace(method="GET", url=target, body=None)
    # Browsers turn a POST into a GET here, but a search without its body is another search.
    return request._replace(url=target)


def _secrets_in(request: Request) -> Iterator[str]:
    """What an error page must not repeat. A webhook's path is its password."""
    url = request.url
    yield from header_secrets(request.headers)
    yield from (url.raw_path_qs, url.raw_path, url.path, url.raw_query_string)
    yield from (part for part in url.parts if len(part) >= _SHORTEST_PATH_TOKEN)
    yield from url_secrets(url)
    with suppress(orjson.JSONDecodeError):
        yield from named_secrets(orjson.loads(request.body or b""))


def proxy_for(scheme: str, host: str, port: int) -> str | None:
    """The proxy from HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Loopback never uses one."""
    proxies = getproxies_environment()
    proxy = proxies.get(scheme)
    if not proxy or host == "localhost":
        return None
    # The standard library knows NO_PROXY's names and ports, but not its ranges.
    ranges = [*_LOOPBACK, *proxies.get("no", "").split(",")]
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    if proxy_bypass(authority) or any(_is_in_range(host, entry) for entry in ranges):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_in_range(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network.strip(), strict=False)
    except ValueError:
        return False


def tls_context(tls: TlsSettings) -> ssl.SSLContext:
    """The TLS context, built anew when a file changes, as certificates get renewed."""
    try:
        versions = tuple(path.stat().st_mtime_ns for path in (tls.ca, tls.cert, tls.key) if path)
        return _load_tls(tls, versions)
    except ssl.SSLError:
        raise RequestError("the `tls` files must be PEM, with a matching, plain key") from None
    except OSError as error:
        file = error.filename or "a `tls` file"
        raise RequestError(f"cannot read {file}: {error.strerror}", retryable=True) from None


@lru_cache(maxsize=32)
def _load_tls(tls: TlsSettings, _versions: tuple[int, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=tls.ca)
    # Python 3.13 turned this on. It refuses CAs that curl accepts, such as Elasticsearch's own.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not tls.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if tls.cert:
        # Without a password, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(tls.cert, tls.key, password="")
    return context
