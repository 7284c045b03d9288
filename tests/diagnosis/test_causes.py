import pytest

from monitor.diagnosis.advice import advise
from monitor.diagnosis.diagnose import diagnose
from monitor.judgments.load import load_judgments
from monitor.judgments.runs import read_run
from monitor.judgments.source import JudgmentSource
from monitor.model.cause import Cause
from monitor.model.diagnosis import Diagnosis, DocumentCount
from monitor.scoring.measures import parse_measure
from tests.support.histories import (
    FAILED,
    backwards,
    changed,
    collection,
    first,
    judged,
    snapshot,
    spread,
    without,
)

JUDGMENTS, GOOD = collection(30)
NDCG, PRECISION = parse_measure("ndcg@10"), parse_measure("precision@3")


def compare(before, after, judgments=JUDGMENTS, measure=NDCG):
    return diagnose(snapshot(1, judgments, before), snapshot(2, judgments, after), measure)


def alone(rankings, judgments=JUDGMENTS, measure=NDCG, **earlier):
    return diagnose(None, snapshot(2, judgments, rankings, **earlier), measure)


def some(change, count=10):
    return changed(GOOD, first(count), change)


@pytest.mark.parametrize(
    ("after", "cause", "evidence"),
    [
        (without(GOOD, spread(GOOD, 10)), Cause.DOCUMENTS_GONE, "30 documents are gone"),
        (without(GOOD, spread(GOOD, 2)), Cause.DOCUMENTS_GONE, "150 documents are gone"),
        (without(GOOD, {"d3x0"}), Cause.DOCUMENTS_GONE, "1 document is gone from every result"),
        (some(backwards), Cause.WORSE_ORDER, "10 of 30 queries"),
        (some(lambda _: [], 2), Cause.EMPTY_ANSWERS, "2 of 30 queries"),
        (some(lambda _: [], 30), Cause.EMPTY_ANSWERS, "30 of 30 queries"),
        (some(lambda r: r[:1], 30), Cause.SHORT_ANSWERS, "from 10 results on average to 1"),
        (some(lambda r: [f"{d}#0" for d in r]), Cause.IDS_CHANGED, "d0x0#0, d0x1#0 came back"),
        (some(lambda r: [d.upper() for d in r], 2), Cause.IDS_CHANGED, "in place of d0x0"),
        (some(lambda r: [f"n{d[::-1]}" for d in r], 30), Cause.IDS_CHANGED, "30 of 30"),
        (some(lambda _: GOOD["q29"]), Cause.CROSSED_ANSWERS, "10 of 30 queries"),
        (some(lambda r: [f"n{d[::-1]}" for d in r]), Cause.DIFFERENT_RESULTS, "10 of 30"),
        (some(lambda r: ["spam", *r[:9]]), Cause.ONE_DOCUMENT, "spam now comes first for 10"),
        (some(lambda r: [f"n{r[0]}"[::-1], *r[:9]]), Cause.UNJUDGED_ON_TOP, "10 of 30 queries"),
        (GOOD, Cause.NO_LOSS, "0 queries got worse"),
        (some(lambda _: FAILED), Cause.NO_LOSS, "0 queries got worse"),
    ],
)
def test_the_cause_is_named_with_its_evidence(after, cause, evidence):
    diagnosis = compare(GOOD, after)
    assert diagnosis.cause is cause
    assert evidence in diagnosis.sentence


def test_a_fault_is_named_even_where_the_measure_does_not_show_it():
    top = parse_measure("precision@1")
    lost = without(GOOD, {f"d{n}x1" for n in range(9)})
    assert compare(GOOD, lost, measure=top).cause is Cause.DOCUMENTS_GONE
    emptied = some(lambda _: [], 3)
    assert compare(some(backwards, 3), emptied, measure=top).cause is Cause.EMPTY_ANSWERS


def test_an_answer_emptied_by_losses_that_other_answers_share_is_a_loss_of_documents():
    before = GOOD | {"q0": ["d0x0", "d0x1", "d1x5"]}
    after = without(before, {"d1x5"}) | {"q0": []}
    assert compare(before, after).cause is Cause.DOCUMENTS_GONE
    assert compare(before, before | {"q0": []}).cause is Cause.EMPTY_ANSWERS


@pytest.mark.parametrize(
    ("better", "depth", "cause"),
    [
        ("bm25-rankvicuna", 100, Cause.WORSE_ORDER),
        ("bm25-rankvicuna", 10, Cause.DIFFERENT_RESULTS),
        ("splade-pp-ed", 10, Cause.DIFFERENT_RESULTS),
    ],
)
def test_a_real_fall_back_to_bm25_is_not_taken_for_lost_documents(data, better, depth, cause):
    folder = data / "trec-dl19"
    source = JudgmentSource(path=folder / "qrels.dl19-passage.txt", relevant_from=2)
    judgments = load_judgments([source], need_text=False).judgments
    runs = [
        read_run(folder / "runs" / f"{name}.top100.txt", judgments) for name in (better, "bm25")
    ]
    before, after = ({query: run[query][:depth] for query in judgments.query_ids} for run in runs)
    assert compare(before, after, judgments).cause is cause


