"""Bytes stored, against a row for each run, query and measure. Both are SQLite files."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import numpy as np

from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, lead
from benchmarks.speed.inputs import USUAL_CHURN, Collection, Drift, monitor_section, write_config
from benchmarks.speed.service import retriever_section
from monitor.config.load import load_config
from monitor.cycle.commit import Recorder
from monitor.cycle.run import evaluate_and_commit
from monitor.model.rule import FINAL
from monitor.model.run import Answer, Run, RunResult
from monitor.model.schedule import utc_now
from monitor.store.database import Database
from monitor.store.leases import LeaseOwner

_MOST_BYTES = 16
_EVERY = timedelta(minutes=5)
_PLAIN_TABLE = """CREATE TABLE query_scores (monitor, run_id, started_at, query_id, measure, value,
    PRIMARY KEY (monitor, run_id, query_id, measure))"""
_SCORES = "SELECT run_id, query_id, measure, value FROM query_scores ORDER BY 1, 2, 3"


def against_plain_rows(bench: Bench) -> Iterator[Figure]:
    queries, runs = bench.size((1_000, 100), (100, 10))
    for churn in (USUAL_CHURN, 0.75):
        folder = bench.folder / str(churn)
        ours, plain = (
            grown / queries / runs for grown in _growth(bench, folder, queries, runs, churn)
        )
        work = f"Per query and run, {churn:.0%} of rankings changing; plain rows"
        figure = lead(work, ours, plain, show="{:.1f} bytes".format)
        if churn == USUAL_CHURN:
            figure = figure._replace(target=f"at most {_MOST_BYTES} bytes", met=ours <= _MOST_BYTES)
        yield figure


def _growth(bench: Bench, folder: Path, queries: int, runs: int, churn: float) -> list[int]:
    """What `runs` runs add to each file. The first run, which stores everything, comes before."""
    reports = _stored_runs(folder, Collection(queries, bench.seed), churn)
    report = next(reports)
    with (
        closing(reports),
        closing(sqlite3.connect(folder / "monitor.db")) as ours,
        closing(sqlite3.connect(folder / "plain.db")) as plain,
    ):
        plain.execute(_PLAIN_TABLE)
        _add_plain_rows(plain, report)
        before = _size(ours), _size(plain)
        for _ in range(runs):
            _add_plain_rows(plain, next(reports))
        same = ours.execute(_SCORES).fetchall() == plain.execute(_SCORES).fetchall()
        require(same, "the stored scores differ")
        return [_size(ours) - before[0], _size(plain) - before[1]]


def _stored_runs(folder: Path, collection: Collection, churn: float) -> Iterator[RunResult]:
    never_asked = retriever_section("http", "http://127.0.0.1:9")
    config = load_config(
        write_config(folder, monitor_section(collection.write(folder), never_asked))
    )
    drift, chance, now = Drift(collection.rankings, churn), np.random.default_rng(0), utc_now()
    with Database(config.database) as database:
        recorder = Recorder(database, LeaseOwner("bench", _EVERY), config, config.one(None))
        while True:
            answers = {query: Answer(tuple(ids)) for query, ids in drift.rankings.items()}
            replay = Run(
                recorder.monitor.judgments,
                {FINAL: answers},
                {FINAL: chance.gamma(4, 0.005, len(answers))},
            )
            yield evaluate_and_commit(recorder, recorder.claim(now), replay, now)[0]
            drift.step()
            now += _EVERY


def _add_plain_rows(database: sqlite3.Connection, report: RunResult) -> None:
    run = ("bench", report.run.run_id, utc_now().isoformat())
    rows = (
        (*run, query, str(measure), value)
        for measure, values in report.scores.items()
        for query, value in zip(report.run.judgments.query_ids, values.tolist(), strict=True)
    )
    database.executemany("INSERT INTO query_scores VALUES (?, ?, ?, ?, ?, ?)", rows)


def _size(database: sqlite3.Connection) -> int:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    return database.execute(query).fetchone()[0]
