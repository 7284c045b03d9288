"""Every dashboard query and Prometheus rule, on real servers fed by two replicas of the daemon."""

import json
import os
import time
from contextlib import ExitStack
from datetime import datetime
from types import SimpleNamespace

import psycopg
import pytest

from monitor.model.cause import Cause
from tests.support.deploy import COMMAND, DASHBOARDS, DEPLOY, create_roles
from tests.support.grafana import PostgresView, PrometheusView
from tests.support.postgres import run_postgres
from tests.support.processes import Process, fetch_json, free_port, wait_for
from tests.support.prometheus import run_prometheus
from tests.support.receiver import Reply, run_receiver

MONITOR = 'Bob\'s "best" search'
HARMED = "55\" tv's $__timeFilter(x)"
FAILING = "broken"
TEXTS = [HARMED, FAILING, "sofa", "lamp"]
RULE = (MONITOR, "quality", "critical")
UNJUDGED = "unjudged"
SAMPLED = "with-spot-checks"
SPOT_CHECKED = "retrieval_last_spot_check_timestamp_seconds"
AGES = "Age and duration of the last run"
PAGES = "https://ops.example.com/retrieval"
PASS, NO_RULES, UNKNOWN, BREACH = 0, 1, 3, 5

# One worker takes them all, so that the servers start once.
pytestmark = pytest.mark.xdist_group("live-dashboards")


class Shop:
    """A two-stage search service. Once damaged, it buries one query's results and fails another."""

    damaged = False

    def __call__(self, request):
        time.sleep(0.4)  # on a busy machine, a short latency is too uncertain to be exported
        query = request.json["q"]
        if self.damaged and query == FAILING:
            return Reply(status=400)
        candidates = ["a", "b", "x", "y"]
        final = ["y", "y", "b", "a"] if self.damaged and query == HARMED else candidates
        plain = [] if self.damaged else candidates
        return Reply(body=json.dumps({"candidates": candidates, "final": final, "plain": plain}))


def write_config(folder, database, shop_url, hook_url):
    judged = [{"query": text, "relevant": ["a", "b"], "aisle": text[:1]} for text in TEXTS]
    (folder / "judged.json").write_text(json.dumps(judged))
    first = {"type": "http", "url": shop_url, "body": {"q": "{{query}}"}, "hits": "candidates"}
    monitor = {
        "name": MONITOR,
        "every": "1s",
        "fire_after": 1,
        "judgments": "judged.json",
        "stages": {"candidates": first, "final": {"from": "candidates", "hits": "final"}},
        "measures": ["precision@2", "candidates.recall@4", "results@2", "duplicates@4"],
        "rules": [
            {"name": "quality", "expect": "precision@2 >= 0.9", "by": "aisle", "objective": "99%"}
        ],
    }
    (folder / "queries.txt").write_text("sofa\nlamp\n")
    unjudged = {
        "name": UNJUDGED,
        "every": "1s",
        "judgments": "queries.txt",
        "measures": ["results@10"],
        "retriever": first | {"hits": "plain"},
    }
    sampled = unjudged | {"name": SAMPLED, "every": "1h", "spot_check": {"every": "2s"}}
    config = {
        "external_url": PAGES,
        "database": database,
        "listen": "127.0.0.1:${PORT}",
        "labels": {"team": "search"},
        "monitors": [monitor, unjudged, sampled | {"retriever": first}],
        "alerts": [{"type": "webhook", "name": "hook", "url": hook_url}],
    }
    (folder / "monitor.yaml").write_text(json.dumps(config))
    return folder / "monitor.yaml"


def look(prometheus, reader_url, daemon_url):
    choice = {"measure": "precision@2"}
    return SimpleNamespace(
        overview=PrometheusView(DASHBOARDS["overview"], prometheus),
        monitor=PrometheusView(DASHBOARDS["monitor"], prometheus, **choice),
        queries=PostgresView(DASHBOARDS["queries"], reader_url, query=HARMED, **choice),
        unjudged=PrometheusView(DASHBOARDS["monitor"], prometheus, monitor=UNJUDGED),
        unjudged_queries=PostgresView(DASHBOARDS["queries"], reader_url, monitor=UNJUDGED),
        sampled=PrometheusView(DASHBOARDS["monitor"], prometheus, monitor=SAMPLED),
        repeats=PostgresView(DASHBOARDS["queries"], reader_url, measure="duplicates@4"),
        listed=fetch_json(f"{daemon_url}/api/monitors")["monitors"],
        alerts=[a for a in prometheus.api("alerts")["alerts"] if a["state"] == "firing"],
        rules=[rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]],
    )


