import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.model.answer import Answer, Outcome
from monitor.model.measure import FINAL, Measure
from monitor.model.run import Run
from monitor.scoring.answers import ceilings, score_answers, score_measures, score_run
from monitor.scoring.measures import KINDS
from monitor.scoring.statistics import distribution
from tests.support.scoring import FAILED, answered, judged, read_judgments, result_of, rule

P1 = Measure("precision", 1)
LETTERS = st.sampled_from("ABCDEFGH")
GRADES = st.dictionaries(LETTERS, st.integers(-1, 3))
DEPTHS = st.none() | st.integers(1, 9)


def _score(judgments, measure, *rankings):
    return score_answers(judgments, {FINAL: answered(*rankings)}, [measure])[measure]


def test_failed_partial_skipped_and_unasked_queries_have_no_score():
    judgments = judged("A", "A", "A", "A", {"A": 0}, "A")
    scores = _score(judgments, P1, "A", "", FAILED, Answer(("A",), Outcome.PARTIAL), "A")
    np.testing.assert_equal(scores, [1, 0, np.nan, np.nan, np.nan, np.nan])


def test_each_measure_reads_its_own_stage():
    early, gone = Measure("recall", 2, "candidates"), Measure("recall", 2, "gone")
    answers = {"candidates": answered("xA", "xA"), FINAL: answered("A", FAILED)}
    scores = score_answers(judged("A", "A"), answers, [P1, early, gone])
    np.testing.assert_equal(scores, {P1: [1, np.nan], early: [1, 1], gone: [np.nan, np.nan]})


@given(GRADES, st.lists(LETTERS), DEPTHS, st.sampled_from([None, 2]))
def test_no_ranking_beats_the_ceiling_and_one_reaches_it(grades, ranking, k, level):
    judgments = replace(judged(grades | {"Z": 2}), relevant_from=level)
    by_grade = sorted(judgments.grades["q1"], key=judgments.grades["q1"].get, reverse=True)
    for measure in (Measure(kind, k) for kind in KINDS):
        ceiling = ceilings(judgments, [measure])[measure][0]
        assert 0 <= _score(judgments, measure, ranking)[0] <= ceiling + 1e-12
        perfect = (by_grade, judgments.relevant("q1"))
        assert max(_score(judgments, measure, ids)[0] for ids in perfect) == pytest.approx(ceiling)


@given(GRADES, st.lists(LETTERS), DEPTHS)
def test_a_repeated_id_scores_as_an_unjudged_one_would(grades, ranking, k):
    judgments = judged(grades, "A")
    blanked = ["?" if doc in ranking[:rank] else doc for rank, doc in enumerate(ranking)]
    for measure in (Measure(kind, k) for kind in KINDS):
        repeated = _score(judgments, measure, ranking, ranking)
        np.testing.assert_equal(repeated, _score(judgments, measure, blanked, blanked))


@pytest.mark.parametrize(("name", "best"), [("nfcorpus", 0.9288), ("scifact", 0.3689)])
def test_known_ceilings_of_precision_at_3(data, name, best):
    (values,) = ceilings(read_judgments(data / name), [Measure("precision", 3)]).values()
    assert np.nanmean(values) == pytest.approx(best, abs=5e-5)


def test_cached_work_does_not_keep_judgments_alive():
    judgments = judged("A", "A", fields=[{"t": "x"}, {"t": "y"}])
    result_of(rule("precision@3 >= 0.9", by="t"), judgments, "A", FAILED)
    alive = weakref.ref(judgments)
    del judgments
    gc.collect()
    assert alive() is None


def test_a_distribution_leaves_out_missing_scores():
    spread = distribution(np.array([1, 0.4, np.nan, 0, 0.4]), floors=(0.5, 0.1 + 0.3))
    assert (spread.mean, spread.quantiles[0.5], spread.quantiles[0]) == (0.45, 0.4, 0)
    assert spread.under == {0.5: 0.75, 0.1 + 0.3: 0.25}
    assert distribution(np.array([np.nan])) is None


RANKINGS = st.lists(LETTERS, max_size=4).map("".join) | st.just(FAILED)


@given(st.lists(st.tuples(st.lists(RANKINGS, max_size=3), st.integers(1, 3)), max_size=6))
def test_a_runs_scores_do_not_depend_on_the_runs_scored_before_it(runs):
    judgments, earlier = judged("A", "BC", {"A": 0}), []
    for rankings, k in runs:
        measures = [P1, Measure("ndcg", k), Measure("results", 2)]
        run = Run(judgments, {FINAL: answered(*rankings)})
        scores = score_measures(run, measures)
        np.testing.assert_equal(scores, score_answers(judgments, run.answers, measures))
        scores[P1].fill(7)
        for answers in earlier:
            expected = score_answers(judgments, answers, [P1])[P1]
            np.testing.assert_equal(score_run(Run(judgments, answers), judgments, P1), expected)
        earlier.append(run.answers)
