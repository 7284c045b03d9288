"""Groups, stages, and edits to the judgments or the config."""

from dataclasses import replace

from tests.support.histories import (
    FAILED,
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

JUDGMENTS, GOOD = collection(90)
SHARD = spread(GOOD, 10)
BAD = without(GOOD, SHARD)


def team(number):
    return first(90)[number::3]


def breached(result):
    return [group.group for group in result.groups if group.verdict == "breach"]


def regraded(change):
    return replace(JUDGMENTS, grades={q: change(dict(g), q) for q, g in JUDGMENTS.grades.items()})


def test_each_group_breaches_and_recovers_by_itself():
    monitor = Recorded(JUDGMENTS, "precision@4", by="team").learn(GOOD)
    one = changed(GOOD, team(1), backwards)
    result = monitor.run(one)
    assert (breached(result), result.value) == (["t1"], 0)
    assert result.reason.startswith("precision@4 for team t1 is 0 against a usual 0.75")
    monitor.verdicts(one, 15)
    other = {query: BAD[query] for query in team(2)}
    assert breached(monitor.run(one | other)) == ["t1", "t2"]
    assert breached(monitor.run(GOOD | other)) == ["t2"]
    assert monitor.verdicts(GOOD, 2) == {"pass"}


def test_a_loss_too_thin_for_any_group_breaches_the_whole():
    judgments, good = collection(100, teams=50)
    result = Recorded(judgments, by="team").learn(good).run(without(good, spread(good, 20)))
    assert result.verdict == "breach"
    assert 0 < len(breached(result)) < 50


def test_a_group_of_three_queries_can_breach():
    judgments, good = collection(90, depth=4, teams=30)
    monitor = Recorded(judgments, "precision@1", by="team").learn(good)
    bad = changed(good, ["q0", "q30", "q60"], lambda r: [r[2], r[0], r[1], r[3]])
    assert breached(monitor.run(bad)) == ["t0"]


def test_a_group_whose_queries_fail_is_unknown():
    judgments, good = collection(100, teams=50)
    monitor = Recorded(judgments, by="team").learn(good)
    result = monitor.run(changed(good, ["q0", "q50"], lambda _: FAILED))
    assert result.verdict == "unknown"
    assert [group.group for group in result.groups if group.verdict != "pass"] == ["t0"]


def test_where_ignores_the_other_queries():
    monitor = Recorded(JUDGMENTS, where={"team": ("t0",)}).learn(GOOD)
    assert monitor.verdicts(changed(GOOD, team(1), lambda _: FAILED), 2) == {"pass"}
    assert monitor.verdicts(changed(GOOD, team(1), backwards), 2) == {"pass"}
    assert monitor.verdicts(changed(GOOD, team(0), backwards)) == {"breach"}


def test_a_rule_watches_its_own_stage_and_learns_one_that_is_new():
    monitor = Recorded(JUDGMENTS, "candidates.recall@10")
    for _ in range(12):
        monitor.store(GOOD)
    assert monitor.verdicts(GOOD, candidates=GOOD) == {"learning"}
    assert monitor.verdicts(BAD, candidates=GOOD) == {"pass"}
    assert monitor.verdicts(GOOD, candidates=BAD) == {"breach"}


def test_adding_an_earlier_stage_keeps_the_history():
    assert Recorded(JUDGMENTS).learn(GOOD).verdicts(BAD, candidates=GOOD) == {"breach"}


def test_a_change_of_depth_is_no_regression():
    monitor = Recorded(JUDGMENTS, "precision@3").learn(GOOD)
    assert monitor.verdicts(changed(GOOD, GOOD, lambda r: r[:3]), 30) == {"pass"}
    assert monitor.verdicts(GOOD, 30) == {"pass"}


def test_an_incident_can_end_after_depth_was_lowered():
    monitor = Recorded(JUDGMENTS, "precision@4").learn(GOOD)
    assert monitor.verdicts(BAD, 2) == {"breach"}
    assert monitor.verdicts(changed(BAD, BAD, lambda r: r[:4]), 2) == {"breach"}
    assert monitor.verdicts(changed(GOOD, GOOD, lambda r: r[:4]), 2) == {"pass"}


def test_a_new_measure_under_the_same_name_is_compared_with_the_same_runs():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.rule = regression_rule("precision@10")
    assert monitor.verdicts(GOOD) == {"pass"}
    assert monitor.verdicts(BAD) == {"breach"}


def test_changing_the_measure_does_not_end_an_incident():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(BAD, 30)
    monitor.rule = regression_rule("precision@10")
    assert monitor.verdicts(BAD, 3) == {"breach"}


def test_edited_judgments_alert_nobody():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    before = monitor.run(GOOD).value
    monitor.judgments = regraded(lambda grades, _: grades | {"unfound": 3})
    assert monitor.verdicts(GOOD, 20) == {"pass"}
    assert monitor.run(GOOD).value < before / 2


def test_an_edit_that_makes_an_old_change_look_bad_alerts_nobody():
    junk = {f"d{n}x5" for n in range(90)}
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    assert monitor.verdicts(without(GOOD, junk), 12) == {"pass"}
    monitor.judgments = regraded(lambda grades, query: grades | {f"d{query[1:]}x5": 1})
    assert monitor.verdicts(without(GOOD, junk), 20) == {"pass"}


def test_an_edit_neither_hides_a_fault_nor_ends_it():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    for doc in ("one", "another"):
        monitor.judgments = regraded(lambda grades, _, doc=doc: grades | {doc: 1})
        assert monitor.verdicts(BAD, 2) == {"breach"}


def test_taking_the_lost_documents_out_of_the_judgments_ends_the_incident():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(BAD, 2)
    monitor.judgments = regraded(lambda grades, _: {d: 1 for d in grades if d not in SHARD})
    assert monitor.verdicts(BAD, 20) == {"pass"}


def test_updating_the_judgments_to_new_ids_ends_the_incident():
    renamed = changed(GOOD, GOOD, lambda r: [f"{doc}#1" for doc in r])
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.verdicts(renamed, 2)
    monitor.judgments = regraded(lambda grades, _: {f"{doc}#1": 1 for doc in grades})
    assert monitor.verdicts(renamed, 20) == {"pass"}


def test_a_reworded_query_starts_afresh():
    monitor = Recorded(JUDGMENTS).learn(GOOD)
    monitor.judgments = judged(JUDGMENTS.grades, texts=dict.fromkeys(first(30), "reworded"))
    reworded = changed(GOOD, first(30), backwards)
    assert monitor.verdicts(reworded, 30) == {"pass"}
    assert monitor.verdicts(changed(reworded, first(30), lambda _: [])) == {"breach"}


def test_a_mostly_new_query_set_is_judged_on_the_old_queries():
    monitor = Recorded(collection(30)[0]).learn({query: GOOD[query] for query in first(30)})
    monitor.judgments = JUDGMENTS
    assert monitor.check(BAD).verdict == "breach"
    assert monitor.verdicts(GOOD) == {"pass"}
