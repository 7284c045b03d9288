"""Authentication: basic, a token in a file, or OAuth2 client credentials."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from urllib.parse import quote_plus, urlencode

import orjson

from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor, basic_token
from monitor.net.settings import AuthSettings

Post = Callable[[str, bytes, Mapping[str, str]], Awaitable[bytes]]

_RENEW_AT = 0.9  # of a token's life
# A refusal is reused this long, so that each of many queries does not ask for a token again.
_QUIET_SECONDS = 5.0


class Authenticator:
    """Supplies the credential's header, and renews tokens when they expire."""

    def __init__(self, settings: AuthSettings, redactor: Redactor, post: Post) -> None:
        self._settings = settings
        self._redactor = redactor
        self._post = post
        self._basic = basic_token(settings.username, settings.password)
        self._client = basic_token(
            quote_plus(settings.client_id), quote_plus(settings.client_secret)
        )
        redactor.keep([settings.password, settings.client_secret, self._basic, self._client])
        self._lock = asyncio.Lock()
        self._grant: str | RequestError = ""
        self._expires = -math.inf
        self._replaced = -math.inf

    async def header(self) -> tuple[str, str]:
        settings = self._settings
        if settings.token_url:
            return "Authorization", f"Bearer {await self._access_token(settings.token_url)}"
        if not settings.token_file:
            return "Authorization", f"Basic {self._basic}"
        usual = "Bearer" if settings.header.lower() == "authorization" else ""
        scheme = usual if settings.scheme is None else settings.scheme
        return settings.header, f"{scheme} {self._file_token(settings.token_file)}".lstrip()

    async def has_newer(self, refused: tuple[str, str]) -> bool:
        """Whether, after HTTP 401, there is another credential to try."""
        now = time.monotonic()
        if refused[1] == f"Bearer {self._grant}" and now - self._replaced > _QUIET_SECONDS:
            self._expires, self._replaced = -math.inf, now
        return await self.header() != refused

    def _file_token(self, path: Path) -> str:
        try:
            token = path.read_text("utf-8-sig", errors="replace").strip()
        except OSError as error:
            raise RequestError(f"cannot read {path}: {error.strerror}", retryable=True) from None
        if not token:
            raise RequestError(f"the token file {path} is empty", retryable=True)
        self._redactor.remember(token)
        return token

    async def _access_token(self, url: str) -> str:
        async with self._lock:
            if time.monotonic() >= self._expires:
                try:
                    self._grant, lifetime = await self._ask_for_token(url)
                except RequestError as error:
                    self._grant = error
                    lifetime = 0 if error.retryable else _QUIET_SECONDS
                self._expires = time.monotonic() + lifetime
        if isinstance(self._grant, RequestError):
            raise self._grant.during("OAuth2 token")
        return self._grant

    async def _ask_for_token(self, url: str) -> tuple[str, float]:
        settings = self._settings
        form = {"grant_type": "client_credentials", **settings.params}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if settings.scope:
            form["scope"] = settings.scope
        if settings.client_auth == "basic":
            headers["Authorization"] = f"Basic {self._client}"
        else:
            form |= {"client_id": settings.client_id, "client_secret": settings.client_secret}
        body = await self._post(url, urlencode(form).encode(), headers)
        try:
            grant = orjson.loads(body)
            token = grant["access_token"].strip()
            lifetime = float(grant.get("expires_in") or math.inf)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise RequestError("the reply holds no `access_token` with its lifetime") from None
        self._redactor.remember(token)
        return token, lifetime * _RENEW_AT
