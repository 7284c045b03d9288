"""Plays an hour of slots in the daemon of whichever release runs this script.

The clock jumps to the next five-minute slot as soon as every monitor has served the last. The time
between slots is measured for some seconds and scaled up. It prints the processor seconds as JSON.
"""

import asyncio
import gc
import json
import logging
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from monitor.daemon.daemon import Daemon
from monitor.daemon.service import running

_SLOT, _HOUR = timedelta(minutes=5), timedelta(hours=1)
_START = datetime(2030, 1, 7, tzinfo=UTC)
_EARLIER_RUNS = 3


class Clock:
    """A clock that ticks, and can be set."""

    def __init__(self, now: datetime) -> None:
        self.set(now)

    def set(self, now: datetime) -> None:
        self._offset = now - datetime.now(UTC)

    def __call__(self) -> datetime:
        return datetime.now(UTC) + self._offset


async def _serve(daemon: Daemon, clock: Clock, slot: datetime) -> None:
    clock.set(slot)
    while clock() < slot + _SLOT:
        await asyncio.sleep(0.25)
        done = (
            (one.latest, getattr(one, "spot_check", None))  # which release 0.2.0 lacks
            for one in daemon.status().monitors
        )
        if all(any(last and last.started_at >= slot for last in pair) for pair in done):
            return
    raise TimeoutError(f"the slot of {slot} was missed")


async def _play(config: Path, idle_seconds: float) -> dict[str, float]:
    clock = Clock(_START - _EARLIER_RUNS * _HOUR)
    async with running(config, clock) as daemon:
        gc.freeze()  # as `run` does
        for hours in range(_EARLIER_RUNS, 0, -1):
            await _serve(daemon, clock, _START - hours * _HOUR)
        began = time.process_time()
        for number in range(_HOUR // _SLOT):
            await _serve(daemon, clock, _START + number * _SLOT)
        served = time.process_time()
        await asyncio.sleep(idle_seconds)
        idle = (time.process_time() - served) * _HOUR.total_seconds() / idle_seconds
        status = daemon.status()
    return {
        "slots": served - began,
        "idle": idle,
        "runs": sum(status.runs_stored.values()) / len(status.monitors) - _EARLIER_RUNS,
        "scored": min(one.latest.counts.scored if one.latest else 0 for one in status.monitors),
    }


if __name__ == "__main__":
    logging.getLogger("monitor").setLevel(logging.ERROR)  # it warns of each jump of the clock
    print(json.dumps(asyncio.run(_play(Path(sys.argv[1]), float(sys.argv[2])))))
