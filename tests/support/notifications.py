"""Alerts for the senders' tests, and a PagerDuty that keeps incidents as its docs describe."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from monitor.delivery.senders.kinds import SENDERS
from monitor.model.alert import Alert, Notification, Reason
from tests.support.receiver import Reply

ROUTING_KEY = "R0123456789abcdefghijklmnopqrstu"
LABELS = {
    "alertname": "RetrievalSLOBreach",
    "monitor": "help-search",
    "rule": "precision@3",
    "severity": "critical",
}
SUMMARY = "help-search: precision@3 is 0.71, expected >= 0.9"
LINK = "https://monitor.example/monitors/help-search"
RUNBOOK = "https://wiki.example/search?page=1&view=all"


def firing(labels=None, *, link=LINK, page_key="page-1", **annotations):
    words = {"summary": SUMMARY, "description": 'Worst: "refund" (0).', "runbook_url": RUNBOOK}
    began = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=13)
    alert = Alert(LABELS | (labels or {}), words | annotations, began, link=link)
    return Notification("on-call", Reason.FIRED, alert, page_key)


def resolved(notification, **changes):
    alert = notification.alert
    ended = replace(alert, ends_at=alert.starts_at + timedelta(minutes=12))
    return replace(notification, reason=Reason.RESOLVED, alert=ended, **changes)


def settings(kind, **keys):
    return SENDERS[kind].model_validate({"type": kind, **keys})


async def send(sender_settings, *notifications):
    async with sender_settings.open() as sender:
        for notification in notifications:
            await sender.send(notification)


class PagerDuty:
    """A reply function for a `Receiver`, written from the Events API v2's documentation."""

    def __init__(self):
        self.open = set()
        self.incidents = 0

    def __call__(self, request):
        event = request.json
        if len(request.body) > 512_000 or not _valid(event):
            return Reply(400, '{"status": "invalid event", "message": "Event object is invalid"}')
        key = event["dedup_key"]
        if event["event_action"] == "resolve":
            self.open.discard(key)
        elif key not in self.open:
            self.open.add(key)
            self.incidents += 1
        return Reply(202, '{"status": "success", "message": "Event processed"}')


def _valid(event):
    if len(event["routing_key"]) != 32 or not 0 < len(event["dedup_key"]) <= 255:
        return False
    if event["event_action"] != "trigger":
        return event["event_action"] in ("acknowledge", "resolve")
    payload = event["payload"]
    return (
        0 < len(payload["summary"]) <= 1024
        and bool(payload["source"])
        and payload["severity"] in ("critical", "error", "warning", "info")
    )
