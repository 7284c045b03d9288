"""The messages of receivers that are told of a whole incident, not of each of its alerts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from monitor.model.alert import Alert, Notification, Reason, Route, short_hash
from monitor.text import counted

WORSE = "It has got worse since the last message."


@dataclass(frozen=True)
class Page:
    """What one destination has open for one incident. `rules` names all that have joined it."""

    key: str
    incident: str
    alert: Alert
    rules: tuple[str, ...] = ()

    def joined_by(self, alerts: Sequence[Alert], instead_of: Sequence[Alert]) -> "Page":
        kept = (rule for rule in self.rules if rule not in map(_title, instead_of))
        return replace(self, rules=tuple(dict.fromkeys([*kept, *map(_title, alerts)])))


def open_page(
    route: Route,
    incident: str,
    key: str,
    alerts: Sequence[Alert],
    earlier: Page | None,
    now: datetime,
) -> Page:
    """A page for these alerts, most severe first, in place of any `earlier` one.

    A first page gets `key`. A later one keeps it, unless only a new key gets attention.
    """
    alert = replace(alerts[0], annotations={}, starts_at=min(one.starts_at for one in alerts))
    if earlier is None:
        return Page(key, incident, alert)
    if route.pages_once:
        return replace(
            earlier, key=short_hash(earlier.key, now), alert=replace(alert, starts_at=now)
        )
    return replace(earlier, alert=replace(alert, starts_at=earlier.alert.starts_at))


def firing_message(
    route: Route, reason: Reason, page: Page, alerts: Sequence[Alert], news: str = ""
) -> Notification:
    """The words of the most severe alert, under a list of them all."""
    words = dict(alerts[0].annotations)
    lines = [news, words.get("description", "")]
    if others := len(alerts) - 1:
        words["summary"] += f" (and {counted(others, 'more rule')})"
        lines[1:1] = (f"[{alert.labels['severity']}] {_headline(alert)}" for alert in alerts)
    words["description"] = "\n".join(filter(None, lines))
    if runbook := next(filter(None, (one.annotations.get("runbook_url") for one in alerts)), None):
        words["runbook_url"] = runbook
    message = route.notification(reason, replace(page.alert, annotations=words), page.key)
    return replace(message, incident=page.incident)


def closing_message(
    receiver: str, destination: str, page: Page, ended: Sequence[Alert], now: datetime
) -> Notification:
    """`ended` are its last alerts. It has none if a new page has taken its place."""
    ended = sorted(ended, key=lambda alert: alert.severity_rank)
    replaced = {"summary": f"{page.alert.labels['monitor']}: a newer page has replaced this one"}
    words = dict(ended[0].annotations if ended else replaced)
    if ended and len(page.rules) > 1:
        words["summary"] += f" (and {counted(len(page.rules) - 1, 'more rule')})"
        lines = [f"[{alert.labels['severity']}] {_headline(alert)}" for alert in ended]
        if earlier := [rule for rule in page.rules if rule not in map(_title, ended)]:
            lines.append(f"Ended earlier: {', '.join(earlier)}.")
        words["description"] = "\n".join(lines)
    alert = replace(page.alert, annotations=words, ends_at=max(now, page.alert.starts_at))
    return Notification(
        receiver, Reason.RESOLVED, alert, page.key, destination=destination, incident=page.incident
    )


def _title(alert: Alert) -> str:
    return f"{alert.labels.get('rule', alert.labels['alertname'])} ({alert.labels['severity']})"


def _headline(alert: Alert) -> str:
    return alert.annotations["summary"].removeprefix(f"{alert.labels['monitor']}: ")
