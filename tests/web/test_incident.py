"""The incident page: what it says, where it leads, and what its buttons do."""

import asyncio
import re
import shlex
from datetime import timedelta

import pytest

from tests.support.commands import command
from tests.support.processes import eventually
from tests.support.receiver import run_receiver
from tests.support.watched import bad, down, good, only

REGRESSION = "no_regression(ndcg@10)"
ODD = {f"q{n}" for n in range(1, 20, 2)}


async def broken(site, *rules, ranker=bad, learning=1, **top):
    await site.start(site.monitor(rules=rules or ["precision@3 >= 0.9"], fire_after=1), **top)
    await site.run(*[good] * learning, ranker, ranker)
    return await site.breach()


async def test_it_says_what_to_check_and_gives_a_command_that_runs(site):
    path = await broken(site)
    steps = (await site.ask(f"/api{path}")).json["next_steps"]
    assert "check the shards" in steps["check"]
    page = (await site.ask(path)).text
    assert page.index(steps["steps"][0]["command"]) < page.index("Worst queries")
    _program, *words = shlex.split(steps["steps"][0]["command"])
    assert (await asyncio.to_thread(command, *words)).status == 0


async def test_the_rules_of_one_fault_share_a_page_and_a_banner(site):
    path = await broken(site, "precision@3 >= 0.9", {"expect": "recall@3 >= 0.9", "name": "found"})
    page = (await site.ask(path)).text
    assert "2 alerts, as sent" in page
    assert "rule=found" in page
    overview = await site.ask("/")
    assert overview.body.count("/incidents/") == 1
    assert "2 rules, critical" in overview.text


async def test_it_names_the_deploy_before_the_fault_began_and_not_a_later_one(site):
    await site.start(site.monitor(fire_after=3))
    await site.run(good)
    for label in ("the-cause", "the-fix"):
        site.clock.now += timedelta(seconds=1)
        await site.press("/api/deploys", label=label)
        await site.run(bad)
    await site.run(bad)
    assert "before it began the-cause 5s earlier" in (await site.ask(await site.breach())).text


async def test_every_lost_document_is_listed_with_a_link_to_its_query(site):
    page = await site.ask(await broken(site))
    evidence = page.text.partition("that no query returns")[2].partition("Worst queries")[0]
    assert all(f"q{n}-{letter} for about q{n} " in evidence for n in range(20) for letter in "bc")
    assert (await site.ask(page.link("about q19"))).headline == "about q19"


async def test_with_by_it_says_which_groups_the_figures_cover(site):
    rule = {"expect": "precision@3 >= 0.9", "by": "template"}
    path = await broken(site, rule, ranker=only(ODD, bad))
    assert "Only template=odd 10 worse of 10" in (await site.ask(path)).text


async def test_an_outage_is_headlined_as_one_and_never_as_an_unclear_cause(site):
    breach = await broken(site)
    await site.run(down, down)
    outage = f"/incidents/{(await site.incidents())['RetrieverUnavailable']}"
    for path in (outage, f"{breach}?run=latest"):
        page = await site.ask(path)
        assert page.headline.startswith("The retriever is down: HTTP 500")
        assert "Check that the retriever is up" in page.text
        assert "not clear" not in page.text
        assert "Mean precision@3" not in page.text
    await site.run(good)
    latest = await site.ask(f"{outage}?run=latest")
    assert latest.headline == "The retriever answers every query"
    assert "HTTP 500" not in latest.text.partition("as sent")[0]


async def test_the_latest_run_has_only_its_own_evidence(site):
    path = await broken(site)
    await site.run(only({"q1"}, bad))
    above = (await site.ask(f"{path}?run=latest")).text.partition("as sent")[0]
    assert "1 worse of 20" in above
    assert "q2-b" not in above
    assert "expected >= 0.9" not in above


async def test_a_resolved_incident_leads_to_the_one_firing_now_and_shades_only_its_own_time(site):
    first = await broken(site)
    await site.run(good, good, bad)
    page, now = await site.ask(first), await site.breach()
    assert now != first
    assert f'Firing now:</b> <a href="{now}"' in page.body
    view = (await site.ask(f"/api{first}")).json
    (shaded,) = view["history"]["trends"][0]["firing"]
    assert shaded == {"start": view["alert"]["starts_at"], "end": view["alert"]["ends_at"]}


