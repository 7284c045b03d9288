"""Alertmanager's API v2, in which an alert is a lease that ends unless it is renewed."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence, Set
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, ClassVar, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError
from yarl import URL

from monitor.delivery.senders.base import (
    AlertSilence,
    HttpSenderSettings,
    Sender,
    end_of,
    timestamp,
    url_credentials,
    without_password,
)
from monitor.model.alert import Alert, Notification, short_hash
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.net.settings import Url

log = logging.getLogger(__name__)

# As long as Prometheus's own: three renewals, a minute apart, may be missed.
LEASE = timedelta(minutes=4)
# An alert that ends inside `group_wait`, or the `group_interval` of a busy group, reaches nobody.
TEST_LEASE = timedelta(minutes=10)
_UPDATE = "retrieval_update"
# Seconds that slower peers get after one has accepted. The next renewal brings them up to date.
GRACE = 2.0
_API = "/api/v2"
# An annotation, by which a daemon knows its own alerts while it cannot read its database.
_DATABASE = "monitor_database"


def _as_peers(value: object) -> object:
    if not value:
        raise ValueError("list at least one Alertmanager, such as http://alertmanager:9093")
    return [value] if isinstance(value, str) else value


_Peers = Annotated[
    tuple[Url, ...], BeforeValidator(_as_peers, json_schema_input_type=str | list[str])
]


class AlertmanagerSettings(HttpSenderSettings):
    repeats_pages: ClassVar[bool] = True

    type: Literal["alertmanager"] = "alertmanager"
    urls: _Peers = Field(repr=False)
    """Every peer of one cluster, such as http://alertmanager:9093. Not a load balancer."""

    def sender(self, client: HttpClient) -> Sender:
        return AlertmanagerSender(client, self.urls)

    def addresses(self) -> list[str]:
        return [str(_api(url).with_user(None).with_query(None)) for url in self.urls]

    def url_secrets(self) -> set[str]:
        return {secret for url in self.urls for secret in url_credentials(url)}


class _ActiveAlert(BaseModel, defer_build=True):
    """The part of an alert in Alertmanager's list that can be posted back."""

    labels: dict[str, str]
    annotations: dict[str, str]
    startsAt: str  # noqa: N815
    generatorURL: str | None = None  # noqa: N815


_ACTIVE = TypeAdapter(list[_ActiveAlert], config={"defer_build": True})


class _Matcher(BaseModel, defer_build=True):
    name: str
    value: str


class _ListedSilence(BaseModel, defer_build=True):
    """A silence as Alertmanager lists it."""

    id: str
    status: dict[str, str]
    matchers: list[_Matcher]
    ends_at: AwareDatetime = Field(alias="endsAt")
    created_by: str = Field(alias="createdBy")

    @property
    def labels(self) -> frozenset[tuple[str, str]]:
        return frozenset((matcher.name, matcher.value) for matcher in self.matchers)

    def is_live(self, author: str, monitors: Set[str]) -> bool:
        is_ours = self.created_by == author and dict(self.labels).get("monitor") in monitors
        return is_ours and self.status.get("state") != "expired"


_SILENCE_LIST = TypeAdapter(list[_ListedSilence], config={"defer_build": True})


