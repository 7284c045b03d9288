"""Runs are stored as differences, and must read back whole."""

import json
import random
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from monitor.cycle.run import evaluate_and_commit
from monitor.model.answer import Answer
from monitor.model.judgments import Document
from monitor.model.schedule import Trigger
from monitor.store import monitors, retention, runs
from monitor.store.runs import with_latencies
from monitor.store.texts import find_documents
from tests.support.watched import DOWN, bad, good, write_judgments


def random_history(timeline, seed, count=40):
    """Reports of runs amid failures, restarts, other writers, and edits of queries and measures."""
    dice, reports = random.Random(seed), {}

    def ranker(query):
        return dice.choices([good(query), bad(query), [], DOWN], [12, 2, 1, 1])[0]

    for _ in range(count):
        if dice.random() < 0.25:
            write_judgments(timeline.folder, dice.randint(3, 9))
            timeline.configure(measures=dice.sample(["mrr@10", "ndcg@5", "map@10"], 2))
        usual = timeline.recorder
        if dice.random() < 0.2:
            timeline.recorder = timeline.new_recorder()
        report = timeline.run(ranker)
        reports[report.run.run_id], timeline.recorder = report, usual
    return reports


def assert_reads_back(timeline, reports):
    stored = timeline.read(runs.latest, timeline.stored.id, 1000)
    assert [run.run_id for run in stored] == list(reports)
    for chosen in (stored, stored[::7], stored[-1:]):
        read = timeline.read(lambda c, some: list(runs.load(c, timeline.stored.id, some)), chosen)
        for snapshot in read:
            assert snapshot.answers == reports[snapshot.run_id].run.answers
            assert snapshot.judgments.queries == reports[snapshot.run_id].run.judgments.queries
    expected = [
        (run_id, query, str(measure), value)
        for run_id, report in reports.items()
        for measure, values in report.scores.items()
        for query, value in zip(report.run.judgments.query_ids, values, strict=True)
        if not np.isnan(value)
    ]
    rows = timeline.sql("SELECT run_id, query_id, measure, value FROM query_scores")
    assert sorted(rows) == sorted(expected)


@pytest.mark.parametrize("seed", range(3))
def test_every_answer_and_score_reads_back(timeline, seed):
    assert_reads_back(timeline, random_history(timeline, seed))


def prune(timeline, cutoff):
    with timeline.database.write() as connection:
        while retention.prune_runs(connection, monitors.lock(connection, "help"), cutoff):
            pass
        retention.prune_rest(connection, [timeline.monitor.name], cutoff)


def test_retention_deletes_old_runs_and_keeps_the_rest_whole(timeline):
    reports = random_history(timeline, seed=7)
    count_rows = "SELECT count(*) FROM answers"
    before = timeline.sql(count_rows)
    prune(timeline, timeline.now - timedelta(minutes=52))
    kept = [run_id for (run_id,) in timeline.sql("SELECT id FROM runs ORDER BY id")]
    assert kept[-11:] == list(reports)[-11:]
    assert len(kept) <= 20
    assert timeline.sql(count_rows) < before
    assert_reads_back(timeline, {run_id: reports[run_id] for run_id in kept})


def test_retention_keeps_what_a_lasting_regression_is_measured_against(timeline):
    timeline.configure(rules=["no_regression(ndcg@10)"])
    timeline.run(*[good] * 12, *[bad] * 20)
    prune(timeline, timeline.now + timedelta(days=1))
    timeline.configure(rules=["no_regression(ndcg@10)"])
    assert timeline.run(bad).rules[0][1].verdict == "breach"
    assert not timeline.run(good, good, good).firing


def test_odd_text_and_latencies_and_documents_read_back(timeline):
    long_query = "".join(random.Random(0).choices("abcdefghij'\"%_ é😀", k=5000)).strip()
    (timeline.folder / "judgments.json").write_text(
        json.dumps([{"query": long_query, "relevant": ["a", "b", "c"]}])
    )
    timeline.configure()
    (query_id,) = timeline.monitor.judgments.query_ids
    found = {"a\0": Document("Nul \0", "text"), long_query: Document("Long id")}
    replay = replace(timeline.replay(lambda _: Answer(tuple(found))), documents=found)
    start = timeline.recorder.claim(timeline.now, Trigger.MANUAL)
    report, timeline.stored = evaluate_and_commit(timeline.recorder, start, replay, timeline.now)
    assert_reads_back(timeline, {report.run.run_id: report})
    assert timeline.sql("SELECT query_id FROM queries") == [(query_id,)]
    assert timeline.read(find_documents, timeline.stored.id, [*found, "unknown"]) == found
    seconds = timeline.read(with_latencies, timeline.stored.id, report.run).latencies[""]
    assert seconds.tolist() == pytest.approx([0.02], rel=1e-3)


def test_sqlite_takes_at_most_16_bytes_per_query_and_run(sqlite_timeline):
    timeline, dice, queries, count = sqlite_timeline, random.Random(0), 500, 150
    write_judgments(timeline.folder, queries)
    timeline.configure()

    def rank(query):
        return dice.sample(good(query) + [f"doc-{dice.getrandbits(24)}" for _ in range(9)], 10)

    def size():
        return timeline.sql("PRAGMA page_count")[0][0] * timeline.sql("PRAGMA page_size")[0][0]

    rankings = {query: rank(query) for query in timeline.monitor.judgments.query_ids}
    timeline.run(rankings.get)
    first = size()
    for _ in range(count):
        rankings |= {query: rank(query) for query in dice.sample(list(rankings), queries // 50)}
        timeline.run(rankings.get)
    assert (size() - first) / (queries * count) <= 16
