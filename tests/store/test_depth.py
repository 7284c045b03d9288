"""Runs stored at one depth, read after the config's depth was raised."""

import pytest

from tests.support.commands import command
from tests.support.watched import good, monitor_section, run_search, write_config


def late(query_id):
    """Two of the three relevant documents come after the tenth hit."""
    first, *others = good(query_id)
    return [first, *(f"stray-{n}" for n in range(12)), *others]


@pytest.fixture
def config(tmp_path):
    """Four runs at depth 10, then one at 20, of a retriever that never changed."""
    with run_search() as search:
        search.ranker = late
        deep = ["recall@20 >= 0.9", "no_regression(recall@20)"]
        for depth, rules, runs in ((10, ["recall@10 >= 0.3"], 4), (20, deep, 1)):
            path = write_config(tmp_path, monitor_section(search.url, depth=depth, rules=rules))
            for _ in range(runs):
                assert command("check", path, "--record").status in (0, 3)
    return path


def test_a_backtest_invents_no_alert(config):
    (result,) = command("backtest", config, "--rule", "recall@20 >= 0.9", "--json").json["rules"]
    assert (result["verdicts"]["unknown"], result["verdicts"]["pass"]) == (4, 1)
    assert result["alerts"] == []


def test_a_regression_rule_does_not_learn_from_shallower_runs(config):
    rule = "no_regression(recall@20)"
    (result,) = command("backtest", config, "--rule", rule, "--json").json["rules"]
    assert (result["verdicts"]["unknown"], result["verdicts"]["learning"]) == (4, 1)


def test_a_backtest_judges_the_same_answers_again_when_the_depth_rises(tmp_path):
    with run_search() as search:
        for depth in (10, 20):
            path = write_config(tmp_path, monitor_section(search.url, depth=depth))
            command("check", path, "--record")
    (result,) = command("backtest", path, "--rule", "recall@20 >= 0.9", "--json").json["rules"]
    assert (result["verdicts"]["unknown"], result["verdicts"]["pass"]) == (1, 1)


def test_a_shallow_run_is_not_explained_by_a_deeper_measure(config):
    assert "looks deeper" in command("explain", config, "--run", 4, "-m", "recall@20").err


def test_a_comparison_invents_no_gain(config):
    refused = command("compare", config, 1, 5, "-m", "recall@20")
    assert "recall@20 looks deeper than the 10 results that run 1 holds" in refused.err
    measures = command("compare", config, 1, 5, "--json").json["differences"]
    assert {measure["finding"] for measure in measures} == {"unchanged"}
