"""`stays_fresh`: an index that stops taking documents, or goes back to an older state."""

import random
from dataclasses import replace
from datetime import timedelta

import pytest

from monitor.slo.language import parse_expectation
from tests.support.histories import FAILED, Recorded, changed, collection, first, spread, without

JUDGMENTS, GOOD = collection(20)
RUNS_A_DAY = 12


def on_day(day):
    """Each night, a new document comes third for one query, and stays."""
    rankings = GOOD
    for night in range(day):
        new = f"new{night}"
        rankings = changed(rankings, [f"q{night % 20}"], lambda r, n=new: [*r[:2], n, *r[2:9]])
    return rankings


def lived(days):
    monitor = Recorded(JUDGMENTS)
    monitor.rule = replace(monitor.rule, expect=parse_expectation("stays_fresh"))
    for day in days:
        assert monitor.verdicts(on_day(day), RUNS_A_DAY) == {"pass"}
    return monitor


def test_a_still_corpus_passes_from_the_first_run_though_its_results_jitter():
    monitor, chance, deep = lived([0] * 8), random.Random(1), collection(20, depth=14)[1]
    for _ in range(150):
        jittered = {
            query: sorted(docs, key=lambda doc: docs.index(doc) + chance.gauss(0, 1))[:10]
            for query, docs in deep.items()
        }
        assert monitor.run(jittered).verdict == "pass"


def test_ties_that_swap_are_no_old_index():
    monitor, chance = lived([]), random.Random(1)
    for _ in range(200):
        swapped = [f"q{n}" for n in range(6) if chance.random() < 0.5]
        monitor.now += timedelta(hours=1)
        assert monitor.run(changed(GOOD, swapped, lambda r: [r[1], r[0], *r[2:]])).verdict == "pass"


def test_batches_that_stop_breach_after_five_times_the_usual_wait_until_one_comes():
    monitor = lived([*range(10), 9, 9, 9, 9])
    monitor.run(on_day(9))
    status = monitor.run(on_day(9))
    assert (status.verdict, status.cause) == ("breach", "frozen_index")
    assert status.reason.endswith("Until then, one came at least every 12m.")
    assert monitor.verdicts(dict.fromkeys(GOOD, FAILED)) == {"unknown"}
    assert monitor.verdicts(on_day(10), 3) == {"pass"}


def test_a_few_batches_are_no_habit_and_weekends_are_no_stop():
    lived([*range(4), *[3] * 10])
    lived([0, 1, 2, 3, 4, 4, 4, 5, 6, 7, 8, 9, 9, 9, 10])


def test_last_weeks_index_breaches_until_the_alias_is_put_right():
    monitor = lived(range(10))
    status = monitor.run(on_day(2))
    assert (status.verdict, status.cause) == ("breach", "stale_index")
    assert monitor.verdicts(on_day(2), 30) == {"breach"}
    assert monitor.verdicts(on_day(11), 3) == {"pass"}


def test_last_weeks_index_breaches_under_a_steady_ingest_too():
    monitor = lived([])
    for step in range(9 * 4):
        monitor.now += timedelta(hours=6)
        assert monitor.run(on_day(step)).verdict == "pass"
    assert monitor.run(on_day(2 * 4)).cause == "stale_index"


@pytest.mark.parametrize("day", [8, 7])
def test_a_rollback_of_a_change_or_two_passes(day):
    lived([*range(10), day])


def test_repairing_a_filter_that_broke_some_batches_ago_passes():
    monitor, hidden = lived([]), spread(GOOD, 4)
    for day in range(8):
        rankings = on_day(day) if day in range(3, 7) else without(on_day(day), hidden)
        assert monitor.verdicts(rankings, RUNS_A_DAY) == {"pass"}


@pytest.mark.parametrize("day", [2, 9])
def test_accepting_ends_either_breach(day):
    monitor = lived(range(10))
    assert "breach" in monitor.verdicts(on_day(day), 70)
    monitor.accept()
    assert monitor.verdicts(on_day(day), 70) == {"pass"}


def test_queries_that_are_added_bring_no_new_document():
    monitor = lived([*range(10), 9, 9, 9, 9])
    monitor.judgments, more = collection(25)
    assert "breach" in monitor.verdicts(on_day(9) | {q: more[q] for q in first(25)[20:]}, 3)
