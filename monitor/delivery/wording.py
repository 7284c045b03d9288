"""The parts of an alert that every receiver shows."""

from datetime import UTC, datetime

from monitor.model.alerts import Alert, Notification, Occasion
from monitor.model.durations import format_duration

ELLIPSIS = "…"
_OPENINGS = {
    Occasion.FIRED: "Firing",
    Occasion.UPDATED: "Updated",
    Occasion.REMINDER: "Still firing",
    Occasion.RESOLVED: "Resolved",
}


def opening(notification: Notification) -> str:
    """Such as `Firing (critical)` or `Resolved after 12m`."""
    alert, word = notification.alert, _OPENINGS[notification.occasion]
    if alert.ends_at:
        return f"{word} after {format_duration(end_of(alert, alert.ends_at) - alert.starts_at)}"
    return f"{word} ({alert.labels['severity']})"


def summary(alert: Alert) -> str:
    return alert.annotations["summary"]


def description(alert: Alert) -> str:
    return alert.annotations.get("description", "")


def links(alert: Alert) -> dict[str, str]:
    """URLs by their titles."""
    urls = {"Details": alert.link, "Runbook": alert.annotations.get("runbook_url")}
    return {title: url for title, url in urls.items() if url}


def end_of(alert: Alert, end: datetime) -> datetime:
    """Never before the start, even when the clock was set back in between."""
    return max(alert.starts_at, end)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def clip(text: str, limit: int) -> str:
    """At most `limit` bytes of UTF-8, which fits however a service counts characters."""
    encoded = text.encode()
    if len(encoded) <= limit:
        return text
    return encoded[: limit - len(ELLIPSIS.encode())].decode(errors="ignore") + ELLIPSIS
