"""The alert for runs that cannot be stored. It lives in memory, as the database is what fails."""

from dataclasses import replace
from datetime import datetime, timedelta

from monitor.alerting.conditions import stale_condition
from monitor.alerting.state import AlertState, Paging
from monitor.alerting.step import REMOVED, AlertStep
from monitor.cycle.timing import retry_at
from monitor.model.alerts import AlertName, Notification, short_hash
from monitor.plan import Monitor

# However short the interval, a database's restart should page no one.
_SHORTEST_COUNT = timedelta(seconds=10)


class Watchdog:
    def __init__(self) -> None:
        self._states: dict[str, dict[str, AlertState]] = {}
        self._count_again_at: dict[str, datetime] = {}

    def observe(
        self, monitor: Monitor, error: str | None, paging: Paging, now: datetime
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
            self._count_again_at[name] = max(retry_at(monitor, now), now + _SHORTEST_COUNT)
        step = AlertStep(self._states.get(name, {}), paging, now)
        step.observe([stale_condition(name, monitor.policy, error)])
        self._states[name] = step.states
        if step.resolved:
            del self._states[name]  # a relapse should not make the next resolve wait
        return _on_one_page(name, step)

    def forget(self, name: str, paging: Paging, now: datetime) -> list[Notification]:
        step = AlertStep(self._states.pop(name, {}), paging, now)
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
