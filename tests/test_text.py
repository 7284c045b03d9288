from datetime import datetime, timedelta, timezone

import pytest

from monitor.text import counted, did_you_mean, format_time, listed, truncate


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((1, "query"), "1 query"),
        ((1200, "query"), "1,200 queries"),
        ((0, "day"), "0 days"),
        ((2, "breach", "breaches"), "2 breaches"),
    ],
)
def test_a_count_takes_the_right_plural(arguments, expected):
    assert counted(*arguments) == expected


def test_truncated_text_is_one_line_within_the_limit():
    assert truncate("a\nb", 5) == "a b"
    assert truncate("abcde", 5) == "abcde"
    assert truncate("abcdef", 5) == "ab..."


def test_a_list_counts_what_it_leaves_out():
    assert listed(["a", "b"], 2) == "a, b"
    assert listed(["a", "b", "c"], 2) == "a, b and 1 more"
    assert listed(["a"], total=1501) == "a and 1,500 more"


def test_a_hint_names_the_closest_name_or_the_choices():
    assert did_you_mean("TIMEOUTS", ["url", "timeout"]) == "did you mean `timeout`?"
    assert did_you_mean("zzz", ["url", "timeout"]) == "choose from timeout, url"
    assert did_you_mean("zzz", ["url"], "see the manual") == "see the manual"


def test_times_are_shown_in_utc():
    moment = datetime(2030, 1, 31, 23, 0, 5, tzinfo=timezone(timedelta(hours=1)))
    assert format_time(moment) == "2030-01-31 22:00:05 UTC"
    assert format_time(moment, seconds=False) == "2030-01-31 22:00 UTC"
