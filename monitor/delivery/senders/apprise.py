"""Any service that the Apprise library knows, such as Teams, Discord or mail."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Literal
from urllib.parse import unquote

from pydantic import AfterValidator, Field

from monitor.delivery.senders.apprise_services import MESSAGE_PLUGINS
from monitor.delivery.senders.base import ChatSettings, Sender, description, links, opening, summary
from monitor.model.alert import Alert, Notification, Reason
from monitor.net.errors import RequestError
from monitor.net.redaction import Redactor
from monitor.settings import Duration

if TYPE_CHECKING:
    from apprise import Apprise, NotifyBase

# Apprise escapes for the services that have escapes. Others act on @name in plain text.
_MENTION = re.compile(r"(?<![\w/])@|@(?=everyone|here)")
# In Apprise's URLs a credential can stand anywhere, even in the host's place.
_PART = re.compile(r"[^/:@?&=,\s]+")
_TOKEN = re.compile(r"[\w%-]{16,}|(?<=:)[^/:@]+(?=@)")

_USE_ALERTMANAGER = "use `type: alertmanager`, and `opsgenie_configs` there"
# By plugin, since one has several forms of URL. Apprise closes an Opsgenie or Jira alert only by
# the id of the request that opened it, which no other process or later send knows.
_REFUSED = {
    "NotifyPagerDuty": "through Apprise a recovery opens a new incident; use `type: pagerduty`",
    "NotifyOpsgenie": f"through Apprise an Opsgenie alert never closes; {_USE_ALERTMANAGER}",
    "NotifyJira": f"through Apprise a Jira alert never closes; {_USE_ALERTMANAGER}",
}
# Where the plugins of incident services keep the key by which a recovery finds its incident.
_KEY_ATTRIBUTES = ("dedup", "entity_id", "external_id", "thirdparty")


def _load(url: str) -> "Apprise":
    try:
        from apprise import Apprise
    except ImportError:
        raise ValueError("this needs Apprise: pip install 'retrieval-monitor[apprise]'") from None
    # Its records quote URLs and request bodies. A failure's reason is taken from the result.
    logging.getLogger("apprise").propagate = False
    services = Apprise()
    if not services.add(url) or not len(services):
        raise ValueError(
            "Apprise cannot use this URL; check it against that service's Apprise page"
        )
    return services


def _service_url(text: str) -> str:
    url = text.strip()
    service, *others = _load(url)
    if others:
        raise ValueError("give each service a receiver of its own, so that each is retried alone")
    if reason := _REFUSED.get(type(service).__name__):
        raise ValueError(reason)
    return url


def _key_attribute(service: "NotifyBase") -> str | None:
    if "dedup" in service.template_args or type(service).__name__ == "NotifySplunk":
        return next((name for name in _KEY_ATTRIBUTES if hasattr(service, name)), None)
    return None


def _tie_to(service: "NotifyBase", incident: str) -> None:
    """Give each of our incidents one of the service's, which its recovery closes.

    Left alone, these plugins take the title for the key, or use one key for everything.
    """
    if key := _key_attribute(service):
        for name, value in {key: incident, "action": "map"}.items():
            setattr(service, name, value)


class AppriseSettings(ChatSettings):
    type: Literal["apprise"] = "apprise"
    url: Annotated[str, AfterValidator(_service_url)] = Field(repr=False)
    """One service's Apprise URL, such as discord://id/token."""
    timeout: Duration = timedelta(seconds=30)
    """For one attempt."""
    follow_up: bool | None = None
    """Whether to send reminders and recoveries. Default: unless each may open an incident."""

    @property
    def follows_up(self) -> bool:
        if self.follow_up is not None:
            return self.follow_up
        service = _load(self.url)[0]
        return type(service).__name__ in MESSAGE_PLUGINS or _key_attribute(service) is not None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sender]:
        # A thread of its own, so that a service that hangs holds up no other work.
        thread = ThreadPoolExecutor(1, thread_name_prefix="apprise")
        try:
            yield AppriseSender(self, thread)
        finally:
            thread.shutdown(wait=False, cancel_futures=True)

    def addresses(self) -> list[str]:
        return [self.url]

    def secret_values(self) -> set[str]:
        tokens = _TOKEN.findall(self.url)
        return {self.url, *tokens, *map(unquote, tokens)}


class AppriseSender(Sender):
    """Calls Apprise, which blocks, on a thread."""

    def __init__(self, settings: AppriseSettings, thread: ThreadPoolExecutor) -> None:
        self._settings = settings
        self._timeout = settings.timeout.total_seconds()
        self._thread = thread
        parts = _PART.findall(settings.url.partition("://")[2])
        self._redactor = Redactor(more=[*settings.secret_values(), *parts, *map(unquote, parts)])

    async def send(self, notification: Notification) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._notify, notification)

    def _notify(self, notification: Notification) -> None:
        is_follow_up = notification.reason in (Reason.REMINDER, Reason.RESOLVED)
        if is_follow_up and not self._settings.follows_up:
            return
        alert = notification.alert
        text = _unmentioned(description(alert) or summary(alert))
        services = _load(self._settings.url)
        _tie_to(services[0], notification.incident or alert.fingerprint)
        with services.notify(
            title=_unmentioned(f"{opening(notification)}: {summary(alert)}"),
            # The links come first, as many services cut a long text.
            body="\n".join([*(f"{title}: {url}" for title, url in links(alert).items()), text]),
            notify_type=_notify_type(alert),
            body_format="text",
            timeout=self._timeout,
        ) as result:
            if result:
                return
            reasons = " ".join(entry.message for entry in result.logs())
            reason = self._redactor.excerpt(reasons) or result.status.name.lower()
        # Apprise does not tell a lasting failure from a passing one.
        raise RequestError(f"Apprise: {reason}", retryable=True)


def _unmentioned(text: str) -> str:
    return _MENTION.sub("@\u200b", text)


def _notify_type(alert: Alert) -> str:
    if alert.ends_at:
        return "success"
    severity = alert.labels["severity"]
    return severity if severity in ("warning", "info") else "failure"
