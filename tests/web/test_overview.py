"""The overview's order and lists, and finding one's way between the pages."""

import asyncio
import json
import os
import re
from datetime import timedelta

import pytest

from monitor.config.load import load_config
from monitor.web.context import HttpError, RequestContext
from monitor.web.views.run import run_view
from tests.support.processes import PROJECT, eventually
from tests.support.watched import NOWHERE, bad, down, good, monitor_section, only


async def test_the_most_severe_fault_comes_first(site):
    def breached(severity):
        rule = {"expect": "precision@3 >= 0.9", "severity": severity}
        return site.monitor(name=severity, rules=[rule])

    site.search.ranker = bad
    healthy, dead = site.monitor(name="ok", rules=[]), monitor_section(NOWHERE, name="dead")
    await site.start(healthy, breached("info"), breached("warning"), dead, breached("critical"))
    listed = (await site.ask("/api/monitors")).json["monitors"]
    assert [each["name"] for each in listed] == ["critical", "dead", "warning", "info", "ok"]


async def test_every_resolved_incident_is_listed_whichever_page_its_monitor_is_on(site):
    names = [f"m{n}" for n in range(9)]
    site.search.ranker = bad
    await site.start(*(site.monitor(name=name, fire_after=1, clear_after=1) for name in names))
    site.search.ranker = good
    site.clock.now += timedelta(seconds=5)
    for name in names:
        await site.daemon.run_now(name)
    first = await site.ask("/?limit=1")
    assert "began 2030-01-07 12:00:00 UTC · lasted 5s" in first.text
    shown = first.body + (await site.ask(first.link("Older"))).body
    assert sorted(re.findall(r'/incidents/\w+"><b>(\w+)', shown)) == names


async def test_a_recovering_monitor_has_no_red_banner(site):
    await site.start()
    await site.run(bad, bad)
    assert "notice acting critical" in (await site.ask("/monitors/help")).body
    await site.run(good)
    for path in ("/", "/monitors/help", await site.breach()):
        page = await site.ask(path)
        assert "Recovering" in page.text
        assert not re.search('class="notice[^"]*critical', page.body)


async def test_run_now_keeps_the_filters(site):
    await site.start()
    filters = "range=6h&by=template&group=odd&q=about&sort=query"
    page = await site.ask(f"/monitors/help?{filters}")
    action = re.search('method="post" action="(.*?)"', page.body)[1].replace("&amp;", "&")
    assert (await site.press(action)).headers["Location"] == f"/monitors/help?{filters}"


async def test_every_group_can_be_chosen_and_search_ignores_accents(site):
    names = [*(f"group {n}" for n in range(10)), "w" * 600]
    judged = [
        {"id": f"q{n}", "query": f"Crème brûlée Łódź {n}", "relevant": [f"q{n}-a"], "kind": name}
        for n, name in enumerate(names)
    ]
    (site.folder / "judgments.json").write_text(json.dumps(judged))
    await site.start(site.monitor(rules=[]))

    async def ids(link):
        rows = (await site.ask(f"/api{link}")).json["table"]["queries"]["rows"]
        return [row["id"] for row in rows]

    second = await site.ask((await site.ask("/monitors/help")).link("Next"))
    assert await ids(second.link("group 9")) == ["q9"]
    assert await ids(second.link("w" * 57 + "...")) == ["q10"]
    for words in ("creme+BRULEE+lodz+7", "cre%CC%80me+7"):
        assert await ids(f"/monitors/help?q={words}") == ["q7"]


@pytest.mark.parametrize(
    "asked", ["from=yesterday", "from=2030-01-08", "from=2020-01-01", "to=0001-01-01T00:00%2B09:00"]
)
async def test_a_bad_period_is_refused_on_a_page_that_leads_back(site, asked):
    await site.start()
    page = await site.ask(f"/monitors/help?{asked}")
    assert (page.status, page.link("Open help")) == (400, "/monitors/help")
    for path in ("/nothing", "/incidents/0", "/runs/99", "/runs/x", f"/runs/{'9' * 30}"):
        assert (await site.ask(path)).link("See all monitors") == "/"


async def test_any_past_run_opens_with_the_threshold_that_judged_it(site, database_url):
    await site.start(database=database_url)
    await site.run(bad, down)
    await site.reload(site.monitor(rules=["precision@3 >= 0.2"]))
    await site.run(*[bad] * 10)
    view = (await site.ask("/api/monitors/help?from=2030-01-07T12:00&to=2030-01-07T12:00:09")).json
    assert [point["threshold"] for point in view["history"]["trends"][0]["points"]] == [0.9, 0.9]
    points = (await site.ask("/api/monitors/help")).json["history"]["trends"][0]["points"]
    assert points[-1]["threshold"] == 0.2

    older = await site.ask((await site.ask("/monitors/help")).link("Older"))
    run = await site.ask(older.link("2030-01-07 12:00:05 UTC"))
    assert "top 3 precision@3 · critical 0.333 threshold 0.9" in run.text
    assert "those of run 2" in (await site.ask(run.link("about q0"))).text
    assert "20 failed" in (await site.ask(run.link("Later run"))).text


async def test_the_documented_deploy_hook_keeps_a_plus_sign_in_the_version(site):
    await site.start()
    hook = re.search("```sh\n(api.*?deploys.*?)\n", (PROJECT / "docs/pages.md").read_text(), re.S)[
        1
    ]
    variables = {"VERSION": "1.4.0+build.7", "MONITOR_URL": site.url, "no_proxy": "*"}
    shell = await asyncio.create_subprocess_shell(
        hook.replace("help-search", "help"), env=os.environ | variables
    )
    assert await shell.wait() == 0
    assert "1.4.0+build.7" in (await site.ask("/monitors/help")).text


