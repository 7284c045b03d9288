import asyncio
import random
import sqlite3
import time
from base64 import b64encode
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from datetime import timedelta

from monitor.web.auth import GuessThrottle
from monitor.web.handlers import MOST_WAITING
from tests.support.processes import eventually
from tests.support.receiver import Reply
from tests.support.watched import START, good

PROBES = ("/metrics", "/healthz", "/readyz")
PRIVATE = ("/", "/monitors/help", "/query?monitor=help&id=q1", "/api/monitors", "/incidents/x")
RUN = "/api/monitors/help/run"


def basic(login):
    return {"Authorization": f"Basic {b64encode(login.encode()).decode()}"}


async def statuses(site, paths, method="GET", **headers):
    return {(await site.ask(path, method, headers=headers)).status for path in paths}


async def test_beyond_loopback_only_probes_are_served_until_a_password_is_set(site):
    await site.start()
    # The socket stays on loopback; only the setting says otherwise.
    site.daemon.config = replace(site.daemon.config, listen=("0.0.0.0", site.port))
    assert await statuses(site, PROBES, Host="monitor.example") == {200}
    assert await statuses(site, PRIVATE) == {403}
    assert await statuses(site, [RUN, "/api/deploys"], "POST") == {403}
    assert "password" in (await site.ask("/")).text

    site.daemon.config = replace(site.daemon.config, password="open sesame")
    assert await statuses(site, PRIVATE) == {401}
    assert await statuses(site, ["/"], Host="monitor.example", **basic(":open sesame")) == {200}


async def test_the_password_is_taken_as_basic_or_bearer_and_follows_a_reload(site):
    await site.start(password="pa:ss wörd")
    assert await statuses(site, PROBES) == {200}
    assert await statuses(site, PRIVATE) | await statuses(site, [RUN], "POST") == {401}
    assert (await site.ask("/")).headers["WWW-Authenticate"].startswith("Basic ")
    for right in (
        basic("any:pa:ss wörd"),
        basic(":pa:ss wörd"),
        {"Authorization": "bearer pa:ss wörd"},
    ):
        assert await statuses(site, PRIVATE[:4], **right) == {200}
    for wrong in ("Basic", "Basic a", "Basic é", "Bearer", "Bearer pa:ss", "Digest pa:ss wörd"):
        site.clock.now += timedelta(seconds=20)  # so that these are not slowed down
        assert await statuses(site, ["/"], Authorization=wrong) == {401}
    assert await statuses(site, ["/"], **basic("pa:ss wörd")) == {401}

    await site.reload(password="another")
    assert await statuses(site, ["/"], **basic("any:pa:ss wörd")) == {401}
    assert await statuses(site, ["/"], **basic("any:another")) == {200}


async def test_after_wrong_passwords_every_password_waits_and_the_right_one_still_works(site):
    await site.start(password="right")
    for path in ("/", "/metrics", "/api/monitors", "/nothing", "/metrics"):
        await site.ask(path, headers=basic(":wrong"))

    async def timed(path, login):
        began = time.monotonic()
        reply = await site.ask(path, headers=basic(login))
        return reply.status, time.monotonic() - began > 1.9

    wrong = [timed("/", f":guess-{n}") for n in range(20)]
    found = await asyncio.gather(*wrong, timed("/", ":right"), timed("/metrics", ":right"))
    assert found == [(401, True)] * 20 + [(200, True)] * 2


def test_the_wait_starts_at_the_fifth_wrong_password_and_ends_a_minute_later():
    throttle, waits = GuessThrottle(), []
    for _ in range(7):
        waits.append(throttle.delay("192.0.2.1", START))
        throttle.record_failure("192.0.2.1", START)
    assert waits == [0] * 5 + [2.5, 2.6]
    assert any(throttle.delay(f"192.0.2.{n}", START) == 0 for n in range(2, 20))
    assert throttle.delay("192.0.2.1", START + timedelta(minutes=1)) == 0
    assert throttle.delay("192.0.2.1", START - timedelta(hours=1)) == 0


