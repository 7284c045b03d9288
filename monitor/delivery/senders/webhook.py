"""Any HTTP endpoint. The body has the shape of Alertmanager's own webhook."""

from typing import Literal

from pydantic import Field
from yarl import URL

from monitor.delivery.senders.base import (
    HttpSenderSettings,
    JsonSender,
    Sender,
    end_of,
    secret_url,
    timestamp,
)
from monitor.model.alert import Notification
from monitor.net.client import HttpClient
from monitor.net.settings import Url

_NO_END = "0001-01-01T00:00:00Z"


class WebhookSettings(HttpSenderSettings):
    type: Literal["webhook"] = "webhook"
    url: Url = Field(repr=False)
    """Where to post each alert, as JSON in the shape of Alertmanager's webhook."""

    def sender(self, client: HttpClient) -> Sender:
        return JsonSender(client, self.url, _body)

    def addresses(self) -> list[str]:
        return [self.url]

    def url_secrets(self) -> set[str]:
        return secret_url(self.url)


def _body(notification: Notification) -> dict[str, object]:
    """Each alert is a group of its own, so that the group's status is the alert's."""
    alert = notification.alert
    labels, annotations = dict(alert.labels), dict(alert.annotations)
    return {
        "version": "4",
        "groupKey": alert.fingerprint,
        "truncatedAlerts": 0,
        "status": alert.status,
        "receiver": notification.receiver,
        "groupLabels": labels,
        "commonLabels": labels,
        "commonAnnotations": annotations,
        "externalURL": str(URL(alert.link).origin()) if alert.link else "",
        "alerts": [
            {
                "status": alert.status,
                "labels": labels,
                "annotations": annotations,
                "startsAt": timestamp(alert.starts_at),
                "endsAt": timestamp(end_of(alert, alert.ends_at)) if alert.ends_at else _NO_END,
                "generatorURL": alert.link,
                "fingerprint": alert.fingerprint,
            }
        ],
    }
