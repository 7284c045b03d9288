"""Failed requests: the error, its message, and retries."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from time import monotonic
from typing import Any, TypeVar

import orjson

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
    from http.client import responses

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
    from email.utils import parsedate_to_datetime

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
    try:
        return await attempt()
    except RequestError as error:
        return await retry_after(error, attempt, retries, end - monotonic())


async def retry_after(
    error: RequestError, attempt: Callable[[], Awaitable[T]], retries: int, seconds: float
) -> T:
    """`retry` after a first attempt that failed. Successes are spared tenacity's bookkeeping."""
    first_pause = pause_after(error, 1)
    if not (error.retryable and retries and first_pause < seconds):
        raise error
    await asyncio.sleep(first_pause)

    import tenacity

    def pause(state: Any) -> float:
        return pause_after(state.outcome.exception(), 1 + state.attempt_number)

    time_is_up = tenacity.stop_before_delay(seconds - first_pause)
    async for one in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, RequestError) and e.retryable),
        wait=pause,
        stop=tenacity.stop_after_attempt(retries) | time_is_up,
        reraise=True,
    ):
        with one:
            result = await attempt()
    return result
