"""What Alertmanager needs besides messages: its alerts renewed, and our silences copied."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta

from monitor.alerting.state_machine import AlertState
from monitor.delivery.senders.base import AlertSilence
from monitor.model.alert import Alert, Route
from monitor.model.schedule import Cron, Window
from monitor.store.monitors import StoredMonitor

_EVERY = timedelta(minutes=1)
_RETRY_SILENCES = timedelta(seconds=15)
# For a peer that missed the resolve.
_REPEAT_RESOLVED_FOR = timedelta(minutes=5)


def firing_alerts(monitors: Iterable[StoredMonitor], route: Route) -> list[Alert]:
    """The firing alerts that the receiver has been, or is about to be, notified of."""
    return [state.alert for state in notified_states(monitors, route) if state.alert]


def notified_states(monitors: Iterable[StoredMonitor], route: Route) -> list[AlertState]:
    states = (state for monitor in monitors for state in monitor.state.alerts.values())
    return [state for state in states if any(map(route.reaches, state.notified))]


class Renewals:
    """When to post alerts again, and which ones beyond those that are stored as firing."""

    def __init__(self) -> None:
        self._renewed_at: datetime | None = None
        self._resolved: dict[str, Alert] = {}
        self._unstored: dict[str, Alert] = {}

    def is_due(self, now: datetime) -> bool:
        return self._renewed_at is None or abs(now - self._renewed_at) >= _EVERY

    def is_overdue(self, now: datetime) -> bool:
        return self._renewed_at is not None and now - self._renewed_at >= 2 * _EVERY

    def renew_soon(self) -> None:
        if self._renewed_at:
            self._renewed_at -= _EVERY

    def done(self, now: datetime) -> None:
        self._renewed_at = now

    def note_sent(self, alert: Alert, *, stored: bool) -> None:
        self._resolved.pop(alert.fingerprint, None)
        self._unstored.pop(alert.fingerprint, None)
        if alert.ends_at:
            self._resolved[alert.fingerprint] = alert
        elif not stored:
            self._unstored[alert.fingerprint] = alert

    @property
    def unstored(self) -> list[Alert]:
        """The firing alerts that the database could not take."""
        return list(self._unstored.values())

    def alerts(self, firing: Iterable[Alert], now: datetime) -> list[Alert]:
        """All to post again. `firing` may be a little older than the last resolve sent."""
        self._resolved = {
            fingerprint: alert
            for fingerprint, alert in self._resolved.items()
            if alert.ends_at and now - alert.ends_at < _REPEAT_RESOLVED_FOR
        }
        alerts = self._resolved | self._unstored
        for alert in firing:
            ended = self._resolved.get(alert.fingerprint)
            if ended is None or ended.starts_at != alert.starts_at:
                alerts[alert.fingerprint] = alert
        return list(alerts.values())


def silences_for(
    states: Collection[AlertState], windows: Iterable[Window], now: datetime
) -> frozenset[AlertSilence]:
    """One for each alert and window that covers it, so that no one else's alert is silenced."""
    return frozenset(
        AlertSilence(
            # Alertmanager drops a label that has no value.
            frozenset((name, value) for name, value in alert.labels.items() if value),
            start,
            start + window.duration,
            window.reason or "A silence or maintenance window in retrieval-monitor",
        )
        for window in windows
        if (covered := [s.alert for s in states if s.alert and s.is_covered_by(window)])
        for start in _starts(window, now)
        if start + window.duration > now
        for alert in covered
    )


def _starts(window: Window, now: datetime) -> Iterator[datetime]:
    """The next one too, as no process may be running when it comes."""
    if isinstance(window.opens, Cron):
        yield window.opens.latest(now)
        yield window.opens.after(now)
    else:
        yield window.opens


class SilenceSync:
    """When to set a receiver's silences: on a change, and each minute in case it has lost them."""

    def __init__(self) -> None:
        self._wanted: frozenset[AlertSilence] | None = None
        self._again_at: datetime | None = None

    @property
    def may_have_some(self) -> bool:
        """Whether the receiver may hold silences that this process set."""
        return self._again_at is not None

    def is_due(self, wanted: frozenset[AlertSilence], now: datetime) -> bool:
        if wanted != self._wanted:
            return True
        # Further off than it was ever set means that the clock was set back.
        return self._again_at is not None and not now < self._again_at <= now + _EVERY

    def done(self, wanted: frozenset[AlertSilence], now: datetime, *, failed: bool) -> None:
        self._wanted = wanted
        self._again_at = now + _RETRY_SILENCES if failed else now + _EVERY if wanted else None
