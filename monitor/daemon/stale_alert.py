"""`RetrievalMonitorStale`, for runs that cannot be stored.

It lives in memory, as the database is what fails. At PagerDuty all of a config's monitors share one
page, whose key any replica or later daemon can work out. Other receivers would show a resolve that
matches nothing, so a later daemon learns what they have open from the `StaleJournal`.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from monitor.alerting.conditions import stale_condition
from monitor.alerting.messages import stale
from monitor.alerting.state_machine import REMOVED, AlertState, AlertStep
from monitor.config.models import Config, Monitor
from monitor.daemon.stale_journal import StaleJournal
from monitor.daemon.state_cache import StateCache
from monitor.delivery.senders.alertmanager import AlertmanagerSender, AlertmanagerSettings
from monitor.delivery.senders.pagerduty import PagerDutySettings
from monitor.model.alert import Alert, AlertName, Notification, Reason, short_hash
from monitor.model.schedule import Clock, slot_is_served

# However short the interval, a database's restart should page no one.
_SHORTEST_COUNT = timedelta(seconds=10)


class StaleAlerts:
    """Counts each monitor's failed runs, and gives the messages that receivers must get."""

    def __init__(self, config: Callable[[], Config], cache: StateCache, clock: Clock) -> None:
        self._config = config
        self._cache = cache
        self._clock = clock
        self._states: dict[str, dict[str, AlertState]] = {}
        self._count_again_at: dict[str, datetime] = {}
        self._open: Counter[str] = Counter()  # firing alerts, by destination
        self._page_key = ""
        self._page_may_be_open = True
        self._journal = StaleJournal(config().listen)
        self._inherited: dict[str, list[Notification]] = {}  # an earlier daemon's, by monitor
        for firing in self._journal.firings:
            self._inherited.setdefault(firing.alert.labels["monitor"], []).append(firing)

    @property
    def is_firing(self) -> bool:
        return any(one.alert for states in self._states.values() for one in states.values())

    def failed(self, monitor: Monitor, error: str) -> list[Notification]:
        """Count a failed attempt. Quick retries of one run count once."""
        now = self._clock()
        if now < self._count_again_at.get(monitor.name, now):
            return []
        # Without the stored state, no firing alert can be followed up: that cannot wait a slot.
        next_run = monitor.retry_at(now) if self._cache.loaded else now
        self._count_again_at[monitor.name] = max(next_run, now + _SHORTEST_COUNT)
        return self._observe(monitor, error)

    def recovered(self, monitor: Monitor) -> list[Notification]:
        """A new run is in the database, whichever process put it there."""
        self._count_again_at.pop(monitor.name, None)
        if monitor.name not in self._states:
            return self._resolve_inherited(monitor.name)
        messages = self._observe(monitor, None)
        del self._states[monitor.name]
        return [*messages, *self._resolve_inherited(monitor.name)]

    def removed(self, name: str) -> list[Notification]:
        self._count_again_at.pop(name, None)
        step = AlertStep(self._states.pop(name, {}), self._cache.routing(), self._clock())
        step.dismiss(list(step.states), REMOVED)
        return self._on_one_page(step)

    def forget_times(self) -> None:
        self._count_again_at.clear()

    def delivered(self, message: Notification) -> None:
        if message.reason is Reason.RESOLVED:
            self._journal.record(message)

    def resolve_earlier(self) -> list[Notification]:
        """With the database working: resolve what an earlier daemon left open as it died."""
        messages = self._close_earlier_page()
        if self._inherited:
            now, state = self._clock(), self._cache.state
            behind = {
                monitor.name
                for monitor in self._config().monitors
                if not slot_is_served(
                    monitor.schedule.latest(now), state(monitor.name).last_slot, now
                )
            }
            for name in self._inherited.keys() - behind - self._states.keys():
                messages += self._resolve_inherited(name)
        return messages

    def _close_earlier_page(self) -> list[Notification]:
        """Once, when all is well. PagerDuty ignores a resolve that matches nothing."""
        if self._states or not self._page_may_be_open:
            return []
        self._page_may_be_open = False
        config, now = self._config(), self._clock()
        condition = stale_condition(config.monitors[0].name, config.monitors[0].policy, None)
        alert = Alert(condition.labels, condition.describe(now), now, now)
        return [
            receiver.route.notification(Reason.RESOLVED, alert, _page_key(config))
            for receiver in config.receivers
            if isinstance(receiver.settings, PagerDutySettings)
        ]

    async def keep_alerts_firing(self) -> None:
        """Until the state is read, renew what Alertmanager has, which it would call resolved."""
        if self._cache.loaded:
            return
        config = self._config()
        is_ours = partial(_has_our_labels, config)
        for receiver in config.receivers:
            if isinstance(receiver.settings, AlertmanagerSettings):
                async with receiver.settings.client() as client:
                    sender = AlertmanagerSender(client, receiver.settings.urls)
                    await sender.renew_active(config.database, is_ours, self._clock())

    def _observe(self, monitor: Monitor, error: str | None) -> list[Notification]:
        step = AlertStep(self._states.get(monitor.name, {}), self._cache.routing(), self._clock())
        step.observe([stale_condition(monitor.name, monitor.policy, error)])
        self._states[monitor.name] = step.states
        return self._on_one_page(step)

    def _on_one_page(self, step: AlertStep) -> list[Notification]:
        if not self._open.total():
            self._page_key = _page_key(self._config())
        messages = []
        for message in step.notifications:
            resolved = message.reason is Reason.RESOLVED
            self._open[message.destination] += (message.reason is Reason.FIRED) - resolved
            alert = replace(message.alert, link="")  # no incident is stored to link to
            messages.append(
                replace(
                    message,
                    alert=self._continued(alert, message.destination, resolved=resolved),
                    page_key=self._page_key,
                    incident="",
                    page_stays_open=resolved and self._open[message.destination] > 0,
                )
            )
            if not (resolved or message.destination.startswith("pagerduty:")):
                self._journal.record(messages[-1])
        return messages

    def _continued(self, alert: Alert, destination: str, *, resolved: bool) -> Alert:
        """The alert as a repeat of the earlier daemon's, if the destination still has that open."""
        inherited = self._inherited.get(alert.labels["monitor"], [])
        for firing in inherited:
            if (firing.destination, firing.alert.labels) == (destination, alert.labels):
                if resolved:
                    inherited.remove(firing)
                return replace(alert, starts_at=firing.alert.starts_at)
        return alert

    def _resolve_inherited(self, name: str) -> list[Notification]:
        messages, now = [], self._clock()
        for firing in self._inherited.pop(name, []):
            ends_at = max(now, firing.alert.starts_at)
            alert = replace(firing.alert, annotations=stale(name, None, now), ends_at=ends_at)
            resolve = replace(firing, reason=Reason.RESOLVED, alert=alert)
            if any(one.route.reaches(firing.destination) for one in self._config().receivers):
                messages.append(resolve)
            else:
                self._journal.record(resolve)  # this daemon has no address for it
        return messages


def _has_our_labels(config: Config, labels: Mapping[str, str]) -> bool:
    """Two installations may have one database URL, as in containers, and differ only in labels."""
    name = labels.get("monitor", "")
    name = config.previous_names.get(name, name)
    custom = {
        k: v for k, v in labels.items() if k not in ("alertname", "monitor", "rule", "severity")
    }
    possible = [one.policy.labels for one in config.broken if one.name == name]
    for monitor in config.monitors:
        if monitor.name == name:
            possible += [monitor.policy.labels, *(rule.labels for rule in monitor.rules)]
    # Alertmanager drops a label that has no value.
    return any(custom == {k: v for k, v in one.items() if v} for one in possible)


def _page_key(config: Config) -> str:
    """Not from the database's URL or the config's path, which the repair may well change."""
    return short_hash(config.monitors[0].name, AlertName.STALE.value)
