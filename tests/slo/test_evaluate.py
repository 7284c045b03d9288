import numpy as np
import pytest

from monitor.cycle.baselines import history_after
from monitor.model.answer import Answer, Outcome
from monitor.model.measure import FINAL, Measure
from monitor.model.regression import RegressionState
from monitor.model.rule import Verdict
from monitor.model.run import History, Run
from monitor.slo.evaluate import evaluate
from monitor.slo.regression import check_regression
from tests.support.scoring import FAILED, answered, judged, rule

P1 = Measure("precision", 1)


def _evaluate(judgments, *rankings, measure=P1):
    return evaluate(Run(judgments, {FINAL: answered(*rankings)}), History(), [], [measure])


def test_a_failure_has_no_score_and_an_empty_answer_scores_zero():
    found = _evaluate(judged("A", "A", "A", ""), "A", FAILED, "", "A")
    assert found.means == {P1: 0.5}
    assert found.counts._asdict() == {"scored": 2, "failed": 1, "skipped": 1}
    assert found.failures == {"q2": "HTTP 500"}


def test_a_partial_answer_is_a_failure_and_not_a_bad_ranking():
    found = _evaluate(judged("A", "A"), "A", Answer(("x",), Outcome.PARTIAL, "1 shard failed"))
    assert (found.means, found.failures) == ({P1: 1}, {"q2": "1 shard failed"})


def test_a_run_of_failures_has_no_mean_and_counts_each_query_once():
    found = _evaluate(judged("A", ""), FAILED, FAILED)
    assert (found.means, found.counts, found.notes) == ({}, (0, 2, 0), ())


def test_a_failure_at_any_stage_counts_but_only_its_own_measures_lose_the_score():
    early = rule("candidates.recall@1 >= 0.5")
    answers = {"candidates": answered("A", FAILED, "A"), FINAL: answered("A", "x", FAILED)}
    found = evaluate(Run(judged(*"AAA"), answers), History(), [early], [P1])
    assert found.counts == (1, 2, 0)
    assert found.failures == {"q2": "stage candidates: HTTP 500", "q3": "HTTP 500"}
    assert found.means == {P1: 0.5, early.expect.measure: 1}
    assert found.rules[0][1].verdict is Verdict.PASS


def test_ids_that_never_match_are_noted_with_samples_of_both():
    found = _evaluate(judged({"kb-1": 1}, {"kb-2": 1}), [], ["KB_2", "KB_7"])
    assert found.means == {P1: 0}
    (note,) = found.notes
    assert all(part in note for part in ("ids do not match", "'KB_2', 'KB_7'", "'kb-2'"))


@pytest.mark.parametrize(
    ("rankings", "expected"),
    [
        (("Axy", "xyz", FAILED), "Every answer stops at 3 hits, short of the k in recall@5"),
        (("Axy", "xyz", ""), "Every answer that is not empty stops at 3 hits"),
        (("", "", ""), "Every answer is empty"),
    ],
)
def test_answers_that_all_stop_short_are_noted(rankings, expected):
    (note,) = _evaluate(judged(*"AAA"), *rankings, measure=Measure("recall", 5)).notes
    assert expected in note


@pytest.mark.parametrize("rankings", [("Ax", "xyz"), ("Awxyz", "vwxyz"), ("x", "wxyzA")])
def test_ordinary_answers_get_no_note(rankings):
    assert _evaluate(judged(*"AA"), *rankings, measure=Measure("recall", 5)).notes == ()


@pytest.mark.parametrize("answer", ["A", FAILED])
def test_a_regression_rules_result_is_passed_on_whole(answer):
    watch, judgments, answers = rule("no_regression(P@1)"), judged("A"), {FINAL: answered(answer)}
    found = evaluate(Run(judgments, answers), History(), [watch], [])
    expected = check_regression(watch, found.run, (), None, 0.05)
    assert (found.statuses[watch.key], found.rule_states[watch.key]) == expected


def test_a_rule_that_selects_nothing_is_unknown_and_keeps_its_state():
    watch, state = (
        rule("no_regression(P@1)", where={"t": ("gone",)}),
        RegressionState(window=(7,)),
    )
    history, judgments = History(rule_states={watch.key: state}), judged("A", fields=[{"t": "a"}])
    found = evaluate(Run(judgments, {FINAL: answered("A")}), history, [watch])
    result = found.statuses[watch.key]
    assert (result.verdict, found.rule_states[watch.key]) == (Verdict.UNKNOWN, state)
    assert "selects no query" in result.reason


@pytest.mark.parametrize("expect", ["P@1 >= 0.9", "min(P@1) >= 1", "p95(latency) < 1s"])
def test_a_threshold_does_not_pass_because_its_worst_query_left(expect):
    watch, whole, smaller = rule(expect), judged("A", "A"), judged("A")
    answers = {FINAL: answered("A", "B")}
    breached = Run(whole, answers, {FINAL: np.array([0.1, 5.0])}, run_id=1)
    history = history_after(evaluate(breached, History(), [watch]), History())
    without = Run(smaller, {FINAL: answered("A")}, {FINAL: np.array([0.1])}, run_id=2)
    assert evaluate(without, History(), [watch]).verdict is Verdict.PASS
    status = evaluate(without, history, [watch]).statuses[watch.key]
    assert status.verdict is Verdict.UNKNOWN
    assert "no longer measures 1 query" in status.reason


@pytest.mark.parametrize(
    ("by_before", "expected"), [("team", ["unknown", "pass"]), (None, ["unknown", "unknown"])]
)
def test_a_group_does_not_pass_because_its_worst_query_left(by_before, expected):
    fields = [{"team": team} for team in "aba"]
    before, watch = rule("P@1 >= 0.9", by=by_before), rule("P@1 >= 0.9", by="team")
    breached = Run(judged(*"AAA", fields=fields), {FINAL: answered(*"AAB")}, run_id=1)
    result = evaluate(breached, History(), [before])
    history = History((breached,), {watch.key: result.rule_states[before.key]})
    without = Run(judged(*"AA", fields=fields[:2]), {FINAL: answered(*"AA")}, run_id=2)
    status = evaluate(without, history, [watch]).statuses[watch.key]
    assert [group.verdict for group in status.groups] == expected
