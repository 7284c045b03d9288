import csv
import io
import json

import pytest

from tests.support.asking import ask
from tests.support.receiver import Reply
from tests.support.watched import bad, down, good, monitor_section, only


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def pairs(done):
    return [(pair["query_id"], pair["doc_id"]) for pair in done.json["pairs"]]


def rate(path, rating):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"rating": rating(row)} for row in rows)


def test_a_graded_pool_changes_the_next_runs_scores_and_raises_no_regression(desk):
    rules = ["no_regression(ndcg@10)", "no_regression(recall@3)"]
    desk.configure(rules=rules)
    before = desk.record(*[bad] * 11)
    assert desk("pool", "-o", desk.folder / "pool.csv").status == 0
    rate(desk.folder / "pool.csv", lambda row: 1 if row["docid"] == "stray-1" else 0)
    desk.configure(rules=rules, judgments=["judgments.json", "pool.csv"])
    runs = [desk.record(bad) for _ in range(3)]
    assert (before["measures"]["precision@3"], before["status"]) == (pytest.approx(1 / 3), "pass")
    assert runs[0]["measures"]["precision@3"] == pytest.approx(2 / 3)
    assert ([run["status"] for run in runs], desk.pages) == (["pass"] * 3, [])
    assert desk("pool", "--json").json["total"] == 0


def test_what_could_move_a_rule_most_comes_first(timeline):
    def ranker(query_id):
        first, *rest = good(query_id)
        return {"q1": [first, *rest, "deep"], "q2": [first, "top"]}.get(query_id, good(query_id))

    def passing(query_id):
        return ["passing"] if query_id == "q0" else ranker(query_id)

    timeline.run(ranker, passing, ranker, ranker, down)
    done = ask(timeline, "pool", "--json")
    assert pairs(done) == [("q2", "top"), ("q1", "deep"), ("q0", "passing")]
    figures = [(pair["best_rank"], pair["seen"], pair["effect"]) for pair in done.json["pairs"]]
    assert figures == [(2, 1, pytest.approx(1 / 60)), (4, 1, 0), (1, 0.25, pytest.approx(1 / 60))]
    assert pairs(ask(timeline, "pool", "--depth", 3, "--runs", 2, "--json")) == [("q2", "top")]
    assert len(rows_of(ask(timeline, "pool", "--limit", 2).out)) == 2


@pytest.mark.parametrize("runs_since", [1, 3, 25])
def test_what_an_ingest_brought_comes_before_what_was_always_unjudged(sqlite_timeline, runs_since):
    def usual(query_id):
        return [*good(query_id)[:2], "old"]

    def ingested(query_id):
        return ["new", *good(query_id)[:1], "old"] if query_id == "q7" else usual(query_id)

    sqlite_timeline.configure(rules=["precision@3 >= 0.66"])
    sqlite_timeline.run(*[usual] * 6, *[ingested] * runs_since)
    assert pairs(ask(sqlite_timeline, "pool", "--json"))[0] == ("q7", "new")


@pytest.mark.parametrize(
    "rule",
    [{"expect": "precision@3 >= 0.9", "where": {"template": "odd"}}, "min(precision@3) >= 0.5"],
)
def test_a_query_that_cannot_change_a_verdict_comes_later(sqlite_timeline, rule):
    sqlite_timeline.configure(rules=[rule])
    answers = {"q0": ["new", "q0-a", "q0-b"], "q1": ["q1-a", "new"]}
    sqlite_timeline.run(lambda query_id: answers.get(query_id, good(query_id)))
    assert pairs(ask(sqlite_timeline, "pool", "--json")) == [("q1", "new"), ("q0", "new")]


def test_a_first_set_is_built_from_queries_alone_and_odd_text_survives(desk):
    texts = ['=cmd|"calc", now', "-minus", "plain"]
    hits = [
        {"id": "+1", "t": "@title", "x": "=SUM(A1)"},
        {"id": "a, b", "t": "", "x": "two\nlines"},
    ]
    desk.rewrite_judgments([{"query": text} for text in texts])
    retriever = monitor_section(desk.search.url)["retriever"] | {"title": "t", "text": "x"}
    desk.configure(retriever=retriever, rules=[])
    desk.search.ranker = lambda _: Reply(body=json.dumps({"hits": hits}))
    path = desk.folder / "pool.csv"
    assert "asked now" in desk("pool", "-o", path).err
    assert path.read_text().startswith("query,docid,rating,query_id,doc_title,doc_text,best_rank,")
    rows = rows_of(path.read_text())
    assert len(rows) == 6
    assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row.values())
    assert not (desk.folder / "monitor.db").exists()

    rate(path, lambda row: 2 if row["docid"] == "a, b" else 0)
    desk.configure(retriever=retriever, rules=[], judgments=["judgments.json", "pool.csv"])
    (found,) = desk("check", "--json").json["monitors"]
    assert {
        query: scores["mrr@10"] for query, scores in found["per_query"].items()
    } == dict.fromkeys(texts, 0.5)


def test_suspects_are_judged_irrelevant_yet_keep_a_top_place(desk):
    grades = {"a": 1, "steady": 0, "once": 0, "low": 0}
    desk.rewrite_judgments([{"id": "q", "query": "text", "relevant": grades}])
    desk.configure(rules=[])
    desk.record(*[lambda _: ["steady", "a", "new", "low"]] * 3, lambda _: ["once", "steady"])
    (row,) = rows_of(desk("pool", "--suspect").out)
    assert (row["docid"], row["rating"], row["judged_as"]) == ("steady", "", "0")

    desk("pool", "--suspect", "-o", desk.folder / "suspects.csv")
    rate(desk.folder / "suspects.csv", lambda row: 1)
    desk.configure(rules=[], judgments=["suspects.csv", "judgments.json"])
    assert desk.record(lambda _: ["steady"])["measures"]["mrr@10"] == 1


def test_the_best_rows_are_kept_and_grouped_by_query(sqlite_timeline):
    sqlite_timeline.run(only({"q1", "q2", "q3"}, bad))
    done = ask(sqlite_timeline, "pool", "--limit", 4, "--json")
    assert [query for query, _ in pairs(done)] == ["q1", "q1", "q2", "q3"]


def test_a_file_is_never_overwritten(desk):
    desk.record(bad)
    before = (desk.folder / "judgments.json").read_bytes()
    done = desk("pool", "-o", desk.folder / "judgments.json")
    assert (done.status, (desk.folder / "judgments.json").read_bytes()) == (2, before)


def test_an_outage_does_not_read_as_nothing_to_judge(desk):
    desk.record(down)
    done = desk("pool")
    assert (done.status, done.out) == (3, "")


def test_answers_to_a_querys_old_wording_are_left_out(desk):
    desk.record(only({"q1", "q2"}, bad))
    queries = [{"id": "q1", "query": "about q1"}, {"id": "q2", "query": "reworded"}]
    desk.rewrite_judgments([query | {"relevant": good(query["id"])} for query in queries])
    assert pairs(desk("pool", "--json")) == [("q1", "stray-1"), ("q1", "stray-2")]
