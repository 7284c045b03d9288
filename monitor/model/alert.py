"""Alerts, and the messages that tell receivers of them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from monitor.model.rule import SEVERITIES


class AlertName(StrEnum):
    """The kinds of alert, as the `alertname` label gives them."""

    BREACH = "RetrievalSLOBreach"
    UNAVAILABLE = "RetrieverUnavailable"
    QUERIES_FAILING = "RetrievalQueriesFailing"
    JUDGMENTS = "RetrievalJudgmentsDegraded"
    RATINGS = "RetrievalRatingsNeeded"
    UNDECIDED = "RetrievalRuleUndecided"
    BUDGET = "RetrievalErrorBudgetAtRisk"
    BROKEN = "RetrievalMonitorBroken"
    STALE = "RetrievalMonitorStale"
    TEST = "RetrievalMonitorTest"


def short_hash(*parts: object) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Alert:
    """An alert, identified by its labels, and resolved once it has an end.

    Annotations hold `summary` (one line) and `description` (plain text), and may hold
    `runbook_url`, `value`, `threshold` and `cause`. `link` is the incident's page.
    """

    labels: Mapping[str, str]
    annotations: Mapping[str, str]
    starts_at: datetime
    ends_at: datetime | None = None
    link: str = ""
    worsenings: int = 0  # how often its incident has got worse while it fired

    @property
    def fingerprint(self) -> str:
        return short_hash(*sorted(self.labels.items()))

    @property
    def firing_id(self) -> tuple[str, datetime]:
        """The same for all messages about one firing, and different when it fires again."""
        return self.fingerprint, self.starts_at

    @property
    def severity_rank(self) -> int:
        """A sort key that puts the most severe first."""
        return SEVERITIES.index(self.labels["severity"])

    @property
    def cause(self) -> str:
        """The diagnosis if it has one. Other alerts begin their description with their reason."""
        reason = self.annotations.get("description", "").partition("\n")[0]
        is_breach = self.labels["alertname"] == AlertName.BREACH
        says_more = not is_breach and reason != self.annotations.get("summary")
        return self.annotations.get("cause", reason if says_more else "")

    @property
    def status(self) -> str:
        return "firing" if self.ends_at is None else "resolved"


class Reason(StrEnum):
    """Why a notification is sent."""

    FIRED = "fired"
    UPDATED = "updated"
    REMINDER = "reminder"
    RESOLVED = "resolved"


@dataclass(frozen=True)
class Notification:
    """One message for one destination. `receiver` is the name that it had at the time.

    All messages about one page have its `page_key`. Those that speak for a whole incident have its
    id in `incident`. If single alerts share a page, all but the last resolve with
    `page_stays_open`.
    """

    receiver: str
    reason: Reason
    alert: Alert
    page_key: str
    page_stays_open: bool = False
    destination: str = ""
    incident: str = ""

    @property
    def subject(self) -> object:
        """The same for a firing message and for all that follow it, up to its resolve."""
        return self.page_key if self.incident else self.alert.firing_id


@dataclass(frozen=True)
class Route:
    """Which alerts a receiver takes, and how often it is reminded of one that still fires.

    `destination` is its type and a hash of where it sends, such as `webhook:3fa2c1`. A cluster
    has one for each peer, separated by spaces. With `per_incident` it is told of incidents, not of
    each alert. With `pages_once`, only a message with a new page key gets anyone's attention.
    """

    receiver: str
    match: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    remind: timedelta | None = None
    destination: str = ""
    per_incident: bool = False
    pages_once: bool = False

    def notification(self, reason: Reason, alert: Alert, page_key: str) -> Notification:
        return Notification(self.receiver, reason, alert, page_key, destination=self.destination)

    def reaches(self, destination: str) -> bool:
        """Whether it sends to a stored destination. One shared peer makes the same cluster.

        Release 0.1 stored only the receiver's name, which its rows still hold as `name:NAME`.
        """
        if destination.startswith("name:"):
            return destination == f"name:{self.receiver}"
        return not set(destination.split(" ")).isdisjoint(self.destination.split(" "))


def matches(match: Mapping[str, tuple[str, ...]], labels: Mapping[str, str]) -> bool:
    return all(labels.get(name, "") in values for name, values in match.items())


@dataclass(frozen=True)
class AlertPolicy:
    """A monitor's settings for the alerts that belong to no rule."""

    fire_after: int = 2
    clear_after: int = 2
    max_failed: float = 0.05
    labels: Mapping[str, str] = field(default_factory=dict)
    runbook: str | None = None
