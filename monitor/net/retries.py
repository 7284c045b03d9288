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
    if not error.retryable:
        raise error
    import tenacity  # a healthy run never needs it

    errors = [error]

    async def next_attempt() -> T:
        if policy.statistics["attempt_number"] > 1:
            try:
                return await attempt()
            except RequestError as latest:
                errors.append(latest)
        raise errors[-1]

    time_left = deadline - asyncio.get_running_loop().time()
    policy = tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, RequestError) and e.retryable),
        wait=lambda _: pause_after(errors[-1], len(errors)),
        stop=tenacity.stop_after_attempt(retries + 1) | tenacity.stop_before_delay(time_left),
        reraise=True,
    )
    return await policy(next_attempt)
