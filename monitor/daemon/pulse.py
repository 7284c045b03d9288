"""Pinging the dead-man URL."""

import asyncio
from datetime import datetime, timedelta

from monitor.config.models import Config
from monitor.delivery.heartbeat import send_heartbeat

# Such services drop pings beyond about five a minute.
_SHORTEST_GAP = timedelta(seconds=15)


class Pulse:
    def __init__(self) -> None:
        self.failures = 0
        self._pinged_at: datetime | None = None
        self._ping: asyncio.Task[None] | None = None

    def wants_beat(self, config: Config, now: datetime) -> bool:
        if config.heartbeat is None or (self._ping and not self._ping.done()):
            return False
        return self._pinged_at is None or abs(now - self._pinged_at) >= _SHORTEST_GAP

    def beat(self, config: Config, now: datetime) -> None:
        self._pinged_at = now
        self._ping = asyncio.create_task(self._send(config))

    async def _send(self, config: Config) -> None:
        assert config.heartbeat is not None
        if not await send_heartbeat(config.heartbeat, config.secrets):
            self.failures += 1
