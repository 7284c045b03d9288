"""`no_regression` with no measure, on queries that nobody has judged."""

import pytest

from monitor.judgments.retired import without_retired
from monitor.model.measure import FINAL
from monitor.slo.language import parse_expectation
from tests.support.histories import (
    FAILED,
    Recorded,
    changed,
    collection,
    first,
    judged,
    spread,
    without,
)

GOOD = collection(100)[1]
QUERIES = judged(dict.fromkeys(GOOD, ()), lambda query: {"team": f"t{int(query[1:]) % 2}"})
FAULTS = {
    "documents lost": without(GOOD, spread(GOOD, 20)),
    "empty answers": changed(GOOD, first(3), lambda _: []),
    "all answers short": changed(GOOD, GOOD, lambda r: r[:8]),
    "some answers short": changed(GOOD, first(10), lambda r: r[:2]),
    "crossed answers": GOOD | {f"q{n}": GOOD[f"q{n + 1}"] for n in range(3)},
    "one document first": changed(GOOD, first(20), lambda r: ["spam", *r[:9]]),
    "another ranker": changed(GOOD, GOOD, lambda r: [*r[::2], *(f"{d}b" for d in r[1::2])][::-1]),
    "the order reversed": changed(GOOD, GOOD, lambda r: r[::-1]),
    "a mild reranker off": changed(GOOD, GOOD, lambda r: [*r[3::-1], *r[4:]]),
}


@pytest.mark.parametrize("text", ["no_regression", " No_Regression ", "no_regression()"])
def test_it_is_written_without_a_measure(text):
    assert str(parse_expectation(text)) == "no_regression"


def test_it_takes_no_threshold():
    with pytest.raises(ValueError, match="takes no threshold"):
        parse_expectation("no_regression >= 0.9")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_breaches_until_it_is_repaired_or_accepted_and_is_never_called_worse(fault):
    monitor = Recorded(QUERIES, "").learn(GOOD)
    status = monitor.run(FAULTS[fault])
    assert status.verdict == "breach"
    assert not any(word in status.reason for word in ("worse", "score", "best", "relevant"))
    assert monitor.verdicts(FAULTS[fault], 15) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}
    monitor.verdicts(FAULTS[fault], 2)
    monitor.accept()
    assert monitor.verdicts(FAULTS[fault], 20) == {"pass"}


def test_its_value_is_the_overlap_with_the_normal_answers():
    monitor = Recorded(QUERIES, "", by="team").learn(GOOD)
    assert monitor.run(GOOD).value == 1
    status = monitor.run(without(GOOD, {f"d{n}x2" for n in range(0, 100, 2)}))
    assert [tuple(group) for group in status.groups] == [
        ("t0", "breach", pytest.approx(0.9)),
        ("t1", "pass", 1),
    ]
    assert status.worst[0] == ("q0", 0.9)


def test_stock_that_turns_over_is_an_event():
    sold = spread(GOOD, 25)
    restocked = changed(GOOD, GOOD, lambda r: [f"n{doc}" if doc in sold else doc for doc in r])
    status = Recorded(QUERIES, "").learn(GOOD).run(restocked)
    assert (status.verdict, status.event.kind, status.event.score_change) == (
        "pass",
        "changed",
        None,
    )


def test_an_outage_is_unknown():
    assert Recorded(QUERIES, "").learn(GOOD).verdicts(dict.fromkeys(GOOD, FAILED)) == {"unknown"}


def test_neither_a_change_of_depth_nor_new_judgments_is_a_change_of_the_answers():
    monitor = Recorded(QUERIES, "")
    monitor.depths = {FINAL: 10}
    monitor.learn(GOOD)
    monitor.depths = {FINAL: 5}
    assert monitor.verdicts(changed(GOOD, GOOD, lambda r: r[:5]), 3) == {"pass"}
    monitor.judgments = collection(100)[0]
    monitor.depths = {FINAL: 10}
    assert monitor.verdicts(GOOD, 3) == {"pass"}
    assert monitor.verdicts(FAULTS["documents lost"]) == {"breach"}


@pytest.mark.parametrize("good_runs", [1, 2])
def test_documents_lost_right_after_the_first_run_are_not_learned_as_normal(good_runs):
    monitor = Recorded(QUERIES, "")
    monitor.verdicts(GOOD, good_runs)
    assert monitor.verdicts(without(GOOD, spread(GOOD, 10)), 12) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}


def test_results_that_come_and_go_from_the_first_run_on_are_noise():
    monitor, docs = Recorded(QUERIES, ""), sorted(spread(GOOD, 5))
    for missed in (docs[::2], docs[1::2]) * 6:
        assert monitor.run(without(GOOD, set(missed))).verdict != "breach"


def test_a_few_queries_that_lose_their_first_result_are_ordinary_editing():
    assert Recorded(QUERIES, "").learn(GOOD).verdicts(without(GOOD, {"d0x0", "d1x0"})) == {"pass"}


@pytest.mark.parametrize("good_runs", [1, 6])
def test_the_same_wrong_hits_for_every_query_breach_and_their_repair_does_not(good_runs):
    monitor = Recorded(QUERIES, "")
    monitor.verdicts(GOOD, good_runs)
    assert monitor.verdicts(dict.fromkeys(GOOD, tuple("abcdefghij")), 15) == {"breach"}
    assert monitor.verdicts(GOOD, 15) == {"pass"}


def test_repairing_a_filter_that_broke_unnoticed_passes_though_the_stock_has_moved_since():
    filtered, sold = spread(GOOD, 8), sorted(spread(GOOD, 100, start=3))
    monitor = Recorded(QUERIES, "").learn(without(GOOD, filtered))
    for day in range(4):
        assert monitor.verdicts(without(GOOD, set(sold[:day])), 12) == {"pass"}
    assert monitor.verdicts(without(GOOD, filtered | set(sold[:4])), 12) == {"pass"}


def test_a_change_that_was_accepted_may_be_rolled_back():
    monitor = Recorded(QUERIES, "").learn(GOOD)
    monitor.verdicts(FAULTS["another ranker"], 2)
    monitor.accept()
    assert monitor.verdicts(FAULTS["another ranker"], 20) == monitor.verdicts(GOOD, 3) == {"pass"}


def test_retiring_the_lost_documents_ends_the_breach():
    monitor, lost = Recorded(QUERIES, "").learn(GOOD), spread(GOOD, 10)
    assert monitor.verdicts(without(GOOD, lost), 3) == {"breach"}
    monitor.judgments = without_retired(QUERIES, lost)
    assert monitor.verdicts(without(GOOD, lost), 12) == {"pass"}
