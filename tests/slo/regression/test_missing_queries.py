"""Queries that leave a rule have not recovered, and edits to `by` or `where` lose nothing."""

import random
from dataclasses import replace

import pytest

from monitor.model.judgments import Judgments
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

JUDGMENTS, GOOD = collection(120, teams=6)
BROKEN = first(120)[::6]  # all of team t0
OTHER_TEAMS = {"team": tuple(f"t{n}" for n in range(1, 6))}
FAULTS = {
    "reversed": changed(GOOD, BROKEN, backwards),
    "empty": changed(GOOD, BROKEN, lambda ranking: []),
    "lost": changed(GOOD, BROKEN, lambda ranking: ranking[2:]),
}
BAD = FAULTS["reversed"]


def removed(gone=BROKEN, judgments=JUDGMENTS):
    queries = tuple(query for query in judgments.queries if query.id not in gone)
    return Judgments(queries, {query.id: judgments.grades[query.id] for query in queries})


def edited(**fields):
    queries = (q._replace(**fields) if q.id in BROKEN else q for q in JUDGMENTS.queries)
    return replace(JUDGMENTS, queries=tuple(queries))


def regraded(grades):
    return replace(JUDGMENTS, grades=JUDGMENTS.grades | {q: grades(q) for q in BROKEN})


WAYS_OUT = {
    "removed": removed(),
    "reworded": edited(text="something else"),
    "nothing relevant": regraded(lambda query: {}),
    "outside where": edited(fields={"team": "elsewhere"}),
}
EVERY_TEAM = {"team": tuple(f"t{n}" for n in range(6))}


@pytest.mark.parametrize("by", [None, "team"])
@pytest.mark.parametrize("way", WAYS_OUT)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_regression_whose_queries_leave_stays_open(fault, way, by):
    monitor, bad = Recorded(JUDGMENTS, by=by, where=EVERY_TEAM).learn(GOOD), FAULTS[fault]
    assert monitor.verdicts(bad, 2) == {"breach"}
    monitor.judgments = WAYS_OUT[way]
    assert monitor.verdicts(bad, 3) == {"unknown"}
    assert "no longer measures 20 queries that had regressed" in monitor.check(bad).reason
    monitor.judgments = JUDGMENTS
    assert monitor.verdicts(bad, 2) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}


@pytest.mark.parametrize(("by_before", "expected"), [(None, "unknown"), ("team", "pass")])
def test_groups_pass_only_if_the_queries_that_left_were_anothers(by_before, expected):
    monitor = Recorded(JUDGMENTS, by=by_before).learn(GOOD)
    assert monitor.verdicts(BAD, 2) == {"breach"}
    monitor.rule, monitor.judgments = replace(monitor.rule, by="team"), removed()
    status = monitor.check(BAD)
    assert (status.verdict, {group.verdict for group in status.groups}) == ("unknown", {expected})


@pytest.mark.parametrize("way", ["removed", "reworded"])
@pytest.mark.parametrize("fault", FAULTS)
def test_queries_that_break_while_away_breach_on_their_return(fault, way):
    monitor, bad = Recorded(JUDGMENTS, where=EVERY_TEAM).learn(GOOD), FAULTS[fault]
    monitor.judgments = WAYS_OUT[way]
    assert monitor.verdicts(bad, 25) == {"pass"}
    monitor.judgments = JUDGMENTS
    assert monitor.verdicts(bad, 12) == {"breach"}
    assert monitor.verdicts(GOOD, 9) == {"pass"}
    assert len(monitor.state.runs) <= 15 or way == "reworded"


def test_queries_that_failed_for_long_are_compared_with_their_old_normal():
    monitor, few = Recorded(JUDGMENTS).learn(GOOD), BROKEN[:5]
    assert monitor.verdicts(changed(GOOD, few, lambda ranking: FAILED), 20) == {"pass"}
    assert monitor.verdicts(changed(GOOD, few, lambda ranking: []), 3) == {"breach"}


def test_accept_ends_the_wait():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(BAD, 2)
    monitor.judgments = removed()
    monitor.run(BAD)
    monitor.accept()
    assert monitor.verdicts(BAD, 12) == {"pass"}


def test_removing_a_few_queries_does_not_hold_up_a_real_recovery():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(BAD, 2)
    monitor.judgments = removed([*BROKEN[:2], "q1", "q2"])
    assert (monitor.run(BAD).verdict, monitor.run(GOOD).verdict) == ("breach", "pass")


@pytest.mark.parametrize("seed", range(3))
def test_ordinary_churn_while_queries_are_away_is_no_regression(seed):
    dice, rankings = random.Random(seed), GOOD
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.judgments = removed(dice.sample(first(120), (5, 40, 117)[seed]))
    for run in range(70):
        if run == 60:
            monitor.accept()  # the few that stayed may have been unlucky
            monitor.judgments = JUDGMENTS
        rankings = {
            query: churned(ranking, f"new{run}{query}", dice) if dice.random() < 0.04 else ranking
            for query, ranking in rankings.items()
        }
        assert monitor.run(rankings).verdict == "pass" or run < 60


def churned(ranking, newcomer, dice):
    ranking = list(ranking)
    del ranking[dice.randrange(10)]
    ranking.insert(dice.randrange(10), newcomer)
    return ranking


def test_a_regression_that_a_change_of_grades_closed_reopens_when_that_is_undone():
    monitor, bad = Recorded(JUDGMENTS).learn(GOOD), FAULTS["lost"]
    monitor.verdicts(bad, 2)
    monitor.judgments = regraded(lambda query: {GOOD[query][3]: 1})
    assert monitor.verdicts(bad, 12) == {"pass"}
    monitor.judgments = JUDGMENTS
    assert monitor.verdicts(bad, 2) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}


SCOPES = [{}, {"by": "team"}, {"by": "id"}, {"where": {"team": ("t0", "t1")}}]
NAMED = replace(
    JUDGMENTS,
    queries=tuple(q._replace(fields={**q.fields, "id": q.id[-1]}) for q in JUDGMENTS.queries),
)


@pytest.mark.parametrize("after", SCOPES)
@pytest.mark.parametrize("before", SCOPES)
def test_an_open_regression_survives_a_new_by_or_where(before, after):
    monitor = Recorded(NAMED, **before).learn(GOOD)
    assert monitor.verdicts(BAD, 14) == {"breach"}
    monitor.rule = replace(monitor.rule, **{"by": None, "where": {}} | after)
    assert monitor.verdicts(BAD, 3) == {"breach"}
    assert monitor.verdicts(GOOD, 2) == {"pass"}
    assert monitor.verdicts(without(GOOD, spread(GOOD, 5))) == {"breach"}


def test_queries_that_a_new_where_leaves_out_have_not_recovered():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.run(BAD)
    monitor.rule = replace(monitor.rule, where=OTHER_TEAMS)
    assert monitor.verdicts(BAD, 12) == {"unknown"}
    monitor.rule = replace(monitor.rule, where={})
    assert monitor.verdicts(BAD, 2) == {"breach"}


def test_a_regression_outlasts_a_where_that_matches_nothing():
    monitor = Recorded(JUDGMENTS, where={"team": ("t0",)}).learn(GOOD)
    monitor.run(BAD)
    monitor.judgments = removed()
    assert monitor.verdicts(BAD, 30) == {"unknown"}
    monitor.judgments = JUDGMENTS
    assert (monitor.run(BAD).verdict, monitor.run(GOOD).verdict) == ("breach", "pass")
