"""Delivering one destination's waiting messages, in order, with retries and renewals."""

import logging
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence, Set
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from monitor.alerting.state_machine import AlertState
from monitor.delivery.orphans import LONGEST_WAIT, by_firing, lease_name
from monitor.delivery.renewals import (
    Renewals,
    SilenceSync,
    firing_alerts,
    notified_states,
    silences_for,
)
from monitor.delivery.retries import Backoff, Blocked, outdated_by_a_new_firing
from monitor.delivery.senders.alertmanager import from_database
from monitor.delivery.senders.base import AlertSilence, Sender, SenderSettings
from monitor.model.alert import Alert, Notification, Reason, Route
from monitor.model.schedule import Clock, Window
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.store import leases, outbox
from monitor.store import monitors as monitor_rows
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError
from monitor.store.events import silence_author
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)


class OutboxWorker:
    """Sends one destination's messages.

    A message is marked after it is sent, so a crash may repeat one but never loses one. The
    destination's lease lets one process at a time send to it, which keeps the order.
    """

    def __init__(
        self,
        route: Route,
        settings: SenderSettings,
        secrets: Secrets,
        db: AsyncDatabase,
        clock: Clock,
    ) -> None:
        self.sent = 0
        self.failures = 0
        self.found_lease_taken = False
        self._db = db
        self._clock = clock
        self._renewals = Renewals()
        self._author = ""
        self._unstored: deque[tuple[Notification, Callable[[Notification], None]]] = deque()
        self._unmarked: set[int] = set()
        self._lease = lease_name(route.destination)
        self.configure(route, settings, secrets)

    @property
    def name(self) -> str:
        return self.route.receiver

    def configure(self, route: Route, settings: SenderSettings, secrets: Secrets) -> None:
        self.route, self._settings, self._secrets = route, settings, secrets
        self._backoff, self._silences = Backoff(), SilenceSync()
        self._is_removed = self._is_replaced = False
        self._renewals.renew_soon()  # it may have a new peer

    def remove(self, *, replaced: bool) -> None:
        """Its receiver has left the config, so from now on it only closes what it opened.

        `replaced` says that another destination has its name: a new key, or a corrected URL.
        """
        self._is_removed, self._is_replaced = True, replaced

    def post_unstored(self, message: Notification, on_done: Callable[[Notification], None]) -> None:
        """Queue a message in memory, for when the database cannot take it."""
        self._unstored.append((message, on_done))

    def has_own_work(self, monitors: Collection[StoredMonitor], windows: Sequence[Window]) -> bool:
        """Whether there is work that the outbox does not show."""
        now = self._clock()
        if self._unstored or self._unmarked or self._renewals.is_due(now):
            return True
        return self._silences.is_due(self._wanted_silences(monitors, windows), now)

    async def deliver(
        self,
        monitors: Collection[StoredMonitor],
        windows: Sequence[Window] = (),
        *,
        renew_as_of: datetime | None = None,
    ) -> None:
        """Send what can go now for these monitors. If the database fails, renew them as given."""
        if self._is_paused():
            return
        self.found_lease_taken = False
        if self._lease != lease_name(self.route.destination):  # its list of peers has changed
            self._db.held.discard(self._lease)
            self._lease = lease_name(self.route.destination)
        async with self._settings.open() as sender:
            if not self._settings.repeats_pages:
                self._renewals.done(self._clock())
            await self._send_unstored(sender)
            try:
                await self._send_stored(sender, {m.name for m in monitors}, renew_as_of)
            except StoreError:
                await self._renew(sender, firing_alerts(monitors, self.route), renew_as_of)
            finally:
                # Holding on makes the other replicas respect a Retry-After too.
                if not (self._backoff.was_asked_to_wait or self._unmarked):
                    self._db.held.discard(self._lease)
            await self._sync_silences(sender, monitors, windows)

    async def sync_silences(
        self, monitors: Collection[StoredMonitor], windows: Sequence[Window]
    ) -> None:
        """Copy our windows to a receiver that repeats pages by itself, and send nothing else."""
        async with self._settings.open() as sender:
            await self._sync_silences(sender, monitors, windows)

    def renewal_is_overdue(self) -> bool:
        return self._renewals.is_overdue(self._clock())

    async def renew_from_memory(self, monitors: Collection[StoredMonitor]) -> None:
        """For when `deliver` is stuck, as on a database that hangs without failing."""
        async with self._settings.open() as sender:
            firing = firing_alerts(monitors, self.route) if self._settings.repeats_pages else []
            await self._renew(sender, firing, None)

    def _wanted_silences(
        self, monitors: Collection[StoredMonitor], windows: Sequence[Window]
    ) -> frozenset[AlertSilence]:
        if not (windows and self._settings.repeats_pages):
            return frozenset()
        unstored = [AlertState(alert=alert) for alert in self._renewals.unstored]
        return silences_for(
            [*notified_states(monitors, self.route), *unstored], windows, self._clock()
        )

    async def _sync_silences(
        self, sender: Sender, monitors: Collection[StoredMonitor], windows: Sequence[Window]
    ) -> None:
        """A failure here does not pause the worker: a page matters more than a silence."""
        wanted = self._wanted_silences(monitors, windows)
        if self._is_paused() or not self._silences.is_due(wanted, self._clock()):
            return
        names = {monitor.name for monitor in monitors}
        names.update(dict(silence.labels)["monitor"] for silence in wanted)
        try:
            if self._settings.repeats_pages:
                self._author = self._author or await self._db.read(silence_author)
                await sender.set_silences(wanted, names, self._author)
        except (RequestError, StoreError) as error:
            # With none wanted and none known of, it was only a look for a past process's.
            if expected := bool(wanted) or self._silences.may_have_some:
                self.failures += 1
                why = self._secrets.redact(str(error))
                log.warning("could not set the silences of %s: %s", self.name, why)
            self._silences.done(wanted, self._clock(), failed=expected)
        else:
            self._silences.done(wanted, self._clock(), failed=False)

    async def _send_unstored(self, sender: Sender) -> None:
        while self._unstored:
            message, on_done = self._unstored[0]
            if self._is_worth_sending(message):
                sent = await self._send(sender, message, None)
                if not sent and self._is_paused():
                    return
            self._unstored.popleft()
            on_done(message)

    def _is_worth_sending(self, unstored: Notification) -> bool:
        """A removed receiver gets only resolves, and those no longer than stored ones wait."""
        ended_at = unstored.alert.ends_at
        return not self._is_removed or bool(ended_at and self._clock() - ended_at <= LONGEST_WAIT)

    async def _send_stored(self, sender: Sender, ours: Set[str], as_of: datetime | None) -> None:
        waiting = await self._db.read(outbox.pending, ours, self.route.reaches)
        await self._send_in_order(sender, self._closing(waiting) if self._is_removed else waiting)
        if self._renewals.is_due(self._clock()) and not self._is_paused() and await self._settle():
            await self._renew(sender, await self._db.read(self._read_firing, ours), as_of)
        if self._unmarked or self._lease in self._db.held:
            await self._settle(keep=self._backoff.was_asked_to_wait)

    def _closing(self, waiting: Mapping[int, Notification]) -> dict[int, Notification]:
        """The messages of resolved alerts. A firing that never arrived is left to a replacement."""
        closing = {}
        for messages in by_firing(waiting):
            reasons = {message.reason for message in messages.values()}
            if Reason.RESOLVED in reasons and not (self._is_replaced and Reason.FIRED in reasons):
                closing.update(messages)
        return dict(sorted(closing.items()))

    async def _send_in_order(self, sender: Sender, waiting: Mapping[int, Notification]) -> None:
        blocked, done = Blocked(), set(self._unmarked)
        for message_id, message in waiting.items():
            if message_id in done:
                continue
            set_aside = self._backoff.is_set_aside(message_id, self._clock())
            if not (set_aside or blocked.blocks(message)):
                if self._is_paused() or not await self._settle(about_to_send=message_id):
                    return
                if await self._send(sender, message, message_id):
                    self._unmarked.add(message_id)
                    continue
            refused = message_id in self._backoff.refused
            if refused and self._is_replaced:
                log.warning("gave up on a message that the old address of %s refuses", self.name)
                self._unmarked.add(message_id)
            elif refused and (outdated := outdated_by_a_new_firing(waiting, message_id)):
                log.error("gave up on a past incident whose message %s refuses", self.name)
                done.update(outdated)
                self._unmarked.update(outdated)
            else:
                blocked.add(message)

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

    def _read_firing(self, connection: Connection, ours: Set[str]) -> list[Alert]:
        """An alert whose firing or resolve still waits is left to that, to keep the order."""
        waiting = {
            message.alert.fingerprint
            for message in outbox.pending(connection, ours, self.route.reaches).values()
            if message.reason in (Reason.FIRED, Reason.RESOLVED)
        }
        stored = (one for one in monitor_rows.find_all(connection).values() if one.name in ours)
        return [a for a in firing_alerts(stored, self.route) if a.fingerprint not in waiting]

    async def _renew(self, sender: Sender, firing: list[Alert], as_of: datetime | None) -> None:
        now = self._clock()
        if self._is_paused() or not self._renewals.is_due(now):
            return
        alerts = self._renewals.alerts(firing, now)
        if self._is_removed:
            # It may be the new destination under another URL, where the alert may fire anew.
            alerts = [alert for alert in alerts if alert.ends_at is None]
        if alerts:
            await self._attempt(sender.renew(list(map(self._marked, alerts)), as_of or now), None)
        if not self._is_paused():
            self._renewals.done(now)

    async def _send(self, sender: Sender, message: Notification, message_id: int | None) -> bool:
        outgoing = replace(message, receiver=self.name, alert=self._marked(message.alert))
        if not await self._attempt(sender.send(outgoing), message_id):
            return False
        self.sent += 1
        if self._settings.repeats_pages:
            self._renewals.note_sent(message.alert, stored=message_id is not None)
        about = {"receiver": self.name, "reason": message.reason, "alert": message.alert.labels}
        log.info("delivered", extra=about)
        return True

    def _marked(self, alert: Alert) -> Alert:
        is_renewed = self._settings.repeats_pages
        return from_database(alert, self._db.database.url) if is_renewed else alert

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
