"""What follows each attempt at a run: counts, logs, deliveries, the heartbeat."""

import logging
from collections import Counter
from datetime import datetime

from monitor.alerting.state_machine import Routing
from monitor.config.models import Config, Monitor
from monitor.cycle.paging import routing_for
from monitor.cycle.report import RunReport
from monitor.daemon.board import Board
from monitor.daemon.dispatch import Dispatch
from monitor.daemon.pulse import Pulse
from monitor.daemon.watchdog import Watchdog
from monitor.model.run import RunStart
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

    def stored(self, start: RunStart, report: RunReport, stored: StoredMonitor) -> None:
        name = report.monitor.name
        before = self.board.state(name)
        self.runs_stored[name] += 1
        self.runs_missed[name] += self._missed(report.monitor, before.last_slot, start.slot)
        self.unstored.pop(name, None)
        self.board.update(stored)
        _log_run(start, report)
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


def _log_run(start: RunStart, report: RunReport) -> None:
    assessment = report.assessment
    about = {
        "monitor": report.monitor.name,
        "run": report.run_id,
        "trigger": start.trigger,
        "seconds": round(report.duration, 3),
        "queries": assessment.counts._asdict(),
        "measures": {str(measure): round(mean, 4) for measure, mean in assessment.means.items()},
        "verdicts": {result.rule.key: result.verdict for result in assessment.results},
        "firing": [alert.annotations["summary"] for alert in report.firing],
    }
    if assessment.failures:
        about["first_failure"] = next(iter(assessment.failures.values()))
    log.info("run stored", extra=about)
