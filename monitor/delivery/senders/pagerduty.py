"""PagerDuty's Events API v2."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from monitor.delivery.senders.base import (
    HttpSenderSettings,
    JsonSender,
    Sender,
    clip,
    description,
    links,
    summary,
    timestamp,
    url_credentials,
)
from monitor.model.alert import Alert, Notification, Route
from monitor.net.client import HttpClient
from monitor.net.settings import Url

_ENDPOINTS = {
    "us": "https://events.pagerduty.com/v2/enqueue",
    "eu": "https://events.eu.pagerduty.com/v2/enqueue",
}
_KEY_LENGTH = 32
_LONGEST_SUMMARY = 1024
# An event may have 512 KB, and JSON's escapes can multiply a text's size by six.
_LONGEST_DESCRIPTION = 50_000
_SHOWN_APART = ("summary", "description", "runbook_url")
_CLIENT = "retrieval-monitor"


class PagerDutySettings(HttpSenderSettings):
    type: Literal["pagerduty"] = "pagerduty"
    routing_key: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] = Field(
        repr=False
    )
    """The integration key of a service's Events API v2 integration."""
    region: Literal["us", "eu"] = "us"
    """The account's service region."""
    url: Url | None = Field(None, repr=False)
    """Instead of `region`: the whole URL of another endpoint that takes these events."""

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if self.url and "region" in self.model_fields_set:
            raise ValueError("give `region` or `url`, not both")
        if not self.url and len(self.routing_key) != _KEY_LENGTH:
            raise ValueError(
                f"`routing_key` must have {_KEY_LENGTH} characters; use the integration key "
                "of an Events API v2 integration, not a REST API key"
            )
        return self

    @property
    def endpoint(self) -> str:
        return self.url or _ENDPOINTS[self.region]

    def route(self, name: str, destination: str) -> Route:
        # A second trigger on an open key is only added to its incident's log.
        return Route(name, self.match, None, destination, per_incident=True, pages_once=True)

    def sender(self, client: HttpClient) -> Sender:
        return JsonSender(client, self.endpoint, self._event)

    def addresses(self) -> list[str]:
        return [f"{self.endpoint} {self.routing_key}"]

    def url_secrets(self) -> set[str]:
        return {self.routing_key} | url_credentials(self.endpoint)

    def _event(self, notification: Notification) -> dict[str, object] | None:
        alert = notification.alert
        if alert.ends_at and notification.page_stays_open:
            return None
        action = {"event_action": "resolve"} if alert.ends_at else _trigger(alert)
        return {"routing_key": self.routing_key, "dedup_key": notification.page_key, **action}


def _trigger(alert: Alert) -> dict[str, object]:
    labels = alert.labels
    details = {
        **{name: text for name, text in alert.annotations.items() if name not in _SHOWN_APART},
        "description": clip(description(alert), _LONGEST_DESCRIPTION),
        "labels": dict(labels),
    }
    return {
        "event_action": "trigger",
        "payload": {
            "summary": clip(summary(alert), _LONGEST_SUMMARY),
            "source": labels.get("monitor", _CLIENT),
            "severity": labels["severity"],
            "timestamp": timestamp(alert.starts_at),
            "class": labels["alertname"],
            **({"component": labels["rule"]} if labels.get("rule") else {}),
            "custom_details": details,
        },
        "links": [{"href": url, "text": title} for title, url in links(alert).items()],
        "client": _CLIENT,
        **({"client_url": alert.link} if alert.link else {}),
    }
