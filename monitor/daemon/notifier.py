"""All that the daemon sends: each receiver's messages, and the heartbeat."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime, timedelta

from monitor.config.models import Config
from monitor.cycle.reconcile import ours
from monitor.daemon.state_cache import StateCache
from monitor.delivery.heartbeat import send_heartbeat
from monitor.delivery.outbox import OutboxWorker
from monitor.model.alert import Notification
from monitor.model.schedule import Clock
from monitor.model.status import ReceiverStatus
from monitor.store.async_database import AsyncDatabase
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)

# Longer than a request's default timeout: a send that is cut short would be repeated.
_DRAIN_SECONDS = 12
_PAUSE_AFTER_FAULT = 5
# Dead man's switches drop pings beyond about five a minute.
_HEARTBEAT_GAP = timedelta(seconds=15)


class Notifier:
    """Keeps an `OutboxWorker` at work for each receiver, so that none waits for another."""

    def __init__(
        self, config: Callable[[], Config], db: AsyncDatabase, cache: StateCache, clock: Clock
    ) -> None:
        self._config = config
        self._db = db
        self._cache = cache
        self._clock = clock
        self._workers: dict[str, OutboxWorker] = {}
        self._deliveries: dict[str, asyncio.Task[None]] = {}
        self._renewals: dict[str, asyncio.Task[None]] = {}

    def configure(self) -> None:
        """Take up the config's receivers, and end any pause between retries."""
        config = self._config()
        before, self._workers = self._workers, {}
        for receiver in config.receivers:
            name, settings = receiver.route.receiver, receiver.settings
            worker = before.get(name)
            worker = worker or OutboxWorker(name, settings, config.secrets, self._db, self._clock)
            worker.configure(settings, config.secrets)
            self._workers[name] = worker
        for name in self._cache.backlogs.keys() - self._workers.keys():
            log.warning("messages wait for a receiver that is gone", extra={"receiver": name})

    def post_unstored(self, messages: Iterable[Notification]) -> None:
        for message in messages:
            self._workers[message.receiver].post_unstored(message)

    async def flush(self, *, everyone: bool = False) -> None:
        """Start each idle worker that has work, or `everyone`. Returns at once."""
        for name, worker in self._workers.items():
            if _is_idle(self._deliveries.get(name)):
                if everyone or name in self._cache.backlogs or worker.has_own_work():
                    self._deliveries[name] = asyncio.create_task(self._do(worker, worker.deliver))
            elif worker.renewal_is_overdue() and _is_idle(self._renewals.get(name)):
                renewal = self._do(worker, worker.renew_from_memory)
                self._renewals[name] = asyncio.create_task(renewal)

    def statuses(self) -> tuple[ReceiverStatus, ...]:
        statuses = []
        for name, worker in self._workers.items():
            pending, oldest = self._cache.backlogs.get(name, (0, None))
            statuses.append(ReceiverStatus(name, pending, oldest, worker.sent, worker.failures))
        return tuple(statuses)

    async def drain(self) -> None:
        """Let sends in progress finish. What is left waits in the outbox."""
        await self.flush()
        if tasks := [*self._deliveries.values(), *self._renewals.values()]:
            _, late = await asyncio.wait(tasks, timeout=_DRAIN_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _do(
        self, worker: OutboxWorker, work: Callable[[list[StoredMonitor]], Awaitable[None]]
    ) -> None:
        try:
            await work(ours(self._config(), self._cache.monitors.values()))
        except Exception:
            worker.failures += 1
            log.exception("delivery failed", extra={"receiver": worker.name})
            await asyncio.sleep(_PAUSE_AFTER_FAULT)


class Heartbeat:
    """Pings the dead man's switch after a stored run, if every monitor is on time."""

    def __init__(self, config: Callable[[], Config], cache: StateCache, clock: Clock) -> None:
        self.failures = 0
        self.run_was_stored = False
        self._config = config
        self._cache = cache
        self._clock = clock
        self._sent_at: datetime | None = None

    async def send_if_due(self) -> None:
        config, now = self._config(), self._clock()
        if config.heartbeat is None or not self.run_was_stored:
            return
        self.run_was_stored = False
        if self._sent_at and abs(now - self._sent_at) < _HEARTBEAT_GAP:
            return
        if all(status.latest and now <= status.stale_at for status in self._cache.statuses()):
            self._sent_at = now
            self.failures += not await send_heartbeat(config.heartbeat, config.secrets)


def _is_idle(task: asyncio.Task[None] | None) -> bool:
    return task is None or task.done()
