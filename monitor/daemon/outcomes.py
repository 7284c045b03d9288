"""What follows each attempt at a run: counts, logs, deliveries, the heartbeat."""

import logging
from collections import Counter
from datetime import datetime

from monitor.alerting.state_machine import Routing
from monitor.config.models import Config, Monitor
from monitor.cycle.reconcile import routing_for
from monitor.daemon.board import Board
from monitor.daemon.dispatch import Dispatch
from monitor.daemon.pulse import Pulse
from monitor.daemon.watchdog import Watchdog
from monitor.model.run import RunResult
from monitor.model.schedule import Clock
from monitor.model.status import MonitorStatus
from monitor.store.monitors import StoredMonitor

log = logging.getLogger(__name__)

_MOST_MISSED_COUNTED = 1000


class Outcomes:
    """`unstored` says, for each monitor whose last commit failed, why it did."""

    def __init__(self, config: Config, board: Board, dispatch: Dispatch, clock: Clock) -> None:
        self.config = config
        self.board = board
        self.clock = clock
        self.pulse = Pulse()
        self.runs_stored: Counter[str] = Counter()
        self.runs_failed: Counter[str] = Counter()
        self.runs_missed: Counter[str] = Counter()
        self.unstored: dict[str, str] = {}
        self._dispatch = dispatch
        self._watchdog = Watchdog()
        self._started_at = clock()

    def routing(self) -> Routing:
        return routing_for(self.config, self.board.silences)

    def monitor_statuses(self) -> tuple[MonitorStatus, ...]:
        routing = self.routing()
        return tuple(self.board.status(monitor, routing) for monitor in self.config.monitors)

    def stored(self, monitor: Monitor, result: RunResult, stored: StoredMonitor) -> None:
        name = monitor.name
        before = self.board.state(name)
        self.runs_stored[name] += 1
        self.runs_missed[name] += self._missed(monitor, before.last_slot, stored.state.last_slot)
        self.unstored.pop(name, None)
        self.board.update(stored)
        _log_run(stored, result)
        if stored.state.firing or before.firing:
            self._dispatch.nudge(everyone=True)
        now = self.clock()
        if self.pulse.wants_beat(self.config, now) and self._all_on_time(now):
            self.pulse.beat(self.config, now)

    def seen_stored(self, monitor: Monitor) -> None:
        """A new run is in the database, whichever process put it there."""
        self.unstored.pop(monitor.name, None)
        self._watch(monitor, None)

    def failed(self, monitor: Monitor, error: str) -> None:
        self._watch(monitor, self.config.secrets.redact(error))

    def forget(self, name: str) -> None:
        self.unstored.pop(name, None)
        self._dispatch.post_unstored(self._watchdog.forget(name, self.routing(), self.clock()))

    def _watch(self, monitor: Monitor, error: str | None) -> None:
        messages = self._watchdog.observe(monitor, error, self.routing(), self.clock())
        self._dispatch.post_unstored(messages)

    def _all_on_time(self, now: datetime) -> bool:
        statuses = self.monitor_statuses()
        return not self.unstored and all(s.latest and now <= s.stale_at for s in statuses)

    def _missed(self, monitor: Monitor, last: datetime | None, slot: datetime | None) -> int:
        """Slots that passed unserved while this process was up."""
        if last is None or slot is None:
            return 0
        missed, at = 0, monitor.schedule.after(max(last, self._started_at))
        while at < slot and missed < _MOST_MISSED_COUNTED:
            missed, at = missed + 1, monitor.schedule.after(at)
        return missed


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
