"""The daemon: it owns the config, gives the scheduler its jobs, and follows up on each run."""

import asyncio
import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from yarl import URL

from monitor.config.models import Config, Monitor
from monitor.daemon.housekeeping import Housekeeping
from monitor.daemon.notifier import Heartbeat, Notifier
from monitor.daemon.reload import Reloader, is_unchanged
from monitor.daemon.runner import Runner, RunnerContext
from monitor.daemon.scheduler import Scheduler, Work
from monitor.daemon.stale_alert import StaleAlerts
from monitor.daemon.start_limiter import StartLimiter
from monitor.daemon.state_cache import StateCache
from monitor.exporter.collector import StatusCollector
from monitor.model.run import RunResult
from monitor.model.schedule import Clock
from monitor.model.status import Status
from monitor.store.async_database import AsyncDatabase
from monitor.store.errors import StoreError
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)

# Looking for edits is most of what an idle daemon does, so many files are looked at less often.
_FILES_A_SECOND = 100
# While messages wait, so that a receiver that often fails still catches up.
_RETRY_DELIVERY = timedelta(seconds=0.25)
_MOST_MISSED_COUNTED = 1000
# Recent runs, and what scored them, are most of a monitor's memory. Further monitors read theirs
# anew in each run.
_MOST_HISTORIES_KEPT = 250


@dataclass
class RunStats:
    """This process's runs, by monitor. `unstored` names those whose last run was lost."""

    stored: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    missed: Counter[str] = field(default_factory=Counter)
    unstored: set[str] = field(default_factory=set)


