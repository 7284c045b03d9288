from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.schedule import Cron, Every, Window

NEW_YORK = ZoneInfo("America/New_York")


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("cron", "moment", "expected"),
    [
        (Cron("0 9 * * 1-5"), "2030-01-04 09:00", "2030-01-07 09:00"),  # Friday, then Monday
        (Cron("0 9 * * 7"), "2030-01-04 09:00", "2030-01-06 09:00"),
        (Cron("0 0 15 * 1"), "2030-01-14 00:00", "2030-01-15 00:00"),  # either day will do
        (Cron("30 1 * * *", NEW_YORK), "2030-11-03 05:30", "2030-11-04 06:30"),  # 01:30 is twice
        (Cron("30 1 * * *", NEW_YORK), "2030-11-03 06:10", "2030-11-04 06:30"),
    ],
)
def test_cron_is_classic_cron(cron, moment, expected):
    assert cron.after(at(moment)) == at(expected)


@given(
    st.sampled_from(
        [
            Every(timedelta(minutes=7)),
            Cron("*/15 * * * 1-5"),
            Cron("*/20 * * * *", NEW_YORK),
            Cron("30 1,2 * * *", NEW_YORK),
        ]
    ),
    st.sampled_from([at("2030-03-10 05:00"), at("2030-11-03 04:00")]),  # the clocks change
    st.timedeltas(timedelta(0), timedelta(hours=5)),
)
def test_every_moment_lies_between_two_neighbouring_slots(schedule, start, offset):
    moment = start + offset
    slot = schedule.latest(moment)
    assert slot <= moment < schedule.after(moment) == schedule.after(slot)
    assert schedule.latest(slot) == slot


def test_a_recurring_window_runs_past_midnight():
    window = Window(Cron("0 23 * * 6"), timedelta(hours=2))
    moments = ["2030-01-05 22:59", "2030-01-05 23:00", "2030-01-06 00:59", "2030-01-06 01:00"]
    assert [window.is_open(at(moment)) for moment in moments] == [False, True, True, False]
