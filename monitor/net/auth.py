"""Authentication: basic, a token, or OAuth2 client credentials, and their renewal."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol
from urllib.parse import quote_plus, urlencode

import orjson

from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor, basic_token
from monitor.net.settings import AuthSettings

Headers = Mapping[str, str]
Post = Callable[[str, bytes, Headers], Awaitable[bytes]]

RENEW_AT = 0.9  # of a token's life
# A refusal is reused this long, so that each of many queries does not ask for a token again.
_QUIET_SECONDS = 5.0


class Credential(Protocol):
    """What proves who we are. Two are equal when the server would treat them alike."""

    def sign(self, method: str, url: str, headers: Headers, body: bytes | None) -> Headers:
        """The headers to add to this request."""


@dataclass(frozen=True)
class HeaderCredential:
    """A credential whose headers are the same for every request."""

    headers: Headers = field(repr=False)

    def sign(self, method: str, url: str, headers: Headers, body: bytes | None) -> Headers:
        return self.headers


class Authenticator(ABC):
    """Supplies the credential that is current."""

    # The statuses after which a newer credential may help.
    refusals: tuple[int, ...] = (401,)

    @abstractmethod
    async def current(self) -> Credential:
        """Raises `RequestError` when there is none."""

    async def after_refusal(self, refused: Credential) -> Credential:
        """The credential to try next, which may be the same."""
        return await self.current()


class Basic(Authenticator):
    """A user name and password."""

    def __init__(self, settings: AuthSettings, redactor: Redactor) -> None:
        token = basic_token(settings.username, settings.password)
        redactor.keep([settings.password, token])
        self._credential = HeaderCredential({"Authorization": f"Basic {token}"})

    async def current(self) -> Credential:
        return self._credential


class Token(Authenticator):
    """A fixed token, or one in a file, which is read for every request."""

    def __init__(self, settings: AuthSettings, redactor: Redactor) -> None:
        self._settings, self._redactor = settings, redactor
        usual = "Bearer" if settings.header.lower() == "authorization" else ""
        self._scheme = usual if settings.scheme is None else settings.scheme

    async def current(self) -> Credential:
        path = self._settings.token_file
        token = _read_token(path) if path else self._settings.token
        self._redactor.remember(token)
        return HeaderCredential({self._settings.header: f"{self._scheme} {token}".lstrip()})


def _read_token(path: Path) -> str:
    try:
        token = path.read_text("utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise RequestError(f"cannot read {path}: {error.strerror}", retryable=True) from None
    if not token:
        raise RequestError(f"the token file {path} is empty", retryable=True)
    return token


class Renewing(Authenticator):
    """A credential that is fetched once for all requests, and again when it expires."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = asyncio.Lock()
        self._grant: Credential | RequestError = RequestError("not fetched yet")
        self._expires = self._fetched = self._replaced = -math.inf

    @abstractmethod
    async def fetch(self) -> tuple[Credential, float]:
        """A credential, and the seconds for which to use it."""

    def forget(self) -> None:
        """Drops the credential, which the server has refused."""
        self._expires = -math.inf

    async def current(self) -> Credential:
        asked = time.monotonic()
        async with self._lock:
            # Those who waited for a fetch share its outcome, or a slow failure would add up.
            if asked >= self._expires and asked >= self._fetched:
                try:
                    self._grant, lifetime = await self.fetch()
                except RequestError as error:
                    self._grant = error
                    lifetime = 0 if error.retryable else _QUIET_SECONDS
                self._fetched = time.monotonic()
                self._expires = self._fetched + lifetime
        if isinstance(self._grant, RequestError):
            raise self._grant.during(self._name)
        return self._grant

    async def after_refusal(self, refused: Credential) -> Credential:
        now = time.monotonic()
        if refused == self._grant and now - self._replaced > _QUIET_SECONDS:
            self._replaced = now
            self.forget()
        return await self.current()


class ClientCredentials(Renewing):
    """OAuth2's grant for a client that acts as itself."""

    def __init__(self, url: str, settings: AuthSettings, redactor: Redactor, post: Post) -> None:
        super().__init__("OAuth2 token")
        self._url, self._settings, self._redactor, self._post = url, settings, redactor, post
        self._client = basic_token(
            quote_plus(settings.client_id), quote_plus(settings.client_secret)
        )
        redactor.keep([settings.client_secret, self._client])

    async def fetch(self) -> tuple[Credential, float]:
        settings = self._settings
        form = {"grant_type": "client_credentials", **settings.params}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if settings.scope:
            form["scope"] = settings.scope
        if settings.client_auth == "basic":
            headers["Authorization"] = f"Basic {self._client}"
        else:
            form |= {"client_id": settings.client_id, "client_secret": settings.client_secret}
        body = await self._post(self._url, urlencode(form).encode(), headers)
        try:
            grant = orjson.loads(body)
            token = grant["access_token"].strip()
            lifetime = float(grant.get("expires_in") or math.inf)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RequestError("the reply holds no `access_token` with its lifetime") from None
        self._redactor.remember(token)
        return HeaderCredential({"Authorization": f"Bearer {token}"}), lifetime * RENEW_AT