class Daemon:
    """Watches a config's monitors. Its parts ask it for the config, which a reload replaces."""

    def __init__(self, config: Config, reloader: Reloader, db: AsyncDatabase, clock: Clock) -> None:
        self.config = config
        self.db = db
        self.clock = clock
        self.metrics = StatusCollector(self.status, clock)

        def current() -> Config:
            return self.config

        self._reloader = reloader
        self._scheduler = Scheduler(clock, self._on_clock_step)
        self._cache = cache = StateCache(current, db, clock)
        self._stale = StaleAlerts(current, cache, clock)
        self._notifier = Notifier(current, db, cache, clock, self._stale.delivered)
        self._heartbeat = Heartbeat(current, cache, clock)
        self._housekeeping = Housekeeping(current, db, cache, clock)
        self._context = RunnerContext(
            current,
            db,
            cache,
            self._scheduler,
            StartLimiter(),
            clock,
            self._on_stored,
            self._on_spot_check,
            self._on_failure,
        )
        self._runners: dict[str, Runner] = {}
        self._runners_ready = asyncio.Event()
        self._runs = RunStats()
        self._faults: dict[str, str] = {}
        self._reload_asked = False
        self._watching_since = clock()

    async def load_state(self) -> None:
        """Read the stored state. Metrics served before this would show no alert as firing.

        Raises `InputError` if the config cannot share its database.
        """
        await self._housekeeping.register(self.config)
        await self._do_chore("read", self._refresh)

    async def start(self) -> None:
        self._scheduler.start()
        await self._apply(self.config, keep_unchanged=False)
        lease_seconds = self.db.owner.term.total_seconds() / 4
        reload_seconds = 1 + min(len(self.config.files) // _FILES_A_SECOND, 4)
        # Separate jobs, so that a database that hangs stalls only what needs it. Most share
        # whole seconds, so that an idle daemon seldom wakes.
        for chore, seconds, work in (
            ("read", 1, self._refresh),
            ("write", lease_seconds, self._housekeeping.announce),
            ("reconcile", 1, self._reconcile),
            ("renew leases", lease_seconds, self.db.renew_leases),
            ("deliver", 1, self._deliver),
            ("settle orphaned messages", 2.0, self._notifier.settle_orphans),
            ("send the heartbeat", 1, self._send_heartbeat),
            ("keep alerts firing", 30, self._stale.keep_alerts_firing),
            ("reload", reload_seconds, self._reload_if_changed),
            ("prune", 5, self._housekeeping.prune),
        ):
            self._scheduler.every(chore, seconds, partial(self._do_chore, chore, work))

    async def stop(self) -> None:
        await self._scheduler.cancel("reload", "deliver", "deliver again")
        await asyncio.gather(*(runner.stop() for runner in self._runners.values()))
        await self._notifier.drain()
        await self._scheduler.stop()  # last, as sends in progress need their leases renewed

    def ask_to_reload(self) -> None:
        self._reload_asked = True

    async def run_now(self, monitor: str) -> RunResult:
        await self._runners_ready.wait()  # a deploy hook may call during the start or a reload
        if monitor not in self._runners:
            raise StoreError("the monitor has left the config")
        return await self._runners[monitor].run_now()

    def not_ready_because(self) -> str | None:
        if self._faults.keys() & {"read", "write"}:
            return "the database is failing; see the log"
        if self._runs.unstored or self._stale.is_firing:
            return "runs cannot be stored; see the log"
        return None

    def status(self) -> Status:
        host, port = self.config.listen
        return Status(
            monitors=(*self._cache.statuses(), *self._cache.unwatched()),
            receivers=self._notifier.statuses(),
            orphaned_resolves=self._notifier.orphaned_resolves,
            database_ok=self.not_ready_because() is None,
            database_errors=self.db.errors,
            reload_ok=self._reloader.ok,
            reloaded_at=self._reloader.loaded_at,
            runs_stored=dict(self._runs.stored),
            runs_failed=dict(self._runs.failed),
            runs_missed=dict(self._runs.missed),
            heartbeat_failures=self._heartbeat.failures,
            pages_url=self.config.external_url
            or str(URL.build(scheme="http", host=host, port=port)),
            deploys=self._cache.deploys,
        )

    def _on_stored(self, monitor: Monitor, result: RunResult, stored: StoredMonitor) -> None:
        self._scheduler.check_clock()  # slots that the clock jumped over were not missed
        name, before = monitor.name, self._cache.state(monitor.name)
        self._runs.stored[name] += 1
        self._runs.missed[name] += self._missed(monitor, before.last_slot, stored.state.last_slot)
        self._cache.update(stored)
        self._recovered(monitor)
        self._heartbeat.has_news = True
        _log_run(stored, result)
        if stored.state.firing or before.firing:
            self._housekeeping.state_changed([name])
            flush = partial(self._notifier.flush, everyone=True)
            self._scheduler.once("deliver now", self.clock(), flush)

    def _on_spot_check(self, stored: StoredMonitor) -> None:
        self._cache.update(stored)
        self._heartbeat.has_news = True
        if (check := stored.state.spot_check) and check.reason:
            about = {"monitor": stored.name, "reason": check.reason}
            log.info("spot check starts a run", extra=about)

    def _on_failure(self, monitor: Monitor, error: str, run_was_lost: bool) -> None:
        if run_was_lost:
            self._runs.failed[monitor.name] += 1
            self._runs.unstored.add(monitor.name)
        self._notifier.post_unstored(self._stale.failed(monitor, self.config.secrets.redact(error)))

    def _recovered(self, monitor: Monitor) -> None:
        self._runs.unstored.discard(monitor.name)
        self._notifier.post_unstored(self._stale.recovered(monitor))

    def _missed(self, monitor: Monitor, last: datetime | None, slot: datetime | None) -> int:
        """Slots that passed unserved while this process was up."""
        if last is None or slot is None:
            return 0
        missed, at = 0, monitor.schedule.after(max(last, self._watching_since))
        while at < slot and missed < _MOST_MISSED_COUNTED:
            missed, at = missed + 1, monitor.schedule.after(at)
        return missed

    def _on_clock_step(self, seconds: float) -> None:
        """Drop every time that was worked out by the old clock."""
        log.warning("the clock was changed", extra={"seconds": round(seconds, 1)})
        self._watching_since = self.clock()
        self._cache.forget_times()
        self._stale.forget_times()
        self._notifier.configure()
        for runner in self._runners.values():
            runner.schedule_next()

    async def _refresh(self) -> None:
        """Follow up on what other processes have stored."""
        changed = await self._cache.refresh()
        self._housekeeping.state_changed(changed)
        for name in changed.keys() & self._runners.keys():
            old, new = changed[name].latest, self._cache.state(name).latest
            is_new = new and (old is None or old.run_id != new.run_id)
            if is_new and not self._runners[name].is_refused:
                self._recovered(self._runners[name].monitor)
            self._runners[name].schedule_next()

    async def _reconcile(self) -> None:
        await self._housekeeping.reconcile()
        if self._cache.loaded:
            self._notifier.post_unstored(self._stale.resolve_earlier())

    async def _deliver(self) -> None:
        await self._notifier.flush()
        if self._cache.backlogs:
            again = partial(self._do_chore, "deliver", self._deliver)
            self._scheduler.once("deliver again", self.clock() + _RETRY_DELIVERY, again)

    async def _send_heartbeat(self) -> None:
        if not self._runs.unstored:
            await self._heartbeat.send_if_due()

    async def _reload_if_changed(self) -> None:
        asked, self._reload_asked = self._reload_asked, False
        if not (asked or self._reloader.has_changed()):
            return
        if config := await self._reloader.reload(self.config, self._housekeeping.register):
            # SIGHUP starts every retriever afresh, which also picks up new certificates and code.
            await self._apply(config, keep_unchanged=not asked)
            log.info("config reloaded", extra={"monitors": len(config.monitors)})

    async def _apply(self, config: Config, *, keep_unchanged: bool) -> None:
        self._runners_ready.clear()
        try:
            await self._replace_runners(config, keep_unchanged=keep_unchanged)
        finally:
            self._runners_ready.set()

    async def _replace_runners(self, config: Config, *, keep_unchanged: bool) -> None:
        """Make this the config, with a new runner for each monitor that is new or has changed."""
        wanted = {monitor.name: monitor for monitor in config.monitors}
        ending = []
        for name, runner in list(self._runners.items()):
            if keep_unchanged and name in wanted and is_unchanged(runner.monitor, wanted[name]):
                wanted[name] = runner.monitor
            else:
                ending.append(self._runners.pop(name))
        await asyncio.gather(*(runner.stop() for runner in ending))

        before, self.config = self.config, replace(config, monitors=tuple(wanted.values()))
        self._notifier.configure()
        self._housekeeping.config_changed(before)
        # Before any run, so that a replica with an older config leaves edited monitors to us.
        await self._do_chore("write", self._housekeeping.announce)
        for name in {runner.monitor.name for runner in ending} - wanted.keys():
            self._runs.unstored.discard(name)
            self._notifier.post_unstored(self._stale.removed(name))
        for name, monitor in wanted.items():
            if name not in self._runners:
                keeps = len(self._runners) < _MOST_HISTORIES_KEPT
                self._runners[name] = Runner(monitor, self._context, keeps_history=keeps)
            self._runners[name].schedule_next()

    async def _do_chore(self, chore: str, work: Work) -> None:
        """Do a chore, logging a fault when it begins and when it ends."""
        try:
            await work()
        except Exception as error:
            if self._faults.get(chore) != str(error):
                trace = not isinstance(error, StoreError)
                log.error("cannot %s", chore, extra={"error": str(error)}, exc_info=trace)
            self._faults[chore] = str(error)
        else:
            if self._faults.pop(chore, None) is not None:
                log.info("can %s again", chore)


def _log_run(stored: StoredMonitor, result: RunResult) -> None:
    about = {
        "monitor": stored.name,
        "run": result.run.run_id,
        "trigger": stored.state.latest and stored.state.latest.trigger,
        "seconds": round(result.run.duration, 3),
        "queries": result.counts._asdict(),
        "measures": {str(measure): round(mean, 4) for measure, mean in result.means.items()},
        "verdicts": {rule.key: status.verdict for rule, status in result.rules},
        "firing": [alert.annotations["summary"] for alert in result.firing],
    }
    if result.failures:
        about["first_failure"] = next(iter(result.failures.values()))
    log.info("run stored", extra=about)
