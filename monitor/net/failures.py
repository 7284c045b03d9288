"""Saying what went wrong with a request, and whether to try again."""

import os
import re
import socket
import ssl
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Any

import aiohttp
import orjson
from yarl import URL

from monitor.net.errors import RequestError

_MESSAGE_KEYS = (
    *("root_cause", "error_description", "errors", "message", "error"),
    *("reason", "msg", "detail", "summary", "status"),
)
_DEEPEST_MESSAGE = 6
_SECONDS = re.compile(r"\d{1,9}(\.\d+)?", re.ASCII)


def status_error(status: int, detail: str, retry_after: float | None = None) -> RequestError:
    phrase = responses.get(status, "")
    heading = f"HTTP {status} {phrase}".rstrip()
    return RequestError(
        heading if detail.lower() in ("", phrase.lower()) else f"{heading}: {detail}",
        retryable=status in (408, 429) or status >= 500,
        retry_after=retry_after,
        status=status,
    )


def parse_retry_after(header: str, now: datetime) -> float | None:
    """Seconds to wait, from a number of seconds or a date."""
    if _SECONDS.fullmatch(header):
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - now).total_seconds())


def body_message(body: bytes) -> str:
    """What an error reply says. A proxy's HTML page says no more than its status does."""
    try:
        return message_in(orjson.loads(body))
    except orjson.JSONDecodeError:
        text = body.decode(errors="replace").strip()
        return "" if text.startswith("<") else text


def message_in(data: Any, depth: int = 0) -> str:
    """The sentence in a JSON error, without the request ids and timestamps around it."""
    if isinstance(data, str):
        return data
    if depth > _DEEPEST_MESSAGE or not isinstance(data, dict | list):
        return ""
    parts = data[:1] if isinstance(data, list) else map(data.get, _MESSAGE_KEYS)
    return next(filter(None, (message_in(part, depth + 1) for part in parts)), "")


def transport_error(error: Exception, url: URL) -> RequestError:
    """In our own words, because those of aiohttp may quote the URL or the reply."""
    server = f"{url.host}:{url.port}"
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        why = getattr(error.certificate_error, "verify_message", "")
        return RequestError(f"the certificate of {server} is not trusted ({why}); see `tls.ca`")
    if isinstance(error, aiohttp.ClientConnectorError):
        peer = "the proxy" if isinstance(error, aiohttp.ClientProxyConnectionError) else server
        why = _connection_fault(error.os_error)
        return RequestError(f"cannot connect to {peer}: {why}", retryable=True)
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return status_error(error.status, "").during("proxy")
    if isinstance(error, aiohttp.ClientPayloadError):
        return RequestError("the reply was cut short or could not be decoded", retryable=True)
    if isinstance(error, aiohttp.ClientResponseError):
        return RequestError(f"{server} did not answer in valid HTTP", retryable=True)
    if isinstance(error, ValueError):
        return RequestError("the request has an invalid URL or header, or two sets of credentials")
    return RequestError(f"{server} closed the connection", retryable=True)


def _connection_fault(error: OSError) -> str:
    if isinstance(error, socket.gaierror):
        return "the name was not found"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason})"
    return os.strerror(error.errno).lower() if error.errno else "no address answered"
