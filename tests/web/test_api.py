import json
import re
from datetime import timedelta
from html import unescape

import pytest

from tests.support.processes import eventually
from tests.support.watched import NOWHERE, START, bad, down, good, only, write_judgments

RUN = "/api/monitors/help/run"
ODD = {f"q{n}" for n in range(1, 20, 2)}


async def test_a_run_on_request_gives_the_verdict_and_the_cause(site):
    await site.start(site.monitor(fire_after=1))
    passed = (await site.ask(RUN, "POST")).json
    site.search.ranker = bad
    broken = (await site.ask(RUN, "POST")).json
    site.search.ranker = down
    unanswered = (await site.ask(RUN, "POST")).json

    assert (passed["status"], passed["cause"], passed["alerts"]) == ("pass", None, [])
    assert passed["queries"] == {"scored": 20, "failed": 0, "skipped": 0}
    assert (broken["status"], broken["run_id"]) == ("breach", passed["run_id"] + 1)
    assert broken["rules"][0]["value"] == broken["measures"]["precision@3"] == pytest.approx(1 / 3)
    assert broken["alerts"][0]["alertname"] == "RetrievalSLOBreach"
    assert "40 documents" in broken["cause"]
    assert (unanswered["status"], unanswered["state"]) == ("unknown", "unavailable")


@pytest.mark.parametrize("ranker", [good, bad, down])
async def test_every_call_that_reads_gives_json_in_every_state(site, ranker):
    grouped = {"expect": "precision@3 >= 0.9", "by": "template", "objective": "99%"}
    await site.start(site.monitor(rules=[grouped, "no_regression", "stays_fresh"], fire_after=1))
    await site.run(good, bad, ranker)
    listed = (await site.ask("/api/monitors")).json["monitors"][0]
    values = {
        "monitor": "help",
        "run": listed["run_id"],
        "incident": listed["alerts"][0]["incident"],
    }
    routes = [f"/api/monitors/{{monitor}}{end}" for end in ("", "/queue", "/judgments")]
    routes += ["/api/runs/{run}", "/api/incidents/{incident}", "/api/query"]
    replies = {r: await site.ask(r.format(**values) + "?monitor=help&id=q1") for r in routes}
    assert {route: reply.status for route, reply in replies.items()} == dict.fromkeys(replies, 200)
    assert replies["/api/runs/{run}"].json.keys() >= {"rules", "measures", "spread", "table"}


async def test_trends_carry_values_gaps_and_events_on_either_database(site, database_url):
    await site.start(site.monitor(fire_after=1), site.monitor(name="other"), database=database_url)
    await site.run(good, bad, down, good, good)
    for mark in ({"json": {"label": 12}}, {"data": "label=v2&monitor=help"}):
        assert (await site.ask("/api/deploys", "POST", **mark)).status == 201
    await site.ask("/api/deploys", "POST", json={"label": "not ours", "monitor": "other"})
    write_judgments(site.folder, 21)
    await site.reload(site.monitor(fire_after=1))
    await site.run(good)

    history = (await site.ask("/api/monitors/help")).json["history"]
    rule, failures = history["trends"][0], history["trends"][-1]
    assert [point["low"] for point in rule["points"]] == pytest.approx([1, 1, 1 / 3, None, 1, 1, 1])
    assert [p["verdict"] for p in rule["points"]][1:5] == ["pass", "breach", "unknown", "pass"]
    assert [point["high"] for point in failures["points"]] == [0, 0, 0, 20, 0, 0, 0]
    # The edited monitor runs at once, which may be at the moment of the deploys.
    events = history["events"]
    assert sorted(event["kind"] for event in events[:3]) == ["deploy", "deploy", "judgments"]
    assert [event["kind"] for event in events[3:]] == ["incident", "incident"]
    assert {event["label"] for event in events if event["kind"] == "deploy"} == {"12", "v2"}

    query = (await site.ask("/api/query?monitor=help&id=q3")).json
    lows = [point["low"] for point in query["history"]["trends"][0]["points"]]
    assert lows == pytest.approx([1, 1, 1 / 3, None, 1, 1, 1])
    for path in ("/", "/monitors/help", "/query?monitor=help&id=q3"):
        assert (await site.ask(path)).status == 200
    for event in events[3:]:
        assert "Resolved" in (await site.ask(f"/incidents/{event['incident']}")).text


async def test_a_bad_deploy_mark_is_refused_with_its_cause(site):
    await site.start()
    for body, cause in (
        ("", "label"),
        ("{nope", "JSON"),
        ('{"label": " "}', "label"),
        ('{"label": "v1", "monitr": "help"}', "monitr"),
        ('{"label": "v1", "monitor": "hlep"}', "no monitor named"),
        ('{"label": "v1", "at": "2030-01-07T12:00:00"}', "timezone"),
        ('{"label": "v1", "at": "0001-01-01T00:00:00+09:00"}', "at:"),
    ):
        reply = await site.ask("/api/deploys", "POST", data=body)
        assert (reply.status, cause in reply.json["error"]) == (400, True), reply.body


