"""When to try a failing receiver again."""

from collections import Counter
from datetime import datetime, timedelta

from monitor.net.errors import RequestError

_FIRST_PAUSE = timedelta(milliseconds=500)
_LONGEST_PAUSE = timedelta(seconds=30)
_LONGEST_RETRY_AFTER = timedelta(minutes=15)
# A refusal is usually mended in the config, and a reload tries again at once.
_AFTER_REFUSAL = timedelta(minutes=5)
_TRIES_BEFORE_OTHERS = 8


class Backoff:
    """Pauses for a receiver that is down, and for single messages that it will not take."""

    def __init__(self) -> None:
        self.refused: set[int] = set()
        self.was_asked_to_wait = False
        self._paused_until: datetime | None = None
        self._failures = 0
        self._tries: Counter[int] = Counter()
        self._set_aside: dict[int, datetime] = {}

    def is_paused(self, now: datetime) -> bool:
        return self._paused_until is not None and now < self._paused_until

    def is_set_aside(self, message_id: int, now: datetime) -> bool:
        return now < self._set_aside.get(message_id, now)

    def succeeded(self, message_id: int | None) -> None:
        self._failures, self.was_asked_to_wait = 0, False
        if message_id is not None:
            self.refused.discard(message_id)
            self._tries.pop(message_id, None)
            self._set_aside.pop(message_id, None)

    def failed(self, message_id: int | None, error: RequestError, now: datetime) -> None:
        if not error.retryable:
            if message_id is not None:
                self.refused.add(message_id)
                self._set_aside[message_id] = now + _AFTER_REFUSAL
            return
        pause = min(_FIRST_PAUSE * 2 ** min(self._failures, 10), _LONGEST_PAUSE)
        self._failures += 1
        self.was_asked_to_wait = error.retry_after is not None
        if error.retry_after is not None:
            asked = min(error.retry_after, _LONGEST_RETRY_AFTER.total_seconds())
            pause = max(timedelta(seconds=asked), _FIRST_PAUSE)
        self._paused_until = now + pause
        if message_id is not None:
            self._tries[message_id] += 1
            if self._tries[message_id] >= _TRIES_BEFORE_OTHERS:  # it may be the message's fault
                self._set_aside[message_id] = now + 2 * _LONGEST_PAUSE
