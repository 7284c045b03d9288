"""Alertmanager's API v2, in which an alert is a lease that ends unless it is renewed."""

import asyncio
import logging
from collections.abc import Container, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError
from yarl import URL

from monitor.delivery.senders.base import (
    HttpSenderSettings,
    Sender,
    end_of,
    timestamp,
    url_credentials,
)
from monitor.model.alert import Alert, AlertName, Notification
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.net.settings import Url

log = logging.getLogger(__name__)

# As long as Prometheus's own: three renewals, a minute apart, may be missed.
LEASE = timedelta(minutes=4)
# An alert that ends inside `group_wait`, or the `group_interval` of a busy group, reaches nobody.
TEST_LEASE = timedelta(minutes=10)
# Seconds that slower peers get after one has accepted. The next renewal brings them up to date.
GRACE = 2.0
_API = "/api/v2/alerts"


def _as_peers(value: object) -> object:
    if not value:
        raise ValueError("list at least one Alertmanager, such as http://alertmanager:9093")
    return [value] if isinstance(value, str) else value


_Peers = Annotated[
    tuple[Url, ...], BeforeValidator(_as_peers, json_schema_input_type=str | list[str])
]


class AlertmanagerSettings(HttpSenderSettings):
    type: Literal["alertmanager"] = "alertmanager"
    urls: _Peers = Field(repr=False)
    """Every peer of one cluster, such as http://alertmanager:9093. Not a load balancer."""

    def sender(self, client: HttpClient) -> Sender:
        return AlertmanagerSender(client, self.urls)

    def url_secrets(self) -> set[str]:
        return {secret for url in self.urls for secret in url_credentials(url)}


class _ActiveAlert(BaseModel):
    """The part of an alert in Alertmanager's list that can be posted back."""

    labels: dict[str, str]
    annotations: dict[str, str]
    startsAt: str  # noqa: N815
    generatorURL: str | None = None  # noqa: N815


_ACTIVE = TypeAdapter(list[_ActiveAlert])
_RENEWED = set(AlertName) - {AlertName.TEST}


class AlertmanagerSender(Sender):
    renews = True

    def __init__(self, client: HttpClient, urls: Sequence[str]) -> None:
        self._client = client
        self._peers = [_endpoint(url) for url in urls]

    async def send(self, notification: Notification) -> None:
        await self.renew([notification.alert], datetime.now(UTC))

    async def renew(self, alerts: Sequence[Alert], now: datetime) -> None:
        if not alerts:
            return
        body = [_posted(alert, now, LEASE) for alert in alerts]
        failures = await self._post_to_all(body, GRACE)
        if len(failures) == len(self._peers):
            raise _joined(failures)
        for failure in failures:
            log.warning("an Alertmanager peer missed an alert: %s", failure)

    async def renew_active(self, monitors: Container[str], now: datetime) -> None:
        """Renew these monitors' alerts as each peer has them, for a daemon without its state."""

        async def renew(peer: URL) -> None:
            try:
                active = _ACTIVE.validate_json(await self._client.request("GET", str(peer)))
                body = [
                    {**alert.model_dump(exclude_none=True), "endsAt": timestamp(now + LEASE)}
                    for alert in active
                    if alert.labels.get("monitor") in monitors
                    and alert.labels.get("alertname") in _RENEWED
                ]
                if body:
                    await self._client.request("POST", str(peer), json=body)
            except (RequestError, ValidationError) as error:
                cause = error if isinstance(error, RequestError) else "its reply lists no alerts"
                log.warning("could not keep alerts firing in %s: %s", peer.host, cause)

        await asyncio.gather(*map(renew, self._peers))

    async def send_test(self, test: Notification) -> None:
        """Left to expire. Every peer must accept it, since one that is mistyped is no spare."""
        body = [_posted(test.alert, datetime.now(UTC), TEST_LEASE)]
        if failures := await self._post_to_all(body, grace=None):
            accepted = len(self._peers) - len(failures)
            error = _joined(failures)
            raise error.during(f"{accepted} of {len(self._peers)} accepted") if accepted else error

    async def _post_to_all(self, body: object, grace: float | None) -> list[RequestError]:
        """The failures, each with its peer's name."""
        posts = [asyncio.create_task(self._post(peer, body)) for peer in self._peers]
        try:
            for post in asyncio.as_completed(posts):
                if await post is None:
                    break
            await asyncio.wait(posts, timeout=grace)
            late = RequestError("no answer yet", retryable=True)
            outcomes = [post.result() if post.done() else late for post in posts]
        finally:
            for post in posts:
                post.cancel()
        return [
            error.during(f"{peer.host}:{peer.port}") if len(posts) > 1 else error
            for peer, error in zip(self._peers, outcomes, strict=True)
            if error
        ]

    async def _post(self, peer: URL, body: object) -> RequestError | None:
        try:
            await self._client.request("POST", str(peer), json=body)
        except RequestError as error:
            return error
        return None


def _endpoint(text: str) -> URL:
    url = URL(text)
    prefix = url.raw_path.rstrip("/").removesuffix(_API)
    return url.with_path(prefix + _API, encoded=True, keep_query=True)


def _posted(alert: Alert, now: datetime, lease: timedelta) -> dict[str, object]:
    end = alert.ends_at or now + lease
    return {
        "labels": dict(alert.labels),
        "annotations": dict(alert.annotations),
        "startsAt": timestamp(alert.starts_at),
        "endsAt": timestamp(end_of(alert, end)),
        # A link that is not a strict URI would have the whole batch refused.
        **({"generatorURL": str(URL(alert.link))} if alert.link else {}),
    }


def _joined(failures: Sequence[RequestError]) -> RequestError:
    """Worth retrying as soon as any one peer is."""
    hopeful = [failure for failure in failures if failure.retryable]
    soonest = min(hopeful or failures, key=lambda failure: failure.retry_after or 0)
    return RequestError(
        "; ".join(map(str, failures)),
        retryable=soonest.retryable,
        retry_after=soonest.retry_after,
        status=soonest.status,
    )
