"""When a failed message is tried again, and which messages must wait behind it."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime, timedelta

from monitor.model.alert import Notification, Reason
from monitor.net.errors import RequestError

_FIRST_PAUSE = timedelta(milliseconds=500)
_LONGEST_PAUSE = timedelta(seconds=30)
_LONGEST_RETRY_AFTER = timedelta(minutes=15)
# A refusal is usually fixed in the config, and a reload tries again at once.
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


class Blocked:
    """Messages that cannot go yet, and so hold back those that must follow them."""

    def __init__(self) -> None:
        self._alerts: set[str] = set()
        self._incidents: set[str] = set()
        self._closing_pages: set[str] = set()

    def add(self, message: Notification) -> None:
        self._alerts.add(_alert_of(message))
        self._incidents.add(message.incident or message.page_key)
        if message.reason is Reason.RESOLVED:
            self._closing_pages.add(message.page_key)

    def blocks(self, message: Notification) -> bool:
        """An alert's messages keep their order. In one incident, only firings may pass others."""
        if _alert_of(message) in self._alerts:
            return True
        if message.reason is Reason.RESOLVED:
            return (message.incident or message.page_key) in self._incidents
        return message.page_key in self._closing_pages


def _alert_of(message: Notification) -> str:
    return message.page_key if message.incident else message.alert.fingerprint


def outdated_by_a_new_firing(waiting: Mapping[int, Notification], refused: int) -> list[int]:
    """The refused message and the rest of its incident, if the same alert has fired anew.

    Otherwise a message that the receiver will never take would hold back every later page.
    """
    alert = waiting[refused].alert
    same = {
        message_id: message.alert.starts_at
        for message_id, message in waiting.items()
        if message.alert.fingerprint == alert.fingerprint
    }
    if not any(later > refused and start != alert.starts_at for later, start in same.items()):
        return []
    return [message_id for message_id, start in same.items() if start == alert.starts_at]
