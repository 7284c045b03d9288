"""Delivering one receiver's waiting messages, in order, with retries and renewals."""

import logging
from collections import Counter, deque
from collections.abc import Awaitable, Collection, Iterable, Mapping, Set
from datetime import datetime, timedelta

from sqlalchemy import Connection

from monitor.delivery.senders.base import Sender, SenderSettings
from monitor.model.alert import Alert, Notification, Reason
from monitor.model.schedule import Clock
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.store import leases, outbox
from monitor.store import monitors as monitor_rows
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError
from monitor.store.monitors import StoredMonitor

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
        self._pages: set[str] = set()
        self._closing_pages: set[str] = set()

    def add(self, message: Notification) -> None:
        self._alerts.add(message.alert.fingerprint)
        self._pages.add(message.page_key)
        if message.reason is Reason.RESOLVED:
            self._closing_pages.add(message.page_key)

    def blocks(self, message: Notification) -> bool:
        """An alert's messages keep their order. On one page, only firings may pass each other."""
        pages = self._pages if message.reason is Reason.RESOLVED else self._closing_pages
        return message.alert.fingerprint in self._alerts or message.page_key in pages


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


_EVERY = timedelta(minutes=1)
# For a peer that missed the resolve.
_REPEAT_RESOLVED_FOR = timedelta(minutes=5)


def standing_alerts(monitors: Iterable[StoredMonitor], receiver: str) -> list[Alert]:
    """The firing alerts that the receiver has been, or is about to be, told of."""
    return [
        state.alert
        for monitor in monitors
        for state in monitor.state.alerts.values()
        if state.alert and receiver in state.told
    ]


class Renewals:
    def __init__(self) -> None:
        self._renewed_at: datetime | None = None
        self._resolved: dict[str, Alert] = {}
        self._unstored: dict[str, Alert] = {}

    def is_due(self, now: datetime) -> bool:
        return self._renewed_at is None or abs(now - self._renewed_at) >= _EVERY

    def is_overdue(self, now: datetime) -> bool:
        return self._renewed_at is not None and now - self._renewed_at >= 2 * _EVERY

    def done(self, now: datetime) -> None:
        self._renewed_at = now

    def note_sent(self, alert: Alert, *, stored: bool) -> None:
        self._resolved.pop(alert.fingerprint, None)
        self._unstored.pop(alert.fingerprint, None)
        if alert.ends_at:
            self._resolved[alert.fingerprint] = alert
        elif not stored:
            self._unstored[alert.fingerprint] = alert

    def alerts(self, standing: Iterable[Alert], now: datetime) -> list[Alert]:
        """All to post again. `standing` may be a little older than the last resolve sent."""
        self._resolved = {
            fingerprint: alert
            for fingerprint, alert in self._resolved.items()
            if alert.ends_at and now - alert.ends_at < _REPEAT_RESOLVED_FOR
        }
        alerts = self._resolved | self._unstored
        for alert in standing:
            ended = self._resolved.get(alert.fingerprint)
            if ended is None or ended.starts_at != alert.starts_at:
                alerts[alert.fingerprint] = alert
        return list(alerts.values())


log = logging.getLogger(__name__)


