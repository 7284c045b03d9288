import random
from itertools import product
from math import nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.answer import Answer, Outcome
from monitor.model.rule import Verdict
from tests.support.scoring import FAILED, judged, result_of, rule

PASS, BREACH, UNKNOWN = Verdict.PASS, Verdict.BREACH, Verdict.UNKNOWN
TEN = "ABCDEFGHIJ"
TEMPLATES = [{"t": "a"}, {"t": "a"}, {"t": "b"}, {"t": "b"}]


def _with_hits(text, *hits, **settings):
    """The result when each query finds so many of its ten documents; None is a failure."""
    fields = TEMPLATES if "by" in settings else None
    rankings = [FAILED if count is None else TEN[:count] for count in hits]
    return result_of(rule(text, **settings), judged(*[TEN] * len(hits), fields=fields), *rankings)


def _with_latencies(text, latencies):
    rankings = [FAILED if np.isnan(seconds) else "A" for seconds in latencies]
    return result_of(rule(text), judged(*"A" * len(latencies)), *rankings, latencies=latencies)


@pytest.mark.parametrize(
    ("text", "value", "verdict"),
    [
        ("precision@5 >= 0.5", 0.45, BREACH),
        ("precision@5 <= 0.5", 0.45, PASS),
        ("median(precision@5) >= 0.4", 0.4, PASS),
        ("median(precision@5) > 0.4", 0.4, BREACH),
        ("min(precision@5) > 0", 0, BREACH),
        ("max(precision@5) >= 1", 1, PASS),
        ("p10(precision@5) >= 0.1", 0.12, PASS),
        ("share(precision@5 < 0.5) <= 10%", 0.75, BREACH),
        ("share(precision@5 < 0.4) <= 25%", 0.25, PASS),
    ],
)
def test_each_statistic(text, value, verdict):
    result = _with_hits(text, 5, 2, 0, 2)
    assert (result.value, result.verdict) == (pytest.approx(value), verdict)


def test_a_value_equal_to_the_threshold_meets_it_whatever_the_rounding():
    verdicts = [_with_hits(f"P@10 {sign} 0.7", 7, 7, 7).verdict for sign in (">=", "<=", ">", "<")]
    assert verdicts == [PASS, PASS, BREACH, BREACH]
    hits = [3] * 140 + [2] * 60
    for seed in range(10):
        random.Random(seed).shuffle(hits)
        result = _with_hits("precision@3 >= 0.9", *hits)
        assert (result.verdict, result.value) == (PASS, 0.9)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("precision@10 >= 0.6", PASS),
        ("precision@10 >= 0.7", UNKNOWN),
        ("precision@10 >= 0.85", UNKNOWN),
        ("precision@10 >= 0.86", BREACH),
        ("precision@10 <= 0.85", PASS),
        ("precision@10 <= 0.8", UNKNOWN),
        ("precision@10 <= 0.5", BREACH),
        ("min(precision@10) >= 0.5", UNKNOWN),
        ("min(precision@10) >= 0.9", BREACH),
        ("median(precision@10) >= 0.8", PASS),
        ("share(precision@10 < 0.5) <= 25%", PASS),
        ("share(precision@10 < 0.5) <= 10%", UNKNOWN),
        ("share(precision@10 < 0.9) <= 50%", BREACH),
    ],
)
def test_a_failed_query_is_tried_at_its_worst_and_its_best(text, verdict):
    assert _with_hits(text, 8, 8, 8, None).verdict is verdict


@given(
    st.sampled_from(["P@2", "median(P@2)", "min(P@2)", "p30(P@2)", "share(P@2 < 1)"]),
    st.sampled_from([">=", ">", "<=", "<"]),
    st.integers(1, 9),
    st.lists(st.integers(0, 2), min_size=1, max_size=6),
)
def test_a_verdict_is_given_just_when_no_answer_could_change_it(subject, sign, tenths, hits):
    text = f"{subject} {sign} 0.{tenths}"
    possible = {_with_hits(text, *hits, *lost).verdict for lost in product(range(3), repeat=2)}
    expected = possible.pop() if len(possible) == 1 else UNKNOWN
    assert _with_hits(text, *hits, None, None).verdict is expected


def test_the_best_case_of_a_failed_query_is_its_own_ceiling():
    result = result_of(rule("precision@3 >= 0.6"), judged("ABC", "A"), "AB", FAILED)
    assert (result.verdict, result.value) == (BREACH, pytest.approx(2 / 3))
    assert "1 of 2 queries failed; with them the value would be from 0.3333 to 0.5" in result.reason


