import asyncio
import time

import pytest

from monitor.net.lag import timeout
from tests.support.retrieving import answers, plain, serving


async def test_a_stall_of_ours_does_not_fail_a_healthy_query():
    async def stall_once(seen):
        if seen.query["q"] == "a":
            time.sleep(1.2)  # noqa: ASYNC251 - the stall
        await asyncio.sleep(0)
        return ["doc"]

    async with serving(stall_once) as service:
        got = await answers(plain(service.url, timeout="1s", retries=0), ["a", "b", "c"])
    assert [answer.ids for answer in got.values()] == [("doc",)] * 3


async def test_a_stall_does_not_use_up_a_timeout():
    async with timeout(0.2):
        time.sleep(0.3)  # noqa: ASYNC251
        done = await asyncio.to_thread(lambda: True)
    assert done


async def test_a_timeout_ends_on_a_loop_that_is_always_stalled():
    async def stall():
        async with timeout(0.05):
            while True:
                time.sleep(0.03)  # noqa: ASYNC251
                await asyncio.sleep(0)

    with pytest.raises(TimeoutError):
        await stall()


async def test_a_timeout_is_never_early():
    async def wait(seconds):
        began = time.monotonic()
        with pytest.raises(TimeoutError):
            async with timeout(seconds):
                await asyncio.Event().wait()
        return time.monotonic() - began >= seconds

    first = asyncio.create_task(wait(0.05))
    await asyncio.sleep(0.015)
    assert await asyncio.gather(first, wait(0.03)) == [True, True]
