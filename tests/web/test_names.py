"""The plain names of measures and rules."""

import pytest

from monitor.model.rule import Rule
from monitor.slo.language import default_name, parse_expectation
from monitor.web.names import rule_name


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("share(results@10 < 1) <= 5%", "Searches with no results"),
        ("share(results@10 < 5) <= 5%", "Searches with fewer than 5 results in the top 10"),
        ("words@10 >= 100", "Words of text in the top 10"),
        ("duplicates@5 <= 0.1", "Duplicate results in the top 5"),
        ("share(latency > 2s) <= 1%", "Searches with time to answer above 2s"),
        ("p95(latency) <= 1s", "Time to answer (percentile 95)"),
        ("no_regression(ndcg@10)", "No drop in ranking quality in the top 10"),
        ("no_regression", "Answers stay as usual"),
        ("stays_fresh", "New documents keep arriving"),
    ],
)
def test_an_unnamed_rule_is_called_by_what_it_checks(expression, name):
    expect = parse_expectation(expression)
    assert rule_name(Rule(default_name(expect, None, {}), expect)) == name
