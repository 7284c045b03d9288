"""What every kind of receiver provides."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BeforeValidator

from monitor.model.alerts import Alert, Notification, Occasion
from monitor.model.durations import parse_duration
from monitor.net.errors import RequestError
from monitor.net.retries import retry
from monitor.settings import Duration, OneOrMore, Settings

_OFF = ("off", "never", "no", "false", "0")
_TRIAL_RETRIES = 4
_TRIAL_PATIENCE = 60.0


class Sender(ABC):
    # Whether the receiver forgets an alert that is not renewed.
    renews: ClassVar[bool] = False

    @abstractmethod
    async def send(self, notification: Notification) -> None:
        """One attempt. Raises `RequestError`."""

    async def renew(self, alerts: Sequence[Alert], now: datetime) -> None:  # noqa: B027
        """Extends the leases of firing alerts, and repeats the end of resolved ones."""

    async def send_trial(self, trial: Notification) -> None:
        """Fires and resolves an alert that no outbox will follow up. Raises `RequestError`."""
        try:
            await self.send(trial)
        except (RequestError, asyncio.CancelledError) as error:
            # With no clear refusal, the alert may have arrived all the same.
            if not isinstance(error, RequestError) or error.retryable:
                with suppress(RequestError):
                    await self.send(_resolved(trial))
            raise
        resolve = partial(self.send, _resolved(trial))
        try:
            await resolve()
        except RequestError as error:
            deadline = asyncio.get_running_loop().time() + _TRIAL_PATIENCE
            try:
                await retry(resolve, error, _TRIAL_RETRIES, deadline)
            except RequestError as last:
                raise last.during("the trial arrived, but close it by hand; its resolve") from None


def _resolved(trial: Notification) -> Notification:
    ended = replace(trial.alert, ends_at=datetime.now(UTC))
    return replace(trial, occasion=Occasion.RESOLVED, alert=ended)


def _receiver_name(name: str) -> str:
    if not 0 < len(name.strip()) <= 200 or not name.isprintable():
        raise ValueError("write a name of at most 200 visible characters, on one line")
    return name.strip()


class SenderSettings(Settings):
    type: str
    name: Annotated[str, AfterValidator(_receiver_name)] | None = None
    """The receiver's name in metrics, logs and commands. Default: its type."""
    match: dict[str, OneOrMore] = {}  # noqa: RUF012
    """Only the alerts whose labels have these values."""

    @property
    def reminder(self) -> timedelta | None:
        """How often to repeat an alert that still fires."""
        return None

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

    @property
    def reminder(self) -> timedelta | None:
        return self.remind
