"""The HTTP client that retrievers, senders and judges share."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AsyncExitStack, suppress
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, NamedTuple, Self

import aiohttp
import orjson
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDict
from yarl import URL

from monitor import __version__
from monitor.model.secrets import Secrets
from monitor.net import lag
from monitor.net.auth import Authenticator, Basic, ClientCredentials, Credential, Token
from monitor.net.clouds import Aws, Google
from monitor.net.errors import (
    OtherOriginError,
    RequestError,
    body_message,
    parse_retry_after,
    retry,
    status_error,
    timeout_error,
)
from monitor.net.redaction import Redactor, header_secrets, named_secrets, url_secrets
from monitor.net.routes import proxy_for, tls_context
from monitor.net.session import shared_session, transport_error
from monitor.net.settings import AuthSettings, HttpSettings, TlsSettings

# Takes each piece of a successful reply as it arrives, and says whether that is enough.
Until = Callable[[bytes], bool]

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5
_LONGEST_RETRYING = 120.0


class Request(NamedTuple):
    """One HTTP request to an encoded URL. For `headers`, see `HttpClient.headers`."""

    method: str
    url: str
    headers: CIMultiDict[str]
    body: bytes | None = None


class Response(NamedTuple):
    """A reply, with as much of its body as was read."""

    status: int
    body: bytes
    headers: Mapping[str, str]
    url: URL


class HttpClient:
    """Sends requests with the settings' TLS, credentials, proxy and limits.

    Every failure is a `RequestError`. Redirects are followed within one origin only.
    """

    def __init__(self, settings: HttpSettings, secrets: Secrets | None = None) -> None:
        self._settings = settings
        self._tls = settings.tls or TlsSettings()
        self._proxy_for = cache(proxy_for)
        self._resources = AsyncExitStack()
        self.redactor = Redactor(secrets, header_secrets(settings.headers))
        self._auth = self._authenticator(settings.auth) if settings.auth else None

    def _authenticator(self, auth: AuthSettings) -> Authenticator:
        if auth.aws:
            return Aws(auth.aws, self.redactor, self._settings.timeout)
        if auth.google:
            return Google(auth.google, self.redactor, self._settings.timeout)
        if auth.token_url:
            return ClientCredentials(auth.token_url, auth, self.redactor, self._post_form)
        if auth.token or auth.token_file:
            return Token(auth, self.redactor)
        return Basic(auth, self.redactor)

    async def __aenter__(self) -> Self:
        self._session = await self._resources.enter_async_context(shared_session())
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def headers(self, defaults: Mapping[str, str]) -> CIMultiDict[str]:
        """Our User-Agent and these, overridden by the user's own."""
        headers = _own_headers(defaults)
        headers.update(self._settings.headers)
        return headers

    async def request(self, method: str, url: str, **parts: Any) -> bytes:
        """The body of a successful reply."""
        return (await self.response(method, url, **parts)).body

    async def response(
        self,
        method: str,
        url: str,
        *,
        params: Mapping[str, str] | None = None,
        json: Any = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """A successful reply, after as many retries as the settings allow."""
        sent = self.headers({} if json is None else {"Content-Type": "application/json"})
        sent.update(headers or {})
        content = body if json is None else orjson.dumps(json)
        request = Request(method, str(URL(url).extend_query(params)), sent, content)
        attempt = partial(self.send, request)
        return await retry(attempt, self._settings.retries, _LONGEST_RETRYING)

    async def authenticate(self) -> None:
        """Fetches the credential now, so that a request that is timed does not wait for it."""
        if self._auth:
            try:
                await self._auth.current()
            except RequestError as error:
                raise self._redacted(error) from None

    async def send(self, request: Request, until: Until | None = None) -> Response:
        """One attempt. With `until`, the reply may be left before its end."""
        try:
            if self._auth is None:
                return await self._exchange(request, until=until)
            return await self._send_as(self._auth, request, until)
        except RequestError as error:
            raise self._redacted(error) from None

    def _redacted(self, error: RequestError) -> RequestError:
        """Even our own words name a host or a file, which may have come from a secret."""
        error.args = (self.redactor.redact(str(error)),)
        return error

    async def _send_as(
        self, auth: Authenticator, request: Request, until: Until | None
    ) -> Response:
        credential = await auth.current()
        try:
            return await self._exchange(request, credential, until)
        except RequestError as error:
            if error.status not in auth.refusals:
                raise
            if (newer := await auth.after_refusal(credential)) == credential:
                raise
        return await self._exchange(request, newer, until)

    async def _post_form(self, url: str, form: bytes, headers: Mapping[str, str]) -> bytes:
        # The token endpoint is another party, so it gets none of the user's headers.
        request = Request("POST", str(URL(url)), _own_headers(headers), form)
        return (await self._exchange(request)).body

    async def _exchange(
        self, unsigned: Request, credential: Credential | None = None, until: Until | None = None
    ) -> Response:
        """The successful reply, after any redirects."""
        for _ in range(1 + _MOST_REDIRECTS):
            request = _signed(unsigned, credential) if credential else unsigned
            response = await self._transfer(request, until)
            if response.status < 300:
                return response
            if response.status not in _REDIRECTS or "Location" not in response.headers:
                raise status_error(
                    response.status,
                    self.redactor.excerpt(body_message(response.body), _secrets_in(request)),
                    parse_retry_after(response.headers.get("Retry-After", ""), datetime.now(UTC)),
                )
            unsigned = _redirected(unsigned, response)
        raise RequestError("too many redirects", status=response.status)

    async def _transfer(self, request: Request, until: Until | None) -> Response:
        """One request and its reply, of any status."""
        url = URL(request.url, encoded=True)
        try:
            async with (
                lag.timeout(self._settings.timeout.total_seconds()),
                self._session.request(
                    request.method,
                    url,
                    headers=request.headers,
                    data=request.body,
                    allow_redirects=False,
                    ssl=tls_context(self._tls) if url.scheme == "https" else True,
                    proxy=self._proxy_for(url.scheme, url.raw_host, url.port),
                ) as response,
            ):
                body = await self._read(response, until if response.status < 300 else None)
        except TimeoutError:
            raise timeout_error(self._settings.timeout) from None
        except (aiohttp.ClientError, HttpProcessingError, OSError, ValueError) as error:
            raise transport_error(error, url) from None
        return Response(response.status, body, response.headers, url)

    async def _read(self, response: aiohttp.ClientResponse, until: Until | None) -> bytes:
        body, most = bytearray(), self._settings.max_reply
        async for piece in response.content.iter_any():
            body += piece
            if len(body) > most:
                limit = most.human_readable()
                raise RequestError(f"the reply is larger than `max_reply` ({limit})")
            if until and until(piece):
                break
        return bytes(body)


def _own_headers(more: Mapping[str, str]) -> CIMultiDict[str]:
    return CIMultiDict({"User-Agent": f"retrieval-monitor/{__version__}", **more})


def _signed(request: Request, credential: Credential) -> Request:
    headers = request.headers.copy()
    headers.update(credential.sign(*request))
    return request._replace(headers=headers)


def _redirected(request: Request, response: Response) -> Request:
    """Any part of a request may hold a credential, so none of it goes to another origin."""
    url, status = URL(request.url, encoded=True), response.status
    try:
        target = url.join(URL(response.headers["Location"]))
        origin = (target.scheme, target.host, target.port)
    except ValueError:
        raise RequestError(f"HTTP {status} redirects to an invalid URL", status=status) from None
    if origin != (url.scheme, url.host, url.port):
        raise OtherOriginError(status, target)
    moved = str(target.with_user(url.user).with_password(url.password))
    if status == 303:
        return request._replace(method="GET", url=moved, body=None)
    # Browsers turn a POST into a GET here, but a search without its body is another search.
    return request._replace(url=moved)


def _secrets_in(request: Request) -> Iterator[str]:
    """What an error page must not repeat. A webhook's path is its password."""
    url = URL(request.url, encoded=True)
    yield from header_secrets(request.headers)
    yield from (url.raw_path_qs, url.raw_path, url.path, url.raw_query_string)
    yield from url_secrets(url)
    with suppress(orjson.JSONDecodeError):
        yield from named_secrets(orjson.loads(request.body or b""))
