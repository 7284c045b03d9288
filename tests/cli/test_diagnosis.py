"""What an alert says of its cause, from a search service to the receiver."""

import json
import re

import pytest

from benchmarks.contradictions import contradictions
from tests.support.asking import open_desk
from tests.support.receiver import Reply
from tests.support.watched import bad, good, only, write_judgments


@pytest.fixture
def desk(tmp_path):
    with open_desk(tmp_path) as desk:
        yield desk


def first(count, ranker):
    return only({f"q{n}" for n in range(count)}, ranker)


def words(desk):
    return desk.pager.alerts[-1]["annotations"]


def text(desk):
    return f"{words(desk)['summary']}\n{words(desk)['description']}"


@pytest.mark.parametrize("rule", ["precision@3 >= 0.9", "no_regression"])
def test_a_new_fault_under_a_firing_alert_is_told_with_its_own_cause(desk, rule):
    old = only({f"q{n}" for n in range(10, 20)}, lambda query: [f"{d}#0" for d in good(query)])
    desk.configure(rules=[rule])
    desk.record(good, good, old, old, old, old)
    assert words(desk)["cause"].startswith("The ids no longer match")

    desk.record(*[lambda query: [] if query in ("q0", "q1", "q2") else old(query)] * 2)
    assert len(desk.pager.alerts) == 2
    assert words(desk)["cause"] == "Answers went empty for 3 of 20 queries."
    for part in ("This is a new fault", "Since run 6,", "It began in run 7,"):
        assert part in text(desk)
    for command in ("explain", "check"):
        assert words(desk)["cause"] in desk(command).out


def test_a_regression_is_not_blamed_on_a_mean_that_rose(desk):
    desk.configure(rules=["no_regression(ndcg@10)"])
    desk.record(bad, bad, *[first(3, lambda _: [])] * 2)
    assert words(desk)["summary"] == "help: the results have regressed, and ndcg@10 is 0.85"
    assert words(desk)["cause"] == "Answers went empty for 3 of 20 queries."
    assert not contradictions(text(desk))


def test_reordered_answers_are_not_said_to_overlap(desk):
    desk.configure(rules=["no_regression"])
    desk.record(good, good, good, *[lambda query: good(query)[::-1]] * 2)
    assert words(desk)["summary"] == "help: the answers have changed"
    assert "another order" in words(desk)["cause"]
    assert not contradictions(text(desk))


@pytest.mark.parametrize("good_runs", [0, 1])
def test_an_upper_limit_lists_the_queries_that_break_it(desk, good_runs):
    def clean(_query):
        return ["stray-1", "stray-2"]

    def leaking(query):
        return (bad if query in ("q7", "q8") else clean)(query)

    desk.configure(rules=["max(hit_rate@10) <= 0", "results@3 >= 3"])
    desk.record(*[clean] * good_runs, leaking, leaking)
    (alert,) = (one for one in desk.pager.alerts if "hit_rate" in one["labels"]["rule"])
    assert "come back for 2 of 20 queries (q7-a, q8-a)" in alert["annotations"]["cause"]
    for said in (alert["annotations"]["description"], desk("explain", "--measure=hit_rate@10").out):
        assert set(re.findall(r"about (q\d+)", said)) == {"q7", "q8"}


@pytest.mark.parametrize(
    ("lost", "said"),
    [("a", "All 30 lost documents have category heart."), ("d", "as after a lost shard")],
)
def test_a_diagnosis_says_what_the_lost_documents_share(desk, lost, said):
    def serve(without):
        def ranker(query):
            hits = [
                {"id": f"{query}-{letter}", "lang": "en", "kind": "heart" if letter == "a" else "x"}
                for letter in "abcdefghijk"
                if letter != without
            ]
            return Reply(body=json.dumps({"hits": hits[:10]}))

        return ranker

    write_judgments(desk.folder, 30)
    retriever = json.loads(desk.config.read_text())["monitors"][0]["retriever"]
    shown = {"id": "id", "show": {"lang": "lang", "category": "kind"}}
    desk.configure(retriever=retriever | shown, rules=["no_regression"])
    desk.record(serve(None), serve(None), serve(lost), serve(lost))
    for found in (words(desk)["cause"], desk("explain").out, desk("check").out):
        assert said in " ".join(found.split())
