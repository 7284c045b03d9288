import re

import pytest

from monitor.scoring.measures import parse_measure


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("P@3", "precision@3"),
        ("R@10", "recall@10"),
        ("RR", "mrr"),
        ("AP@100", "map@100"),
        (" nDCG @ 10 ", "ndcg@10"),
        ("BPREF", "bpref"),
        ("First-Pass.R@50", "First-Pass.recall@50"),
        ("bm25.f1", "bm25.f1"),
    ],
)
def test_each_spelling_gives_the_usual_name(typed, name):
    assert str(parse_measure(typed)) == name


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("precison@3", "did you mean precision@3?"),
        ("candidates.recal@50", "did you mean candidates.recall@50?"),
        ("ndcg_cut_10", "did you mean ndcg@10?"),
        ("P.5", "did you mean precision@5?"),
        ("precision_at_3", "did you mean precision@3?"),
        ("Success@5", "did you mean hit_rate@5?"),
        ("bleu", "the measures are precision, recall"),
        ("", "the measures are"),
        ("precision@0", "whole number from 1"),
        ("precision@k", "whole number from 1"),
        ("precision@2.5", "whole number from 1"),
        ("precision@" + "9" * 30, "whole number from 1"),
        ("latency", "p95(latency)"),
        ("x" * 100_000, "at most 200 characters"),
    ],
    ids=lambda value: value[:25],
)
def test_a_wrong_name_says_how_to_mend_it(typed, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        parse_measure(typed)
