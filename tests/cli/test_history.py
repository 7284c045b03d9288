import csv
import io
import json
from datetime import timedelta

import pytest

from tests.support.asking import ask
from tests.support.watched import bad, down, good, only, write_judgments


def scores(done, measure="precision@3"):
    return {run["run_id"]: run["scores"].get(measure) for run in done.json["runs"]}


def test_means_and_one_querys_scores_come_with_run_ids_and_a_failure_has_no_score(timeline):
    timeline.run(good, only({"q1"}, bad), only({"q1"}, down), down, good)
    means = scores(ask(timeline, "history", "--json"))
    assert means == pytest.approx({1: 1, 2: 29 / 30, 3: 1, 4: None, 5: 1})
    of_query = scores(ask(timeline, "history", "--query", "about q1", "--json"))
    assert of_query == pytest.approx({1: 1, 2: 1 / 3, 3: None, 4: None, 5: 1})
    period = ["--since", "2030-01-07 12:10", "--until", "2030-01-07T13:15+01:00"]
    assert list(scores(ask(timeline, "history", *period, "--json"))) == [2, 3]


def test_the_table_folds_runs_that_scored_alike_and_marks_an_edit(sqlite_timeline):
    sqlite_timeline.run(good, good, good, bad)
    write_judgments(sqlite_timeline.folder, 10)
    sqlite_timeline.configure()
    sqlite_timeline.run(bad)
    assert ask(sqlite_timeline, "history", "-m", "P@3").out.splitlines()[2:] == [
        "runs  from                     precision@3  scored  failed",
        "1-3   2030-01-07 12:05:00 UTC       1.0000      20       0",
        "4     2030-01-07 12:20:00 UTC       0.3333      20       0  incident began",
        "5     2030-01-07 12:25:00 UTC       0.3333      10       0  judgments changed",
    ]
    removed = scores(ask(sqlite_timeline, "history", "--query", "q15", "--json"))
    assert (removed[1], removed[5]) == (1, None)


def test_a_harmless_change_is_listed_at_its_run_with_how_much_moved(timeline):
    timeline.configure(rules=["no_regression", "no_regression(precision@1)"])

    restocked = only({f"q{n}" for n in range(9)}, lambda q: [f"{q}-a", f"{q}-new", f"{q}-c"])

    timeline.run(*[good] * 10, restocked, restocked)
    events = {
        run["run_id"]: run["event"] for run in ask(timeline, "history", "--json").json["runs"]
    }
    assert [run for run, event in events.items() if event] == [11]
    sentence = "The top results changed in 9 of 20 queries; precision@1 held at 1."
    assert events[11]["sentence"] == sentence
    assert sentence in ask(timeline, "history").out


def test_by_default_only_the_last_runs_are_listed(sqlite_timeline):
    sqlite_timeline.run(*[good] * 53)
    assert list(scores(ask(sqlite_timeline, "history", "--json"))) == list(range(4, 54))


def test_csv_keeps_users_text_from_running_as_a_formula(sqlite_timeline):
    query = {"id": "@1", "query": '=HYPERLINK("x"),\ny', "relevant": good("@1")}
    (sqlite_timeline.folder / "judgments.json").write_text(json.dumps([query]))
    sqlite_timeline.configure()
    sqlite_timeline.run(good, down)
    done = ask(sqlite_timeline, "history", "--query", "@1", "--csv")
    first, second = csv.DictReader(io.StringIO(done.out))
    assert (first["query_id"], first["query"]) == ("'@1", "'" + query["query"])
    assert (first["run_id"], first["precision@3"], second["precision@3"]) == ("1", "1.0", "")


def test_a_measure_that_was_never_stored_is_an_error(sqlite_timeline):
    sqlite_timeline.run(good)
    done = ask(sqlite_timeline, "history", "-m", "ndcg")
    assert done.status == 2
    assert "ndcg@10 was never stored" in done.err


def test_a_period_includes_the_whole_minute_that_ends_it(sqlite_timeline):
    sqlite_timeline.run(good, good, after=timedelta(seconds=90))
    period = ["--since", "2030-01-07 12:01", "--until", "2030-01-07 12:01"]
    assert list(scores(ask(sqlite_timeline, "history", *period, "--json"))) == [1]