def test_an_improvement_is_no_loss():
    diagnosis = compare(some(backwards), GOOD)
    assert (diagnosis.cause, diagnosis.worse, diagnosis.better) == (Cause.NO_LOSS, 0, 10)


def test_one_lost_document_behind_many_queries_is_named():
    judgments = judged({query: ["faq", ranking[0]] for query, ranking in GOOD.items()})
    diagnosis = compare(some(lambda r: ["faq", *r[:9]]), GOOD, judgments)
    assert diagnosis.cause is Cause.ONE_DOCUMENT
    assert diagnosis.gone == (DocumentCount("faq", 10),)


def test_a_document_that_another_query_still_returns_is_not_gone():
    before = changed(GOOD, ["q1"], lambda r: [*r[:5], "d0x0", *r[5:9]])
    diagnosis = compare(before, before | {"q0": without(GOOD, {"d0x0"})["q0"]})
    assert diagnosis.cause is not Cause.DOCUMENTS_GONE
    assert not diagnosis.gone


def test_new_unjudged_documents_are_listed_with_the_best_case():
    judgments = judged({"q": "ABC"})
    diagnosis = compare({"q": "ABC"}, {"q": ["N1", "N2", "A"]}, judgments, PRECISION)
    assert diagnosis.cause is Cause.UNJUDGED_ON_TOP
    assert (diagnosis.after, diagnosis.best_case) == (pytest.approx(1 / 3), 1)
    assert [doc.doc_id for doc in diagnosis.unjudged] == ["N1", "N2"]


def test_newcomers_that_are_judged_irrelevant_are_a_worse_order():
    judgments = judged({"q": {"A": 1, "B": 1, "X": 0}})
    assert compare({"q": "ABC"}, {"q": "XAB"}, judgments).cause is Cause.WORSE_ORDER


def test_alternating_replicas_make_an_unstable_query():
    judgments = judged({"q": "A", "steady": "C"})
    runs = [
        snapshot(run, judgments, {"q": "AB" if run % 2 else "BA", "steady": "C"})
        for run in range(1, 8)
    ]
    for last in (5, 6):
        diagnosis = diagnose(runs[last - 1], runs[last], NDCG, recent=runs)
        assert (diagnosis.cause, diagnosis.unstable) == (Cause.UNSTABLE_QUERIES, ("q",))


def test_a_move_from_an_added_judgment_is_put_down_to_the_judgments():
    before, after = judged({"q": "A"}), judged({"q": "AZ"})
    runs = snapshot(1, before, {"q": "AB"}), snapshot(2, after, {"q": "AB"})
    diagnosis = diagnose(*runs, parse_measure("recall@10"))
    assert diagnosis.cause is Cause.JUDGMENTS_CHANGED
    assert diagnosis.sentence == (
        "The judgments changed (1 grade added), which alone moves recall@10 by -0.5."
    )


def test_a_hard_new_query_is_put_down_to_the_judgments():
    before, after = judged({"q": "A"}), judged({"q": "A", "hard": "Z"})
    runs = snapshot(1, before, {"q": "AB"}), snapshot(2, after, {"q": "AB", "hard": "AB"})
    diagnosis = diagnose(*runs, NDCG)
    assert (diagnosis.cause, diagnosis.judgments.effect) == (Cause.JUDGMENTS_CHANGED, -0.5)


def test_a_small_edit_does_not_take_the_blame_for_a_fault():
    edited = judged(JUDGMENTS.grades | {"q0": {**JUDGMENTS.grades["q0"], "more": 1}})
    after = snapshot(2, edited, without(GOOD, spread(GOOD, 5)))
    diagnosis = diagnose(snapshot(1, JUDGMENTS, GOOD), after, NDCG)
    assert (diagnosis.cause, diagnosis.judgments.added) == (Cause.DOCUMENTS_GONE, 1)


DEEP = collection(30, depth=30)[1]


@pytest.mark.parametrize(
    ("candidates", "final", "cause", "stage"),
    [
        (DEEP, {q: r[10:20] for q, r in DEEP.items()}, Cause.RERANKER_BURIED, ""),
        (DEEP, without(GOOD, spread(GOOD, 5)), Cause.RERANKER_BURIED, ""),
        (DEEP, some(backwards), Cause.RERANKER_BURIED, ""),
        (
            without(DEEP, spread(GOOD, 5)),
            without(GOOD, spread(GOOD, 5)),
            Cause.DOCUMENTS_GONE,
            "candidates",
        ),
        (
            changed(DEEP, first(9), lambda r: r[10:]),
            GOOD | {q: DEEP[q][10:20] for q in first(9)},
            Cause.CANDIDATES_LOST,
            "candidates",
        ),
    ],
)
def test_the_failing_stage_is_named(candidates, final, cause, stage):
    before = snapshot(1, JUDGMENTS, GOOD, candidates=DEEP)
    diagnosis = diagnose(before, snapshot(2, JUDGMENTS, final, candidates=candidates), NDCG)
    assert (diagnosis.cause, diagnosis.stage.stage) == (cause, stage)


