import pytest

from monitor.slo.feasibility import ceiling_problem, rule_ceiling, selection_problem
from monitor.slo.groups import select_groups
from tests.support.scoring import judged, read_judgments, rule

FIELDS = [{"t": "faq", "tags": ("a", "b")}, {"t": "sku", "tags": "b"}, {}, {"t": "old"}]
SET = judged("ABC", "A", "ABC", "", fields=FIELDS)


def _groups(text="mrr >= 0.5", **scope):
    return {name: at.tolist() for name, at in select_groups(rule(text, **scope), SET).items()}


def _suggested(problem):
    return problem.partition("A rule that would work: ")[2].split(" or ")


def test_a_query_joins_each_of_its_groups_or_none():
    assert _groups(by="tags") == {"(none)": [2], "a": [0], "b": [0, 1]}
    assert _groups(by="tags", where={"tags": ("b",)}) == {"b": [0, 1]}
    assert _groups(where={"tags": ("b",), "t": ("sku", "(none)")}) == {"": [1]}


def test_skipped_queries_count_only_for_latency():
    assert "old" not in _groups(by="t")
    assert _groups("p95(latency) <= 1s", by="t")["old"] == [3]


@pytest.mark.parametrize(
    ("scope", "message"),
    [
        ({"where": {"t": ("FAQ",)}}, "t has the values '(none)', 'faq', 'old', 'sku'"),
        ({"where": {"t": ("sku",), "tags": ("a",)}}, "selects no query"),
        ({"where": {"t": ("old",)}}, "has a relevant document"),
        ({"where": {"tag": ("a",)}}, "the fields are 't', 'tags'"),
        ({"by": "tmeplate"}, "the fields are 't', 'tags'"),
    ],
)
def test_a_rule_that_selects_nothing_is_told_what_there_is(scope, message):
    assert message in selection_problem(rule("mrr >= 0.5", **scope), SET)
    assert ceiling_problem(rule("mrr >= 0.5", **scope), SET) is None


def test_a_set_without_fields_is_one_group():
    by_template, plain = rule("mrr >= 0.5", by="template"), judged("A")
    assert selection_problem(by_template, plain) is None
    assert list(select_groups(by_template, plain)) == ["(none)"]


def test_precision_of_90_percent_is_refused_on_scifact_naming_the_ceiling(data):
    problem = ceiling_problem(rule("precision@3 >= 0.9"), read_judgments(data / "scifact"))
    assert "the ceiling is 0.369" in problem
    assert _suggested(problem) == ["capped_precision@3 >= 0.9", "precision@3 >= 0.33"]


@pytest.mark.parametrize(
    ("text", "by", "message"),
    [
        ("precision@3 >= 0.5", "t", "the ceiling is 0.333 for t 'sku'"),
        ("min(precision@3) >= 0.5", None, "the ceiling is 0.333"),
        ("recall@1 >= 0.9", "t", "(2 of 3 groups fall short)"),
        ("map@2 >= 0.9", None, "the ceiling is 0.778"),
        ("precision@3 >= 0.778", None, "the ceiling is 0.7778"),
        ("share(precision@3 < 0.5) <= 10%", None, "the least possible value is 33.3%"),
        ("share(precision@3 < 0.5) <= 10%", "t", "is 100% for t 'sku'"),
        ("share(precision@3 >= 0.5) >= 90%", None, "the ceiling is 66.7%"),
    ],
)
def test_every_rule_suggested_for_an_unreachable_one_is_reachable(text, by, message):
    problem = ceiling_problem(rule(text, by=by), SET)
    assert message in problem
    for suggestion in _suggested(problem):
        assert ceiling_problem(rule(suggestion, by=by), SET) is None


@pytest.mark.parametrize(
    ("text", "ceiling"),
    [
        ("precision@10 >= 0.2", pytest.approx(7 / 30)),
        ("median(precision@10) >= 0.3", 0.3),
        ("no_regression(ndcg@10)", 1),
        ("precision@3 <= 0.1", None),
        ("p95(latency) <= 1ms", None),
    ],
)
def test_a_reachable_rule_has_its_ceiling_and_no_problem(text, ceiling):
    assert ceiling_problem(rule(text), SET) is None
    assert rule_ceiling(rule(text), SET) == ceiling
