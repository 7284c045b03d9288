from dataclasses import asdict

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.diagnosis.describe import describe
from monitor.diagnosis.diagnose import diagnose
from monitor.model.diagnosis import Move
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
BAD = without(GOOD, spread(GOOD, 5))
NDCG = parse_measure("ndcg@10")


def runs(*rankings, judgments=JUDGMENTS):
    return [snapshot(number, judgments, run) for number, run in enumerate(rankings, start=1)]


def test_the_worst_query_shows_what_fell_and_what_took_its_place():
    judgments = judged({"mild": "AB", "bad": {"A": 2, "B": 1, "X": 0}})
    pair = runs(
        dict.fromkeys(["mild", "bad"], "ABX"), {"mild": "AXB", "bad": "XNB"}, judgments=judgments
    )
    worst, mild = diagnose(*pair, NDCG).queries
    assert (worst.query_id, worst.text, worst.before, mild.query_id) == (
        "bad",
        "about bad",
        1,
        "mild",
    )
    assert worst.fell == (Move("A", 2, 1, None), Move("B", 1, 2, 3))
    assert worst.rose == (Move("X", 0, 3, 1), Move("N", None, None, 2))


def test_the_group_that_holds_the_loss_is_found_among_all_fields():
    group = diagnose(*runs(GOOD, changed(GOOD, first(30)[1::3], backwards)), NDCG).group
    assert (group.field, group.group, group.queries, group.share_of_loss) == ("team", "t1", 10, 1)


@pytest.mark.parametrize("queries", [first(12), ["q0"]])
def test_no_group_is_blamed_for_a_loss_that_is_even_or_single(queries):
    assert diagnose(*runs(GOOD, changed(GOOD, queries, backwards)), NDCG).group is None


def test_only_the_chosen_queries_count():
    diagnosis = diagnose(
        *runs(GOOD, changed(GOOD, first(5), backwards)), NDCG, query_ids=["q0", "q9"]
    )
    assert (diagnosis.compared, diagnosis.worse) == (2, 1)


def test_the_loss_is_dated_across_an_outage_and_without_later_runs():
    history = runs(GOOD, GOOD, GOOD, BAD, dict.fromkeys(GOOD, FAILED), BAD, GOOD)
    began = diagnose(history[0], history[5], NDCG, recent=history).began
    assert (began.run_id, began.started_at, began.exact) == (4, history[3].started_at, True)


def test_a_date_beyond_the_known_runs_is_not_called_exact():
    history = runs(GOOD, *[BAD] * 40)
    began = diagnose(history[0], history[-1], NDCG, recent=history[-13:-1]).began
    assert (began.run_id, began.exact) == (29, False)


def test_an_alert_reads_cause_extent_date_documents_and_queries():
    history = runs(GOOD, *[without(GOOD, {"d0x0", "d1x3"})] * 2)
    assert describe(
        diagnose(history[0], history[2], parse_measure("recall@10"), recent=history)
    ) == [
        "2 documents are gone from every result, 2 of them relevant (d0x0, d1x3).",
        "Since run 1, recall@10 went from 1.000 to 0.978: of 30 queries, 2 worse and 0 better.",
        "It began in run 2, 2026-03-01 00:02 UTC.",
        "Gone: d0x0, d1x3.",
        '"about q0": 1.00 -> 0.67 (d0x0 was rank 1, now not returned; '
        "sq0y0, unjudged, is new at rank 10)",
        '"about q1": 1.00 -> 0.67 (d1x3 was rank 4, now not returned; '
        "sq1y0, unjudged, is new at rank 10)",
    ]


def test_long_text_and_control_characters_do_not_reach_an_alert():
    doc = "evil\n\x1b[2J" + "x" * 5000
    judgments = judged({"q": [doc]}, texts={"q": doc})
    lines = describe(diagnose(*runs({"q": [doc, "B"]}, {"q": "BC"}, judgments=judgments), NDCG))
    assert all(line.isprintable() and len(line) < 400 for line in lines)


ranking = st.none() | st.lists(st.sampled_from(["A", "B", "C", "D", "E", "a#1", ""]), max_size=6)
run = st.fixed_dictionaries(dict.fromkeys("pqrs", ranking))
measures = st.sampled_from(["ndcg@3", "precision@1", "recall@10", "judged@3", "bpref", "c.mrr@2"])


@given(st.lists(st.tuples(run, run, st.booleans()), min_size=1, max_size=4), measures)
def test_any_runs_give_a_diagnosis_that_can_be_dumped_and_read(history, measure):
    grades = {"p": "A", "q": {"B": 2, "C": 1, "D": 0}, "r": "AE", "s": {"D": 0}}
    versions = [
        judged(grades, lambda q: {"f": (q, "all")}),
        judged(grades | {"p": "B"}, texts={"q": "new"}),
    ]
    *recent, after = [
        snapshot(number, versions[edited], final, c=candidates)
        for number, (final, candidates, edited) in enumerate(history, start=1)
    ]
    diagnosis = diagnose(
        recent[0] if recent else None, after, parse_measure(measure), recent=recent
    )
    assert orjson.loads(orjson.dumps(diagnosis))["sentence"] == asdict(diagnosis)["sentence"]
    assert describe(diagnosis)[0] == diagnosis.sentence
    assert diagnosis.best_case is None or diagnosis.after - 1e-9 <= diagnosis.best_case <= 1