@pytest.mark.parametrize(
    ("rankings", "cause"),
    [
        (some(lambda _: []), Cause.EMPTY_ANSWERS),
        (some(lambda r: r[:1], 30), Cause.SHORT_ANSWERS),
        (some(lambda r: [f"{doc}#0" for doc in r], 30), Cause.IDS_CHANGED),
        (some(backwards), Cause.UNKNOWN),
        (without(GOOD, spread(GOOD, 5)), Cause.RELEVANT_MISSING),
        (some(lambda r: [r[0], r[1], r[3]], 30), Cause.NO_LOSS),
        (some(lambda _: FAILED, 30), Cause.UNKNOWN),
    ],
)
def test_a_run_with_nothing_to_compare_with_still_shows_a_cause(rankings, cause):
    assert alone(rankings).cause is cause


def test_it_says_so_when_it_cannot_tell():
    diagnosis = alone({"q": "BA"}, judged({"q": {"A": 1, "B": 0}}))
    assert diagnosis.cause is Cause.UNKNOWN
    assert diagnosis.sentence.startswith("The cause is not clear")


def test_one_run_shows_which_stage_lacks_the_relevant_documents():
    final = {query: ranking[1:2] + ranking[10:19] for query, ranking in DEEP.items()}
    assert alone(final, candidates=DEEP).cause is Cause.RERANKER_BURIED
    assert alone(final, candidates=final).cause is Cause.CANDIDATES_LOST


def play(*rankings, judgments=JUDGMENTS):
    """The last of some runs, against two good ones before them."""
    runs = [snapshot(n, judgments, one) for n, one in enumerate((GOOD, GOOD, *rankings), start=1)]
    return diagnose(runs[1], runs[-1], NDCG, recent=runs)


@pytest.mark.parametrize(
    ("fault", "evidence"),
    [(lambda _: [], "come back empty"), (lambda r: r[1::2], "lose 50% of their results")],
)
def test_a_fault_that_hits_other_queries_in_each_run_is_a_share_of_requests(fault, evidence):
    found = play(*(changed(GOOD, first(30)[start::5], fault) for start in range(3)))
    assert (found.cause, found.share_of_requests) == (Cause.SOME_REQUESTS, pytest.approx(0.2))
    assert f"About 20% of requests {evidence}" in found.sentence


def test_a_fault_that_stays_spreads_or_comes_and_goes_is_no_bad_pod():
    few, many = some(lambda _: [], 4), some(lambda _: [], 8)
    for runs in ([many, many], [few, many], [many, few], [many, GOOD, many]):
        assert play(*runs).cause is Cause.EMPTY_ANSWERS


def test_documents_that_other_queries_still_find_are_not_gone():
    before = {q: [*r[:8], f"d{(n + 1) % 30}x0", r[9]] for n, (q, r) in enumerate(GOOD.items())}
    after = {q: [*r[1:3], *r[5:], f"x{q}", f"y{q}", f"z{q}"] for q, r in before.items()}
    diagnosis = compare(before, after)
    assert (diagnosis.cause, diagnosis.gone) == (Cause.DOCUMENTS_MISSED, ())
    assert "Other queries still find 30 of them" in diagnosis.sentence


def test_a_few_searches_that_died_are_named():
    lost = {doc for query in first(3) for doc in JUDGMENTS.relevant(query)}
    diagnosis = play(without(GOOD, lost))
    assert diagnosis.cause is Cause.QUERIES_BROKEN
    assert '3 of 30 queries that worked have nothing relevant left at the top ("about q0"' in (
        diagnosis.sentence
    )


def test_one_empty_answer_among_searches_that_died_is_not_the_headline():
    after = without(GOOD, set(JUDGMENTS.relevant("q1"))) | {"q0": []}
    assert play(after).cause is Cause.QUERIES_BROKEN


def test_with_no_earlier_run_lost_documents_are_the_headline():
    sentence = alone(without(GOOD, spread(GOOD, 5))).sentence
    assert sentence.startswith("Relevant documents are missing")
    assert "unjudged" not in sentence


def test_every_lost_document_is_listed_and_a_relevant_one_can_be_retired():
    diagnosis = compare(GOOD, without(GOOD, spread(GOOD, 2)))
    assert len(diagnosis.gone) == diagnosis.gone_count == 150
    assert diagnosis.gone[0].query_ids == ("q0",)
    assert "`retired`" in advise(diagnosis).check
    assert "`retired`" not in advise(compare(GOOD, some(backwards))).check


@pytest.mark.parametrize("cause", sorted(set(Cause) - {Cause.NO_LOSS}))
def test_every_cause_has_something_to_check(cause):
    assert advise(Diagnosis(cause, "", "ndcg@10")).check


def test_many_documents_taken_from_few_answers_are_listed_and_not_called_gone():
    diagnosis = compare(GOOD, without(GOOD, {d for q in first(2) for d in GOOD[q][1:5]}))
    assert (diagnosis.cause, diagnosis.gone_count) == (Cause.DOCUMENTS_MISSED, 8)
