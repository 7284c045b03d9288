import re
from datetime import timedelta

import pytest

from monitor.model.incident import Deploy
from monitor.store.events import add_deploy
from tests.support.asking import ask
from tests.support.watched import START, bad, down, good

RULE = {"expect": "precision@3 >= 0.9", "objective": "90%", "window": "10h"}


@pytest.fixture
def report_at(monkeypatch):
    def report(timeline, minutes, *options):
        now = START + timedelta(minutes=minutes)
        monkeypatch.setattr("monitor.cli.report.utc_now", lambda: now)
        return ask(timeline, "report", *options)

    return report


def test_compliance_counts_only_the_time_that_was_measured(timeline, report_at):
    timeline.configure(rules=[RULE])
    timeline.run(*[good] * 5, bad, bad, bad, down, down, *[good] * 7)
    (found,) = report_at(timeline, 90, "--since", "100m", "--json").json["monitors"]
    (rule,) = found["rules"]
    assert (rule["compliance"], rule["coverage"]) == pytest.approx((60 / 75, 75 / 100))
    assert (rule["breached_seconds"], rule["incidents"], rule["firing_seconds"]) == (900, 1, 1500)
    assert (rule["objective"]["met"], rule["objective"]["budget_left"]) == (
        False,
        pytest.approx(-1),
    )
    names = [incident["alertname"] for incident in found["incidents"]]
    assert names == ["RetrievalSLOBreach", "RetrieverUnavailable"]

    cut = report_at(timeline, 90, "--since", "2030-01-07 12:40", "--until", "40m", "--json").json
    (rule,) = cut["monitors"][0]["rules"]
    assert (rule["compliance"], rule["coverage"], rule["firing_seconds"]) == (0, 0.5, 600)


def test_time_that_has_not_come_is_not_counted(sqlite_timeline, report_at):
    sqlite_timeline.run(bad, good)
    done = report_at(sqlite_timeline, 15, "--since", "10m", "--until", "2031-01-01", "--json")
    assert done.json["monitors"][0]["rules"][0]["compliance"] == 0.5


def test_an_unmeasured_period_never_reads_as_compliant(sqlite_timeline, report_at):
    sqlite_timeline.configure(rules=[RULE])
    sqlite_timeline.run(good)
    (rule,) = report_at(sqlite_timeline, 9000, "--since", "1h", "--json").json["monitors"][0][
        "rules"
    ]
    assert (rule["compliance"], rule["coverage"], rule["objective"]["met"]) == (None, 0, None)


def test_the_table_and_markdown_say_the_same_and_names_stay_text(sqlite_timeline, report_at):
    sqlite_timeline.configure(rules=[RULE | {"name": "a|b <i>[x](y)"}])
    sqlite_timeline.run(good, good, bad, bad)
    table = report_at(sqlite_timeline, 20, "--since", "20m").out
    markdown = report_at(sqlite_timeline, 20, "--markdown").out
    assert "66.66%" in table
    assert "ongoing" in table
    assert re.search(r"90% +missed +66.66% +75.00% +-233.34%", table)
    assert r"| a\|b \<i>\[x\](y): precision@3 >= 0.9 | critical | 66.66% |" in markdown


@pytest.fixture
def two_periods(sqlite_timeline):
    """An hour that was all good, and then one with a bad deploy that breached two rules."""
    timeline = sqlite_timeline
    timeline.configure(
        {"external_url": "https://m.example"}, rules=["precision@3 >= 0.9", "recall@3 >= 0.9"]
    )
    timeline.run(*[good] * 15)
    timeline.write(add_deploy, Deploy(timeline.now + timedelta(minutes=1), "v2 <b>", "help"))
    timeline.run(bad, bad, bad, *[good] * 6)
    return timeline


def test_scores_are_set_beside_the_period_before(two_periods, report_at):
    (found,) = report_at(two_periods, 125, "--since", "1h", "--json").json["monitors"]
    score = found["scores"][0]
    assert (score["measure"], score["previous"], score["latest"]) == ("precision@3", 1, 1)
    assert (score["mean"], score["change"], score["lowest"]) == pytest.approx(
        (5 / 6, -1 / 6, 1 / 3)
    )
    assert score["trend"] == pytest.approx([1, 2 / 3, 1 / 3, 1, 1, 1])
    (incident,) = found["incidents"]
    assert (incident["rules"], incident["deploy"]["label"]) == (
        ["precision@3", "recall@3"],
        "v2 <b>",
    )
    assert [rule["incidents"] for rule in found["rules"]] == [1, 1]
    assert (found["previous_incidents"], found["rules"][0]["previous_compliance"]) == (0, 1)


def test_a_burst_of_rechecks_does_not_outweigh_the_hours_around_it(sqlite_timeline, report_at):
    sqlite_timeline.run(*[good] * 5, bad)
    sqlite_timeline.run(*[bad] * 9, good, after=timedelta(seconds=30))
    (found,) = report_at(sqlite_timeline, 40, "--json").json["monitors"]
    assert found["scores"][0]["mean"] == pytest.approx((30 + 5 / 3) / 35)


def test_every_format_has_the_summary_and_one_row_for_the_incident(two_periods, report_at):
    file = two_periods.folder / "report.html"
    table = report_at(two_periods, 125, "--since", "1h", "--html", file).out
    markdown = report_at(two_periods, 125, "--since", "1h", "--markdown").out
    page = file.read_text()
    for text in (table, markdown, page):
        assert "averaged 0.833, down 0.167 on the period before. 1 incident (0 in" in text
        assert text.count("and 1 more rule") == 1
    assert "](https://m.example/incidents/" in markdown
    assert "v2 &lt;b&gt;" in page
    assert not re.search(r"<link rel=.stylesheet|src=.http", page)


@pytest.mark.parametrize(
    ("runs", "status", "left"),
    [
        ([good] * 20, "met", 1),
        ([bad] * 2 + [good] * 18, "met", 0),
        ([bad] * 3 + [good] * 17, "missed", -0.5),
        ([good] + [down] * 15 + [good] * 4, "unknown", None),
        ([bad] + [down] * 15 + [good] * 4, "unknown", None),
        ([bad] * 3 + [down] * 15 + [good] * 2, "missed", -5),
    ],
)
def test_an_objectives_status_is_that_of_the_whole_period(
    sqlite_timeline, report_at, runs, status, left
):
    sqlite_timeline.configure(rules=[RULE | {"window": "1h"}])
    sqlite_timeline.run(*runs)
    (found,) = report_at(sqlite_timeline, 105, "--since", "100m", "--json").json["monitors"]
    objective = found["rules"][0]["objective"]
    assert (objective["status"], objective["budget_left"]) == (status, pytest.approx(left))
    assert objective["met"] == {"met": True, "missed": False, "unknown": None}[status]
    assert f"Objectives: 1 {status}." in report_at(sqlite_timeline, 105, "--since", "100m").out


def test_a_budgets_warning_is_not_another_incident(sqlite_timeline, report_at):
    sqlite_timeline.configure(rules=[RULE])
    sqlite_timeline.run(good, *[bad] * 13, good)
    assert "1 incident," in report_at(sqlite_timeline, 80).out


def test_an_outage_has_its_cause_and_lasts_until_the_first_good_run(timeline, report_at):
    timeline.run(good, down, down, down, good, good)
    (incident,) = report_at(timeline, 35, "--json").json["monitors"][0]["incidents"]
    assert incident["cause"].startswith("HTTP 500, for 20 queries")
    assert re.search(r"\| 15m \|.*HTTP 500", report_at(timeline, 35, "--markdown").out)
