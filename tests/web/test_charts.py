import re
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.rule import Bound, Verdict
from monitor.store.history import BEST_FIRST, RunLine
from monitor.web.charts import Chart, TimeAxis, ValueAxis
from monitor.web.columns import ChartColumns, RunValues
from monitor.web.figures import Unit, figure
from monitor.web.periods import TimeRange
from monitor.web.trends import Trend
from tests.support.watched import START

PASS, BREACH = BEST_FIRST.index(Verdict.PASS), BEST_FIRST.index(Verdict.BREACH)


def chart(values, columns=150, late=(), thresholds=None):
    """Of runs a minute apart, which breach under 0.5."""
    values = np.array(values, np.float64)
    period = TimeRange(START, START + timedelta(minutes=len(values)))
    times = START.timestamp() + 60 * np.arange(len(values))
    after_gap = np.isin(np.arange(len(values)), late)
    verdicts = np.where(np.isnan(values), np.nan, np.where(values < 0.5, BREACH, PASS))
    ids = 1 + np.arange(len(values))
    line = RunLine(ids, times, ids * 0, failed=np.isnan(values) * 20.0)
    found = RunValues(values, verdicts, thresholds and np.array(thresholds, np.float64))
    points = ChartColumns(period, columns, line, after_gap).points(found)
    return Chart.of(Trend("m", "M", Unit.SCORE, points, found, rule="r"), period)


@given(st.lists(st.none() | st.floats(0, 1), min_size=1, max_size=200), st.integers(1, 40))
def test_thinning_keeps_each_columns_extremes_and_never_joins_over_a_hole(values, columns):
    points, at = chart(values, columns).trend.points, 0
    assert len(points) <= columns
    for point in points:
        own = values[at : at + point.runs]
        measured = [value for value in own if value is not None]
        assert (point.low, point.high) == (min(measured, default=None), max(measured, default=None))
        assert point.joined == (at > 0 and None not in values[at - 1 : at + point.runs])
        assert (point.verdict == "breach") == any(value < 0.5 for value in measured)
        assert point.verdict != "pass" or None not in own
        assert (point.unmeasured, point.run_id) == (own.count(None), at + point.runs)
        at += point.runs
    assert at == len(values)


def test_one_bad_run_in_a_month_is_drawn():
    drawn = chart([0.9] * 5000 + [0.2] + [0.9] * 3639)
    assert f"V{drawn.values.place(0.2)}" in drawn.line
    assert drawn.verdicts[-1].kind == "breach"
    assert drawn.verdicts[-1].width >= 0.5


def test_the_line_and_the_verdicts_stop_at_a_gap():
    drawn = chart([1, 1, None, 1, 1, 1, 1, 1, 1, 1], late=[6])
    strokes = [re.findall(r"[MH]([\d.]+)", "M" + part) for part in drawn.line.split("M")[1:]]
    assert [(float(xs[0]), float(xs[-1])) for xs in strokes] == [(0, 10), (30, 50), (60, 90)]
    assert [(band.start, band.width) for band in drawn.verdicts] == [(0, 20), (30, 20), (60, 30)]


def test_the_threshold_steps_when_it_was_edited_and_is_left_out_where_it_is_not_known():
    drawn = chart([1] * 10, thresholds=[None] * 2 + [0.9] * 3 + [0.5] * 5)
    high, low = drawn.values.place(0.9), drawn.values.place(0.5)
    assert drawn.threshold == f"M20.0 {high}H50.0V{low}H100"
    assert chart([1] * 10, thresholds=[None] * 10).threshold == ""


def test_a_reading_never_gives_a_value_to_runs_that_failed():
    mixed, failed = chart([0.944] + [None] * 25, 2).readings
    assert mixed.label == (
        "0.944 · at worst unknown\n"
        "13 runs from 2030-01-07 12:00:00 UTC, 12 not measured, 12 with failed queries"
    )
    assert failed.label.startswith("not measured\n13 runs")
    assert (mixed.run_id, mixed.zoom) == (None, "from=2030-01-07T11:53:59&to=2030-01-07T12:18:01")


def test_a_gap_inside_a_column_is_no_pass():
    assert [p.verdict for p in chart([1] * 8, 2, late=[2]).trend.points] == ["unknown", "pass"]


@given(st.lists(st.floats(0, 1) | st.floats(0, 1e6), max_size=3), st.sampled_from(Unit))
def test_an_axis_holds_every_value_with_a_few_ticks(values, unit):
    axis = ValueAxis.around(values, unit)
    assert all(0 <= axis.place(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks) <= 7


@given(st.timedeltas(timedelta(seconds=10), timedelta(days=30)))
def test_any_period_has_a_few_ticks(length):
    assert 1 <= len(TimeAxis(TimeRange(START - length, START)).ticks) <= 5


@pytest.mark.parametrize(
    ("value", "unit", "bound", "shown"),
    [
        (0.89996, Unit.SCORE, 0.9, "0.89996"),
        (0.9, Unit.SCORE, 0.9, "0.900"),
        (0.1002, Unit.SHARE, 0.1, "10.02%"),
        (0.3004, Unit.SECONDS, 0.3, "300.4 ms"),
    ],
)
def test_a_near_miss_does_not_read_as_its_threshold(value, unit, bound, shown):
    assert figure(value, unit, Bound(">=", bound)) == shown
