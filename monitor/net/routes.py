"""How a server is reached: through which proxy, and with which certificates."""

import ipaddress
import os
import ssl
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from yarl import URL

from monitor.net.errors import RequestError
from monitor.net.settings import TlsSettings

_LOOPBACK = ("127.0.0.0/8", "::1")


class Route(NamedTuple):
    """The proxy and TLS settings of a connection. Requests with equal routes share connections.

    `versions` are the times at which the user's TLS files were changed.
    """

    proxy: str | None = None
    verify: bool = True
    ca_file: str | None = None
    ca_folder: str | None = None
    cert: str | None = None
    key: str | None = None
    versions: tuple[int, ...] = ()


def route_to(url: URL, tls: TlsSettings) -> tuple[Route, list[Path]]:
    """The route to this URL's server, and the user's files that it reads."""
    proxy = proxy_for(url.scheme, url.raw_host or "", url.port or 0)
    if url.scheme != "https":
        if not (proxy and proxy.lower().startswith("https")):
            return Route(proxy), []
        tls = TlsSettings()
    ca, cert, key = (str(path) if path else None for path in (tls.ca, tls.cert, tls.key))
    # libcurl's own defaults are those of the machine that built it.
    system = ssl.get_default_verify_paths()
    folder = None if ca else os.environ.get("SSL_CERT_DIR", system.capath)
    files = [path for path in (tls.ca, tls.cert, tls.key) if path]
    return Route(proxy, tls.verify, ca or system.cafile, folder, cert, key), files


def with_current_files(route: Route, files: list[Path]) -> Route:
    """The route becomes another when a file changes, as certificates get renewed."""
    try:
        route = route._replace(versions=tuple(path.stat().st_mtime_ns for path in files))
        _check_readable(tuple(files), route.versions)
    except OSError as error:
        message = f"cannot read {error.filename}: {error.strerror}"
        raise RequestError(message, retryable=True) from None
    return route


@lru_cache(maxsize=32)
def _check_readable(files: tuple[Path, ...], _versions: tuple[int, ...]) -> None:
    for path in files:
        path.open("rb").close()


def proxy_for(scheme: str, host: str, port: int) -> str | None:
    """The proxy from HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Loopback never uses one."""
    if host == "localhost" or any(_is_in_range(host, network) for network in _LOOPBACK):
        return None
    from urllib.request import getproxies_environment, proxy_bypass

    proxies = getproxies_environment()
    if not (proxy := proxies.get(scheme, "").strip()):
        return None
    # The standard library knows NO_PROXY's names and ports, but not its ranges.
    ranges = proxies.get("no", "").split(",")
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    if proxy_bypass(authority) or any(_is_in_range(host, entry) for entry in ranges):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def is_address(host: str) -> bool:
    """Whether the host is an IP address, and not a name."""
    return any(_is_in_range(host, network) for network in ("0.0.0.0/0", "::/0"))


def _is_in_range(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network.strip(), strict=False)
    except ValueError:
        return False
