from dataclasses import replace

import pytest

from monitor.diagnosis.diagnose import diagnose
from monitor.model.cause import Cause
from monitor.model.measure import OVERLAP, Measure
from monitor.slo.language import parse_expectation
from tests.support.histories import changed, first, snapshot, spread, without
from tests.support.hit_faults import (
    IDS,
    JUDGMENTS,
    copied,
    deleted,
    other_model,
    top_scores,
    with_text,
)

NDCG = Measure("ndcg", 10)


def after(answers, measure=NDCG, score=0.62):
    good = replace(snapshot(1, JUDGMENTS, with_text()), reported=top_scores(0.62))
    bad = replace(snapshot(2, JUDGMENTS, answers), reported=top_scores(score))
    return diagnose(good, bad, measure, expect=parse_expectation("no_regression"))


@pytest.mark.parametrize("measure", [NDCG, Measure(OVERLAP)])
@pytest.mark.parametrize(
    ("answers", "cause", "evidence"),
    [
        (with_text(copied(1, "-2")), Cause.DUPLICATES, "40 queries hold 200 duplicates (d0x0-2, "),
        (with_text(copied(30, "")), Cause.DUPLICATES, "duplicates (d0x0, "),
        (with_text(copied(10, "-old")), Cause.DUPLICATES, "(d0x0-old, "),
        (with_text(text=lambda _: "None"), Cause.TEXT_MISSING, 'In its place stands "None".'),
        (with_text(deleted()), Cause.SHORT_ANSWERS, "no others took their places"),
        (with_text(without(IDS, spread(IDS, 5))), Cause.DOCUMENTS_GONE, "gone"),
    ],
    ids=["new ids", "one id", "old versions", "stubs", "deleted", "lost"],
)
def test_a_fault_in_the_hits_is_named(measure, answers, cause, evidence):
    diagnosis = after(answers, measure)
    assert (diagnosis.cause, evidence in diagnosis.sentence) == (cause, True), diagnosis.sentence


@pytest.mark.parametrize("measure", [NDCG, Measure(OVERLAP)])
def test_other_results_are_put_down_to_the_model_only_if_their_scores_shifted(measure):
    diagnosis = after(with_text(other_model()), measure, score=0.49)
    assert diagnosis.cause is Cause.SCORES_SHIFTED
    assert "from 0.62 to 0.49" in diagnosis.sentence
    assert after(with_text(other_model()), measure).cause is not Cause.SCORES_SHIFTED


def test_a_cut_off_is_named_when_the_weakest_answers_went_empty():
    def emptied(queries):
        good = replace(snapshot(1, JUDGMENTS, IDS), reported=top_scores(0.62))
        bad = snapshot(2, JUDGMENTS, changed(IDS, queries, lambda _: []))
        ((measure, scores),) = top_scores(0.62).items()
        scores[[JUDGMENTS.positions[query] for query in queries]] = None
        return diagnose(good, replace(bad, reported={measure: scores}), NDCG)

    weakest, others = emptied(first(9)), emptied(first(40)[1::4])
    assert weakest.cause is others.cause is Cause.EMPTY_ANSWERS
    assert "No top score is under 0.553 any more, as after a raised cut-off" in weakest.sentence
    assert "cut-off" not in others.sentence


@pytest.mark.parametrize("good", [snapshot(1, JUDGMENTS, IDS), None])
def test_a_limit_on_duplicates_names_even_one(good):
    expect = parse_expectation("max(duplicates@5) <= 0")
    bad = snapshot(2, JUDGMENTS, changed(IDS, ["q3"], lambda docs: [docs[0], *docs[:9]]))
    diagnosis = diagnose(good, bad, expect.measure, expect=expect)
    assert diagnosis.cause is Cause.DUPLICATES
    assert "1 of 40 queries hold 1 duplicate (d3x0)" in diagnosis.sentence
