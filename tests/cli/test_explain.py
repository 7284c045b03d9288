import json
import shlex

import pytest

from tests.support.asking import ask
from tests.support.commands import command, process
from tests.support.receiver import Reply
from tests.support.watched import bad, down, good, monitor_section, only


def buried(query_id):
    return ["stray-1", "stray-2", "stray-3", *good(query_id)]


def runs_of(done):
    return done.json["run"]["id"], done.json["against"] and done.json["against"]["id"]


def test_by_default_the_latest_run_is_held_against_the_breached_rules_baseline(timeline):
    timeline.run(good, good, *[only({"q1", "q2", "q3", "q4"}, bad)] * 15)
    done = ask(timeline, "explain", "--json")
    assert (done.status, runs_of(done), done.json["rule"]) == (0, (17, 2), "precision@3")
    assert done.json["diagnosis"]["cause"] == "documents_gone"
    worst = done.json["queries"][0]
    assert (worst["before"]["score"], worst["after"]["score"]) == (1, pytest.approx(1 / 3))
    assert [(hit["doc_id"], hit["grade"], hit["other_rank"]) for hit in worst["after"]["hits"]] == [
        ("q1-a", 1, 1),
        ("stray-1", None, None),
        ("stray-2", None, None),
    ]
    assert [(doc["doc_id"], doc["other_rank"]) for doc in worst["missed"]] == [
        ("q1-b", 2),
        ("q1-c", 3),
    ]
    assert timeline.messages()[0].alert.annotations["cause"] in ask(timeline, "explain").out


def test_an_old_breach_is_held_against_the_run_that_passed_before_it(timeline):
    timeline.run(good, good, bad, bad, bad, good, good, good)
    assert [runs_of(ask(timeline, "explain", "--run", run, "--json")) for run in (3, 4, 5)] == [
        (3, 2),
        (4, 2),
        (5, 2),
    ]
    assert runs_of(ask(timeline, "explain", "--run", 4, "--against", 8, "--json")) == (4, 8)


def test_with_no_breach_a_loss_some_runs_ago_is_still_found(sqlite_timeline):
    sqlite_timeline.run(good, good, down, *[only({"q1"}, buried)] * 3)
    done = ask(sqlite_timeline, "explain", "--json")
    assert (runs_of(done), done.json["rule"]) == ((6, 2), None)
    assert [query["query_id"] for query in done.json["queries"]] == ["q1"]


def test_a_rule_with_groups_is_explained_by_the_breached_group(sqlite_timeline):
    sqlite_timeline.configure(rules=[{"expect": "precision@3 >= 0.9", "by": "template"}])
    sqlite_timeline.run(good, only({"q0", "q1", "q3", "q5"}, bad))
    found = ask(sqlite_timeline, "explain", "--json").json
    assert [query["query_id"] for query in found["queries"]] == ["q1", "q3", "q5"]


def test_a_query_is_found_by_its_text_and_scored_by_any_measure(sqlite_timeline):
    sqlite_timeline.run(good, buried)
    found = ask(sqlite_timeline, "explain", "--query", "About  Q7", "-m", "RR", "--json").json
    (query,) = found["queries"]
    assert (found["measure"], query["query_id"], query["after"]["score"]) == ("mrr@10", "q7", 0.25)


def test_a_first_run_is_explained_by_itself(sqlite_timeline):
    sqlite_timeline.run(buried)
    done = ask(sqlite_timeline, "explain")
    assert done.status == 0
    assert "missed: +1 q0-a (is rank 4)" in done.out


def test_an_outage_is_shown_with_its_reason_and_exits_3(sqlite_timeline):
    sqlite_timeline.run(good, down)
    done = ask(sqlite_timeline, "explain")
    assert done.status == 3
    assert "failed: HTTP 500, for 20 queries: q0, q1, q2 and 17 more" in done.out


def test_a_breached_latency_rule_shows_the_slowest_queries(sqlite_timeline):
    sqlite_timeline.configure(rules=["p95(latency) <= 10ms"])
    sqlite_timeline.run(good)
    assert "slowest queries  time\nq0: about q0     20ms" in ask(sqlite_timeline, "explain").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--run", 9], "no stored run has the id 9"),
        (["--run", 0], "no stored run has the id 0"),
        (["--against", 10**30], "no stored run has the id"),
        (["--query", "abot q3"], "did you mean `about q3`?"),
        (["-m", "recal@3"], "did you mean recall@3?"),
        (["-m", "recall@50"], "deeper than the 10 results"),
        (["-m", "first.recall@5"], "no earlier stage named 'first'"),
        (["--monitor", "other"], "no monitor is named 'other'"),
        (["--live", "--run", 1], "--against"),
    ],
)
def test_what_is_not_there_is_named(sqlite_timeline, options, message):
    sqlite_timeline.run(good)
    done = ask(sqlite_timeline, "explain", *options)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


@pytest.mark.parametrize("name", ["explain", "history", "backtest", "report", "accept"])
def test_with_nothing_stored_a_command_says_so_and_creates_nothing(desk, name):
    before = set(desk.folder.iterdir())
    done = desk(name)
    assert done.status == 2
    assert "check --record" in done.err
    assert set(desk.folder.iterdir()) == before


