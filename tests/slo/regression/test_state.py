import gc
import weakref

from hypothesis import given
from hypothesis import strategies as st

from monitor.model.run import History
from monitor.slo.evaluate import accepted_state
from monitor.slo.regression import RECENT_RUNS
from tests.support.histories import (
    FAILED,
    STATE_JSON,
    Recorded,
    backwards,
    changed,
    collection,
    first,
    judged,
    regression_rule,
    spread,
    without,
)

JUDGMENTS, GOOD = collection(40)
BAD = without(GOOD, spread(GOOD, 10))


def stored(*runs):
    monitor = Recorded(JUDGMENTS)
    for rankings in runs:
        monitor.store(rankings)
    return monitor


def test_a_rule_with_no_state_learns_from_the_stored_runs():
    monitor = stored(*[GOOD] * 9)
    assert (monitor.check(GOOD).verdict, monitor.check(BAD).verdict) == ("pass", "breach")
    assert stored().check(GOOD).verdict == "learning"


def test_a_rule_added_just_after_a_fault_sees_it():
    assert stored(*[GOOD] * 20, BAD, BAD).verdicts(BAD, 15) == {"breach"}


def test_a_rule_that_was_away_catches_up():
    for away in (3, 3 * RECENT_RUNS):
        monitor = Recorded(JUDGMENTS).learn(GOOD)
        for _ in range(away):
            monitor.store(GOOD)
        assert (monitor.check(GOOD).verdict, monitor.check(BAD).verdict) == ("pass", "breach")


def test_a_state_whose_runs_are_gone_starts_again():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(BAD, 2)
    monitor.runs.clear()
    assert monitor.check(BAD).verdict == "learning"


def test_accepting_with_no_history_changes_nothing():
    assert accepted_state(regression_rule(), History()).runs == set()


def test_the_state_stays_small_however_long_the_history():
    monitor, most = Recorded(JUDGMENTS), 0
    for run in range(600):
        monitor.run(changed(GOOD, [f"q{run % 40}"], backwards))
        most = max(most, len(monitor.state.runs))
    assert most <= 20
    assert len(STATE_JSON.dump_json(monitor.state)) < 1000


def test_groups_that_break_one_after_another_all_stay_breached_on_a_few_runs():
    judgments, good = collection(80, teams=8)
    monitor, rankings = Recorded(judgments, by="team").learn(good), good
    for team in range(8):
        rankings = changed(rankings, first(80)[team::8], backwards)
        result = monitor.run(rankings)
        assert sum(group.verdict == "breach" for group in result.groups) == team + 1
    assert len(monitor.state.runs) <= 12
    assert monitor.verdicts(good) == {"pass"}


def test_runs_that_leave_the_history_are_not_kept_alive():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    oldest = weakref.ref(monitor.runs.pop(0))
    gc.collect()
    assert oldest() is None


rankings = st.none() | st.lists(st.sampled_from("ABCDE"), max_size=4)
runs = st.fixed_dictionaries(dict.fromkeys("pqr", rankings))


@given(runs, st.lists(runs | st.just("accept"), max_size=12), st.sampled_from([None, "half"]))
def test_any_history_gets_a_verdict_and_a_state_of_stored_runs(usual, events, by):
    judgments = judged({"p": "A", "q": "BC", "r": {"D": 0}}, lambda q: {"half": str(q == "p")})
    monitor = Recorded(judgments, by=by).learn(usual)
    for event in events:
        if event == "accept":
            monitor.accept()
            continue
        result = monitor.run(event)
        assert result.reason
        assert set(monitor.state.runs) <= {run.run_id for run in monitor.runs}
        if event["p"] is event["q"] is FAILED:
            assert result.verdict == "unknown"


@given(runs)
def test_a_retriever_that_never_changes_never_breaches(usual):
    monitor = Recorded(judged({"p": "A", "q": "BC", "r": "E"}))
    assert "breach" not in monitor.verdicts(usual, 18)
