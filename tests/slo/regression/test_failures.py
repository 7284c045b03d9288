import pytest

from tests.support.histories import (
    FAILED,
    Recorded,
    backwards,
    changed,
    collection,
    first,
    spread,
    without,
)

JUDGMENTS, GOOD = collection(100)
BAD = without(GOOD, spread(GOOD, 10))


def failing(rankings, count):
    return changed(rankings, first(count), lambda _: FAILED)


@pytest.mark.parametrize("failed", [10, 60, 100])
def test_an_outage_is_unknown_and_is_not_learned_from(failed):
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    assert monitor.verdicts(failing(BAD, failed), 20) == {"unknown"}
    assert monitor.verdicts(BAD) == {"breach"}


@pytest.mark.parametrize("failed", [10, 100])
def test_an_outage_is_no_recovery(failed):
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(BAD, 2)
    assert monitor.verdicts(failing(GOOD, failed), 20) == {"unknown"}
    assert monitor.verdicts(BAD) == {"breach"}
    assert monitor.verdicts(GOOD) == {"pass"}


@pytest.mark.parametrize(
    "fault", [without(GOOD, spread(GOOD, 25)), changed(GOOD, first(12), backwards)]
)
def test_a_fault_that_a_long_outage_leaves_behind_is_caught(fault):
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(failing(GOOD, 100), 100)
    assert monitor.check(GOOD).verdict == "pass"
    assert monitor.verdicts(fault, 2) == {"breach"}


def test_an_outage_does_not_count_as_learning():
    monitor = Recorded(JUDGMENTS)
    result = monitor.run(failing(GOOD, 100))
    assert (result.value, result.reason) == (
        None,
        "Not compared with earlier runs: 100 of 100 queries failed.",
    )
    monitor.verdicts(failing(GOOD, 100), 12)
    assert monitor.verdicts(GOOD) == {"learning"}


def test_a_few_failed_queries_are_left_out_of_the_comparison():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    assert monitor.verdicts(failing(GOOD, 4), 12) == {"pass"}
    assert monitor.verdicts(failing(BAD, 4)) == {"breach"}


def test_an_incident_does_not_end_because_its_queries_start_to_fail():
    monitor, empty = Recorded(JUDGMENTS).learn(GOOD), changed(GOOD, first(3), lambda _: [])
    monitor.verdicts(empty, 2)
    assert monitor.verdicts(failing(GOOD, 3), 12) == {"unknown"}
    assert monitor.verdicts(empty) == {"breach"}


def test_accepting_during_an_outage_takes_the_last_answered_run():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(BAD, 2)
    monitor.verdicts(failing(GOOD, 100), 2)
    monitor.accept()
    assert monitor.verdicts(BAD, 3) == {"pass"}


@pytest.mark.parametrize(("max_failed", "verdict"), [(0.02, "unknown"), (0.2, "breach")])
@pytest.mark.parametrize("failed", [4, 15])
def test_max_failed_says_what_an_outage_is(failed, max_failed, verdict):
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.max_failed = max_failed
    assert monitor.verdicts(failing(BAD, failed), 3) == {verdict}