async def test_began_stays_when_retention_deletes_its_run(site):
    await site.start(site.monitor(fire_after=3))
    await site.run(good, bad, bad, bad)
    path = await site.breach()
    assert "Began 10s ago 2030-01-07 12:00:10 UTC" in (await site.ask(path)).text
    await site.daemon.db.write(lambda db: db.exec_driver_sql("DELETE FROM runs WHERE id = 3"))
    assert "Began 10s ago 2030-01-07 12:00:10 UTC" in (await site.ask(path)).text


async def test_the_link_to_a_query_keeps_the_measure_and_the_runs_after_recovery(site):
    rules = [{"expect": "mrr@10 >= 0.1", "severity": "info"}, "precision@3 >= 0.9"]
    path = await broken(site, *rules)
    await site.run(good, good)
    link = (await site.ask(path)).link("This query's history")
    view = (await site.ask(f"/api{link}")).json
    rankings = view["rankings"]
    assert view["measure"] == "precision@3"
    assert (rankings["before"]["score"], rankings["after"]["score"]) == (1, pytest.approx(1 / 3))
    assert rankings["missed_count"] == 2
    latest = await site.ask((await site.ask(link)).link("Show the latest run"))
    assert "precision@3 1.000" in latest.text


async def test_a_silence_holds_this_incident_alone_until_it_is_ended(site, database_url):
    with run_receiver() as hook:
        await site.start(
            site.monitor(fire_after=1),
            alerts=[{"type": "webhook", "url": hook.url}],
            database=database_url,
        )
        await site.run(bad)
        path = await site.breach()
        done = await site.press(f"{path}/silence", reason="<b>rolling back", **{"for": "2h"})
        assert (done.status, done.headers["Location"]) == (303, path)
        assert "until 2030-01-07 14:00:05 UTC: <b>rolling back" in (await site.ask(path)).text
        await eventually(lambda: site.daemon.status().monitors[0].held, "the silence")
        await site.run(down)
        await eventually(lambda: "RetrieverUnavailable" in str(hook.requests[1:]), "the outage")

        (silence,) = (await site.ask(f"/api{path}")).json["next_steps"]["silences"]
        await site.press(f"{path}/unsilence", id=silence["id"])
        assert "Silenced" not in (await site.ask(path)).text


async def test_a_silence_holds_a_rule_that_joins_later_unless_it_is_more_severe(site):
    rules = [
        {"expect": "precision@3 >= 0.9", "name": "first", "severity": "warning", "fire_after": 1},
        {"expect": "recall@3 >= 0.9", "name": "joins", "severity": "warning", "fire_after": 2},
        {"expect": "ndcg@3 >= 0.9", "name": "severe", "severity": "critical", "fire_after": 3},
    ]
    with run_receiver() as hook:
        await site.start(site.monitor(rules=rules), alerts=[{"type": "webhook", "url": hook.url}])
        await site.run(good, bad)
        path = await site.breach()
        await site.press(f"{path}/silence", reason="rolling back", **{"for": "2h"})
        await site.run(bad, bad)
        await eventually(lambda: "severe" in str(hook.requests), "the critical alert")
        assert "3 alerts" in (await site.ask(path)).text
        assert "joins" not in str(hook.requests)


def nothing(_query_id):
    return []


async def silenced(site, hook, ranker=bad):
    alerts = [{"type": "slack", "url": f"{hook.url}/chat"}, {"type": "webhook", "url": hook.url}]
    path = await broken(site, ranker=ranker, alerts=alerts)
    await eventually(lambda: len(hook.requests) == 2, "the first messages")
    for _tap in range(2):
        await site.press(f"{path}/silence", reason="rolling back", **{"for": "2h"})
    assert (await site.ask("/")).text.count("Silenced until") == 1
    return path


async def test_a_silence_ends_with_its_incident_and_holds_no_later_fault(site):
    with run_receiver() as hook:
        await silenced(site, hook)
        await site.run(good, good)
        assert "Silenced" not in (await site.ask("/")).text
        await site.run(nothing)
        # Each receiver gets the first firing, its resolve, and the new firing.
        await eventually(lambda: len(hook.requests) == 6, "the later fault")


async def test_a_silence_ends_when_its_incident_gets_worse(site):
    with run_receiver() as hook:
        await silenced(site, hook)
        await site.run(bad, bad, bad)
        assert "Silenced" in (await site.ask("/")).text
        await site.run(nothing)
        await eventually(lambda: "It has got worse" in str(hook.requests), "the chat's update")
        await eventually(lambda: len(hook.requests) == 4, "the webhook's update")
        assert "Silenced" not in (await site.ask("/")).text


