"""What every kind of receiver provides, and the parts that they share."""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Collection, Sequence, Set
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, ClassVar, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator

from monitor.model.alert import Alert, Notification, Reason, Route, short_hash
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError, retry
from monitor.net.redaction import header_secrets, named_secrets
from monitor.net.settings import HttpSettings
from monitor.settings import Duration, OneOrMore, Settings
from monitor.text import format_duration, parse_duration

_OFF = ("off", "never", "no", "false", "0")
_TEST_RETRIES = 4
_TEST_PATIENCE = 60.0
_PASSWORD = re.compile(r"(?<=://)([^/:@]*):[^/]*(?=@)|([?&]pass(?:word)?=)[^&]*")


class AlertSilence(NamedTuple):
    """A time in which a receiver must not repeat the one alert that has these labels."""

    labels: frozenset[tuple[str, str]]
    starts_at: datetime
    ends_at: datetime
    comment: str


class Sender(ABC):
    """An open connection to one receiver."""

    @abstractmethod
    async def send(self, notification: Notification) -> None:
        """One attempt. Raises `RequestError`."""

    async def renew(self, alerts: Sequence[Alert], now: datetime) -> None:  # noqa: B027
        """Extends the leases of firing alerts, and repeats the end of resolved ones."""

    async def set_silences(  # noqa: B027
        self, wanted: Collection[AlertSilence], monitors: Set[str], author: str
    ) -> None:
        """Makes these the author's only silences for these monitors. Raises `RequestError`."""

    async def send_test(self, test: Notification) -> None:
        """Fires and resolves an alert that no outbox will follow up. Raises `RequestError`."""
        try:
            await self.send(test)
        except (RequestError, asyncio.CancelledError) as error:
            # With no clear refusal, the alert may have arrived all the same.
            if not isinstance(error, RequestError) or error.retryable:
                with suppress(RequestError):
                    await self.send(_resolved(test))
            raise
        try:
            await retry(partial(self.send, _resolved(test)), _TEST_RETRIES, _TEST_PATIENCE)
        except RequestError as error:
            raise error.during("the test arrived, but close it by hand; its resolve") from None


def _resolved(test: Notification) -> Notification:
    ended = replace(test.alert, ends_at=datetime.now(UTC))
    return replace(test, reason=Reason.RESOLVED, alert=ended)


def without_password(url: str) -> str:
    """For hashing: a password could be guessed from its hash, and a new one moves nothing."""
    return _PASSWORD.sub(r"\1\2", url)


def _receiver_name(name: str) -> str:
    if not 0 < len(name.strip()) <= 200 or not name.isprintable():
        raise ValueError("write a name of at most 200 visible characters, on one line")
    return name.strip()


class SenderSettings(Settings):
    """The keys of every receiver."""

    type: str
    name: Annotated[str, AfterValidator(_receiver_name)] | None = None
    """The receiver's name in metrics, logs and commands. Default: its type."""
    match: dict[str, OneOrMore] = {}  # noqa: RUF012
    """Only the alerts whose labels have these values."""

    # Whether the receiver repeats pages by itself: its alerts are renewed, and our silences copied.
    repeats_pages: ClassVar[bool] = False

    def route(self, name: str, destination: str) -> Route:
        return Route(name, self.match, destination=destination)

    def destination(self, salt: str = "") -> str:
        """Where it sends, as `Route.destination`: only hashes, so that it can be stored."""
        addresses = set(map(without_password, self.addresses()))
        hashes = sorted(short_hash(address, self.tenant(), salt) for address in addresses)
        return " ".join(f"{self.type}:{one}" for one in hashes)

    @abstractmethod
    def addresses(self) -> list[str]:
        """What decides who gets its messages: one text, or one for each peer of a cluster."""

    def tenant(self) -> list[tuple[str, str]]:
        """What else tells apart those who share an address."""
        return []

    @abstractmethod
    def open(self) -> AbstractAsyncContextManager[Sender]: ...

    @abstractmethod
    def secret_values(self) -> set[str]:
        """What must reach no log or message, whether typed or taken from the environment."""


def _unless_off(value: object) -> object:
    if value is None or str(value).lower() in _OFF:
        return None
    try:
        return parse_duration(str(value))
    except ValueError as error:
        raise ValueError(f"{error}; or write off") from None


class ChatSettings(SenderSettings):
    """A chat message scrolls away, so it is repeated while its alert fires."""

    remind: Annotated[Duration | None, BeforeValidator(_unless_off)] = timedelta(hours=4)
    """How often to repeat an alert that still fires, or `off`. Default: 4h."""

    def route(self, name: str, destination: str) -> Route:
        return Route(name, self.match, self.remind, destination, per_incident=True)


# Shorter parts of a URL are mostly words, such as /alerts, which other messages use too.
_TOKEN = re.compile(r"[\w%-]{16,}")


class Endpoint(HttpSettings):
    """An HTTP service that we report to, with the values that must reach no log or message."""

    def secret_values(self) -> set[str]:
        passwords = (
            (self.auth.password, self.auth.token, self.auth.client_secret) if self.auth else ()
        )
        return {*header_secrets(self.headers), *passwords, *self.url_secrets()} - {""}

    @abstractmethod
    def url_secrets(self) -> set[str]:
        """The secrets in its address."""

    def client(self) -> HttpClient:
        return HttpClient(self, Secrets(self.secret_values()))


def url_credentials(url: str) -> set[str]:
    """The password and the keys in a URL whose address is no secret."""
    parts = urlsplit(url)
    password = parts.password or ""
    return {password, unquote(password), *named_secrets(dict(parse_qsl(parts.query)))} - {""}


def secret_url(url: str) -> set[str]:
    """A URL that is itself the credential, with the parts of it that could be quoted alone."""
    parts = urlsplit(url)
    tokens = _TOKEN.findall(f"{parts.username or ''} {parts.path} {parts.query}")
    return {url, *tokens, *url_credentials(url)}


ELLIPSIS = "…"
_OPENINGS = {
    Reason.FIRED: "Firing",
    Reason.UPDATED: "Updated",
    Reason.REMINDER: "Still firing",
    Reason.RESOLVED: "Resolved",
}


def opening(notification: Notification) -> str:
    """Such as `Firing (critical)` or `Resolved after 12m`."""
    alert, word = notification.alert, _OPENINGS[notification.reason]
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


class HttpSenderSettings(Endpoint, SenderSettings):
    """A receiver that is reached through our own HTTP client."""

    # Not a setting here: the outbox retries.
    retries: ClassVar[int] = 0  # type: ignore[misc]

    def tenant(self) -> list[tuple[str, str]]:
        """Headers such as Mimir's X-Scope-OrgID. Credentials are left out, as they rotate."""
        credentials = set(named_secrets(self.headers))
        return sorted(
            (name.lower(), value)
            for name, value in self.headers.items()
            if value not in credentials
        )

    @abstractmethod
    def sender(self, client: HttpClient) -> Sender: ...

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sender]:
        async with self.client() as client:
            yield self.sender(client)


@dataclass(frozen=True, repr=False)
class JsonSender(Sender):
    """Posts each message's `body` to one URL, unless it has none."""

    client: HttpClient
    url: str
    body: Callable[[Notification], dict[str, object] | None]

    async def send(self, notification: Notification) -> None:
        if body := self.body(notification):
            await self.client.request("POST", self.url, json=body)
