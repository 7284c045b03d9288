"""A dead man's switch: an outside service that pages when our pings stop."""

import logging
from typing import Literal

from pydantic import Field, model_validator

from monitor.delivery.senders.base import Endpoint, secret_url
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.net.settings import Url

log = logging.getLogger(__name__)

# Healthchecks.io answers these with HTTP 200, though it has recorded no ping.
_IGNORED = {
    b"OK (not found)": "the service has no check at this URL",
    b"OK (rate limited)": "the service ignored the ping, as it gets too many",
}


class HeartbeatSettings(Endpoint):
    url: Url = Field(repr=False)
    """The URL to ping while every monitor's runs are stored on time."""
    method: Literal["GET", "POST"] = "GET"

    @model_validator(mode="before")
    @classmethod
    def _from_bare_url(cls, value: object) -> object:
        return {"url": value} if isinstance(value, str) else value

    def url_secrets(self) -> set[str]:
        return secret_url(self.url)


async def ping(settings: HeartbeatSettings) -> None:
    """Raises `RequestError` once the retries are spent, or if the service recorded nothing."""
    async with settings.client() as client:
        reply = (await client.request(settings.method, settings.url)).strip()
    if reply in _IGNORED:
        raise RequestError(f"answered `{reply.decode()}`: {_IGNORED[reply]}", retryable=False)


async def send_heartbeat(settings: HeartbeatSettings, secrets: Secrets) -> bool:
    """Ping, log a failure, and say whether it arrived."""
    try:
        await ping(settings)
    except RequestError as error:
        log.warning("the heartbeat failed: %s", secrets.redact(str(error)))
        return False
    return True
