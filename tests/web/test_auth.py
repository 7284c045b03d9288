import asyncio
import sqlite3
from base64 import b64encode
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

from monitor.web.auth import GuessLimiter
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
        assert await statuses(site, ["/"], Authorization=wrong) == {401}
    assert await statuses(site, ["/"], **basic("pa:ss wörd")) == {401}

    await site.reload(password="another")
    assert await statuses(site, ["/"], **basic("any:pa:ss wörd")) == {401}
    assert await statuses(site, ["/"], **basic("any:another")) == {200}


async def test_a_guesser_is_refused_unchecked_for_a_minute_and_others_behind_its_proxy_get_in(site):
    def guesser(n):
        return {"X-Forwarded-For": f"198.51.100.{n}, 192.0.2.1:{4000 + n}"}

    await site.start(password="right")
    right = basic(":right")
    found = [await statuses(site, ["/"], **basic(":wrong"), **guesser(n)) for n in range(12)]
    assert found == [{401}] * 10 + [{429}] * 2
    assert await statuses(site, ["/"], **right, **guesser(99)) == {429}
    assert await statuses(site, ["/metrics"], **right, **guesser(99)) == {200}
    assert await statuses(site, ["/"], **right, **{"X-Forwarded-For": "192.0.2.2"}) == {200}
    site.clock.now += timedelta(minutes=1)
    assert await statuses(site, ["/"], **right, **guesser(99)) == {200}


def test_posing_as_many_clients_is_limited_and_one_who_is_signed_in_gets_through():
    limiter, checked = GuessLimiter(), 0
    limiter.record("on-call", was_right=True)
    for client in map(str, range(2000)):
        if limiter.allows(client, START):
            checked += 1
            limiter.record(client, was_right=False)
    assert checked == 600
    assert limiter.allows("on-call", START)
    limiter.record("on-call", was_right=False)  # so posing as that client buys one guess
    assert not limiter.allows("on-call", START)


async def test_beyond_loopback_a_scrape_shows_no_value_of_a_field_without_a_password(site):
    rule = {"expect": "precision@3 >= 0.9", "by": "template"}
    await site.start(
        site.monitor(rules=[rule, {"expect": "mrr@10 > 0", "where": {"template": "odd"}}])
    )
    assert 'group="odd"' in (await site.ask("/metrics")).body
    # The socket stays on loopback; only the setting says otherwise.
    site.daemon.config = replace(site.daemon.config, listen=("0.0.0.0", site.port))
    scraped = (await site.ask("/metrics")).body
    assert "retrieval_rule_breached" in scraped
    assert "odd" not in scraped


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
