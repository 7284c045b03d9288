"""Delivering one receiver's messages. Each has its own courier, so none delays another."""

import logging
from collections import deque
from collections.abc import Awaitable, Collection, Mapping, Set
from datetime import datetime

from sqlalchemy import Connection

from monitor.delivery.backoff import Backoff
from monitor.delivery.ordering import Held, outdated_by_a_new_firing
from monitor.delivery.renewals import Renewals, standing_alerts
from monitor.delivery.sender import Sender, SenderSettings
from monitor.model.alerts import Alert, Notification, Occasion
from monitor.model.clock import Clock
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.store import leases, outbox
from monitor.store import monitors as monitor_rows
from monitor.store.access import Access
from monitor.store.errors import StoreError
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)


class Courier:
    """A message is marked after it is sent, so a crash may repeat one but never loses one.

    The receiver's lease lets one process at a time send to it, which keeps the order.
    """

    def __init__(
        self, name: str, settings: SenderSettings, secrets: Secrets, access: Access, clock: Clock
    ) -> None:
        self.name = name
        self.sent = 0
        self.failures = 0
        self.found_lease_taken = False
        self._access = access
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
                    self._access.held.discard(self._lease)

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
        waiting = await self._access.read(outbox.pending, self.name)
        waiting = {n: m for n, m in waiting.items() if m.alert.labels["monitor"] in ours}
        await self._send_in_order(sender, waiting)
        if self._renewals.is_due(self._clock()) and not self._is_paused() and await self._settle():
            await self._renew(sender, await self._access.read(self._standing, ours), as_of)
        if self._unmarked or self._lease in self._access.held:
            await self._settle(keep=self._backoff.was_asked_to_wait)

    async def _send_in_order(self, sender: Sender, waiting: Mapping[int, Notification]) -> None:
        held, done = Held(), set(self._unmarked)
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
        sent, holder = set(self._unmarked), self._access.holder

        def settle(connection: Connection) -> tuple[bool, bool]:
            outbox.finish(connection, sent, self._clock())
            if not keep:
                leases.release(connection, self._lease, holder)
            ours = keep and leases.take(connection, self._lease, holder)
            return ours, about_to_send is None or outbox.is_pending(connection, about_to_send)

        ours, still_waits = await self._access.write(settle)
        self._unmarked -= sent
        self.found_lease_taken |= keep and not (ours and still_waits)
        (self._access.held.add if ours else self._access.held.discard)(self._lease)
        return ours and still_waits

    def _standing(self, connection: Connection, ours: Set[str]) -> list[Alert]:
        """An alert whose firing or resolve still waits is left to that, to keep the order."""
        waiting = {
            message.alert.fingerprint
            for message in outbox.pending(connection, self.name).values()
            if message.occasion in (Occasion.FIRED, Occasion.RESOLVED)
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
        about = {"receiver": self.name, "occasion": message.occasion, "alert": message.alert.labels}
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
