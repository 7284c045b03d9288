"""What goes into the alert step, and what it remembers. States are stored as JSON."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from monitor.alerting.streak import Streak
from monitor.model.alerts import Alert, AlertName, Route, matches
from monitor.model.rules import Verdict
from monitor.model.schedule import Window


def alert_key(name: AlertName, subject: str = "") -> str:
    """An alert's identity within its monitor."""
    return f"{name}/{subject}"


@dataclass(frozen=True)
class Condition:
    """What one run says about one alert. `describe` takes the time when the trouble began."""

    key: str
    verdict: Verdict
    labels: Mapping[str, str]
    describe: Callable[[datetime], Mapping[str, str]]
    fire_after: int
    clear_after: int
    breached_groups: frozenset[str] = frozenset()
    passed_groups: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Page:
    """One call for attention, which alerts that fire together share."""

    key: str
    opened_at: datetime


@dataclass(frozen=True)
class AlertState:
    """`alert` is set while firing. `told` says when each receiver last heard of it.

    `told_groups` are the breached groups that they heard of, each with its passes since. `held`
    says that a window or a silence covered it at the last run.
    """

    streak: Streak = field(default_factory=Streak)
    began_at: datetime | None = None
    alert: Alert | None = None
    incident: str = ""
    page: Page | None = None
    told: Mapping[str, datetime] = field(default_factory=dict)
    told_groups: Mapping[str, int] = field(default_factory=dict)
    held: bool = False


@dataclass(frozen=True)
class Paging:
    """Who is told, when paging waits, and where the pages are served."""

    routes: tuple[Route, ...] = ()
    windows: tuple[Window, ...] = ()
    external_url: str | None = None

    def holds(self, alert: Alert, now: datetime) -> bool:
        return any(matches(w.match, alert.labels) and w.is_open(now) for w in self.windows)
