"""The HTTP client that retrievers, senders and judges share."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import orjson
from multidict import CIMultiDict
from yarl import URL

from monitor import __version__
from monitor.model.secrets import Secrets
from monitor.net.auth import Authenticator, Basic, ClientCredentials, Credential, TokenFile
from monitor.net.clouds import Aws, Google
from monitor.net.errors import RequestError, body_message, parse_retry_after, retry, status_error
from monitor.net.redaction import Redactor, header_secrets, named_secrets, url_secrets
from monitor.net.routes import Route, route_to, with_current_files
from monitor.net.settings import AuthSettings, HttpSettings, TlsSettings
from monitor.net.transfer import Request, Response, invalid_request
from monitor.net.transport import Transport

__all__ = ["HttpClient", "Request"]

_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 5
_LONGEST_RETRYING = 120.0
_SHORTEST_PATH_TOKEN = 20


class _Origin(NamedTuple):
    """What all requests to one scheme, host and port have in common."""

    route: Route
    tls_files: list[Path]
    has_credentials: bool
    host_header: str | None  # where libcurl's would keep a name's final dot, which routers refuse


class HttpClient:
    """Sends requests with the settings' TLS, credentials, proxy and limits.

    Every failure is a `RequestError`. Redirects are followed within one origin only.
    """

    def __init__(self, settings: HttpSettings, secrets: Secrets | None = None) -> None:
        self._settings = settings
        self._origins: dict[tuple[str, str], _Origin] = {}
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
        self._transport = Transport.acquire()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._transport.release()
        del self._transport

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
        request = Request(method, str(URL(url).extend_query(params)), sent, content)
        attempt = partial(self.send, request)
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
        request = Request("POST", str(URL(url)), _own_headers(headers), form)
        return (await self._exchange(request)).body

    async def _exchange(
        self, unsigned: Request, credential: Credential | None = None, redirects: int = 0
    ) -> Response:
        request = _signed(unsigned, credential) if credential else unsigned
        try:
            route, sent = self._routed(request)
            response = await self._transport.over(route).transfer(sent, self._settings)
        except ValueError:
            raise invalid_request() from None
        except OSError as error:  # such as too many open files
            raise RequestError(f"cannot connect: {error.strerror}", retryable=True) from None
        if response.status < 300:
            return response
        if response.status in _REDIRECTS and response.header("Location"):
            if redirects == _MOST_REDIRECTS:
                raise RequestError("too many redirects", status=response.status)
            return await self._exchange(_redirected(unsigned, response), credential, redirects + 1)
        raise status_error(
            response.status,
            self.redactor.excerpt(body_message(response.body), _secrets_in(request)),
            parse_retry_after(response.header("Retry-After"), datetime.now(UTC)),
        )

    def _routed(self, request: Request) -> tuple[Route, Request]:
        parts = request.url.split("/", 3)
        if (origin := self._origins.get(key := (parts[0], parts[2]))) is None:
            url = URL(request.url)
            route, files = route_to(url, self._settings.tls or TlsSettings())
            host = url.host_port_subcomponent if (url.raw_host or "").endswith(".") else None
            origin = _Origin(route, files, bool(url.user or url.password), host)
            self._origins[key] = origin
        if origin.has_credentials and "Authorization" in request.headers:
            raise invalid_request()
        if origin.host_header and "Host" not in request.headers:
            headers = CIMultiDict(request.headers, Host=origin.host_header)
            request = request._replace(headers=headers)
        if origin.tls_files:
            return with_current_files(origin.route, origin.tls_files), request
        return origin.route, request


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
        target = url.join(URL(response.header("Location")))
        origin = (target.scheme, target.host, target.port)
    except ValueError:
        raise RequestError(f"HTTP {status} redirects to an invalid URL", status=status) from None
    if origin != (url.scheme, url.host, url.port):
        where = "{}://{}:{}".format(*origin)[:100]
        message = f"HTTP {status} redirects to another origin, {where}; if it is right, use its URL"
        raise RequestError(message, status=status)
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
    yield from (part for part in url.parts if len(part) >= _SHORTEST_PATH_TOKEN)
    yield from url_secrets(url)
    with suppress(orjson.JSONDecodeError):
        yield from named_secrets(orjson.loads(request.body or b""))
