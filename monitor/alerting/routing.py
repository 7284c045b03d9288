"""Which destinations are notified of an alert, and when paging waits."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from monitor.alerting.pages import Page
from monitor.model.alert import Alert, Reason, Route, matches
from monitor.model.schedule import Window


@dataclass(frozen=True)
class LastNotified:
    """When a destination was last notified of an alert, and its receiver's name.

    It has a `page` if it was told of the alert's incident, and not of the alert alone.
    """

    receiver: str
    at: datetime
    page: Page | None = None


Notified = Mapping[str, LastNotified]  # by destination


class Routing(NamedTuple):
    """A config's routes, its windows and silences, and where its pages are served."""

    routes: tuple[Route, ...] = ()
    windows: tuple[Window, ...] = ()
    external_url: str | None = None

    def new_routes(self, alert: Alert, notified: Notified) -> list[Route]:
        """The routes that take the alert, and have had no message about it."""
        return [route for route in self._taking(alert) if not any(map(route.reaches, notified))]

    def due(
        self, alert: Alert, notified: Notified, now: datetime, *, has_news: bool
    ) -> list[tuple[Route, Reason]]:
        """The routes that must be told of this alert alone now that a run has breached, and why."""
        due = []
        for route in self._taking(alert):
            last = notified.get(route.destination)
            if route.per_incident:
                continue
            if last is None:
                due.append((route, Reason.FIRED))
            elif has_news:
                due.append((route, Reason.UPDATED))
            elif route.remind and now - last.at >= route.remind:
                due.append((route, Reason.REMINDER))
        return due

    def readdressed(self, notified: Notified) -> Notified:
        """The same destinations, each as its route now writes and names it."""
        current = {}
        for destination, last in notified.items():
            if route := next((r for r in self.routes if r.reaches(destination)), None):
                page = last.page if route.per_incident else None
                current[route.destination] = LastNotified(route.receiver, last.at, page)
            else:
                current[destination] = last
        return current

    def _taking(self, alert: Alert) -> list[Route]:
        return [route for route in self.routes if matches(route.match, alert.labels)]
