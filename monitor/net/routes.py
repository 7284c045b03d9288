"""How a server is reached: through which proxy, and with which certificates."""

import ipaddress
import ssl
from functools import lru_cache
from urllib.request import getproxies_environment, proxy_bypass

from monitor.net.errors import RequestError
from monitor.net.settings import TlsSettings

_LOOPBACK = ("127.0.0.0/8", "::1")


def tls_context(tls: TlsSettings) -> ssl.SSLContext:
    """The context for these settings. It is built anew when a file changes, as on a renewal."""
    try:
        versions = tuple(path.stat().st_mtime_ns for path in (tls.ca, tls.cert, tls.key) if path)
        return _load_tls(tls, versions)
    except ssl.SSLError:
        raise RequestError("the `tls` files must be PEM, with a matching, plain key") from None
    except OSError as error:
        file = error.filename or "a `tls` file"
        raise RequestError(f"cannot read {file}: {error.strerror}", retryable=True) from None


@lru_cache(maxsize=256)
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


def proxy_for(scheme: str, host: str, port: int) -> str | None:
    """The proxy from HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Loopback never uses one."""
    if host == "localhost" or any(_is_in_range(host, network) for network in _LOOPBACK):
        return None
    proxies = getproxies_environment()
    if not (proxy := proxies.get(scheme, "").strip()):
        return None
    # The standard library knows NO_PROXY's names and ports, but not its ranges.
    ranges = proxies.get("no", "").split(",")
    authority = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    if proxy_bypass(authority) or any(_is_in_range(host, entry) for entry in ranges):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_in_range(host: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(network.strip(), strict=False)
    except ValueError:
        return False
