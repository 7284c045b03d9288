"""One status for a monitor, wherever it is shown, and never one that the config has outdated."""

import asyncio
import json
import re
from xml.etree import ElementTree

import pytest

from tests.support.commands import command
from tests.support.receiver import Reply
from tests.support.watched import bad, down, good, only, write_judgments

LATENCY = "p95(latency) <= 60s"


def empty(_query_id):
    return []


async def statuses_everywhere(site):
    ran = (await site.ask("/api/monitors/help/run", "POST")).json
    (listed,) = (await site.ask("/api/monitors")).json["monitors"]
    junit, html = site.folder / "junit.xml", site.folder / "report.html"
    options = ("--json", "--junit", junit, "--html", html)
    done = await asyncio.to_thread(command, "check", site.folder / "monitor.yaml", *options)

    def badge(page):
        return page.partition('class="badge ')[2].partition('"')[0]

    errors = ElementTree.parse(junit).getroot().get("errors")
    return {
        "run": ran["status"],
        "list": listed["status"],
        "metric": re.search(r'monitor_status{.*status="(\w+)"', (await site.ask("/metrics")).body)[
            1
        ],
        "overview": badge((await site.ask("/")).body),
        "check": done.json["monitors"][0]["status"],
        "exit": {0: "pass", 3: "unknown"}[done.status],
        "junit": "pass" if errors == "0" else "unknown",
        "report": badge(html.read_text()),
    }


@pytest.mark.parametrize("rules", [[], [LATENCY], ["precision@3 >= 0"]], ids=str)
async def test_empty_answers_never_pass_whatever_the_rules(site, rules):
    await site.start(site.monitor(rules=rules))
    for site.search.ranker, status in ((good, "pass"), (empty, "unknown")):
        found = await statuses_everywhere(site)
        badge = "no-rules" if status == "pass" and not rules else status
        assert found == dict.fromkeys(found, status) | {"overview": badge, "report": badge}
    assert "Every answer is empty" in (await site.ask("/")).text


@pytest.mark.parametrize("rules", [[], [LATENCY]], ids=str)
async def test_a_run_that_scores_nothing_never_passes(site, rules):
    judged = [{"id": f"q{n}", "query": f"about {n}", "relevant": {"a": n}} for n in (0, 1)]
    (site.folder / "judgments.json").write_text(json.dumps(judged))
    site.search.ranker = only({"q1"}, down)  # too few failures to be an outage
    await site.start(site.monitor(rules=rules))
    found = await statuses_everywhere(site)
    assert found == dict.fromkeys(found, "unknown")
    assert "No query was scored" in (await site.ask("/")).text


@pytest.mark.parametrize("edit", ["threshold", "retriever", "judgments"])
async def test_an_edited_monitor_is_unknown_until_it_has_run(site, edit):
    site.search.ranker = bad
    await site.start()
    site.search.ranker = lambda _: Reply(hang=True)
    monitor = site.monitor()
    if edit == "threshold":
        monitor["rules"] = ["precision@3 >= 0.1"]
    elif edit == "retriever":
        monitor["retriever"]["url"] += "/v2"
    else:
        write_judgments(site.folder, 21)
    await site.reload(monitor)
    (before,) = (await site.ask("/api/monitors")).json["monitors"]
    page = (await site.ask("/")).text
    site.search.ranker = good
    site.search.server.release()
    assert (before["status"], before["rules"][0]["verdict"]) == ("unknown", "unknown")
    assert "changed after its last run" in page

    await site.run(good)
    assert (await site.ask("/api/monitors")).json["monitors"][0]["status"] == "pass"


async def test_the_report_of_a_check_says_which_groups_its_figures_cover(site):
    site.search.ranker = only({"q1", "q3"}, bad)
    config = site.write(site.monitor(rules=[{"expect": "precision@3 >= 0.9", "by": "template"}]))
    await asyncio.to_thread(command, "check", config, "--html", site.folder / "report.html")
    assert "cover only <bdi>template=odd" in (site.folder / "report.html").read_text()
