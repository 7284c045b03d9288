from datetime import timedelta

import pytest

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
        pytest.approx(0.75),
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
    table, markdown = (report_at(sqlite_timeline, 20, *more).out for more in ([], ["--markdown"]))
    assert "66.66%" in table
    assert "ongoing" in table
    assert "90% over 10h  no        91.66%" in table
    assert r"| a\|b \<i>\[x\](y): precision@3 >= 0.9 | critical | 66.66% |" in markdown
