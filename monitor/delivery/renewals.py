"""Alertmanager forgets an alert that is not posted again, and calls it resolved."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from monitor.model.alerts import Alert
from monitor.store.monitors import StoredMonitor

_EVERY = timedelta(minutes=1)
# For a peer that missed the resolve.
_REPEAT_RESOLVED_FOR = timedelta(minutes=5)


def standing_alerts(monitors: Iterable[StoredMonitor], receiver: str) -> list[Alert]:
    """The firing alerts that the receiver has been, or is about to be, told of."""
    return [
        state.alert
        for monitor in monitors
        for state in monitor.state.alerts.values()
        if state.alert and receiver in state.told
    ]


class Renewals:
    def __init__(self) -> None:
        self._renewed_at: datetime | None = None
        self._resolved: dict[str, Alert] = {}
        self._unstored: dict[str, Alert] = {}

    def is_due(self, now: datetime) -> bool:
        return self._renewed_at is None or abs(now - self._renewed_at) >= _EVERY

    def is_overdue(self, now: datetime) -> bool:
        return self._renewed_at is not None and now - self._renewed_at >= 2 * _EVERY

    def done(self, now: datetime) -> None:
        self._renewed_at = now

    def note_sent(self, alert: Alert, *, stored: bool) -> None:
        self._resolved.pop(alert.fingerprint, None)
        self._unstored.pop(alert.fingerprint, None)
        if alert.ends_at:
            self._resolved[alert.fingerprint] = alert
        elif not stored:
            self._unstored[alert.fingerprint] = alert

    def alerts(self, standing: Iterable[Alert], now: datetime) -> list[Alert]:
        """All to post again. `standing` may be a little older than the last resolve sent."""
        self._resolved = {
            fingerprint: alert
            for fingerprint, alert in self._resolved.items()
            if alert.ends_at and now - alert.ends_at < _REPEAT_RESOLVED_FOR
        }
        alerts = self._resolved | self._unstored
        for alert in standing:
            ended = self._resolved.get(alert.fingerprint)
            if ended is None or ended.starts_at != alert.starts_at:
                alerts[alert.fingerprint] = alert
        return list(alerts.values())
