"""Who may ask for what: the Host header, the password, and writes from other sites."""

import hashlib
import hmac
import logging
from base64 import b64decode
from collections import Counter
from datetime import datetime
from ipaddress import IPv4Address, IPv6Address, ip_address

from aiohttp import hdrs, web
from yarl import URL

from monitor.config.models import Config
from monitor.model.schedule import Clock
from monitor.web.context import HttpError

log = logging.getLogger(__name__)

_FOREIGN_HOST = "This Host header is not served. Use localhost, or make it that of `external_url`."
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="retrieval-monitor", charset="UTF-8"'}
_READS = (hdrs.METH_GET, hdrs.METH_HEAD)

# Wrong passwords in a minute. Anyone can pose as many clients, so their total is limited too.
_WRONG_PER_CLIENT, _WRONG_IN_ALL = 10, 600
_MOST_SIGNED_IN = 10_000


class GuessLimiter:
    """Limits how many wrong passwords are checked in each minute.

    A client whose last password was right is always checked, so guessers cannot lock it out.
    """

    def __init__(self) -> None:
        self._minute = 0
        self._wrong: Counter[str] = Counter()
        self._signed_in: dict[str, None] = {}  # the most recent last

    def allows(self, client: str, now: datetime) -> bool:
        if (minute := int(now.timestamp()) // 60) != self._minute:
            self._minute, self._wrong = minute, Counter()
        if client in self._signed_in:
            return True
        return self._wrong[client] < _WRONG_PER_CLIENT and self._wrong.total() < _WRONG_IN_ALL

    def record(self, client: str, *, was_right: bool) -> None:
        self._signed_in.pop(client, None)
        if was_right:
            self._signed_in[client] = None
            if len(self._signed_in) > _MOST_SIGNED_IN:
                del self._signed_in[next(iter(self._signed_in))]
            return
        self._wrong[client] += 1
        if self._wrong[client] == _WRONG_PER_CLIENT:
            log.warning("refusing a client after wrong passwords", extra={"client": client})


class PasswordGuard:
    """Decides what a request may see and do."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._limiter = GuessLimiter()

    def authorize(self, request: web.Request, config: Config) -> bool:
        """Whether the request may only rate. Raises `HttpError` if it may do nothing."""
        if not _host_is_ours(request, config):
            raise HttpError(403, _FOREIGN_HOST)
        matches = None
        if config.password:
            if (matches := self._password_given(request, config)) is None:
                raise HttpError(429, "Too many wrong passwords; try again.", {"Retry-After": "60"})
            if not matches:
                raise HttpError(401, "Give the password, with any user name.", _CHALLENGE)
        elif not _is_loopback(config.listen[0]):
            raise HttpError(
                403,
                "Beyond loopback, the pages and the API are off until the config sets `password`.",
            )
        if request.method not in _READS and _is_cross_site(request, config):
            raise HttpError(403, "A page of another site may not change anything here.")
        return matches is not None and matches == config.rater_password

    def authorize_scrape(self, request: web.Request, config: Config) -> bool:
        """Whether a scrape may see the values of the queries' fields. Raises `HttpError`.

        A wrong password gets the other series, so that changing it stops no alert.
        """
        # Sidecars and containers reach loopback by an address or a `.internal` name. No web site
        # can own either.
        host = _host(request)
        if not (_host_is_ours(request, config) or _address(host) or host.endswith(".internal")):
            raise HttpError(403, _FOREIGN_HOST)
        if config.password:
            return self._password_given(request, config) == config.password
        return _is_loopback(config.listen[0])

    def _password_given(self, request: web.Request, config: Config) -> str | None:
        """The config's password that the request has, "" for neither, or None if not checked."""
        if (header := request.headers.get(hdrs.AUTHORIZATION)) is None:
            return ""
        client = _client(request)
        if not self._limiter.allows(client, self._clock()):
            return None
        # A rater does not count as signed in, which would earn guesses at the other password.
        if config.rater_password and _matches(header, config.rater_password):
            return config.rater_password
        matches = _matches(header, config.password or "")
        self._limiter.record(client, was_right=matches)
        return config.password if matches else ""


def refusal_of_rater(request: web.Request) -> HttpError:
    """For a page, the browser is told to ask for the other password."""
    status = 401 if request.method in _READS else 403
    return HttpError(status, "This password opens the rating page and nothing else.", _CHALLENGE)


def _client(request: web.Request) -> str:
    """The address, and what tells apart those behind one proxy, which adds the last hop."""
    hop = ",".join(request.headers.getall(hdrs.X_FORWARDED_FOR, ())).rpartition(",")[2].strip()
    # Some proxies add the port, which changes with each connection.
    forwarded = hop if _address(hop) else _host_of(f"//{hop}")
    return f"{request.remote} {forwarded} {request.headers.get(hdrs.USER_AGENT, '')}"[:300]


def _host_is_ours(request: web.Request, config: Config) -> bool:
    """A site that points its own name at 127.0.0.1 could otherwise read us through a browser."""
    if not _is_loopback(config.listen[0]):
        return True
    host = _host(request)
    return _is_loopback(host) or bool(config.external_url and host == _host_of(config.external_url))


def _host(request: web.Request) -> str:
    return _host_of(f"//{request.headers.get(hdrs.HOST, 'localhost')}")


def _host_of(url: str) -> str:
    try:
        return (URL(url).raw_host or "").removesuffix(".")
    except ValueError:
        return ""


def _address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def _is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _matches(authorization: str, password: str) -> bool:
    scheme, _, credentials = authorization.partition(" ")
    given = credentials.strip()
    if scheme.lower() == "basic":
        try:
            given = b64decode(given).partition(b":")[2].decode(errors="surrogateescape")
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    # By digest, so that the time taken does not tell the password's length either.
    one, other = (hashlib.sha256(t.encode(errors="surrogateescape")) for t in (given, password))
    return hmac.compare_digest(one.digest(), other.digest())


def _is_cross_site(request: web.Request, config: Config) -> bool:
    """Browsers send one of these two headers with every write. Programs send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get(hdrs.ORIGIN)
    if origin is None or origin.partition("://")[2] == request.host:
        return False
    return not (config.external_url and origin == str(URL(config.external_url).origin()))
