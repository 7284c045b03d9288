"""Failed requests: the error, its message, and retries."""

import os
import random
import re
import socket
import ssl
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http.client import responses
from typing import Any, TypeVar

import aiohttp
import orjson
from yarl import URL

T = TypeVar("T")

_MESSAGE_KEYS = (
    *("root_cause", "error_description", "errors", "message", "error"),
    *("reason", "msg", "detail", "summary", "status"),
)
_DEEPEST_MESSAGE = 6
_SECONDS = re.compile(r"\d{1,9}(\.\d+)?", re.ASCII)
_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 5.0


class RequestError(Exception):
    """A failed request. Its message is short, and holds no URL path, query or credential.

    `retry_after` is the pause in seconds that the server asked for.
    """

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        self.status = status

    def during(self, step: str) -> "RequestError":
        """The same failure, named as that of a step on the way to the real request."""
        return RequestError(
            f"{step}: {self}",
            retryable=self.retryable,
            retry_after=self.retry_after,
            status=self.status,
        )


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


def pause_after(error: RequestError, failures: int) -> float:
    """What the server asked for, or else a pause that doubles, with jitter."""
    backoff = min(_FIRST_PAUSE * 2.0 ** (failures - 1), _LONGEST_PAUSE) * random.uniform(0.5, 1)
    return max(backoff, error.retry_after or 0)


async def retry(
    attempt: Callable[[], Awaitable[T]], retries: int, seconds: float, *, failures: int = 0
) -> T:
    """Calls `attempt`, and again after each retryable error, within `retries` and `seconds`.

    `failures` are those that the caller has met already. They count as attempts.
    """
    import tenacity

    def pause(state: Any) -> float:
        return pause_after(state.outcome.exception(), failures + state.attempt_number)

    attempts = retries + 1 - failures
    async for one in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, RequestError) and e.retryable),
        wait=pause,
        stop=tenacity.stop_after_attempt(attempts) | tenacity.stop_before_delay(seconds),
        reraise=True,
    ):
        with one:
            result = await attempt()
    return result
