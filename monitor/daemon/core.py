"""The parts of the daemon, wired together."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace

from monitor.config.models import Config
from monitor.daemon.board import Board
from monitor.daemon.dispatch import Dispatch
from monitor.daemon.outcomes import Outcomes
from monitor.daemon.pacing import Pacer
from monitor.daemon.reloading import Reloader, is_unchanged
from monitor.daemon.runner import Runner
from monitor.daemon.scheduler import Scheduler
from monitor.daemon.upkeep import Upkeep
from monitor.model.run import RunResult
from monitor.model.schedule import Clock
from monitor.model.status import Status
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.25
_UPKEEP_SECONDS = 1.0
_WATCH_SECONDS = 0.5
_PRUNE_SECONDS = 5.0


class Daemon:
    def __init__(self, config: Config, reloader: Reloader, db: AsyncDatabase, clock: Clock) -> None:
        self.config = config
        self.db = db
        self.clock = clock
        self._reloader = reloader
        self._reload_asked = False
        self._board = Board(db, clock)
        self._dispatch = Dispatch(config, db, self._board, clock)
        self._outcomes = Outcomes(config, self._board, self._dispatch, clock)
        self._upkeep = Upkeep(db, self._board, clock)
        self._scheduler = Scheduler()
        self._pacer = Pacer()
        self._runners: dict[str, Runner] = {}
        self._loops: list[asyncio.Task[None]] = []
        self._faults: dict[str, str] = {}

    async def recall(self) -> None:
        """Read the stored state. Metrics served before this would show no alert as firing."""
        await self._attempt("read", self._board.refresh)

    async def start(self) -> None:
        await self._apply(self.config, keep_unchanged=False)
        upkeep_seconds = min(_UPKEEP_SECONDS, self.db.owner.term.total_seconds() / 4)
        # Separate loops, so that a database that hangs stalls only what needs it.
        self._loops = [
            asyncio.create_task(self.db.keep_leases()),
            self._every(_TICK_SECONDS, "schedule", self._tick),
            self._every(_TICK_SECONDS, "read", self._board.refresh),
            self._every(upkeep_seconds, "write", lambda: self._upkeep.keep_up(self.config)),
            self._every(_PRUNE_SECONDS, "prune", lambda: self._upkeep.prune(self.config)),
            self._every(_WATCH_SECONDS, "reload", self._watch_config),
        ]

    async def stop(self) -> None:
        keeper, *loops = self._loops
        for loop in loops:
            loop.cancel()
        await asyncio.gather(*loops, return_exceptions=True)
        self._scheduler.stop()
        await asyncio.gather(*(runner.stop() for runner in self._runners.values()))
        await self._dispatch.drain()
        keeper.cancel()

    def ask_to_reload(self) -> None:
        self._reload_asked = True

    async def run_now(self, monitor: str) -> RunResult:
        if monitor not in self._runners:
            raise StoreError("the config is being reloaded; try again")
        return await self._runners[monitor].run_now()

    def not_ready_because(self) -> str | None:
        if self._faults.keys() & {"read", "write"}:
            return "the database is failing; see the log"
        return "runs cannot be stored; see the log" if self._outcomes.unstored else None

    def status(self) -> Status:
        outcomes = self._outcomes
        return Status(
            monitors=outcomes.monitor_statuses(),
            receivers=self._dispatch.statuses(),
            database_ok=self.not_ready_because() is None,
            database_errors=self.db.errors,
            reload_ok=self._reloader.ok,
            reloaded_at=self._reloader.loaded_at,
            runs_stored=dict(outcomes.runs_stored),
            runs_failed=dict(outcomes.runs_failed),
            runs_missed=dict(outcomes.runs_missed),
            heartbeat_failures=outcomes.pulse.failures,
        )

    async def _tick(self) -> None:
        """Picks up what no slot announces: rechecks, retries, and a dead replica's work."""
        for runner in list(self._runners.values()):
            await runner.poke()
        self._dispatch.nudge()

    async def _watch_config(self) -> None:
        asked, self._reload_asked = self._reload_asked, False
        if not (asked or self._reloader.has_changed()):
            return
        if config := await self._reloader.reload(self.config):
            # SIGHUP starts every retriever afresh, which also picks up new certificates and code.
            await self._apply(config, keep_unchanged=not asked)
            log.info("config reloaded", extra={"monitors": len(config.monitors)})

    async def _apply(self, config: Config, *, keep_unchanged: bool) -> None:
        wanted = {monitor.name: monitor for monitor in config.monitors}
        ending = []
        for name, runner in list(self._runners.items()):
            if keep_unchanged and name in wanted and is_unchanged(runner.monitor, wanted[name]):
                wanted[name] = runner.monitor
            else:
                self._scheduler.remove(name)
                ending.append(self._runners.pop(name))
        await asyncio.gather(*(runner.stop() for runner in ending))

        self.config = self._outcomes.config = replace(config, monitors=tuple(wanted.values()))
        self._dispatch.configure(self.config)
        for name in {runner.monitor.name for runner in ending} - wanted.keys():
            self._outcomes.forget(name)
        for name, monitor in wanted.items():
            if name not in self._runners:
                self._runners[name] = Runner(monitor, self.db, self._outcomes, self._pacer)
                self._scheduler.add(name, monitor.schedule, self._runners[name].poke)
            self._runners[name].follow(self.config)

    def _every(
        self, seconds: float, chore: str, work: Callable[[], Awaitable[None]]
    ) -> asyncio.Task[None]:
        async def repeat() -> None:
            while True:
                await self._attempt(chore, work)
                await asyncio.sleep(seconds)

        return asyncio.create_task(repeat())

    async def _attempt(self, chore: str, work: Callable[[], Awaitable[None]]) -> None:
        """Do a chore, logging a fault when it begins and when it ends."""
        try:
            await work()
        except Exception as error:
            if self._faults.get(chore) != str(error):
                about = {"error": str(error)}
                trace = not isinstance(error, StoreError)
                log.error("cannot %s", chore, extra=about, exc_info=trace)
            self._faults[chore] = str(error)
        else:
            if self._faults.pop(chore, None) is not None:
                log.info("can %s again", chore)
