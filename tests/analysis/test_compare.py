import orjson
import pytest
from scipy import stats

from monitor.analysis.compare import Finding, QueryDifference, compare
from monitor.model.errors import InputError
from monitor.model.measure import Measure
from monitor.scoring.answers import score_stage
from tests.support.scoring import FAILED, answered, judged, read_answers, read_judgments

MRR, NDCG, RECALL = Measure("mrr", 10), Measure("ndcg", 10), Measure("recall", 100)


def test_reranking_dl19_improves_ndcg_and_leaves_recall_unchanged(data):
    judgments = read_judgments(data / "trec-dl19/qrels.dl19-passage.txt", relevant_from=2)
    bm25, reranked = (
        read_answers(data / f"trec-dl19/runs/{name}.top100.txt")
        for name in ("bm25", "bm25-rankvicuna")
    )
    comparison = compare(judgments, bm25, reranked, [NDCG, RECALL])
    ndcg, recall = comparison.differences
    assert (ndcg.control, ndcg.treatment) == pytest.approx((0.5058, 0.6840), abs=5e-5)
    assert (ndcg.finding, recall.finding) == (Finding.BETTER, Finding.UNCHANGED)
    assert (recall.ties, recall.p_value, recall.interval, recall.lost) == (43, 1, (0, 0), ())
    after, before = (score_stage(judgments, run, [NDCG])[NDCG] for run in (reranked, bm25))
    assert ndcg.interval == pytest.approx(
        tuple(stats.ttest_rel(after, before).confidence_interval())
    )
    assert not comparison.worse
    assert compare(judgments, reranked, bm25, [NDCG, RECALL]).worse


def test_wins_ties_losses_and_movers_cover_the_queries_that_both_sides_answered():
    control = answered("A", "A", "xA", "A", FAILED, "A", "A", "A")
    treatment = answered("xA", "", "A", "A", "A", FAILED, "A")
    comparison = compare(judged(*"AAAAAA", "", "A"), control, treatment, [MRR])
    assert (comparison.compared, comparison.skipped) == (4, 1)
    assert (comparison.control_failed, comparison.treatment_failed) == (1, 2)
    (mrr,) = comparison.differences
    assert (mrr.wins, mrr.ties, mrr.losses, mrr.difference) == (1, 1, 2, -0.25)
    assert [mover.query_id for mover in mrr.lost] == ["q2", "q1"]
    assert mrr.gained == (QueryDifference("q3", "text of q3", 0.5, 1, 0.5),)
    assert orjson.loads(orjson.dumps(comparison))["differences"][0]["finding"] == "unclear"


def test_a_borderline_loss_is_not_significant_among_several_measures():
    sides = judged(*"A" * 6), answered(*"A" * 6), answered(*["xA"] * 6)
    assert compare(*sides, [MRR, MRR]).worse
    several = compare(*sides, [MRR, NDCG])
    assert [(d.p_value, d.adjusted_p_value) for d in several.differences] == [(1 / 32, 1 / 16)] * 2
    assert not several.worse


def test_a_side_whose_ids_do_not_match_is_named():
    note, _ = compare(judged("A"), answered("A"), answered("a"), [Measure("mrr", 1)]).notes
    assert note.startswith("Treatment: The ids do not match")


def test_nothing_in_common_is_an_error_and_not_a_tie():
    with pytest.raises(InputError, match="the control failed 1 and the treatment 1"):
        compare(judged("A", "A"), answered("A", FAILED), answered(FAILED, "A"), [MRR])
