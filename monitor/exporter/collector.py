"""Turns the daemon's status into a scrape, redoing only the monitors that changed."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from importlib.metadata import version
from typing import NamedTuple

from monitor.exporter.health import Health
from monitor.exporter.monitors import monitor_lines
from monitor.exporter.names import Family
from monitor.model.status import MonitorStatus, Status


class Scrape(NamedTuple):
    monitor_gauges: bytes
    health: Health


class _Rendered(NamedTuple):
    monitor: MonitorStatus
    stale: bool
    lines: dict[Family, bytes]


class StatusCollector:
    """Safe to scrape from several threads: its cache is replaced whole, never edited."""

    def __init__(self, status: Callable[[], Status], now: Callable[[], datetime]) -> None:
        self._status = status
        self._now = now
        self._version = version("retrieval-monitor")
        self._rendered: dict[str, _Rendered] = {}

    def scrape(self) -> Scrape:
        status = self._status()
        families: defaultdict[Family, list[bytes]] = defaultdict(list)
        for monitor in self._render_all(status).values():
            for family, lines in monitor.lines.items():
                families[family].append(lines)
        parts = []
        for family, blocks in families.items():
            parts.append(f"# HELP {family.name} {family.help}\n".encode())
            parts.append(f"# TYPE {family.name} gauge\n".encode())
            parts += blocks
        return Scrape(b"".join(parts), Health(status, self._version))

    def prepare(self) -> None:
        """Render what has changed, so that the next scrape finds it done."""
        self._render_all(self._status())

    def _render_all(self, status: Status) -> dict[str, _Rendered]:
        now = self._now()
        rendered = {monitor.name: self._render(monitor, now) for monitor in status.monitors}
        self._rendered = rendered
        return rendered

    def _render(self, monitor: MonitorStatus, now: datetime) -> _Rendered:
        stale = now > monitor.stale_at
        known = self._rendered.get(monitor.name)
        if known and known.monitor is monitor and known.stale == stale:
            return known
        return _Rendered(monitor, stale, monitor_lines(monitor, stale=stale))