async def test_the_overview_lists_each_silence_and_open_window_and_ends_a_silence(site):
    windows = [
        {"start": "2030-01-07 11:00", "duration": "3h", "reason": "moving house"},
        {"start": "2030-01-08 11:00", "duration": "3h", "reason": "tomorrow"},
    ]
    path = await broken(site, maintenance=windows)
    await site.press(f"{path}/silence", reason="rolling back", **{"for": "2h"})
    page = await site.ask("/")
    assert "Maintenance until 2030-01-07 14:00:00 UTC: moving house" in page.text
    assert "Silenced until 2030-01-07 14:00:15 UTC: rolling back" in page.text
    assert "tomorrow" not in page.text
    (number,) = re.findall(r'name="id" value="(\d+)"', page.body)
    assert (await site.press("/unsilence", id=number)).headers["Location"] == "/"
    assert "Silenced" not in (await site.ask("/")).text


async def test_the_page_leads_with_the_present_and_accepts_only_what_it_showed(site):
    path = await broken(site, REGRESSION, ranker=only(ODD, bad), learning=10)
    first = await site.ask(path)
    assert f"with {REGRESSION} at 0.735" in first.text
    await site.run(bad)
    second = await site.ask(path)
    assert "1.000 → 0.469" in second.text
    assert f"with {REGRESSION} at 0.469" in second.text
    assert "1.000 → 0.735" in (await site.ask(second.link("When it fired"))).text

    old, new = (re.search(r'name="run" value="(\d+)"', page.body)[1] for page in (first, second))
    for form in ({"run": old}, {}):
        refused = await site.press(f"{path}/accept", reason="retired", **form)
        assert refused.status == 409
        assert "was 0.735" in refused.text
    await site.run(bad)
    assert (await site.press(f"{path}/accept", reason="retired", run=new)).status == 303
    assert f"is the new normal of {REGRESSION}: retired" in (await site.ask(path)).text


async def test_accepting_resolves_the_regression_tells_why_and_leaves_a_threshold_firing(site):
    with run_receiver() as hook:
        alerts = [{"type": "webhook", "url": hook.url}]
        path = await broken(site, "precision@3 >= 0.9", REGRESSION, learning=10, alerts=alerts)
        assert "It does not resolve precision@3" in (await site.ask(path)).text
        assert (await site.press(f"{path}/accept", reason="we retired them")).status == 303
        await eventually(lambda: "accepted: we retired them" in str(hook.requests), "the resolve")
        await site.run(bad)
    (monitor,) = (await site.ask("/api/monitors")).json["monitors"]
    assert [rule["verdict"] == "breach" for rule in monitor["rules"]] == [True, False]
    page = (await site.ask(path)).text
    assert "accepted: we retired them" in page
    assert "Accept…" not in page
    assert (await site.press(f"{path}/accept", reason="again")).status == 409


async def test_the_buttons_need_the_password_our_own_page_a_reason_and_a_good_run(site):
    path = await broken(site, REGRESSION, learning=10)
    await site.reload(site.monitor(rules=[REGRESSION], fire_after=1), password="a long password")
    ours = {"Authorization": "Bearer a long password"}
    form = {"for": "2h", "reason": "why"}
    for button in ("silence", "accept"):
        for headers, data, status in (
            ({}, form, 401),
            (ours | {"Sec-Fetch-Site": "cross-site"}, form, 403),
            (ours, form | {"reason": " "}, 400),
            (ours, form | {"reason": "w" * 201}, 400),
        ):
            reply = await site.ask(f"{path}/{button}", "POST", data=data, headers=headers)
            assert reply.status == status
    assert reply.link("Back to the incident") == path
    soon = await site.ask(f"{path}/silence", "POST", data=form | {"for": "soon"}, headers=ours)
    await site.run(down)
    outage = await site.ask(f"{path}/accept", "POST", data=form, headers=ours)
    assert (soon.status, outage.status) == (400, 409)
    view = (await site.ask(f"/api{path}", headers=ours)).json
    assert (view["next_steps"]["silences"], view["resolution"]) == ([], "")


@pytest.mark.parametrize("fault", [bad, down])
async def test_an_incident_lasts_until_the_first_of_the_good_runs_that_end_it(site, fault):
    await site.start(site.monitor(fire_after=1, clear_after=3))
    await site.run(fault, good, fault)
    (incident,) = (await site.incidents()).values()
    await site.run(good, good, good)
    assert "12:00:05 UTC, for 15s" in (await site.ask(f"/incidents/{incident}")).text
    for path in ("/", "/monitors/help"):
        assert "lasted 15s" in (await site.ask(path)).text
