"""The aiohttp session that all clients share, and its failures in our words."""

import asyncio
import os
import ssl
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from yarl import URL

from monitor.net.errors import RequestError, status_error

_sessions: dict[asyncio.AbstractEventLoop, aiohttp.ClientSession] = {}
_users: Counter[aiohttp.ClientSession] = Counter()


@asynccontextmanager
async def shared_session() -> AsyncIterator[aiohttp.ClientSession]:
    """The running loop's session, which stays open until its last user leaves.

    Monitors thus share name lookups, so a name that hangs takes one thread and not all of them.
    """
    loop = asyncio.get_running_loop()
    if loop not in _sessions:
        # Callers keep their own limits on concurrency and time.
        _sessions[loop] = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
    session = _sessions[loop]
    _users[session] += 1
    try:
        yield session
    finally:
        _users[session] -= 1
        if not _users[session]:
            del _sessions[loop], _users[session]
            await session.close()


def transport_error(error: Exception, url: URL) -> RequestError:
    """The failure in our own words, because those of aiohttp may quote the URL or the reply."""
    server = f"{url.host}:{url.port}"
    match error:
        case aiohttp.ClientConnectorCertificateError():
            why = getattr(error.certificate_error, "verify_message", "")
            return RequestError(f"the certificate of {server} is not trusted ({why}); see `tls.ca`")
        case aiohttp.ClientHttpProxyError():
            return status_error(error.status, "").during("proxy")
        case ValueError():
            return RequestError(
                "the request has an invalid URL or header, or two sets of credentials"
            )
        case aiohttp.ClientConnectorError():
            is_server = (error.host, error.port) == (url.raw_host, url.port)
            peer = server if is_server else "the proxy"
            message = f"cannot connect to {peer}: {_connection_fault(error)}"
        case aiohttp.ClientPayloadError() | aiohttp.http.HttpProcessingError():
            message = "the reply was cut short or could not be decoded"
        case aiohttp.ClientResponseError():
            message = f"{server} did not answer in valid HTTP"
        case _:
            message = f"{server} closed the connection"
    return RequestError(message, retryable=True)


def _connection_fault(error: aiohttp.ClientConnectorError) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the name was not found"
    if isinstance(error.os_error, ssl.SSLError):
        return f"TLS failed ({error.os_error.reason})"
    return os.strerror(error.errno).lower() if error.errno else "no address answered"