async def test_queries_come_worst_first_and_can_be_searched_sorted_and_paged(site):
    await site.start()
    await site.run(lambda query: {"q7": bad, "q12": down}.get(query, good)(query))

    async def table(parameters=""):
        return (await site.ask(f"/api/monitors/help?{parameters}")).json["table"]["queries"]

    async def ids(parameters):
        return [row["id"] for row in (await table(parameters))["rows"]]

    failed, worst, *_ = (await table())["rows"]
    assert (failed["id"], failed["scores"], "500" in failed["failure"]) == ("q12", {}, True)
    assert (worst["id"], worst["change"]) == ("q7", pytest.approx(-2 / 3))
    assert (await ids("sort=-precision@3"))[-2:] == ["q7", "q12"]
    assert await ids("sort=query&limit=2&page=2") == ["q10", "q11"]
    assert await ids("q=ABOUT+q19") == ["q19"]
    assert set(await ids("by=template&group=odd")) == ODD
    assert (await table("limit=8&page=99"))["page"] == 3
    spread = (await site.ask("/api/monitors/help")).json["spread"]
    assert spread["histogram"] == [0, 0, 0, 1, 0, 0, 0, 0, 0, 18]
    assert [(g["name"], g["failed"]) for g in spread["groups"]] == [("odd", 0), ("even", 1)]


async def test_alerts_that_are_not_about_ranking_have_pages_too(site):
    slow = "p95(latency) <= 0.001ms"
    budgeted = {"expect": "precision@3 >= 0.99", "objective": "99.9%", "window": "1h"}
    await site.start(site.monitor(rules=[slow, budgeted], fire_after=1, clear_after=9))
    await site.run(*[only({"q4"}, down)] * 3, down, bad, bad)
    events = (await site.ask("/api/monitors/help")).json["history"]["events"]
    pages = [(await site.ask(f"/incidents/{event['incident']}?run=fired")).text for event in events]

    def page_of(*labels):
        return next(page for page in pages if all(label in page for label in labels))

    assert "Failed: HTTP 500" in page_of("alertname=RetrieverUnavailable")
    assert "about q4" in page_of("alertname=RetrievalQueriesFailing")
    assert "cannot be judged" in page_of("alertname=RetrievalRuleUndecided")
    assert "Error budget left 0%" in page_of("alertname=RetrievalErrorBudgetAtRisk")
    assert "The slowest queries" in page_of("=RetrievalSLOBreach", "rule=p95(latency)")


async def test_an_incident_outlives_its_rule_and_is_shown_only_by_a_config_with_its_monitor(site):
    await site.start(site.monitor(fire_after=1))
    await site.run(bad)
    path = f"/incidents/{(await site.incidents())['RetrievalSLOBreach']}"
    await site.reload(site.monitor(rules=[]))
    assert "Worst queries" in (await site.ask(path)).text
    await site.reload(site.monitor(name="renamed"))
    page = await site.ask(path)
    assert (page.status, "left the config" in page.text) == (404, True)


@pytest.mark.parametrize("proxy_strips", [True, False])
async def test_every_link_works_under_a_prefix_whatever_the_names(site, proxy_strips):
    ids = ["a/b/../c?d#e", "..", " 100% + x ", "长" * 5000, "<script>\"'&", "nul\0"]
    judged = [{"id": each, "query": each[:50], "relevant": ["x"], "kind": each} for each in ids]
    (site.folder / "judgments.json").write_text(json.dumps(judged))
    site.search.ranker = lambda _: ["y"]
    monitor = site.monitor(name="eu/100% <b>", rules=["mrr@10 >= 0.5"], fire_after=1)
    monitor["retriever"]["params"] = {"q": "{{query}}"}
    await site.start(monitor, external_url="https://monitor.example/monitors/")

    seen, waiting, queries = set(), ["/monitors/"], set()
    while waiting:
        link = waiting.pop()
        assert link.startswith("/monitors/")
        path = link.removeprefix("/monitors") if proxy_strips else link
        page = await site.ask(path)
        assert page.status == 200, link
        assert page.body.count("<script") == 1  # our own
        if "/query?" in link:
            queries.add((await site.ask("/api" + link.removeprefix("/monitors"))).json["id"])
        if "?" not in link:  # the variants of a page link only to more variants
            found = {unescape(each) for each in re.findall('href="(/[^"#]*)', page.body)} - seen
            seen |= found
            waiting += found
    assert queries == set(site.daemon.config.monitors[0].judgments.query_ids)
    assert len(queries) == len(ids)
    assert any("/incidents/" in link for link in seen)


async def test_the_overview_tells_of_the_daemons_own_faults(site):
    await site.start(site.monitor(fire_after=1), alerts=[{"type": "webhook", "url": NOWHERE}])
    await site.run(bad)
    site.clock.now = START + timedelta(minutes=2)
    await eventually(lambda: site.daemon.status().receivers[0].pending, "the backlog")
    (site.folder / "monitor.yaml").write_text("monitors: 1")
    await eventually(lambda: not site.daemon.status().reload_ok, "the reload")
    page = (await site.ask("/")).text
    assert "webhook has not taken 1 message" in page
    assert "could not be reloaded" in page


async def test_a_pipelines_query_says_which_stage_still_had_a_missed_document(site):
    monitor = site.monitor(rules=["first.recall@3 >= 0.9", "precision@3 >= 0.9"], fire_after=1)
    stages = {"first": monitor.pop("retriever"), "last": {"from": "first", "hits": "hits[:1]"}}
    await site.start(monitor | {"stages": stages})
    assert "q1-c not returned · 3 in first" in (await site.ask("/query?monitor=help&id=q1")).text
    earlier = (await site.ask("/api/monitors/help?measure=first.recall@3")).json["spread"]
    assert (earlier["distribution"]["mean"], earlier["depths"]["best_k"]) == (1, 3)
    incident = (await site.incidents())["RetrievalSLOBreach"]
    assert "Relevant, but not in the top 3" in (await site.ask(f"/incidents/{incident}")).text
