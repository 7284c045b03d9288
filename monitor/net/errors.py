"""Failed requests: the error, its message, and retries."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http.client import responses
from time import monotonic
from typing import Any, TypeVar

import orjson
from yarl import URL

from monitor.text import format_duration

T = TypeVar("T")

_MESSAGE_KEYS = (
    *("root_cause", "error_description", "errors", "message", "Message", "error"),
    *("reason", "msg", "detail", "errorText", "summary", "status"),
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


class OtherOriginError(RequestError):
    """A redirect to another scheme, host or port, which was not followed."""

    def __init__(self, status: int, target: URL) -> None:
        where = f"{target.scheme}://{target.host}:{target.port}"[:100]
        message = f"HTTP {status} redirects to another origin, {where}; if it is right, use its URL"
        super().__init__(message, status=status)
        self.target = target


def status_error(status: int, detail: str, retry_after: float | None = None) -> RequestError:
    phrase = responses.get(status, "")
    heading = f"HTTP {status} {phrase}".rstrip()
    return RequestError(
        heading if detail.lower() in ("", phrase.lower()) else f"{heading}: {detail}",
        retryable=status in (408, 429) or status >= 500,
        retry_after=retry_after,
        status=status,
    )


def timeout_error(limit: timedelta) -> RequestError:
    return RequestError(f"no answer within {format_duration(limit)}", retryable=True)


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


def pause_after(error: RequestError, failures: int) -> float:
    """What the server asked for, or else a pause that doubles, with jitter."""
    backoff = min(_FIRST_PAUSE * 2.0 ** (failures - 1), _LONGEST_PAUSE) * random.uniform(0.5, 1)
    return max(backoff, error.retry_after or 0)


async def retry(attempt: Callable[[], Awaitable[T]], retries: int, seconds: float) -> T:
    """Calls `attempt`, and again after each retryable error, within `retries` and `seconds`."""
    end = monotonic() + seconds
    for failures in range(1, retries + 1):
        try:
            return await attempt()
        except RequestError as error:
            pause = pause_after(error, failures)
            if not error.retryable or monotonic() + pause >= end:
                raise
        await asyncio.sleep(pause)
    return await attempt()
