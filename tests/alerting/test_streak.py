from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.alerting.streak import Streak, advance
from monitor.model.rule import Verdict

VERDICTS = {"B": Verdict.BREACH, "p": Verdict.PASS, "?": Verdict.UNKNOWN, "l": Verdict.LEARNING}


def streaks(runs, fire_after=2, clear_after=2, apart=timedelta(minutes=5)):
    streak, now = Streak(), datetime(2030, 1, 1, tzinfo=UTC)
    for run in runs:
        now += apart
        streak = advance(
            streak, VERDICTS[run], fire_after=fire_after, clear_after=clear_after, now=now
        )
        yield streak


def firing(runs, **options):
    return "".join("F" if streak.firing else "." for streak in streaks(runs, **options))


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ("pBpBB", "....F"),
        ("BBpp", ".FF."),
        ("B?lB", "...F"),
        ("BB????p?p", ".FFFFFFF."),
        ("BpBpBpBpBp", "....FFFFFF"),
        ("BppBppBppB", ".........."),
    ],
)
def test_alerts_count_decided_runs(runs, expected):
    assert firing(runs) == expected


def test_an_alert_that_returns_within_a_day_needs_three_times_the_passes():
    assert firing("BBppppppBBpppppp") == ".FF......FFFFFF."


def test_an_alert_that_returns_after_a_day_clears_as_usual():
    assert firing("BBppppppBBpp", apart=timedelta(hours=6)) == ".FF......FF."


def test_only_a_run_that_disagrees_with_the_alert_asks_for_a_recheck():
    assert [s.unsettled for s in streaks("pB?BBpp")] == [0, 1, 0, 0, 0, 1, 0]


@given(st.text("Bp?l", max_size=40), st.integers(1, 4), st.integers(1, 4))
def test_undecided_runs_change_nothing_and_enough_runs_in_a_row_always_decide(runs, fire, clear):
    def ends_firing(runs):
        return firing("?" + runs, fire_after=fire, clear_after=clear)[-1] == "F"

    assert ends_firing(runs) == ends_firing(runs.replace("?", "").replace("l", ""))
    assert ends_firing(runs + "B" * fire)
    assert not ends_firing(runs + "p" * 3 * clear)