def wait_for_both(prometheus, expression):
    """Until the expression has held on both replicas for a few scrapes."""
    wait_for(lambda: len(prometheus.query(expression)) == 2, expression, timeout=60)
    seen = time.time()
    scraped_since = f"timestamp(retrieval_build_info) > {seen + 2}"
    wait_for(lambda: len(prometheus.query(scraped_since)) == 2, "more scrapes")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """What the dashboards show in each state, and the URL of Grafana's database role."""
    shop, ports = Shop(), [free_port(), free_port()]
    with ExitStack() as servers:
        start = servers.enter_context
        owner, reader = create_roles(start(run_postgres()))
        urls = start(run_receiver(shop)).url, start(run_receiver()).url
        config = write_config(tmp_path_factory.mktemp("live"), owner, *urls)
        for port in ports:
            start(Process([COMMAND, "run", config], env=os.environ | {"PORT": str(port)}))
        targets = [f"http://127.0.0.1:{port}" for port in ports]
        rule_files = (DEPLOY / "prometheus").glob("*.yaml")
        prometheus = start(run_prometheus(targets, rule_files=rule_files))

        wait_for(lambda: prometheus.query(SPOT_CHECKED), "a spot check", timeout=60)
        wait_for_both(prometheus, "retrieval_budget_burn_rate == 0")
        healthy = look(prometheus, reader, targets[0])
        deploy = fetch_json(f"{targets[0]}/api/deploys", {"label": "<b>v2"})
        shop.damaged = True
        wait_for_both(prometheus, 'retrieval_alert_info{alertname="RetrievalQueriesFailing"}')
        breached = look(prometheus, reader, targets[0])
        yield SimpleNamespace(healthy=healthy, breached=breached, reader=reader, deploy=deploy)


def empty_panels(state):
    on_prometheus = state.overview.panels | state.monitor.panels
    on_prometheus[AGES] = state.sampled.panels[AGES]
    empty = {title for title, results in on_prometheus.items() if not all(results)}
    return empty | {title for title, rows in state.queries.panels.items() if not rows}


def test_when_healthy_only_the_lists_of_trouble_are_empty(stack):
    assert empty_panels(stack.healthy) == {
        "Alerts",
        "Open incidents",
        "Biggest drops",
        "Failed queries",
        "Retries",
        "Score of the first result",
    }


def test_when_breached_every_query_has_data(stack):
    assert empty_panels(stack.breached) == {"Retries", "Score of the first result"}


@pytest.mark.parametrize("state", ["healthy", "breached"])
def test_every_variable_has_its_options(stack, state):
    seen = getattr(stack, state)
    options = seen.monitor.options
    assert (options["job"], len(options["instance"])) == (["retrieval-monitor"], 2)
    assert (options["monitor"], options["rule"]) == ([MONITOR, UNJUDGED, SAMPLED], ["quality"])
    assert set(options["measure"]) == set(seen.queries.options["measure"]) >= {"precision@2"}
    assert list(seen.queries.options["monitor"]) == [MONITOR, UNJUDGED, SAMPLED]
    assert sorted(seen.queries.options["query"]) == sorted(TEXTS)


def test_the_overview_shows_each_rule_once_for_two_replicas(stack):
    healthy, breached = stack.healthy.overview.panels, stack.breached.overview.panels
    assert healthy["Rules"] == [{(*RULE, "pass"): PASS}, {RULE: 1}, {RULE: 0.9}]
    assert breached["Rules"] == [{(*RULE, "breach"): BREACH}, {RULE: 0}, {RULE: 0.9}]
    assert (healthy["Breached rules"], breached["Breached rules"]) == ([{(): 0}], [{(): 1}])
    assert healthy["Firing alerts"] == [{(): 0}]
    assert breached["Firing alerts"] == [{(): len(breached["Alerts"][0])}]
    assert breached["Error budgets"][2][RULE] < healthy["Error budgets"][2][RULE] == 1


def test_a_monitor_with_no_judgments_shows_the_size_of_its_answers(stack):
    panels = stack.healthy.unjudged.panels
    assert (panels["Scores"], panels["Size of the answers"]) == ([{}], [{("results@10",): 4}])
    worst = stack.healthy.unjudged_queries.panels["Worst queries"]
    assert {row["query"]: row["score"] for row in worst} == {"sofa": 4, "lamp": 4}


