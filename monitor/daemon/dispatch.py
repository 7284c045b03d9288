"""Keeping a courier at work for each receiver."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable

from monitor.config.models import Config
from monitor.cycle.reconcile import ours
from monitor.daemon.board import Board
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


class Dispatch:
    def __init__(self, config: Config, db: AsyncDatabase, board: Board, clock: Clock) -> None:
        self._plan = config
        self._db = db
        self._board = board
        self._clock = clock
        self._couriers: dict[str, OutboxWorker] = {}
        self._rounds: dict[str, asyncio.Task[None]] = {}
        self._rescues: dict[str, asyncio.Task[None]] = {}

    def configure(self, config: Config) -> None:
        self._plan = config
        before, self._couriers = self._couriers, {}
        for receiver in config.receivers:
            name, settings = receiver.route.receiver, receiver.settings
            worker = before.get(name)
            worker = worker or OutboxWorker(name, settings, config.secrets, self._db, self._clock)
            worker.configure(settings, config.secrets)
            self._couriers[name] = worker
        for name in self._board.backlogs.keys() - self._couriers.keys():
            log.warning("messages wait for a receiver that is gone", extra={"receiver": name})

    def post_unstored(self, messages: Iterable[Notification]) -> None:
        for message in messages:
            self._couriers[message.receiver].post_unstored(message)

    def nudge(self, *, everyone: bool = False) -> None:
        """Start a round for each idle courier that has work."""
        for name, worker in self._couriers.items():
            if _is_idle(self._rounds.get(name)):
                if everyone or name in self._board.backlogs or worker.has_own_work():
                    self._rounds[name] = asyncio.create_task(self._do(worker, worker.deliver))
            elif worker.renewal_is_overdue() and _is_idle(self._rescues.get(name)):
                rescue = self._do(worker, worker.renew_from_memory)
                self._rescues[name] = asyncio.create_task(rescue)

    def statuses(self) -> tuple[ReceiverStatus, ...]:
        statuses = []
        for name, worker in self._couriers.items():
            pending, oldest = self._board.backlogs.get(name, (0, None))
            statuses.append(ReceiverStatus(name, pending, oldest, worker.sent, worker.failures))
        return tuple(statuses)

    async def drain(self) -> None:
        """Let sends in progress finish. What is left waits in the outbox."""
        self.nudge()
        if tasks := [*self._rounds.values(), *self._rescues.values()]:
            _, late = await asyncio.wait(tasks, timeout=_DRAIN_SECONDS)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)

    async def _do(
        self, worker: OutboxWorker, work: Callable[[list[StoredMonitor]], Awaitable[None]]
    ) -> None:
        try:
            await work(ours(self._plan, self._board.monitors.values()))
        except Exception:
            worker.failures += 1
            log.exception("delivery failed", extra={"receiver": worker.name})
            await asyncio.sleep(_PAUSE_AFTER_FAULT)


def _is_idle(task: asyncio.Task[None] | None) -> bool:
    return task is None or task.done()