def test_parallel_connections_get_ten_guesses_a_second():
    throttle, checked = GuessThrottle(), 0
    for at in (START + timedelta(milliseconds=n) for n in range(60_000)):
        if throttle.delay("192.0.2.1", at) is not None:
            checked += 1
            throttle.record_failure("192.0.2.1", at)
    assert 600 <= checked <= 660
    assert throttle.delay("192.0.2.1", START + timedelta(seconds=66)) == 2


def test_posing_as_many_clients_gains_no_guesses():
    throttle, checked = GuessThrottle(), 0
    for n in range(60_000):
        at = START + timedelta(milliseconds=n)
        if throttle.delay("192.0.2.1", at, str(n)) is not None:
            checked += 1
            throttle.record_failure("192.0.2.1", at, str(n))
    assert 600 <= checked <= 680


@asynccontextmanager
async def flood(site, headers=lambda _n: {}):
    """Wrong passwords until one is refused unchecked. The clock stands still, so that lasts."""
    asked = (site.ask("/", headers=basic(":wrong") | headers(n)) for n in range(80))
    waiting = list(map(asyncio.create_task, asked))
    for reply in asyncio.as_completed(waiting):
        if (await reply).status == 429:
            break
    yield
    for task in waiting:
        task.cancel()


async def test_in_a_flood_the_guesser_is_not_checked_and_others_behind_its_proxy_get_in(site):
    def guesser(n):
        return {"X-Forwarded-For": f"198.51.100.{n}, 192.0.2.1:{4000 + n}", "User-Agent": str(n)}

    await site.start(password="right")
    right = basic(":right")
    async with flood(site, guesser):
        assert await statuses(site, ["/"], **right, **guesser(99)) == {429}
        assert await statuses(site, ["/metrics"], **right, **guesser(99)) == {200}
        # Two of each, as one may happen to share the guesser's record.
        others = [{"X-Forwarded-For": f"192.0.2.{n}"} for n in (2, 3)]
        others += [{"User-Agent": name} for name in ("phone", "laptop")]
        found = await asyncio.gather(*(site.ask("/", headers=right | one) for one in others))
    assert 200 in {reply.status for reply in found[:2]} & {reply.status for reply in found[2:]}


async def test_a_signed_in_browser_gets_past_any_flood_but_its_cookie_buys_one_guess_at_most(site):
    await site.start(password="right")
    right = basic(":right")
    cookie = (await site.ask("/", headers=right)).headers["Set-Cookie"].partition(";")[0]
    async with flood(site, lambda n: {"X-Forwarded-For": f"192.0.2.{n}"}):
        assert await statuses(site, PRIVATE[:4], Cookie=cookie, **right) == {200}
        assert await statuses(site, ["/"], Cookie=cookie) == {401}
        assert await statuses(site, ["/"], Cookie=f"{cookie}0", **right) == {429}
        assert await statuses(site, ["/"], Cookie=cookie, **basic(":wrong")) == {429}
        assert await statuses(site, ["/"], Cookie=cookie, **right) == {429}


def test_a_new_address_for_every_guess_does_not_avoid_the_wait():
    throttle, seeded, free = GuessThrottle(), random.Random(1), 0
    for _ in range(10_000):
        address = f"2001:db8::{seeded.getrandbits(16):x}:{seeded.getrandbits(16):x}"
        free += throttle.delay(address, START) == 0
        throttle.record_failure(address, START)
    assert free <= 320


