"""The present state of monitors and of the daemon, as metrics and pages show it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from monitor.model.alert import Alert
from monitor.model.incident import Deploy
from monitor.model.judge import JudgeState
from monitor.model.rule import Rule
from monitor.model.run import RunSummary
from monitor.model.spot_check import SpotCheck


@dataclass(frozen=True)
class MonitorStatus:
    """A configured monitor. Past `stale_at`, its latest run no longer speaks for the present.

    `held` are the fingerprints of the firing alerts that a window or a silence covers.
    `edited` says that the latest run was made before an edit, so it does not speak for it either.
    """

    name: str
    rules: tuple[Rule, ...]
    latest: RunSummary | None
    stale_at: datetime
    firing: tuple[Alert, ...] = ()
    held: frozenset[str] = frozenset()
    labels: Mapping[str, str] = field(default_factory=dict)
    edited: bool = False
    origins: frozenset[str] = frozenset()  # of the grades that no person gave
    spot_check: SpotCheck | None = None
    judge: JudgeState | None = None
    requests: int | None = None  # sent to the retriever by any process
    incidents: Mapping[str, str] = field(default_factory=dict)  # the open ones' causes, by id


@dataclass(frozen=True)
class ReceiverStatus:
    """A receiver's backlog, from the database, and this process's attempts to send to it."""

    name: str
    pending: int = 0
    oldest_pending_at: datetime | None = None
    sent: int = 0
    failures: int = 0


@dataclass(frozen=True)
class Status:
    """The daemon's state, as `/metrics` serves it. Counts are this process's, by monitor."""

    monitors: tuple[MonitorStatus, ...] = ()
    receivers: tuple[ReceiverStatus, ...] = ()
    database_ok: bool = True
    database_errors: int = 0
    reload_ok: bool = True
    reloaded_at: datetime | None = None
    runs_stored: Mapping[str, int] = field(default_factory=dict)
    runs_failed: Mapping[str, int] = field(default_factory=dict)
    runs_missed: Mapping[str, int] = field(default_factory=dict)
    heartbeat_failures: int = 0
    orphaned_resolves: Mapping[str, int] = field(default_factory=dict)  # by receiver
    pages_url: str = ""
    deploys: tuple[Deploy, ...] = ()  # the recent ones, oldest first