def test_a_monitor_with_no_rules_and_empty_answers_does_not_look_healthy(stack):
    healthy, breached = stack.healthy.overview.panels, stack.breached.overview.panels
    unruled = {(name, "no rules"): NO_RULES for name in (UNJUDGED, SAMPLED)}
    assert healthy["Monitors"] == [{(MONITOR, "pass"): PASS, **unruled}]
    assert breached["Monitors"][0][MONITOR, "breach"] == BREACH
    assert breached["Monitors"][0][UNJUDGED, "unknown"] == UNKNOWN
    assert (healthy["Unknown monitors"], breached["Unknown monitors"]) == ([{(): 0}], [{(): 1}])
    assert stack.breached.unjudged.panels["Verdicts"][0] == {(UNJUDGED,): UNKNOWN}


def test_the_monitors_dashboard_points_at_the_stage_and_group(stack):
    panels = stack.breached.monitor.panels
    assert panels["Scores"][0][("precision@2",)] == pytest.approx(2 / 3)
    assert panels["Earlier stages"] == [{("candidates.recall@4",): 1}]
    assert panels["Groups"][0]["5", "quality"] == 0
    assert panels["Queries under the floor for $measure"][0][("0.5",)] == pytest.approx(1 / 3)
    assert panels["Queries by outcome"][0] == {("scored",): 3, ("failed",): 1, ("skipped",): 0}


def test_the_drill_down_names_the_queries_and_shows_what_changed(stack):
    panels = stack.breached.queries.panels
    [drop] = panels["Biggest drops"]
    assert (drop["query"], drop["score"], drop["change"]) == (HARMED, 0, -1)
    assert panels["Worst queries"][0] == drop
    assert {row["query"] for row in panels["Failed queries"]} == {FAILING}
    scores = [row["this query"] for row in panels["Score of the chosen query"]]
    assert (scores[0], scores[-1]) == (1, 0)
    answers = [row for row in panels["Answers to the chosen query"] if row["stage"] == "(last)"]
    assert [json.loads(row["ids"])[0] for row in answers] == ["y", "a"]


def test_a_deploy_is_marked_once_at_its_own_time_and_its_label_stays_text(stack):
    at = datetime.fromisoformat(stack.deploy["at"])
    assert stack.healthy.monitor.marks == {"Deploys": {}, "Incidents": {}}
    for view in (stack.breached.overview, stack.breached.monitor):
        assert view.marks["Deploys"] == {("<b>v2",): pytest.approx(1000 * at.timestamp(), abs=1)}
    assert stack.breached.queries.marks["Deploys"] == [{"time": at, "text": "Deploy: &lt;b>v2"}]


def test_an_incident_is_listed_and_marked_with_its_cause_and_the_address_of_its_page(stack):
    seen = stack.breached
    breach = seen.listed[0]["alerts"][0]
    [(cause, *_)] = [
        row for row in seen.monitor.panels["Open incidents"][0] if breach["incident"] in row
    ]
    assert cause in set(Cause)
    assert (cause, breach["incident"], MONITOR, PAGES) in seen.overview.marks["Incidents"]
    assert seen.monitor.options["url"] == [PAGES]
    assert any(
        row["text"].startswith(f"{MONITOR}: quality") for row in seen.queries.marks["Incidents"]
    )


def test_requests_are_counted_once_for_two_replicas(stack):
    stored, _failed, _missed, requests = stack.breached.overview.panels["Runs"]
    assert requests[UNJUDGED,] == pytest.approx(2 * stored[UNJUDGED,], rel=0.4)


def test_a_count_of_unwanted_results_has_its_own_chart_and_is_worst_when_highest(stack):
    panels = stack.breached.monitor.panels
    assert panels["Unwanted results"][0][("duplicates@4",)] == pytest.approx(1 / 3)
    assert ("duplicates@4",) not in panels["Scores"][0]
    for title in ("Worst queries", "Biggest drops"):
        assert stack.breached.repeats.panels[title][0]["query"] == HARMED


def test_prometheus_raises_the_daemons_breach_once_with_the_users_labels(stack):
    assert stack.healthy.alerts == []
    assert {rule["health"] for rule in stack.breached.rules} == {"ok"}
    [breach] = [a for a in stack.breached.alerts if a["labels"]["severity"] == "critical"]
    assert breach["labels"] == {
        "alertname": "RetrievalSLOBreach",
        "job": "retrieval-monitor",
        "monitor": MONITOR,
        "rule": "quality",
        "severity": "critical",
        "team": "search",
    }
    assert "The value is 0. The rule is precision@2 >= 0.9." in breach["annotations"]["description"]


@pytest.mark.parametrize("statement", ["DELETE FROM silences", "CREATE TABLE mine (n int)"])
def test_grafanas_role_cannot_write(stack, statement):
    with (
        psycopg.connect(stack.reader) as connection,
        pytest.raises(psycopg.errors.InsufficientPrivilege),
    ):
        connection.execute(statement)
