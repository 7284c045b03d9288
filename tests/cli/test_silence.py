from datetime import UTC, datetime, timedelta

import pytest

from tests.support.watched import bad, down, good, monitor_section


def test_measuring_goes_on_paging_waits_and_a_breach_that_outlasts_it_pages(desk, database_url):
    desk.configure(top={"database": database_url})
    added = desk("silence", "--for", "2h", "--reason", "re-index", "--json").json
    found = desk.record(good, bad, bad, bad)
    assert (found["run_id"], len(found["alerts"]), desk.pages) == (4, 1, [])
    assert desk("silence", "--list", "--json").json == {"silences": [added]}
    assert "monitor help" in desk("silence").out

    assert desk("silence", "--end", added["id"]).status == 0
    desk.record(bad)
    assert desk.pages == [("firing", "precision@3")]
    assert desk("silence").out == "No silence is in force.\n"


def test_a_silence_lapses_by_itself(desk):
    desk.record(bad)
    desk("silence", "--for", "1ms")
    desk.record(bad)
    assert desk.pages == [("firing", "precision@3")]


def test_a_breach_that_heals_within_the_silence_pages_nobody(desk):
    desk("silence", "--for", "1h")
    desk.record(bad, bad, good, good)
    desk("silence", "--end", 1)
    desk.record(good)
    assert desk.pages == []


def test_a_silence_holds_only_the_monitor_and_rule_that_it_names(desk):
    rules = ["precision@3 >= 0.9", "recall@3 >= 0.9"]
    desk.configure(monitor_section(desk.search.url, name="other"), rules=rules)
    desk("silence", "--for", "1h", "--monitor", "help", "--rule", "precision@3>=0.9")
    desk.record(bad, bad, down, down)
    paged = {(a["labels"]["monitor"], a["labels"].get("rule")) for a in desk.pager.alerts}
    assert paged == {
        ("help", "recall@3"),
        ("other", "precision@3"),
        ("help", None),
        ("other", None),
    }


def test_until_takes_a_zone_and_is_otherwise_utc(desk):
    day = (datetime.now(UTC) + timedelta(days=2)).date()
    ends = [
        desk("silence", "--until", time, "--json").json["ends_at"]
        for time in (f"{day} 22:00", f"{day}T23:00+01:00")
    ]
    assert ends == [f"{day}T22:00:00+00:00"] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--for", "1h", "--monitor", "hlep"], "no monitor is named 'hlep'"),
        (["--for", "1h", "--monitor", ""], "no monitor is named ''"),
        (["--for", "1h", "--rule", "precision@5"], "no rule is named 'precision@5'"),
        (["--for", "1h", "--monitor", "other", "--rule", "precision@3"], "other has no rules"),
        (["--for", "2"], "with its unit"),
        (["--monitor", "help"], "say how long"),
        (["--for", "1h", "--until", "2999-01-01"], "one of --for and --until"),
        (["--until", "2001-01-01"], "in the past"),
        (["--until", "tomorrow"], "takes a time such as"),
        (["--end", 4], "no silence 4"),
        (["--end", 4, "--for", "1h"], "do one thing"),
    ],
)
def test_a_silence_that_would_hold_nothing_is_refused(desk, options, message):
    desk.configure(monitor_section(name="other", rules=[]))
    done = desk("silence", *options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not (desk.folder / "monitor.db").exists()


@pytest.mark.parametrize("database", ["${UNSET_DATABASE}", "sqlite:///${UNSET_NAME}.db"])
def test_a_silence_never_goes_to_a_guess_at_the_database(desk, database):
    desk.configure(top={"database": database})
    before = set(desk.folder.iterdir())
    done = desk("silence", "--for", "1h")
    assert done.status == 2
    assert "UNSET_" in done.err
    assert set(desk.folder.iterdir()) == before


@pytest.mark.parametrize(("options", "paged"), [([], set()), (["--monitor", "help"], {"later"})])
def test_only_a_silence_for_all_monitors_covers_one_added_later(desk, database_url, options, paged):
    desk.configure(top={"database": database_url})
    desk("silence", "--for", "1h", *options)
    desk.configure(monitor_section(desk.search.url, name="later"), top={"database": database_url})
    desk.record(bad, bad)
    assert {alert["labels"]["monitor"] for alert in desk.pager.alerts} == paged
    (silence,) = desk("silence", "--json").json["silences"]
    assert set(silence["match"]["monitor"]) == {"help", "later"} - paged
