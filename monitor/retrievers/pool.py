"""A fixed number of workers, which send items at a set rate and retry those that fail."""

import asyncio
import re
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated, Generic, TypeVar

from aiolimiter import AsyncLimiter
from pydantic import BeforeValidator, Field

from monitor.net.errors import RequestError, pause_after, retry
from monitor.net.settings import AttemptSettings

Item = TypeVar("Item")
Result = TypeVar("Result")

_RATE = re.compile(r"(\d+\.?\d*)\s*/\s*(s|sec|second|m|min|minute|h|hour)")
_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}
# After this many queries in a row have used up their retries, the server is down. Retrying the
# rest would triple its load and put off the alert.
_FAILURES_THAT_END_RETRIES = 8


def _per_second(value: object) -> object:
    match = _RATE.fullmatch(value) if isinstance(value, str) else None
    return float(match[1]) / _SECONDS_IN[match[2][0]] if match else value


class RateSettings(AttemptSettings):
    """How many requests to send at once, and how fast."""

    concurrency: int = Field(8, ge=1, le=1024)
    """The most requests under way at once."""
    rate: Annotated[
        Annotated[float, Field(gt=0, allow_inf_nan=False)] | None,
        BeforeValidator(_per_second, json_schema_input_type=float | str | None),
    ] = None
    """The most queries per second, evenly spaced; or a rate such as 100/m."""

    @property
    def batch_size(self) -> int:
        """Queries per request."""
        return 1


class WorkerPool(Generic[Item, Result]):
    """Sends items in batches at the set rate, and hands each result or error to `on_result`.

    `fetch` gives a result or an error for each item of a batch, or raises for all of them.
    """

    def __init__(
        self,
        fetch: Callable[[Sequence[Item]], Awaitable[Sequence[Result | RequestError]]],
        on_result: Callable[[Item, Result | RequestError], None],
        limits: RateSettings,
        deadline: float,
    ) -> None:
        self._fetch = fetch
        self._on_result = on_result
        self._limits = limits
        self._deadline = deadline
        self._loop = asyncio.get_running_loop()
        self._limiter = AsyncLimiter(1, 1 / limits.rate) if limits.rate else None
        # Each batch, with the error that it met earlier as part of a larger one.
        self._queue: deque[tuple[Sequence[Item], RequestError | None]] = deque()
        self._failures_in_a_row = 0

    async def run(self, items: Sequence[Item]) -> None:
        """Gives each item one result or error."""
        size = self._limits.batch_size
        self._queue.extend((items[at : at + size], None) for at in range(0, len(items), size))
        async with asyncio.TaskGroup() as group:
            count = min(self._limits.concurrency, len(items))
            workers = [group.create_task(self._work()) for _ in range(count)]
        for refusal in filter(None, (worker.result() for worker in workers)):
            while self._queue:
                for item in self._queue.popleft()[0]:
                    self._on_result(item, refusal)

    async def _work(self) -> RequestError | None:
        """Ends early, with the error, when Retry-After reaches past the deadline."""
        while self._queue:
            batch, earlier = self._queue.popleft()
            if earlier and earlier.retryable and not self._retries:
                self._on_result(batch[0], earlier)
                continue
            error = await (self._send_one(batch) if len(batch) == 1 else self._send_many(batch))
            if error:
                pause = (error.retry_after or 0) if self._queue else 0
                if not self._has_time_for(pause):
                    return error
                # Also yields to the event loop, which a failure that did no I/O has not done.
                await asyncio.sleep(pause)
        return None

    async def _send_one(self, batch: Sequence[Item]) -> RequestError | None:
        try:
            result = await retry(partial(self._attempt_one, batch), self._retries, self._time_left)
        except RequestError as error:
            self._failures_in_a_row += error.retryable
            self._on_result(batch[0], error)
            return error
        self._failures_in_a_row = 0
        self._on_result(batch[0], result)
        return None

    async def _send_many(self, batch: Sequence[Item]) -> RequestError | None:
        """What fails in a batch is sent again alone, since one bad query can sink the others."""
        results: Sequence[Result | RequestError]
        try:
            results, shared = await self._attempt(batch), None
            self._failures_in_a_row = 0
        except RequestError as error:
            results, shared = [error] * len(batch), error
        again, pause = [], 0.0
        for item, result in zip(batch, results, strict=True):
            if isinstance(result, RequestError) and self._may_do_better_alone(result, shared):
                again.append(([item], result))
                pause = max(pause, pause_after(result, 1)) if result.retryable else pause
            else:
                self._on_result(item, result)
        if again:
            await asyncio.sleep(pause)
            self._queue.extendleft(reversed(again))
            return None
        return shared

    def _may_do_better_alone(self, error: RequestError, shared: RequestError | None) -> bool:
        if error.retryable:
            return self._retries > 0 and self._has_time_for(error.retry_after or 0)
        return error is shared and error.status not in (401, 403, 404)

    async def _attempt_one(self, batch: Sequence[Item]) -> Result:
        (result,) = await self._attempt(batch)
        if isinstance(result, RequestError):
            raise result
        return result

    async def _attempt(self, batch: Sequence[Item]) -> Sequence[Result | RequestError]:
        if self._limiter:
            for _ in batch:
                await self._limiter.acquire()
        try:
            return await self._fetch(batch)
        except RequestError:
            raise
        except Exception as error:
            # Its own words are left out, since they may quote the request.
            raise RequestError(f"the request failed with {type(error).__name__}") from error

    @property
    def _retries(self) -> int:
        return self._limits.retries if self._failures_in_a_row < _FAILURES_THAT_END_RETRIES else 0

    @property
    def _time_left(self) -> float:
        return self._deadline - self._loop.time()

    def _has_time_for(self, pause: float) -> bool:
        return not pause or pause < self._time_left
