import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.slo.language import default_name, parse_expectation


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("P@3≥90%", "precision@3 >= 0.9"),
        ("mean(precision@3) > .5", "precision@3 > 0.5"),
        ("precision@3\u00a0>=\u00a057.1 %", "precision@3 >= 0.571"),
        ("MEDIAN ( nDCG ) >= 1", "median(ndcg) >= 1"),
        ("min(candidates.R@50) > 0", "min(candidates.recall@50) > 0"),
        ("p10(RR@10) >= 0.25", "p10(mrr@10) >= 0.25"),
        ("share(precision@5<50%) ≤ 0.1", "share(precision@5 < 0.5) <= 10%"),
        ("p99.9(latency) <= 0.3 s", "p99.9(latency) <= 300ms"),
        ("rerank.latency < 1500ms", "rerank.latency < 1.5s"),
        ("share(latency > 1s) <= 1%", "share(latency > 1s) <= 1%"),
        ("no_regression(NDCG@10)", "no_regression(ndcg@10)"),
    ],
)
def test_a_rule_has_one_written_form_which_reads_back(typed, written):
    expect = parse_expectation(typed)
    assert str(expect) == written
    assert parse_expectation(written) == expect


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("precison@3 >= 0.9", "did you mean precision@3?"),
        ("precision@3 >= 90", "did you mean 90%?"),
        ("share(precision@3 < 0.5) <= 10", "did you mean 10%?"),
        ("precision@3 >= 150%", "0% to 100%"),
        ("precision@3 >= 0,9", "did you mean 0.9?"),
        ("precision@3 >= -1", "a number from 0 to 1"),
        ("precision@3 >= nan", "a number from 0 to 1"),
        ("precision@3 >= 300ms", "a number from 0 to 1"),
        ("precision@3 => 0.9", "did you mean >=?"),
        ("precision@3 == 1", "compare with >="),
        ("precision@3 > 100%", "did you mean >= 100%?"),
        ("share(mrr < 0) <= 5%", "did you mean <= 0?"),
        ("precision@3", "as in precision@3 >= 0.9"),
        ("precision@3 0.9", "needs a comparison"),
        ("median(mrr) >=", "needs a comparison"),
        ("0.9 <= precision@3", "the measure comes first"),
        ("mrr >= 0.5 and map >= 0.5", "a rule for each"),
        ("mrr >= 0.5 by template", "{expect: ..., by: ...}"),
        ("avg(mrr) >= 0.5", "did you mean mean?"),
        ("no-regression(mrr)", "did you mean no_regression?"),
        ("stddev(mrr) >= 0.5", "the functions are"),
        ("p999(latency) <= 1s", "p99.9"),
        ("median(mrr >= 0.5", "brackets"),
        ("min(mrr >= 0.5)", "only a measure"),
        ("share(mrr) <= 10%", "needs a floor"),
        ("p95(latency) <= 300", "did you mean 300ms?"),
        ("p95(latency) <= 90%", "such as 300ms"),
        ("p95(latency@3) <= 1s", "no @k"),
        ("p95(latncy) <= 1s", "did you mean latency?"),
        ("no_regression(latency)", "for ranking measures"),
        ("no_regression(mrr) >= 0.9", "takes no threshold"),
        (" ", "empty"),
        ("(" * 301, "at most 300"),
    ],
    ids=lambda value: value[:35],
)
def test_a_wrong_rule_says_how_to_mend_it(typed, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        parse_expectation(typed)


WORDS = st.sampled_from(["P@3", "a.map", "latency", "1", "", "@", "²", "."])
NUMBERS = st.sampled_from(["0", ".5", "5%", "1e-3", "1s", "9" * 99, "9" * 99 + "s", "", "inf", "-"])
COMPARISONS = st.tuples(st.sampled_from([">=", "<", "=", "", " > = "]), NUMBERS).map("".join)


@settings(max_examples=300)
@given(
    st.sampled_from(["{}{}{}", "share({}{}){}", "p5({}){}", "({}){}"]),
    WORDS,
    COMPARISONS,
    COMPARISONS,
)
def test_any_text_is_read_faithfully_or_refused(shape, word, first, second):
    expect = None
    with suppress(ValueError):
        expect = parse_expectation(shape.format(word, first, second))
    assert expect is None or parse_expectation(str(expect)) == expect


def test_the_default_name_survives_retuning_and_reordering():
    loose, tight = (parse_expectation(f"share(P@5 < 0.5) <= {limit}%") for limit in (20, 10))
    name = default_name(loose, "template", {"tier": ("b", "a"), "ok": ("yes",)})
    assert name == "share(precision@5 < 0.5) by template where ok=yes, tier=a|b"
    assert name == default_name(tight, "template", {"ok": ("yes",), "tier": ("a", "b")})
    assert default_name(parse_expectation("P@3 >= 0.9"), None, {}) == "precision@3"
