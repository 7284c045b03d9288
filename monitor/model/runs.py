"""Stored runs and incidents."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from monitor.model.alerts import Alert
from monitor.model.assessment import QueryCounts


class Trigger(StrEnum):
    SCHEDULE = "schedule"
    RECHECK = "recheck"
    MANUAL = "manual"


@dataclass(frozen=True)
class RunStart:
    """Why and when a run began. Only a scheduled run has a slot."""

    trigger: Trigger
    started_at: datetime
    slot: datetime | None = None


@dataclass(frozen=True)
class StoredRun:
    id: int
    trigger: Trigger
    started_at: datetime
    duration: float
    counts: QueryCounts
    judgment_set_id: int
    stages: tuple[str, ...]


@dataclass(frozen=True)
class Incident:
    """One firing of an alert, in the words that it fired with.

    `run_id` fired it, and `baseline_run` is the good run that it was compared with. `resolution`
    is the summary that it resolved with.
    """

    id: str
    monitor: str
    alert: Alert
    run_id: int
    baseline_run: int | None = None
    measure: str | None = None
    resolution: str = ""
