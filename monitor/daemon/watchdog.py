"""The alert for runs that cannot be stored. It lives in memory, as the database is what fails."""

from dataclasses import replace
from datetime import datetime, timedelta

from monitor.alerting.conditions import stale_condition
from monitor.alerting.state_machine import REMOVED, AlertState, AlertStep, Routing
from monitor.config.models import Monitor
from monitor.model.alert import AlertName, Notification, short_hash

# However short the interval, a database's restart should page no one.
_SHORTEST_COUNT = timedelta(seconds=10)


class Watchdog:
    def __init__(self) -> None:
        self._states: dict[str, dict[str, AlertState]] = {}
        self._count_again_at: dict[str, datetime] = {}

    def observe(
        self, monitor: Monitor, error: str | None, routing: Routing, now: datetime
    ) -> list[Notification]:
        """Count a stored run or a failed attempt. Quick retries of one run count once."""
        name = monitor.name
        if error is None:
            self._count_again_at.pop(name, None)
            if name not in self._states:
                return []
        elif now < self._count_again_at.get(name, now):
            return []
        else:
            self._count_again_at[name] = max(monitor.retry_at(now), now + _SHORTEST_COUNT)
        step = AlertStep(self._states.get(name, {}), routing, now)
        step.observe([stale_condition(name, monitor.policy, error)])
        self._states[name] = step.states
        if step.resolved:
            del self._states[name]  # a relapse should not make the next resolve wait
        return _on_one_page(name, step)

    def forget(self, name: str, routing: Routing, now: datetime) -> list[Notification]:
        step = AlertStep(self._states.pop(name, {}), routing, now)
        step.dismiss(list(step.states), REMOVED)
        return _on_one_page(name, step)


def _on_one_page(monitor: str, step: AlertStep) -> list[Notification]:
    """Each replica raises this alert by itself, and they cannot agree on a key in the database."""
    key = short_hash(monitor, AlertName.STALE.value)
    # Nor is there a stored incident to link to.
    return [
        replace(message, page_key=key, alert=replace(message.alert, link=""))
        for message in step.notifications
    ]