@pytest.mark.parametrize(
    "text",
    ["mrr >= 0", "mrr <= 1", "share(mrr < 0.5) <= 100%", "no_regression(mrr)", "latency < 1s"],
)
def test_no_rule_passes_when_every_query_failed(text):
    result = _with_latencies(text, [nan, nan])
    assert (result.verdict, result.value) == (UNKNOWN, None)


def test_a_few_steady_failures_leave_a_rule_with_room_passing():
    assert _with_hits("precision@3 >= 0.9", *[3] * 96, *[None] * 4).verdict is PASS


@pytest.mark.parametrize(
    ("text", "failures", "verdict"),
    [
        ("p95(latency) <= 300ms", 5, PASS),
        ("p95(latency) <= 300ms", 6, UNKNOWN),
        ("p95(latency) <= 50ms", 6, BREACH),
        ("latency <= 300ms", 1, UNKNOWN),
        ("max(latency) <= 300ms", 0, PASS),
        ("share(latency > 300ms) <= 5%", 5, PASS),
        ("share(latency > 300ms) <= 5%", 6, UNKNOWN),
    ],
)
def test_a_failed_request_might_have_taken_any_time(text, failures, verdict):
    assert _with_latencies(text, [0.1] * (101 - failures) + [nan] * failures).verdict is verdict


@given(st.lists(st.floats(0.001, 9), min_size=1, max_size=30), st.integers(1, 99))
def test_percentiles_are_numpys(latencies, percent):
    value = _with_latencies(f"p{percent}(latency) <= 10s", [nan, *latencies]).value
    assert value == pytest.approx(np.percentile(latencies, percent))


def test_a_quick_partial_answer_does_not_meet_a_latency_rule():
    partial = Answer(("A",), Outcome.PARTIAL, "timed out")
    result = result_of(rule("latency <= 1s"), judged("A"), partial, latencies=[0.1])
    assert result.verdict is UNKNOWN


def test_latency_is_unknown_for_a_run_that_was_not_timed():
    assert _with_hits("p95(latency) <= 1s", 3, 3).verdict is UNKNOWN


def test_the_slowest_queries_are_the_worst():
    worst = _with_latencies("max(latency) <= 1s", [0.1, 3, 2]).worst
    assert worst[:2] == (("q2", 3), ("q3", 2))


def test_one_bad_group_breaches_and_supplies_the_value_and_the_worst_queries():
    result = _with_hits("precision@10 >= 0.6", 10, 5, 6, 4, by="t")
    assert result.groups == (("a", PASS, 0.75), ("b", BREACH, 0.5))
    assert (result.verdict, result.value, result.reason) == (BREACH, 0.5, "Breached for t 'b'.")
    assert result.worst == (("q4", 0.4), ("q3", 0.6))


def test_the_worst_group_of_an_upper_limit_is_the_highest():
    assert _with_hits("share(precision@10 < 0.5) <= 50%", 9, 9, 9, 1, by="t").value == 0.5


def test_a_group_that_failed_is_unknown_but_hides_no_breach():
    result = _with_hits("precision@10 >= 0.6", 9, 9, None, None, by="t")
    assert (result.verdict, result.groups[1]) == (UNKNOWN, ("b", UNKNOWN, None))
    assert result.reason == "Every query for t 'b' failed."
    result = _with_hits("precision@10 >= 0.5", 4, 4, 1, None, by="t")
    assert (result.verdict, result.value) == (BREACH, 0.4)


def test_a_group_with_nothing_relevant_does_not_hold_up_the_verdict():
    judgments = judged("A", "A", "", "", fields=TEMPLATES)
    result = result_of(rule("mrr >= 1", by="t"), judgments, "A", "A", "A", FAILED)
    assert (result.verdict, result.groups) == (PASS, (("a", PASS, 1),))


def test_where_ignores_the_failures_and_scores_of_other_queries():
    judgments = judged(*"AAAA", fields=TEMPLATES)
    result = result_of(rule("mrr >= 1", where={"t": ("a",)}), judgments, "A", "A", "x", FAILED)
    assert (result.verdict, result.groups) == (PASS, ())


def test_a_query_at_its_ceiling_is_not_among_the_worst():
    result = result_of(rule("precision@3 >= 0.6"), judged("A", "ABC"), "A", "AB")
    assert [query for query, _ in result.worst] == ["q2"]


def test_an_unreachable_rule_is_unknown_and_says_why():
    result = result_of(rule("precision@3 >= 0.9"), judged("A"), "A")
    assert (result.verdict, result.unreachable) == (UNKNOWN, True)
    assert result.value == result.ceiling == pytest.approx(1 / 3)
    assert "the ceiling is 0.333" in result.reason
