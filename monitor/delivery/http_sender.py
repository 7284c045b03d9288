"""What the receivers that speak HTTP have in common."""

from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import ClassVar

from monitor.delivery.credentials import http_secrets
from monitor.delivery.sender import Sender, SenderSettings
from monitor.model.secrets import Secrets
from monitor.net.client import HttpClient, HttpSettings


class HttpSenderSettings(SenderSettings, HttpSettings):
    # Not a setting here: the outbox retries.
    retries: ClassVar[int] = 0  # type: ignore[misc]

    @abstractmethod
    def sender(self, client: HttpClient) -> Sender: ...

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sender]:
        async with HttpClient(self, Secrets(self.secret_values())) as client:
            yield self.sender(client)

    def secret_values(self) -> set[str]:
        return http_secrets(self)
