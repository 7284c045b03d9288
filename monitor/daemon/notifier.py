"""All that the daemon sends: each receiver's messages, and the heartbeat."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable, Mapping
from datetime import datetime, timedelta
from functools import partial

from monitor.config.models import Config
from monitor.cycle.reconcile import has_unheard_fault
from monitor.daemon.state_cache import StateCache
from monitor.delivery.heartbeat import send_heartbeat
from monitor.delivery.orphans import is_orphaned, log_orphans, settle_orphans
from monitor.delivery.outbox import OutboxWorker
from monitor.model.alert import Notification
from monitor.model.schedule import Clock
from monitor.model.status import ReceiverStatus
from monitor.store.async_database import AsyncDatabase
from monitor.store.outbox import Backlog

log = logging.getLogger(__name__)

# Longer than a request's default timeout: a send that is cut short would be repeated.
_DRAIN_SECONDS = 12
_PAUSE_AFTER_FAULT = 5
# Dead man's switches drop pings beyond about five a minute.
_HEARTBEAT_GAP = timedelta(seconds=15)


class Notifier:
    """Keeps an `OutboxWorker` at work for each destination, so that none waits for another.

    A receiver that leaves the config keeps its worker, which closes the alerts that it opened.
    `on_unstored_done` gets each message from `post_unstored` once it is sent or given up.
    """

    def __init__(
        self,
        config: Callable[[], Config],
        db: AsyncDatabase,
        cache: StateCache,
        clock: Clock,
        on_unstored_done: Callable[[Notification], None],
    ) -> None:
        self._on_unstored_done = on_unstored_done
        self._config = config
        self._db = db
        self._cache = cache
        self._clock = clock
        self.orphaned_resolves: Mapping[str, int] = {}
        self._current: list[OutboxWorker] = []
        self._removed: list[OutboxWorker] = []
        self._deliveries: dict[OutboxWorker, asyncio.Task[None]] = {}
        self._renewals: dict[OutboxWorker, asyncio.Task[None]] = {}

    def configure(self) -> None:
        """Take up the config's receivers, and end any pause between retries."""
        config = self._config()
        unused, self._current = [*self._current, *self._removed], []
        for receiver in config.receivers:
            route, settings = receiver.route, receiver.settings
            if worker := next((w for w in unused if route.reaches(w.route.destination)), None):
                unused.remove(worker)
                worker.configure(route, settings, config.secrets)
            else:
                worker = OutboxWorker(route, settings, config.secrets, self._db, self._clock)
            self._current.append(worker)
        self._removed = unused
        for worker in unused:
            worker.remove(replaced=any(worker.name == other.name for other in self._current))

    def post_unstored(self, messages: Iterable[Notification]) -> None:
        workers = [*self._current, *self._removed]
        for message in messages:
            worker = next(w for w in workers if w.route.reaches(message.destination))
            worker.post_unstored(message, self._on_unstored_done)

    async def flush(self, *, everyone: bool = False) -> None:
        """Start each idle worker that has work, or `everyone`. Returns at once."""
        monitors, windows = self._cache.owned().values(), self._cache.routing().windows
        waiting = {backlog.destination for backlog in self._backlogs()}
        for worker in (*self._current, *self._removed):
            if _is_idle(self._deliveries.get(worker)):
                has_messages = any(map(worker.route.reaches, waiting))
                if everyone or has_messages or worker.has_own_work(monitors, windows):
                    delivery = partial(worker.deliver, monitors, windows)
                    self._deliveries[worker] = asyncio.create_task(_do(worker, delivery))
            elif worker.renewal_is_overdue() and _is_idle(self._renewals.get(worker)):
                renewal = partial(worker.renew_from_memory, monitors)
                self._renewals[worker] = asyncio.create_task(_do(worker, renewal))

    async def settle_orphans(self) -> None:
        """Look after the messages for destinations that the config lacks. Raises `StoreError`."""
        routes, db = self._cache.routing().routes, self._db
        left: Mapping[str, int] = {}
        if names := {b.monitor for b in self._backlogs() if is_orphaned(b.destination, routes)}:
            left = await db.write(settle_orphans, routes, names, db.owner, self._clock())
        if left != self.orphaned_resolves:
            log_orphans(left)
        self.orphaned_resolves = left

    def statuses(self) -> tuple[ReceiverStatus, ...]:
        backlogs, statuses = self._backlogs(), []
        for worker in self._current:
            own = [backlog for backlog in backlogs if worker.route.reaches(backlog.destination)]
            pending = sum(backlog.pending for backlog in own)
            oldest = min((backlog.oldest for backlog in own), default=None)
            statuses.append(
                ReceiverStatus(worker.name, pending, oldest, worker.sent, worker.failures)
            )
        return tuple(statuses)

    async def drain(self) -> None:
        """Let sends in progress finish. What is left waits in the outbox."""
        await self.flush()
        if tasks := [*self._deliveries.values(), *self._renewals.values()]:
            _, late = await asyncio.wait(tasks, timeout=_DRAIN_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    def _backlogs(self) -> list[Backlog]:
        owned = self._cache.owned() if self._cache.backlogs else {}
        return [backlog for backlog in self._cache.backlogs if backlog.monitor in owned]


async def _do(worker: OutboxWorker, work: Callable[[], Awaitable[None]]) -> None:
    try:
        await work()
    except Exception:
        worker.failures += 1
        log.exception("delivery failed", extra={"receiver": worker.name})
        await asyncio.sleep(_PAUSE_AFTER_FAULT)


class Heartbeat:
    """Pings the dead man's switch after a run or a spot check, if every monitor is on time."""

    def __init__(self, config: Callable[[], Config], cache: StateCache, clock: Clock) -> None:
        self.failures = 0
        self.has_news = False
        self._config = config
        self._cache = cache
        self._clock = clock
        self._sent_at: datetime | None = None

    async def send_if_due(self) -> None:
        config, now = self._config(), self._clock()
        if config.heartbeat is None or not self.has_news:
            return
        self.has_news = False
        if self._sent_at and abs(now - self._sent_at) < _HEARTBEAT_GAP:
            return
        if has_unheard_fault(config, self._cache.monitors):
            return
        if all(status.latest and now <= status.stale_at for status in self._cache.statuses()):
            self._sent_at = now
            self.failures += not await send_heartbeat(config.heartbeat, config.secrets)


def _is_idle(task: asyncio.Task[None] | None) -> bool:
    return task is None or task.done()
