"""Who may ask for what: the Host header, the password, and writes from other sites."""

import hashlib
import hmac
from base64 import b64decode
from ipaddress import IPv4Address, IPv6Address, ip_address

from aiohttp import hdrs, web
from yarl import URL

from monitor.config.models import Config
from monitor.web.errors import RefusalError

FOREIGN_HOST = "This Host header is not served. Use localhost, or make it that of `external_url`."

_CHALLENGE = {"WWW-Authenticate": 'Basic realm="retrieval-monitor", charset="UTF-8"'}
_READS = (hdrs.METH_GET, hdrs.METH_HEAD)


def admit(request: web.Request, config: Config) -> None:
    """Raises `RefusalError` unless this request may use the pages and the API."""
    if not _host_is_ours(request, config):
        raise RefusalError(403, FOREIGN_HOST)
    if config.password:
        if not _has_password(request, config.password):
            raise RefusalError(401, "Give the password, with any user name.", _CHALLENGE)
    elif not _is_loopback(config.listen[0]):
        raise RefusalError(
            403, "Beyond loopback, the pages and the API are off until the config sets `password`."
        )
    if request.method not in _READS and _is_cross_site(request, config):
        raise RefusalError(403, "A page of another site may not change anything here.")


def admits_scraper(request: web.Request, config: Config) -> bool:
    """Sidecars and containers reach loopback by an address or a `.internal` name.

    No web site can own either, so neither lets one read the names in the metrics.
    """
    host = _host(request)
    return _host_is_ours(request, config) or bool(_address(host)) or host.endswith(".internal")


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


def _has_password(request: web.Request, password: str) -> bool:
    scheme, _, credentials = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    given = credentials.strip().encode(errors="surrogateescape")
    if scheme.lower() == "basic":
        try:
            given = b64decode(given).partition(b":")[2]
        except ValueError:
            return False
    elif scheme.lower() != "bearer":
        return False
    # Digests, so that the time taken does not tell the password's length either.
    wanted = password.encode(errors="surrogateescape")
    return hmac.compare_digest(hashlib.sha256(given).digest(), hashlib.sha256(wanted).digest())


def _is_cross_site(request: web.Request, config: Config) -> bool:
    """Browsers send one of these two headers with every write. Programs send neither."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get(hdrs.ORIGIN)
    if origin is None or origin.partition("://")[2] == request.host:
        return False
    return not (config.external_url and origin == str(URL(config.external_url).origin()))