class AlertmanagerSender(Sender):
    """Sends to every peer of one cluster. One that accepts is enough."""

    def __init__(self, client: HttpClient, urls: Sequence[str]) -> None:
        self._client = client
        self._peers = [_api(url) for url in urls]

    async def send(self, notification: Notification) -> None:
        await self.renew([notification.alert], datetime.now(UTC))

    async def renew(self, alerts: Sequence[Alert], now: datetime) -> None:
        if not alerts:
            return
        body = [_posted(one, now, LEASE) for alert in alerts for one in _with_copies(alert)]
        await self._on_any_peer(partial(self._post, "alerts", body))

    async def set_silences(
        self, wanted: Collection[AlertSilence], monitors: Set[str], author: str
    ) -> None:
        """Peers pass silences on, so each is added or ended on one peer only."""
        listed: dict[URL, list[_ListedSilence]] = {}

        async def read(peer: URL) -> None:
            reply = await self._client.request("GET", _at(peer, "silences"))
            try:
                listed[peer] = _SILENCE_LIST.validate_json(reply)
            except ValidationError:
                raise RequestError("the reply is not a list of silences", retryable=False) from None

        await self._on_any_peer(read)
        peers = [peer for peer in self._peers if peer in listed]
        ours = {
            one.id: (one, peer)
            for peer in reversed(peers)
            for one in listed[peer]
            if one.is_live(author, monitors)
        }
        # By labels and end, since Alertmanager moves a start in the past to now.
        missing = {(one.labels, timestamp(one.ends_at)): one for one in wanted}
        unwanted = []
        for _, (one, peer) in sorted(ours.items()):
            if missing.pop((one.labels, timestamp(one.ends_at)), None) is None:
                unwanted.append(_at(peer, "silence", one.id))
        # Add before removing, so that no repeat slips out in between.
        for silence in missing.values():
            await self._post("silences", _posted_silence(silence, author), peers[0])
        for url in unwanted:
            await self._client.request("DELETE", url)

    async def renew_active(
        self, database: str, has_our_labels: Callable[[Mapping[str, str]], bool], now: datetime
    ) -> None:
        """Renew this database's alerts as each peer has them, for a daemon that cannot read it."""

        async def renew(peer: URL) -> None:
            try:
                active = _ACTIVE.validate_json(
                    await self._client.request("GET", _at(peer, "alerts"))
                )
                body = [
                    {**alert.model_dump(exclude_none=True), "endsAt": timestamp(now + LEASE)}
                    for alert in active
                    if alert.annotations.get(_DATABASE) == _hashed(database)
                    and has_our_labels(alert.labels)
                ]
                if body:
                    await self._client.request("POST", _at(peer, "alerts"), json=body)
            except (RequestError, ValidationError) as error:
                cause = error if isinstance(error, RequestError) else "its reply lists no alerts"
                log.warning("could not keep alerts firing in %s: %s", peer.host, cause)

        await asyncio.gather(*map(renew, self._peers))

    async def send_test(self, test: Notification) -> None:
        """Left to expire. Every peer must accept it, since one that is mistyped is no spare."""
        body = [_posted(test.alert, datetime.now(UTC), TEST_LEASE)]
        if failures := await self._on_all_peers(partial(self._post, "alerts", body), None):
            accepted = len(self._peers) - len(failures)
            error = _joined(failures)
            raise error.during(f"{accepted} of {len(self._peers)} accepted") if accepted else error

    async def _on_any_peer(self, request: Callable[[URL], Awaitable[None]]) -> None:
        failures = await self._on_all_peers(request, GRACE)
        if len(failures) == len(self._peers):
            raise _joined(failures)
        for failure in failures:
            log.warning("an Alertmanager peer missed an update: %s", failure)

    async def _on_all_peers(
        self, request: Callable[[URL], Awaitable[None]], grace: float | None
    ) -> list[RequestError]:
        """The failures, each with its peer's name."""
        posts = [asyncio.create_task(_failure_of(request, peer)) for peer in self._peers]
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

    async def _post(self, resource: str, body: object, peer: URL) -> None:
        await self._client.request("POST", _at(peer, resource), json=body)


def from_database(alert: Alert, database: str) -> Alert:
    """The alert, marked with a hash of its database's URL."""
    return replace(alert, annotations={**alert.annotations, _DATABASE: _hashed(database)})


def _hashed(database: str) -> str:
    return short_hash(without_password(database))


async def _failure_of(request: Callable[[URL], Awaitable[None]], peer: URL) -> RequestError | None:
    try:
        await request(peer)
    except RequestError as error:
        return error
    return None


def _api(text: str) -> URL:
    url = URL(text)
    prefix = url.raw_path.rstrip("/").removesuffix(f"{_API}/alerts")
    return url.with_path(prefix + _API, encoded=True, keep_query=True)


def _at(api: URL, *path: str) -> str:
    return str(api.joinpath(*path).with_query(api.query))


def _posted_silence(silence: AlertSilence, author: str) -> dict[str, object]:
    return {
        "matchers": [
            {"name": name, "value": value, "isRegex": False}
            for name, value in sorted(silence.labels)
        ],
        "startsAt": timestamp(silence.starts_at),
        "endsAt": timestamp(silence.ends_at),
        "createdBy": author,
        "comment": silence.comment,
    }


def _with_copies(alert: Alert) -> list[Alert]:
    """One more for each worsening, as Alertmanager passes on new labels and not new words."""
    numbers = map(str, range(1, alert.worsenings + 1))
    return [alert, *(replace(alert, labels={**alert.labels, _UPDATE: n}) for n in numbers)]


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
