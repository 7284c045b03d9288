"""What the peers call our measures, and their results in our terms."""

from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

import pytrec_eval


class Names(NamedTuple):
    trec_eval: str
    ir_measures: str


# The two without a k make every side read each ranking to its end.
MEASURES = {
    "precision@3": Names("P_3", "P@3"),
    "recall@10": Names("recall_10", "R@10"),
    "ndcg@10": Names("ndcg_cut_10", "nDCG@10"),
    "hit_rate@10": Names("success_10", "Success@10"),
    "mrr": Names("recip_rank", "RR"),
    "map": Names("map", "AP"),
}


def trec_evaluator(grades: Mapping[str, Mapping[str, int]]) -> pytrec_eval.RelevanceEvaluator:
    return pytrec_eval.RelevanceEvaluator(grades, {name.trec_eval for name in MEASURES.values()})


def trec_means(by_query: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    return {
        ours: fmean(scores[names.trec_eval] for scores in by_query.values())
        for ours, names in MEASURES.items()
    }
