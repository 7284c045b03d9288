import asyncio

from monitor.daemon import pacing
from monitor.daemon.pacing import Pacer

RUNS = 6


async def starts_by_loop_turn(turns):
    """How many runs that never end have started, after each turn of the event loop."""
    pacer, started, counts = Pacer(), [], []

    async def hang():
        async with pacer.turn():
            started.append(1)
            await asyncio.Event().wait()

    runs = [asyncio.create_task(hang()) for _ in range(RUNS)]
    for _ in range(turns):
        await asyncio.sleep(0)
        counts.append(len(started))
    for run in runs:
        run.cancel()
    return counts


async def test_runs_that_wait_make_way_while_the_loop_keeps_up(monkeypatch):
    monkeypatch.setattr(pacing, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(pacing, "_BEHIND_SECONDS", float("inf"))
    assert (await starts_by_loop_turn(10))[-1] == RUNS


async def test_a_loop_that_is_behind_puts_starts_off_but_not_for_ever(monkeypatch):
    monkeypatch.setattr(pacing, "_HEAD_START_SECONDS", 0)
    monkeypatch.setattr(pacing, "_BEHIND_SECONDS", -1)
    counts = await starts_by_loop_turn(100)
    assert counts[0] == counts[9] < counts[-1] == RUNS