async def test_on_loopback_a_foreign_host_is_refused_but_the_external_one_is_not(site):
    await site.start(external_url="https://Monitor.example/quality")
    for ours in ("localhost:1", "LOCALHOST.", "127.0.0.1", "[::1]:9873", "monitor.example"):
        assert await statuses(site, ["/", "/metrics"], Host=ours) == {200}, ours
    for foreign in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80"):
        assert await statuses(site, [*PRIVATE, "/metrics"], Host=foreign) == {403}, foreign
        assert await statuses(site, ["/healthz", "/readyz"], Host=foreign) == {200}
    for sidecar in ("192.0.2.7:9873", "host.docker.internal:9873"):
        assert await statuses(site, ["/metrics"], Host=sidecar) == {200}
        assert await statuses(site, ["/"], Host=sidecar) == {403}


async def test_only_our_own_pages_and_programs_may_write(site):
    await site.start(external_url="https://monitor.example/quality")
    writes = [RUN, "/monitors/help/run", "/api/deploys"]
    for headers in (
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": site.url},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert await statuses(site, writes, "POST", **headers) == {403}, headers
    assert site.daemon.status().runs_stored == {"help": 1}
    for headers in ({}, {"Origin": site.url}, {"Origin": "https://monitor.example"}):
        assert await statuses(site, [RUN], "POST", **headers) == {200}, headers
    assert await statuses(site, writes) == {405}
    assert await statuses(site, ["/"], **{"Sec-Fetch-Site": "cross-site"}) == {200}


async def test_callers_who_wait_share_a_run_that_starts_after_them_and_too_many_are_refused(site):
    await site.start()
    site.search.ranker, asked = lambda _: Reply(hang=True), len(site.search.server.requests)
    first = asyncio.create_task(site.ask(RUN, "POST"))
    await eventually(lambda: len(site.search.server.requests) > asked, "the run to begin")
    later = [asyncio.create_task(site.ask(RUN, "POST")) for _ in range(MOST_WAITING + 2)]
    await eventually(lambda: sum(task.done() for task in later) == 3, "the refusals")
    site.search.ranker = good
    site.search.server.release()

    replies = await asyncio.gather(*later)
    assert sorted(reply.status for reply in replies) == [200] * (MOST_WAITING - 1) + [429] * 3
    shared = {(r.json["run_id"], r.json["status"]) for r in replies if r.status == 200}
    assert shared == {((await first).json["run_id"] + 1, "pass")}


async def test_a_failing_database_gives_a_plain_503_until_it_is_fixed(site):
    await site.start()
    with closing(sqlite3.connect(site.folder / "monitor.db", timeout=30)) as database:
        database.execute("ALTER TABLE monitors RENAME TO away")
        assert await statuses(site, PRIVATE) | await statuses(site, [RUN], "POST") == {503}
        page = await site.ask("/")
        database.execute("ALTER TABLE away RENAME TO monitors")
    assert "database cannot be used" in page.text
    assert str(site.folder) not in page.body
    assert await statuses(site, PRIVATE[:4]) == {200}


async def test_bad_requests_are_refused_with_their_cause(site):
    await site.start()
    for path, status, cause in (
        ("/api/monitors/help?limit=1001", 400, "at most 1,000"),
        ("/api/monitors/help?page=0", 400, "whole number"),
        ("/api/monitors/help?page=" + "9" * 5000, 400, "whole number"),
        ("/api/monitors/help?range=1y", 400, "30d"),
        ("/api/monitors/help?measure=p", 400, "precision@3"),
        ("/api/monitors/help?sort=%FF", 400, "-latency"),
        ("/api/monitors/help?by=%00", 400, "template"),
        ("/api/monitors/%FF", 404, "no monitor"),
        ("/api/query?monitor=help", 404, "no query"),
        ("/api/incidents/0123", 404, "retention"),
        ("/api/other", 404, "nothing"),
    ):
        reply, page = await site.ask(path), await site.ask(path.removeprefix("/api"))
        assert (reply.status, page.status) == (status, status), path
        assert cause in reply.json["error"]
        assert cause in page.text
    assert (await site.ask("/api/deploys", "POST", data={"label": "x" * 20_000})).status == 413
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
