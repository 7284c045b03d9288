"""Stored runs, seen at a chosen time."""

from datetime import timedelta

import pytest

from monitor.web.context import RequestContext
from monitor.web.render import render
from monitor.web.views.monitor import monitor_view
from monitor.web.views.overview import overview
from monitor.web.views.query import query_view
from tests.support.receiver import Reply
from tests.support.watched import bad, down, good, only

PAGES = {"overview.html": overview, "monitor.html": monitor_view, "query.html": query_view}


def look(timeline, view, later=timedelta(0), **asked):
    context = RequestContext(
        timeline.config, timeline.now + later, {"monitor": "help", "id": "q1", **asked}
    )
    return context, timeline.read(view, context)


def assert_in_doubt(timeline, state, later=timedelta(0)):
    standing = look(timeline, monitor_view, later)[1].standing
    assert (standing.state, standing.status) == (state, "unknown")
    for template, view in PAGES.items():
        page = render(template, *look(timeline, view, later)).decode()
        assert 'class="badge pass"' not in page
        assert "Every monitor passes" not in page


def test_a_monitor_passes_only_while_its_run_is_fresh(sqlite_timeline):
    timeline = sqlite_timeline
    assert_in_doubt(timeline, "never-run")
    timeline.run(good)
    page = render("overview.html", *look(timeline, overview)).decode()
    assert "Every monitor passes" in page
    assert 'class="badge pass"' in page
    assert_in_doubt(timeline, "stale", timedelta(minutes=20))
    assert_in_doubt(timeline, "stale", timedelta(days=400))


def test_an_outage_is_no_pass_even_without_rules(sqlite_timeline):
    sqlite_timeline.configure(rules=[])
    sqlite_timeline.run(good, down)
    assert_in_doubt(sqlite_timeline, "unavailable")


@pytest.mark.parametrize("rule", ["precision@3 >= 0.99", "mrr@10 >= 0.5"])
def test_a_rule_that_is_new_or_tightened_is_unknown_until_the_next_run(sqlite_timeline, rule):
    sqlite_timeline.run(only({"q1"}, bad))
    sqlite_timeline.configure(rules=[rule])
    assert_in_doubt(sqlite_timeline, "unknown")


async def test_a_measure_that_looks_deeper_than_the_run_shows_no_score(site):
    await site.start()
    site.search.ranker = lambda _: Reply(hang=True)
    await site.reload(site.monitor(measures=["recall@50"]))
    (row, *_) = (await site.ask("/api/monitors/help")).json["table"]["queries"]["rows"]
    query = (await site.ask("/api/query?monitor=help&id=q1")).json
    site.search.server.release()
    assert row["scores"] == query["scores"] == {"precision@3": 1, "recall@3": 1}


def test_a_monitor_whose_alert_has_not_cleared_needs_attention(sqlite_timeline):
    sqlite_timeline.run(good, bad, bad, good)
    assert b"help needs attention" in render("overview.html", *look(sqlite_timeline, overview))


@pytest.mark.parametrize("schedule", [{"every": "5m"}, {"cron": "*/5 * * * *"}])
def test_time_without_runs_is_a_gap_in_the_trend(sqlite_timeline, schedule):
    sqlite_timeline.configure(**schedule)
    sqlite_timeline.run(good, good)
    sqlite_timeline.run(good, after=timedelta(hours=1))
    sqlite_timeline.run(good)
    points = look(sqlite_timeline, monitor_view)[1].history.trends[0].points
    assert [point.joined for point in points] == [False, True, False, True]


def test_a_query_is_shown_beside_its_ranking_before_the_score_changed(sqlite_timeline):
    sqlite_timeline.run(good, good, bad, bad)
    view = look(sqlite_timeline, query_view)[1]
    assert view.before_at == sqlite_timeline.now - timedelta(minutes=10)
    assert [hit.doc_id for hit in view.rankings.before.hits] == good("q1")
    assert [hit.doc_id for hit in view.rankings.missed] == ["q1-b", "q1-c"]


def test_a_failed_run_is_never_the_ranking_before(sqlite_timeline):
    sqlite_timeline.run(good, bad, down, bad)
    rankings = look(sqlite_timeline, query_view)[1].rankings
    assert [hit.doc_id for hit in rankings.before.hits] == good("q1")


def test_after_a_recovery_the_broken_ranking_is_not_called_before(sqlite_timeline):
    sqlite_timeline.run(good, bad, good)
    page = render("query.html", *look(sqlite_timeline, query_view)).decode()
    assert ("<h3>While it was lower" in page, "<h3>Before" in page) == (True, False)


def test_a_rules_chart_is_shaded_only_for_its_own_alert(sqlite_timeline):
    sqlite_timeline.configure(rules=["precision@3 >= 0.9", "mrr@10 >= 0.9"])
    sqlite_timeline.run(good, bad, bad, good, good, down, down)
    trends = look(sqlite_timeline, monitor_view)[1].history.trends
    shaded = {trend.title: len(trend.firing) for trend in trends if trend.firing}
    assert shaded == {"precision@3": 1, "Failed queries": 1}
