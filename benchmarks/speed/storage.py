"""Bytes stored, against the release, and against a row for each run, query and measure."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from sqlalchemy import NullPool, create_engine

from benchmarks.speed.apart import release
from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, cost, headline, lead
from benchmarks.speed.inputs import (
    RULES,
    USUAL_CHURN,
    Collection,
    Drift,
    monitor_section,
    write_config,
)
from benchmarks.speed.running import PRODUCT, Installed, installed
from benchmarks.speed.service import retriever_section, run_service
from monitor.config.load import load_config
from monitor.cycle.commit import Recorder
from monitor.cycle.run import evaluate_and_commit
from monitor.model.answer import Answer
from monitor.model.measure import FINAL
from monitor.model.run import Run, RunResult
from monitor.model.schedule import utc_now
from monitor.store.database import Database
from monitor.store.leases import LeaseOwner
from tests.support.postgres import run_postgres
from tests.support.processes import free_port

_MOST_BYTES = 16
_HIGH_CHURN = 0.75
_SIZE = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    "postgresql": "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables",
}
_EVERY = timedelta(minutes=5)
_PLAIN_TABLE = """CREATE TABLE query_scores (monitor, run_id, started_at, query_id, measure, value,
    PRIMARY KEY (monitor, run_id, query_id, measure))"""
_SCORES = "SELECT run_id, query_id, measure, value FROM query_scores ORDER BY 1, 2, 3"


def against_plain_rows(bench: Bench) -> Iterator[Figure]:
    queries, runs = bench.size((1_000, 100), (100, 10))
    grown = _growth(bench, bench.folder, queries, runs, USUAL_CHURN)
    ours, plain = (size / queries / runs for size in grown)
    work = f"Per query and run, {USUAL_CHURN:.0%} of rankings changing; plain rows"
    figure = lead(work, ours, plain, show=_bytes)
    yield figure._replace(target=f"at most {_MOST_BYTES} bytes", met=ours <= _MOST_BYTES)


def against_release(bench: Bench) -> Iterator[Figure]:
    """Each side's daemon gets the same series of rankings."""
    programs = installed(), release(bench)

    def compare(kind: str, new_database: Callable[[], str]) -> Figure:
        (ours, scores), (theirs, same) = (_churn(bench, one, new_database()) for one in programs)
        require(scores and scores == same, "the stored scores differ")
        work = f"Bytes per query and run in {kind}, {_HIGH_CHURN:.0%} of rankings changing"
        return headline(cost(f"{work}; the release", ours, theirs, 0.5, _bytes))

    yield compare("SQLite", lambda: f"sqlite:///{bench.folder / uuid4().hex}.db")
    with run_postgres() as server:
        yield compare("PostgreSQL", server.create_database)


def _churn(bench: Bench, programs: Installed, database: str) -> tuple[float, list[Any]]:
    """The bytes that runs after the first add for each query, and the scores stored."""
    queries, runs = bench.size((500, 30), (20, 2))
    collection, folder, port = Collection(queries, bench.seed), bench.folder, free_port()
    engine = create_engine(
        database.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool
    )

    def sql(statement: str) -> list[Any]:
        with engine.connect() as connection:
            return list(connection.exec_driver_sql(statement))

    with run_service(folder, collection.rankings, change_after=queries, churn=_HIGH_CHURN) as url:
        keys = {"every": "100ms", "rules": RULES[:-1]}
        retriever = retriever_section("opensearch", url) | {"concurrency": 1}
        section = monitor_section(collection.write(folder), retriever, **keys)
        config = write_config(folder, section, database=database, listen=f"127.0.0.1:{port}")
        programs.run(PRODUCT, "check", config, "--record")
        before = sql(_SIZE[engine.name])[0][0]
        with programs.daemon(config, port) as daemon:
            daemon.wait_for(lambda: daemon.output.count('"run stored"') >= runs, "runs", 120)
    grown, later_runs = sql(_SIZE[engine.name])[0][0] - before, len(sql("SELECT id FROM runs")) - 1
    scores = sql(_SCORES)
    return max(grown, 1) / queries / later_runs, [row for row in scores if row[0] <= runs]


def _bytes(count: float) -> str:
    return f"{count:.1f} bytes"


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
        recorder = Recorder(database, LeaseOwner("bench", _EVERY), lambda: config, config.one(None))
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
    return database.execute(_SIZE["sqlite"]).fetchone()[0]
