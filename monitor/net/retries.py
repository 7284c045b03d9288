"""Trying again after a failure."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from monitor.net.errors import RequestError

T = TypeVar("T")

_FIRST_PAUSE = 0.2
_LONGEST_PAUSE = 5.0


def pause_after(error: RequestError, failures: int) -> float:
    """What the server asked for, or else a pause that doubles, with jitter."""
    backoff = min(_FIRST_PAUSE * 2.0 ** (failures - 1), _LONGEST_PAUSE) * random.uniform(0.5, 1)
    return max(backoff, error.retry_after or 0)


async def retry(
    attempt: Callable[[], Awaitable[T]], error: RequestError, retries: int, deadline: float
) -> T:
    """Follows a first attempt that ended in `error`. `deadline` is on the event loop's clock."""
    import tenacity  # a healthy run never needs it

    if not error.retryable:
        raise error
    time_left = deadline - asyncio.get_running_loop().time()
    async for trial in tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(lambda latest: latest is error and error.retryable),
        wait=lambda state: pause_after(error, state.attempt_number),
        stop=tenacity.stop_after_attempt(retries + 1) | tenacity.stop_before_delay(time_left),
        reraise=True,
    ):
        with trial:
            if trial.retry_state.attempt_number > 1:
                try:
                    return await attempt()
                except RequestError as latest:
                    error = latest
            raise error
    raise error
