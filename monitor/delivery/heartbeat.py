"""A dead man's switch: an outside service that pages when our pings stop."""

from typing import Literal

from pydantic import Field, model_validator

from monitor.delivery.senders.base import http_secrets, secret_url
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient
from monitor.net.settings import HttpSettings, Url


class HeartbeatSettings(HttpSettings):
    url: Url = Field(repr=False)
    """The URL to ping while every monitor's runs are stored on time."""
    method: Literal["GET", "POST"] = "GET"

    @model_validator(mode="before")
    @classmethod
    def _from_bare_url(cls, value: object) -> object:
        return {"url": value} if isinstance(value, str) else value

    def secret_values(self) -> set[str]:
        return http_secrets(self) | secret_url(self.url)


async def ping(settings: HeartbeatSettings) -> None:
    """Raises `RequestError` once the retries are spent."""
    async with HttpClient(settings, Secrets(settings.secret_values())) as client:
        await client.request(settings.method, settings.url)
