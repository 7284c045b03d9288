"""What a request is served from: the daemon, the request's parameters, and HTTP errors."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Generic, Protocol, TypeVar

from aiohttp import web

from monitor.analysis.lookup import lead_measure
from monitor.config.models import Config, Monitor
from monitor.exporter.collector import StatusCollector
from monitor.model.alert import Alert
from monitor.model.measure import Measure
from monitor.model.run import RunResult
from monitor.model.schedule import EPOCH, Clock
from monitor.model.status import Status
from monitor.store.async_database import AsyncDatabase


class Backend(Protocol):
    """What the web server needs of the daemon."""

    config: Config
    db: AsyncDatabase
    clock: Clock
    metrics: StatusCollector

    def status(self) -> Status:
        """The latest snapshot, without I/O."""

    def not_ready_because(self) -> str | None: ...

    async def run_now(self, monitor: str) -> RunResult:
        """Store a manual run, after any that is in progress. Raises `StoreError`."""


class HttpError(Exception):
    """An HTTP status, and a sentence for the person or program that asked."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = dict(headers or {})


T = TypeVar("T")
U = TypeVar("U")

_LONGEST_NUMBER = 18
FAR_OFF = datetime(3000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a list."""

    rows: Sequence[T]
    total: int
    page: int
    pages: int

    def map(self, convert: Callable[[T], U]) -> "Paged[U]":
        return Paged(list(map(convert, self.rows)), self.total, self.page, self.pages)


@dataclass(frozen=True)
class RequestContext:
    """One request's parameters, from its path and query, with the config and status then."""

    config: Config
    now: datetime
    params: Mapping[str, str] = field(default_factory=dict)
    daemon: Status = field(default_factory=Status)
    rater_only: bool = False  # it came with `rater_password`

    def is_held(self, alert: Alert) -> bool:
        return any(alert.fingerprint in monitor.held for monitor in self.daemon.monitors)

    def find_monitor(self, name: str) -> Monitor | None:
        """By its name or, so that old links work, by one that it had."""
        monitors = self.config.monitors
        renamed = (monitor for monitor in monitors if name in monitor.previous_names)
        return next((m for m in monitors if m.name == name), None) or next(renamed, None)

    def is_broken(self, name: str) -> bool:
        """Whether the config names it, but has no version of it that could be loaded."""
        return name in self.config.names and self.find_monitor(name) is None

    def monitor(self) -> Monitor:
        name = self.params.get("monitor", "")
        if monitor := self.find_monitor(name):
            return monitor
        if self.is_broken(name):
            raise HttpError(503, f"{name} cannot be loaded: {self.config.problems(name)[0]}")
        if self.find_monitor(name.removesuffix("/run")):
            raise HttpError(405, "This address takes POST.", {"Allow": "POST"})
        raise HttpError(404, f"The config has no monitor named {name[:200]!r}.")

    def choice(self, name: str, choices: Collection[str]) -> str | None:
        chosen = self.params.get(name) or None
        if chosen is not None and chosen not in choices:
            raise HttpError(400, f"`{name}` must be one of: {', '.join(choices)}.")
        return chosen

    def measure(self, monitor: Monitor) -> Measure:
        by_name = {str(measure): measure for measure in monitor.measures}
        asked = self.choice("measure", by_name)
        return by_name[asked] if asked else lead_measure(monitor)

    def paged(self, rows: Sequence[T], size: int, parameter: str = "page") -> Paged[T]:
        """A page past the end is the last one, since rows come and go between two clicks."""
        pages = max(-(-len(rows) // size), 1)
        page = min(self.number(parameter) or 1, pages)
        return Paged(rows[(page - 1) * size : page * size], len(rows), page, pages)

    def limit(self, default: int, most: int) -> int:
        """How many rows a page's main list should have."""
        if (size := self.number("limit") or default) > most:
            raise HttpError(400, f"`limit` must be at most {most:,}.")
        return size

    def number(self, name: str) -> int | None:
        if not (text := self.params.get(name)):
            return None
        if not (text.isdecimal() and len(text) <= _LONGEST_NUMBER and int(text)):
            raise HttpError(400, f"`{name}` must be a whole number from 1.")
        return int(text)

    def time(self, name: str) -> datetime | None:
        """In UTC, unless it names its zone."""
        if not (text := self.params.get(name)):
            return None
        with suppress(ValueError):
            given = datetime.fromisoformat(text)
            if EPOCH < (moment := given.replace(tzinfo=given.tzinfo or UTC)) < FAR_OFF:
                return moment.astimezone(UTC)
        raise HttpError(400, f"`{name}` must be a time such as 2030-01-07T12:00.")


BACKEND = web.AppKey("backend", Backend)
CONTEXT = web.RequestKey("context", RequestContext)
