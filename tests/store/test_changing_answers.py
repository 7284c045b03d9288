"""Rankings that change in most runs, and judgments that rotate."""

import json
import random
from datetime import timedelta

import pytest

from monitor.model.answer import Answer
from monitor.model.schedule import utc_now
from monitor.store import runs
from tests.store.test_history import assert_reads_back, prune
from tests.support.grafana import PostgresView
from tests.support.processes import PROJECT
from tests.support.watched import DOWN, good


def judge(timeline, numbers):
    entries = [{"id": f"q{n}", "query": f"about q{n}", "relevant": good(f"q{n}")} for n in numbers]
    (timeline.folder / "judgments.json").write_text(json.dumps(entries))
    timeline.configure(rules=["precision@3 >= 0"])


def restless_history(timeline, seed, count=30):
    """Runs in which most, few or no answers change, amid edits, restarts and other writers."""
    dice, reports, current = random.Random(seed), {}, {}

    def fresh(query):
        pool = [*good(query), *(f"{query}-{n}" for n in range(3)), f"new-{dice.randrange(300)}"]
        ids = tuple(dice.sample(pool, dice.choices([5, 1, 0], [10, 1, 1])[0]))
        if dice.random() < 0.05:
            return DOWN
        if seed % 2 == 0 or dice.random() < 0.1:
            return Answer(ids)
        chunks = (*ids, *ids[:1])
        texts = tuple(dice.choice([f"text of {doc}"] * 5 + ["", "shared"]) for doc in chunks)
        return Answer(ids, texts=texts, text_ids=chunks)

    for _ in range(count):
        if dice.random() < 0.2:
            judge(timeline, dice.sample(range(24), 20))
        churn, usual = dice.choice([0, 0.1, 0.9, 0.9]), timeline.recorder
        for query in timeline.monitor.judgments.query_ids:
            if query not in current or dice.random() < churn:
                current[query] = fresh(query)
        if dice.random() < 0.2:
            timeline.recorder = timeline.new_recorder()
        report = timeline.run(current.get)
        reports[report.run.run_id], timeline.recorder = report, usual
    return reports


def assert_knows_last_returns(timeline, reports):
    expected = {
        doc: None if run_id == max(reports) else report.run.started_at
        for run_id, report in reports.items()
        for answer in report.run.answers[""].values()
        for doc in answer.ids
    }
    asked = expected.keys() | {f"new-{n}" for n in range(300)} | {f"q{n}-a" for n in range(24)}
    assert timeline.read(runs.last_returned, timeline.stored.id, asked) == expected


@pytest.mark.parametrize("seed", range(2))
def test_restless_answers_read_back_before_and_after_retention(timeline, seed):
    reports = restless_history(timeline, seed)
    assert timeline.sql("SELECT count(*) FROM answer_edits")[0][0] > 5
    assert_reads_back(timeline, reports)
    assert_knows_last_returns(timeline, reports)
    for minutes in (82, 12):
        prune(timeline, timeline.now - timedelta(minutes=minutes))
        kept = {run: reports[run] for (run,) in timeline.sql("SELECT id FROM runs ORDER BY id")}
        assert {run for (run,) in timeline.sql("SELECT run_id FROM answer_edits")} <= kept.keys()
        assert_reads_back(timeline, kept)
        assert_knows_last_returns(timeline, kept)


def test_reordered_rankings_add_no_answer_rows_until_they_settle(timeline):
    dice = random.Random(0)

    def shuffled(query):
        return dice.sample([f"{query}-{n}" for n in range(10)], 10)

    last = timeline.run(*[shuffled] * 5).run.answers[""]
    counts = "SELECT (SELECT count(*) FROM answers), (SELECT count(*) FROM answer_edits)"
    assert timeline.sql(counts) == [(20, 4)]
    timeline.run(*[last.get] * 3)
    assert timeline.sql(counts) == [(40, 4)]


def test_rotating_judgments_leave_nothing_behind_retention(timeline):
    reports = {}
    for first in [*range(0, 40, 2), 30]:
        judge(timeline, range(first, first + 5))
        report = timeline.run(good)
        reports[report.run.run_id] = report
    assert timeline.sql("SELECT count(*) FROM queries") == [(43,)]
    assert_reads_back(timeline, reports)
    prune(timeline, timeline.now - timedelta(minutes=7))
    left = sorted(query for (query,) in timeline.sql("SELECT query_id FROM queries"))
    assert left == [f"q{n}" for n in (*range(30, 35), *range(38, 43))]
    assert timeline.sql("SELECT count(*) FROM judgment_sets") == [(2,)]
    judge(timeline, range(5))
    kept = {**dict(list(reports.items())[-2:]), (last := timeline.run(good)).run.run_id: last}
    assert_reads_back(timeline, kept)


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_grafana_lists_each_ranking_of_a_restless_query(timeline, database_url):
    timeline.now = utc_now() - timedelta(minutes=4)
    orders = [[0, 1, 2], [1, 0, 2], [1, 0, 2], [2, 9, 0], [0, 1, 2], [0, 1, 2]]
    for order in orders:
        rankings = {f"q{q}": [f"doc {n}" for n in order] for q in range(20)}
        timeline.run(rankings.get, after=timedelta(seconds=1))
    board = json.loads((PROJECT / "deploy/grafana/dashboards/queries.json").read_text())
    rows = PostgresView(board, database_url).panels["Answers to the chosen query"]
    shown = [(int(row["run"]), json.loads(row["ids"])) for row in rows]
    assert shown == [(run, [f"doc {n}" for n in orders[run - 1]]) for run in (5, 4, 2, 1)]
