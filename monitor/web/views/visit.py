"""One request for a view: what it asks for, and of what."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, TypeVar

from monitor.analysis.naming import lead_measure
from monitor.config.models import Config, Monitor
from monitor.model.alert import Alert
from monitor.model.rule import Measure
from monitor.model.status import Status
from monitor.web.errors import RefusalError

T = TypeVar("T")

_LONGEST_NUMBER = 9


@dataclass(frozen=True)
class Paged(Generic[T]):
    rows: Sequence[T]
    total: int
    page: int
    pages: int


@dataclass(frozen=True)
class Visit:
    """`asked` holds the parameters of the address."""

    config: Config
    now: datetime
    asked: Mapping[str, str] = field(default_factory=dict)
    daemon: Status = field(default_factory=Status)

    def is_held(self, alert: Alert) -> bool:
        return any(alert.fingerprint in monitor.held for monitor in self.daemon.monitors)

    def find_monitor(self, name: str) -> Monitor | None:
        return next((monitor for monitor in self.config.monitors if monitor.name == name), None)

    def monitor(self) -> Monitor:
        name = self.asked.get("monitor", "")
        if monitor := self.find_monitor(name):
            return monitor
        if self.find_monitor(name.removesuffix("/run")):
            raise RefusalError(405, "This address takes POST.", {"Allow": "POST"})
        raise RefusalError(404, f"The config has no monitor named {name[:200]!r}.")

    def choice(self, name: str, choices: Collection[str]) -> str | None:
        chosen = self.asked.get(name) or None
        if chosen is not None and chosen not in choices:
            raise RefusalError(400, f"`{name}` must be one of: {', '.join(choices)}.")
        return chosen

    def measure(self, monitor: Monitor) -> Measure:
        by_name = {str(measure): measure for measure in monitor.measures}
        asked = self.choice("measure", by_name)
        return by_name[asked] if asked else lead_measure(monitor)

    def paged(self, rows: Sequence[T], usual: int, most: int) -> Paged[T]:
        """A page past the end is the last one, since rows come and go between two clicks."""
        size = self._number("limit", usual)
        if size > most:
            raise RefusalError(400, f"`limit` must be at most {most:,}.")
        pages = max(-(-len(rows) // size), 1)
        page = min(self._number("page", 1), pages)
        return Paged(rows[(page - 1) * size : page * size], len(rows), page, pages)

    def _number(self, name: str, usual: int) -> int:
        text = self.asked.get(name) or str(usual)
        if not (text.isdecimal() and len(text) <= _LONGEST_NUMBER and int(text)):
            raise RefusalError(400, f"`{name}` must be a whole number from 1.")
        return int(text)