def test_the_monitor_that_fires_needs_no_naming(desk):
    desk.configure(monitor_section(desk.search.url, name="lax", rules=["precision@3 >= 0.1"]))
    desk.record(good)
    assert "--monitor" in desk("explain").err
    desk.record(bad, bad)
    assert desk("explain", "--json").json["monitor"] == "help"


def test_the_command_in_an_alert_asks_that_query_now_and_stores_nothing(desk):
    awkward = '-it\'s "a" $query'
    desk.rewrite_judgments(
        [{"id": q, "query": "text", "relevant": good(q)} for q in (awkward, "b")]
    )
    desk.record(good, *[only({awkward}, bad)] * 2)
    description = desk.pager.alerts[0]["annotations"]["description"]
    program, *arguments = shlex.split(description.partition("Repeat the worst query: ")[2])
    desk.search.ranker = buried
    desk.search.server.requests.clear()
    done = process(*arguments, cwd=desk.folder.parent)
    assert (program, done.status, done.err) == ("retrieval-monitor", 0, "")
    assert len(desk.search.server.requests) == 1
    assert "against run 1 " in done.out
    assert "precision@3 1.0000 -> 0.0000" in done.out
    assert f"missed: +1 {awkward}-a (was rank 1, is rank 4)" in done.out
    assert len(desk("history", "--json").json["runs"]) == 3


def test_a_live_failure_gives_its_reason_beside_the_last_good_answer(desk):
    desk.record(good, *[only({"q4"}, down)] * 3)
    done = desk("explain", "--query", "q4", "--live")
    assert done.status == 3
    assert "the live answer failed: HTTP 500" in done.out
    assert "+1 q4-a" in done.out


def test_live_works_with_no_history_and_for_a_query_with_nothing_relevant(desk):
    desk.rewrite_judgments([{"id": "a", "query": "a", "relevant": ["a-b"]}, {"query": "new"}])
    before = set(desk.folder.iterdir())
    judged, unjudged = (desk("explain", "--query", q, "--live", "--json") for q in ("a", "new"))
    assert (judged.status, runs_of(judged), judged.json["diagnosis"]) == (0, (None, None), None)
    assert judged.json["queries"][0]["after"]["score"] == pytest.approx(1 / 3)
    assert judged.json["seconds"] > 0
    assert (unjudged.status, unjudged.json["queries"][0]["after"]["score"]) == (0, None)
    assert set(desk.folder.iterdir()) == before


def test_live_without_a_query_diagnoses_the_whole_set(desk):
    desk.record(good)
    desk.search.ranker = lambda query_id: []
    done = desk("explain", "--live", "--json")
    assert (runs_of(done), done.json["diagnosis"]["cause"]) == ((None, 1), "empty_answers")


def test_live_still_answers_when_the_database_is_broken(desk):
    (desk.folder / "monitor.db").write_text("not a database, but long enough to be read as one")
    done = desk("explain", "--query", "q1", "--live")
    assert done.status == 0
    assert "nothing to compare with" in done.err


def test_a_missed_document_is_traced_to_the_stage_that_had_it(desk):
    first = monitor_section(desk.search.url)["retriever"] | {"hits": "found"}
    stages = {"candidates": first, "final": {"from": "candidates", "hits": "hits"}}
    section = {"name": "rag", "judgments": "judgments.json", "stages": stages}
    desk.config.write_text(json.dumps({"monitors": [section]}))
    desk.search.ranker = lambda q: Reply(body=json.dumps({"found": good(q), "hits": bad(q)}))
    done = command("explain", desk.config, "--query", "q1", "--live")
    assert "missed: +1 q1-b (not returned, rank 2 in candidates)" in done.out


def test_live_needs_the_retrievers_variables_and_no_others(desk, monkeypatch):
    retriever = monitor_section(desk.search.url)["retriever"] | {"headers": {"Key": "${SEARCH}"}}
    desk.configure(retriever=retriever, top={"heartbeat": "${BEAT}", "database": "${DATABASE}"})
    done = desk("explain", "--query", "q1", "--live")
    assert (done.status, desk.search.server.requests) == (2, [])
    assert "needs the environment variable SEARCH" in done.err
    monkeypatch.setenv("SEARCH", "s3cret-key")
    assert desk("explain", "--query", "q1", "--live").status == 0
    assert "needs the environment variable DATABASE" in desk("explain").err


def test_a_live_answer_is_not_compared_with_a_shallower_stored_one(desk):
    desk.record(lambda query_id: [f"stray-{n}" for n in range(20)] + good(query_id))
    done = desk("explain", "--query", "q1", "--live", "-m", "recall@30", "--json")
    assert (runs_of(done), done.json["queries"][0]["after"]["score"]) == ((None, None), 1)
    assert "deeper than the 10 results" in done.err


@pytest.mark.parametrize("rule", ["precision@3 >= 0.9", "no_regression(precision@3)"])
def test_a_long_breach_is_still_traced_to_the_run_in_which_it_began(sqlite_timeline, rule):
    sqlite_timeline.configure(rules=[rule])
    sqlite_timeline.run(*[good] * 12, *[bad] * 30)
    assert "It began in run 13, 2030-01-07 13:05 UTC.\n" in ask(sqlite_timeline, "explain").out
