"""The way to a server: through which proxy, and with which certificates."""

import ipaddress
import ssl
from functools import lru_cache
from urllib.request import getproxies_environment, proxy_bypass

from monitor.net.errors import RequestError
from monitor.net.settings import TlsSettings


def proxy_for(scheme: str, host: str) -> str | None:
    """From HTTP_PROXY, HTTPS_PROXY and NO_PROXY. Loopback is always reached directly."""
    proxy = getproxies_environment().get(scheme)
    if not proxy or _is_loopback(host) or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def tls_context(tls: TlsSettings) -> ssl.SSLContext:
    """Built anew when a file changes, since certificates are renewed under a running daemon."""
    try:
        versions = tuple(path.stat().st_mtime_ns for path in (tls.ca, tls.cert, tls.key) if path)
        return _load(tls, versions)
    except ssl.SSLError:
        raise RequestError("the `tls` files must be PEM, with a matching, plain key") from None
    except OSError as error:
        file = error.filename or "a `tls` file"
        raise RequestError(f"cannot read {file}: {error.strerror}", retryable=True) from None


@lru_cache(maxsize=32)
def _load(tls: TlsSettings, _versions: tuple[int, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=tls.ca)
    if not tls.verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if tls.cert:
        # Without a password, OpenSSL would ask for one at the terminal.
        context.load_cert_chain(tls.cert, tls.key, password="")
    return context
