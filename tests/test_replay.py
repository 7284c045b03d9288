import asyncio
import time
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import numpy as np
import pytest
from aiohttp import web

from monitor.model.answer import Answer, Outcome
from monitor.model.measure import FINAL
from monitor.model.secrets import Secrets
from monitor.replay import Replayer, Stage
from monitor.retrievers.reading import DerivedSettings
from tests.support.retrieving import (
    MINUTE,
    answer,
    answers,
    as_queries,
    plain,
    replay,
    serving,
    status,
    unjudged,
)

MANY = [f"q{n}" for n in range(60)]


def derived(source, **settings):
    return DerivedSettings.model_validate({"from": source, **settings})


def echo(seen):
    return [seen.query["q"]]


async def hang_on_slow(seen):
    if seen.query["q"] == "slow":
        await asyncio.Event().wait()
    return echo(seen)


async def test_each_query_gets_its_own_outcome_and_only_answers_have_a_latency():
    replies = {"q1": ["a"], "q2": web.Response(status=500), "q3": []}
    async with serving(lambda seen: replies[seen.query["q"]]) as service:
        result = await replay(plain(service.url, retries=0), replies)
    assert list(result.answers[FINAL].items()) == [
        ("q1", Answer(("a",))),
        ("q2", Answer((), Outcome.FAILED, "HTTP 500 Internal Server Error")),
        ("q3", Answer()),
    ]
    assert np.isnan(result.latencies[FINAL]).tolist() == [False, True, False]


async def test_concurrency_is_reached_and_not_passed():
    under_way, most, together = 0, 0, asyncio.Barrier(4)

    async def count(seen):
        nonlocal under_way, most
        under_way += 1
        most = max(most, under_way)
        await together.wait()
        under_way -= 1
        return echo(seen)

    async with serving(count) as service:
        got = await answers(plain(service.url, concurrency=4), MANY)
    assert most == 4
    assert got == {query: Answer((query,)) for query in MANY}


async def test_a_rate_allows_no_burst():
    async with serving(echo) as service:
        started = time.monotonic()
        await answers(plain(service.url, rate="3000/m"), MANY[:11])
    assert time.monotonic() - started >= 10 / 50


async def test_retry_after_is_waited_out():
    times = []

    def busy_once(seen):
        times.append(time.monotonic())
        return status(429, Retry_After=0.4)(seen) if len(times) == 1 else ["a"]

    async with serving(busy_once) as service:
        assert await answer(plain(service.url)) == Answer(("a",))
    assert [later - earlier >= 0.4 for earlier, later in pairwise(times)] == [True]


async def test_a_server_that_asks_for_longer_than_the_deadline_is_left_alone():
    async with serving(status(429, Retry_After=3600)) as service:
        got = await answers(plain(service.url, concurrency=3), MANY)
    assert len(service.seen) == 3
    assert {each.reason for each in got.values()} == {"HTTP 429 Too Many Requests"}


async def test_one_such_refusal_does_not_fail_the_other_queries():
    async with serving(status(429, Retry_After=3600), echo) as service:
        got = await answers(plain(service.url), MANY)
    assert Counter(each.outcome for each in got.values()) == {"ok": 59, "failed": 1}


async def test_a_server_that_is_down_is_not_retried_for_every_query():
    async with serving(status(503)) as service:
        await answers(plain(service.url), MANY)
    assert len(MANY) < len(service.seen) <= len(MANY) + 2 * 16


async def test_the_deadline_fails_what_is_left_and_the_next_run_is_whole():
    done = []
    async with serving(hang_on_slow) as service:
        stages = [Stage(FINAL, plain(service.url, concurrency=1), 10)]
        async with Replayer(stages, Secrets()) as replayer:
            queries = as_queries(["a", "slow", "b"])
            late = await replayer.replay(unjudged(*queries), timedelta(seconds=1), done.append)
            whole = await replayer.replay(unjudged(*["b"]), MINUTE)
    reasons = [each.reason for each in late.answers[FINAL].values()]
    assert reasons == ["", *["not answered by the run's deadline"] * 2]
    assert sum(done) == 3
    assert whole.answers[FINAL] == {"b": Answer(("b",))}


async def test_cancelling_a_replay_leaves_no_task_behind():
    before, arrived = asyncio.all_tasks(), asyncio.Event()
    async with serving(lambda seen: arrived.set() or hang_on_slow(seen)) as service:
        task = asyncio.create_task(replay(plain(service.url), ["slow"]))
        await arrived.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert asyncio.all_tasks() == before


async def test_failures_that_do_no_io_still_yield_to_the_event_loop():
    task = asyncio.create_task(replay(plain("http://127.0.0.1/{{fields.x}}", concurrency=1), MANY))
    turns = 0
    while not task.done():
        turns += 1
        await asyncio.sleep(0)
    assert turns > len(MANY)


async def test_derived_stages_share_one_request_for_the_deepest_need():
    reply = {name: [{"n": f"{name}{n}"} for n in range(9)] for name in "ab"}
    async with serving(reply) as service:
        stages = [
            Stage("first", plain(service.url, hits="a", id="n"), 2),
            Stage("second", derived("first", hits="b"), 4),
            Stage(FINAL, derived("second"), 1),
        ]
        result = await replay(stages)
    assert [seen.query["k"] for seen in service.seen] == ["4"]
    assert [(name, got["q"].ids) for name, got in result.answers.items()] == [
        ("first", ("a0", "a1")),
        ("second", ("b0", "b1", "b2", "b3")),
        (FINAL, ("b0",)),
    ]


async def test_stages_fail_on_their_own_and_keep_their_order():
    done = []
    async with serving({"a": ["x"]}) as one, serving(status(404)) as two:
        stages = [
            Stage("first", plain(one.url, hits="a"), 50),
            Stage("other", plain(two.url), 5),
            Stage(FINAL, derived("first", hits="missing"), 3),
        ]
        async with Replayer(stages, Secrets()) as replayer:
            result = await replayer.replay(unjudged(*"qr"), MINUTE, done.append)
    outcomes = [(name, got["q"].outcome) for name, got in result.answers.items()]
    assert outcomes == [("first", "ok"), ("other", "failed"), (FINAL, "failed")]
    assert (one.seen[0].query["k"], two.seen[0].query["k"], done) == ("50", "5", [1, 1])
