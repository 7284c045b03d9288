"""Bytes stored for each query and run, against release 0.2.0."""

from collections.abc import Callable, Iterator
from typing import Any
from uuid import uuid4

from sqlalchemy import NullPool, create_engine

from benchmarks.speed.apart import release
from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, cost
from benchmarks.speed.inputs import RULES, Collection, monitor_section, write_config
from benchmarks.speed.running import PRODUCT, Installed, installed
from benchmarks.speed.service import retriever_section, run_service
from tests.support.postgres import run_postgres
from tests.support.processes import free_port

# Databases grow by whole pages, so two equal sides differ a little.
_NO_MORE = 1.1
_HIGH_CHURN = 0.75
_SIZE = {
    "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    "postgresql": "SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables",
}
_SCORES = "SELECT run_id, query_id, measure, value FROM query_scores ORDER BY 1, 2, 3"


def against_second_release(bench: Bench) -> Iterator[Figure]:
    """Each side's daemon gets the same series of rankings."""
    programs = installed(), release(bench, "0.2.0")

    def compare(kind: str, new_database: Callable[[], str]) -> Figure:
        (ours, scores), (theirs, same) = (_churn(bench, one, new_database()) for one in programs)
        require(scores and scores == same, "the stored scores differ")
        work = f"Bytes per query and run in {kind}, {_HIGH_CHURN:.0%} of rankings changing"
        return cost(f"{work}; release 0.2.0", ours, theirs, _NO_MORE, _bytes)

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
