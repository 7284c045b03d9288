from datetime import UTC, datetime, timedelta

import pytest

from monitor.model.rule import Budget, Objective, Span, Verdict
from monitor.slo.budget import budget, time_by_verdict

PASS, BREACH, UNKNOWN = Verdict.PASS, Verdict.BREACH, Verdict.UNKNOWN
START, HOUR = datetime(2026, 1, 1, tzinfo=UTC), timedelta(hours=1)
MONTH = Objective(0.99, timedelta(days=30))  # 720 hours, of which 7.2 may be bad.


def _after(*hours_and_verdicts):
    """The budget after these stretches; None is a gap with no span."""
    spans, now = [], START
    for hours, verdict in hours_and_verdicts:
        if verdict:
            spans.append(Span(now, now + hours * HOUR, verdict))
        now += hours * HOUR
    return budget(spans, MONTH, now)


@pytest.mark.parametrize("verdict", [UNKNOWN, Verdict.LEARNING, None])
def test_unmeasured_time_is_neither_good_nor_bad_and_shows_in_coverage(verdict):
    found = _after((3.6, BREACH), (360, verdict), (356.4, PASS))
    assert (found.compliance, found.left, found.coverage) == pytest.approx((0.99, 0.5, 0.5))
    assert _after((10, verdict)) == Budget(None, None, 0, None, at_risk=False)


def test_a_clean_window_is_untouched():
    assert _after((9, BREACH), (720, PASS)) == Budget(1, 1, 1, 0, at_risk=False)


def test_a_burn_rate_of_one_spends_the_budget_in_one_window():
    found = _after(*[(23.76, PASS), (0.24, BREACH)] * 30)
    assert (found.burn_rate, found.left) == pytest.approx((1, 0), abs=1e-6)


@pytest.mark.parametrize("age", [0, 0.1, 5, 100, 800])
@pytest.mark.parametrize("run", [5 / 60, 1])
def test_one_bad_run_is_no_risk(age, run):
    found = _after((age, PASS), (run, BREACH))
    assert not found.at_risk
    assert found.left == pytest.approx(1 - run / 7.2)


@pytest.mark.parametrize(("age", "hours"), [(0, 4), (400, 2)])
def test_a_lasting_breach_warns_before_the_budget_is_gone(age, hours):
    found = _after((age, PASS), (hours, BREACH))
    assert found.at_risk
    assert found.left > 0


def test_the_warning_clears_after_a_day_of_passing_but_not_of_silence():
    incident = (400, PASS), (3, BREACH)
    assert _after(*incident, (23, PASS)).at_risk
    assert not _after(*incident, (25, PASS)).at_risk
    assert _after(*incident, (100, UNKNOWN)).at_risk


def test_a_spent_budget_is_at_risk_until_the_breach_leaves_the_window():
    overspent = _after((10.8, BREACH), (700, PASS))
    assert (overspent.left, overspent.at_risk) == (pytest.approx(-0.5), True)
    assert not _after((10.8, BREACH), (715, PASS)).at_risk


@pytest.mark.parametrize(("daily", "at_risk"), [(0.2, False), (0.36, True)])
def test_a_steady_burn_warns_without_flapping_only_if_it_is_too_fast(daily, at_risk):
    for days in range(8, 40):
        for hours in (0, 12, 23):
            past = [(24 - daily, PASS), (daily, BREACH)] * days
            assert _after(*past, (hours, PASS)).at_risk is at_risk


def test_a_slow_burn_threatens_a_nearly_spent_budget_unless_relief_is_near():
    trickle = [(23.9, PASS), (0.1, BREACH)] * 3
    assert _after((6.5, BREACH), (100, PASS), *trickle).at_risk
    assert not _after((6.5, BREACH), (630, PASS), *trickle).at_risk


def test_time_is_cut_to_the_period_and_overlaps_count_once():
    spans = [
        Span(START + a * HOUR, START + b * HOUR, v) for a, b, v in [(2, 9, BREACH), (-5, 3, PASS)]
    ]
    seconds = time_by_verdict(spans, START, START + 4 * HOUR)
    assert seconds == {PASS: 3 * 3600, BREACH: 3600, UNKNOWN: 0, Verdict.LEARNING: 0}