class OutboxWorker:
    """A message is marked after it is sent, so a crash may repeat one but never loses one.

    The receiver's lease lets one process at a time send to it, which keeps the order.
    """

    def __init__(
        self, name: str, settings: SenderSettings, secrets: Secrets, db: AsyncDatabase, clock: Clock
    ) -> None:
        self.name = name
        self.sent = 0
        self.failures = 0
        self.found_lease_taken = False
        self._db = db
        self._clock = clock
        self._lease = f"receiver/{name}"
        self._renewals = Renewals()
        self._unstored: deque[Notification] = deque()
        self._unmarked: set[int] = set()
        self.configure(settings, secrets)

    def configure(self, settings: SenderSettings, secrets: Secrets) -> None:
        self._settings, self._secrets, self._backoff = settings, secrets, Backoff()

    def post_unstored(self, message: Notification) -> None:
        """Queue a message in memory, for when the database cannot take it."""
        self._unstored.append(message)

    def has_own_work(self) -> bool:
        """Whether there is work that the outbox does not show."""
        return bool(self._unstored or self._unmarked) or self._renewals.is_due(self._clock())

    async def deliver(
        self, monitors: Collection[StoredMonitor], *, renew_as_of: datetime | None = None
    ) -> None:
        """Send what can go now for these monitors. If the database fails, renew them as given."""
        if self._is_paused():
            return
        self.found_lease_taken = False
        async with self._settings.open() as sender:
            if not sender.renews:
                self._renewals.done(self._clock())
            await self._send_unstored(sender)
            try:
                await self._send_stored(sender, {m.name for m in monitors}, renew_as_of)
            except StoreError:
                await self._renew(sender, standing_alerts(monitors, self.name), renew_as_of)
            finally:
                # Holding on makes the other replicas respect a Retry-After too.
                if not (self._backoff.was_asked_to_wait or self._unmarked):
                    self._db.held.discard(self._lease)

    def renewal_is_overdue(self) -> bool:
        return self._renewals.is_overdue(self._clock())

    async def renew_from_memory(self, monitors: Collection[StoredMonitor]) -> None:
        """For when `deliver` is stuck, as on a database that hangs without failing."""
        async with self._settings.open() as sender:
            standing = standing_alerts(monitors, self.name) if sender.renews else []
            await self._renew(sender, standing, None)

    async def _send_unstored(self, sender: Sender) -> None:
        while self._unstored:
            if not await self._send(sender, self._unstored[0], None) and self._is_paused():
                return
            self._unstored.popleft()

    async def _send_stored(self, sender: Sender, ours: Set[str], as_of: datetime | None) -> None:
        waiting = await self._db.read(outbox.pending, self.name)
        waiting = {n: m for n, m in waiting.items() if m.alert.labels["monitor"] in ours}
        await self._send_in_order(sender, waiting)
        if self._renewals.is_due(self._clock()) and not self._is_paused() and await self._settle():
            await self._renew(sender, await self._db.read(self._standing, ours), as_of)
        if self._unmarked or self._lease in self._db.held:
            await self._settle(keep=self._backoff.was_asked_to_wait)

    async def _send_in_order(self, sender: Sender, waiting: Mapping[int, Notification]) -> None:
        held, done = Blocked(), set(self._unmarked)
        for message_id, message in waiting.items():
            if message_id in done:
                continue
            if not (held.blocks(message) or self._backoff.is_set_aside(message_id, self._clock())):
                if self._is_paused() or not await self._settle(about_to_send=message_id):
                    return
                if await self._send(sender, message, message_id):
                    self._unmarked.add(message_id)
                    continue
            refused = message_id in self._backoff.refused
            if refused and (outdated := outdated_by_a_new_firing(waiting, message_id)):
                log.error("gave up on a past incident whose message %s refuses", self.name)
                done.update(outdated)
                self._unmarked.update(outdated)
            else:
                held.add(message)

    async def _settle(self, *, keep: bool = True, about_to_send: int | None = None) -> bool:
        """Mark what was sent, and take or free the lease. Says whether we may send next."""
        sent, owner = set(self._unmarked), self._db.owner

        def settle(connection: Connection) -> tuple[bool, bool]:
            outbox.finish(connection, sent, self._clock())
            if not keep:
                leases.release(connection, self._lease, owner)
            ours = keep and leases.take(connection, self._lease, owner)
            return ours, about_to_send is None or outbox.is_pending(connection, about_to_send)

        ours, still_waits = await self._db.write(settle)
        self._unmarked -= sent
        self.found_lease_taken |= keep and not (ours and still_waits)
        (self._db.held.add if ours else self._db.held.discard)(self._lease)
        return ours and still_waits

    def _standing(self, connection: Connection, ours: Set[str]) -> list[Alert]:
        """An alert whose firing or resolve still waits is left to that, to keep the order."""
        waiting = {
            message.alert.fingerprint
            for message in outbox.pending(connection, self.name).values()
            if message.reason in (Reason.FIRED, Reason.RESOLVED)
        }
        stored = (one for one in monitor_rows.find_all(connection).values() if one.name in ours)
        return [a for a in standing_alerts(stored, self.name) if a.fingerprint not in waiting]

    async def _renew(self, sender: Sender, standing: list[Alert], as_of: datetime | None) -> None:
        now = self._clock()
        if self._is_paused() or not self._renewals.is_due(now):
            return
        if alerts := self._renewals.alerts(standing, now):
            await self._attempt(sender.renew(alerts, as_of or now), None)
        if not self._is_paused():
            self._renewals.done(now)

    async def _send(self, sender: Sender, message: Notification, message_id: int | None) -> bool:
        if not await self._attempt(sender.send(message), message_id):
            return False
        self.sent += 1
        if sender.renews:
            self._renewals.note_sent(message.alert, stored=message_id is not None)
        about = {"receiver": self.name, "reason": message.reason, "alert": message.alert.labels}
        log.info("delivered", extra=about)
        return True

    async def _attempt(self, request: Awaitable[None], message_id: int | None) -> bool:
        try:
            await request
        except RequestError as error:
            self.failures += 1
            self._backoff.failed(message_id, error, self._clock())
            log.warning("could not deliver to %s: %s", self.name, self._secrets.redact(str(error)))
            return False
        self._backoff.succeeded(message_id)
        return True

    def _is_paused(self) -> bool:
        return self._backoff.is_paused(self._clock())