async def test_a_monitor_with_a_bad_file_is_shown_with_its_problem(site):
    (site.folder / "bad.json").write_text("[{")
    await site.start(site.monitor(fire_after=1))
    await site.reload(site.monitor(fire_after=1), site.monitor(name="new", judgments="bad.json"))

    async def alerts():
        return (await site.ask("/api/monitors")).json["monitors"][0]["alerts"]

    await eventually(lambda: any(m.firing for m in site.daemon.status().monitors), "the alert")
    overview = await site.ask("/")
    assert overview.headline == "new needs attention"
    assert "could not be reloaded" not in overview.text
    incident = f"/incidents/{(await alerts())[0]['incident']}"
    for page in (overview, await site.ask("/monitors/new"), await site.ask(incident)):
        assert "new cannot be loaded, so it is not watched" in page.text
        assert "bad.json" in page.text

    (site.folder / "judgments.json").write_text("[{")
    await site.reload(site.monitor(fire_after=1))
    overview = await site.ask("/")
    assert "its last good version is in force" in overview.text
    assert overview.headline != "Every monitor passes"


async def test_links_with_a_monitors_previous_name_keep_working(site):
    await site.start()
    await site.reload(site.monitor(name="support", previous_names=["help"]))
    assert (await site.ask("/monitors/help")).headline == "support"
    assert (await site.ask("/query?monitor=help&id=q1")).status == 200


async def test_the_overview_shows_how_fast_the_database_grows(site, database_url):
    await site.start(database=database_url)
    assert re.search(r"holds \d+ kB\. Runs are kept for ever", (await site.ask("/")).text)
    site.clock.now += timedelta(days=2)
    await site.reload(retention="30d")
    shown = r"holds (\d+) kB, or (\d+) kB for each day of runs\. Runs are kept for 30d"
    size, per_day = map(int, re.search(shown, (await site.ask("/")).text).groups())
    assert per_day == pytest.approx(size / 2, abs=1)


async def test_the_overview_shows_labels_and_narrows_by_them_and_by_words(site):
    teams = {"help": "support", "shop": "retail", "offers": "retail"}
    await site.start(*(site.monitor(name=n, labels={"team": team}) for n, team in teams.items()))

    async def names(path):
        return re.findall(r'href="/monitors/(\w+)"><b>', (await site.ask(path)).body)

    retail = (await site.ask("/")).link("retail")
    assert await names(retail) == ["shop", "offers"]
    assert await names(f"{retail}&q=SHO") == ["shop"]
    assert await names("/?q=support") == ["help"]
    assert (await site.ask("/?label.team=sales")).headline == "No monitor matches"
    assert len((await site.ask(f"/api/monitors{retail[1:]}")).json["monitors"]) == 2
    assert "team: retail" in (await site.ask("/monitors/shop")).text


async def test_the_overview_gives_a_dead_monitors_error_and_a_failing_groups_name(site):
    site.search.ranker = only({"q1", "q3"}, bad)
    grouped = site.monitor(rules=[{"expect": "precision@3 >= 0.9", "by": "template"}])
    await site.start(grouped, monitor_section(NOWHERE, name="dead"))
    page = await site.ask("/")
    assert re.search("20 of 20 queries failed: .*refused", page.text)
    assert page.link("odd") == "/monitors/help?by=template&group=odd"
    assert "even" not in page.text.split()


async def test_a_past_run_keeps_the_verdict_of_a_rule_that_was_replaced(site):
    await site.start(site.monitor(rules=["share(precision@3 < 0.5) <= 10%"]))
    await site.run(bad)
    await site.reload(site.monitor(rules=["mrr@10 >= 0.5"]))
    await site.run(good)
    kept = "Breach share(precision@3 < 0.5) no longer in the config 100.0% threshold 10%"
    assert kept in (await site.ask("/runs/2")).text


async def test_the_runs_of_a_monitor_that_cannot_be_loaded_say_so(site):
    await site.start()
    (site.folder / "bad.json").write_text("[{")
    path = site.write(site.monitor(judgments="bad.json"), site.monitor(name="other"))
    context = RequestContext(load_config(path, isolate=True), site.clock.now, {"run": "1"})
    with pytest.raises(HttpError, match=r"help cannot be loaded: .*bad\.json"):
        await site.daemon.db.read(run_view, context)


@pytest.mark.parametrize("end", ["12:00", "12:00:35"])
async def test_a_period_includes_the_whole_minute_or_second_that_ends_it(site, end):
    await site.start()
    site.clock.now += timedelta(seconds=30.4)
    await site.run(good)
    site.clock.now += timedelta(minutes=1)
    await site.run(good)
    path = f"/api/monitors/help?from=2030-01-07T{end}&to=2030-01-07T{end}"
    found = [row["run_id"] for row in (await site.ask(path)).json["runs"]["rows"]]
    assert found == ([2, 1] if end == "12:00" else [2])


async def test_an_earlier_run_opens_without_a_grouping_that_it_did_not_have(site):
    await site.start()
    queries = json.loads((site.folder / "judgments.json").read_text())
    (site.folder / "judgments.json").write_text(json.dumps([q | {"lang": "de"} for q in queries]))
    await site.reload()
    await site.run(good)
    page = await site.ask("/runs/2?by=lang&group=de")
    earlier = await site.ask(page.link("Earlier run"))
    assert (earlier.status, "had no field lang" in earlier.text) == (200, True)
    assert earlier.link("Later run") == "/runs/2?by=lang&group=de"
