"""Who may ask for what: the Host header, the password, and writes from other sites."""

import asyncio
import hashlib
import hmac
import logging
import secrets
import socket
from base64 import b64decode
from collections import defaultdict, deque
from datetime import datetime, timedelta
from ipaddress import IPv4Address, IPv6Address, ip_address

from aiohttp import hdrs, web
from yarl import URL

from monitor.config.models import Config
from monitor.model.alert import short_hash
from monitor.model.schedule import Clock
from monitor.web.context import HttpError

log = logging.getLogger(__name__)

_FOREIGN_HOST = "This Host header is not served. Use localhost, or make it that of `external_url`."
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="retrieval-monitor", charset="UTF-8"'}
_READS = (hdrs.METH_GET, hdrs.METH_HEAD)

# Room for typing mistakes.
_FREE_FAILURES = 5
_FAILURE_WINDOW = timedelta(minutes=1)
_DELAY_SECONDS = 2.0
# Each further wrong password holds up those behind it, or parallel connections would gain.
_TURN = timedelta(seconds=0.1)
# Within Prometheus's default scrape timeout of 10 seconds.
_LONGEST_QUEUE = timedelta(seconds=7)
_LONGEST_QUEUE_FOR_GUESSERS = timedelta(seconds=5)
# Addresses share this many records, which bounds both memory and what changing address gains.
_BUCKETS = 64
_CLIENT_BUCKETS = 4096
_COOKIE_SECONDS = 7 * 24 * 3600


class _RecentFailures:
    """The times of the last wrong passwords, in a fixed number of records that keys share."""

    def __init__(self, buckets: int) -> None:
        self._buckets = buckets
        self._times: defaultdict[int, deque[datetime]] = defaultdict(
            lambda: deque(maxlen=_FREE_FAILURES)
        )

    def add(self, key: object, now: datetime) -> None:
        self._times[hash(key) % self._buckets].append(now)

    def are_too_many(self, key: object, now: datetime) -> bool:
        times = self._times[hash(key) % self._buckets]
        return sum(abs(now - at) < _FAILURE_WINDOW for at in times) == _FREE_FAILURES


class GuessThrottle:
    """Says how long an address waits for its password to be checked, after recent wrong ones.

    Behind a proxy, on-call and Prometheus share a guesser's address. So a `client` of the address
    that keeps failing may not fill all of its queue. Posing as many clients gains no more turns.
    """

    def __init__(self) -> None:
        self._addresses = _RecentFailures(_BUCKETS)
        self._clients = _RecentFailures(_CLIENT_BUCKETS)
        self._busy_until: dict[int, datetime] = {}

    def delay(self, address: str, now: datetime, client: str = "") -> float | None:
        """In seconds, or None if too many are waiting for this one to be checked at all."""
        if not self._addresses.are_too_many(address, now):
            return 0.0
        is_guessing = self._clients.are_too_many((address, client), now)
        longest = _LONGEST_QUEUE_FOR_GUESSERS if is_guessing else _LONGEST_QUEUE
        queue = self._queue(hash(address) % _BUCKETS, now)
        return _DELAY_SECONDS + queue.total_seconds() if queue < longest else None

    def record_failure(self, address: str, now: datetime, client: str = "") -> None:
        self._addresses.add(address, now)
        self._clients.add((address, client), now)
        bucket = hash(address) % _BUCKETS
        self._busy_until[bucket] = now + self._queue(bucket, now) + _TURN

    def _queue(self, bucket: int, now: datetime) -> timedelta:
        left = self._busy_until.get(bucket, now) - now
        # A longer one is from before the clock was set back.
        return left if timedelta(0) < left < 2 * _LONGEST_QUEUE else timedelta(0)


class PasswordGuard:
    """Decides what a request may see and do.

    A browser that gave the right password gets a cookie, with which it skips the guessers' queue.
    The cookie opens nothing by itself, and a wrong password that comes with it voids it.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._throttle = GuessThrottle()
        self._token = secrets.token_hex(16)

    def set_cookie(self, reply: web.StreamResponse, config: Config) -> None:
        """For the reply to a request that `authorize` let in by its password."""
        name = _cookie_name(config)
        reply.set_cookie(name, self._token, max_age=_COOKIE_SECONDS, httponly=True, samesite="Lax")

    async def authorize(self, request: web.Request, config: Config) -> None:
        """Raises `HttpError` unless this request may use the pages and the API."""
        if not _host_is_ours(request, config):
            raise HttpError(403, _FOREIGN_HOST)
        if config.password:
            if (matches := await self._has_password(request, config)) is None:
                raise HttpError(429, "Too many wrong passwords; try again.", {"Retry-After": "5"})
            if not matches:
                raise HttpError(401, "Give the password, with any user name.", _CHALLENGE)
        elif not _is_loopback(config.listen[0]):
            raise HttpError(
                403,
                "Beyond loopback, the pages and the API are off until the config sets `password`.",
            )
        if request.method not in _READS and _is_cross_site(request, config):
            raise HttpError(403, "A page of another site may not change anything here.")

    async def authorize_scrape(self, request: web.Request, config: Config) -> bool:
        """Whether a scrape may see the values of the queries' fields. Raises `HttpError`.

        A wrong password gets the other series, so that changing it stops no alert.
        """
        # Sidecars and containers reach loopback by an address or a `.internal` name. No web site
        # can own either.
        host = _host(request)
        if not (_host_is_ours(request, config) or _address(host) or host.endswith(".internal")):
            raise HttpError(403, _FOREIGN_HOST)
        return not config.password or bool(await self._has_password(request, config))

    async def _has_password(self, request: web.Request, config: Config) -> bool | None:
        """None if it was not checked."""
        header = request.headers.get(hdrs.AUTHORIZATION)
        if header is None or not config.password:
            return False
        matches = _matches(header, config.password)
        if _is_same(request.cookies.get(_cookie_name(config), ""), self._token):
            if matches:
                return True
            self._token = secrets.token_hex(16)
        address, client, now = request.remote or "", _client(request), self._clock()
        if (delay := self._throttle.delay(address, now, client)) is None:
            return None
        if not matches:
            self._throttle.record_failure(address, now, client)
            if not delay and self._throttle.delay(address, now):
                log.warning("slowing down after wrong passwords", extra={"address": address})
        # The right one waits too, or a guesser would hang up on every answer that is late.
        await asyncio.sleep(delay)
        return matches


def _cookie_name(config: Config) -> str:
    """Each replica behind one URL has its own."""
    return f"signed_in_{short_hash(socket.gethostname(), config.listen)}"


def _client(request: web.Request) -> str:
    """What tells apart those who share an address. Only the last hop is our own proxy's word."""
    forwarded = ",".join(request.headers.getall(hdrs.X_FORWARDED_FOR, ())).rpartition(",")[2]
    address = forwarded.strip()
    # Some proxies add the port, which changes with each connection.
    address = address if _address(address) else _host_of(f"//{address}")
    return address or request.headers.get(hdrs.USER_AGENT, "")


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
    return _is_same(given, password)


def _is_same(given: str, secret: str) -> bool:
    """By digest, so that the time taken does not tell the secret's length either."""
    one, other = (hashlib.sha256(text.encode(errors="surrogateescape")) for text in (given, secret))
    return hmac.compare_digest(one.digest(), other.digest())


def _is_cross_site(request: web.Request, config: Config) -> bool:
    """Browsers send one of these two headers with every write. Programs send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get(hdrs.ORIGIN)
    if origin is None or origin.partition("://")[2] == request.host:
        return False
    return not (config.external_url and origin == str(URL(config.external_url).origin()))
