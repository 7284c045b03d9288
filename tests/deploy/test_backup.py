"""The runbook's backup and restore commands, run as printed, around the real daemon."""

import json
import os
import re
import signal
import sqlite3
from contextlib import closing

import psycopg
import pytest

from tests.support.deploy import COMMAND, create_roles, succeed
from tests.support.postgres import run_postgres
from tests.support.processes import PROJECT, SERVERS, Process, fetch, find_program, free_port
from tests.support.receiver import Reply, run_receiver

RUNS = "SELECT DISTINCT run_id, started_at FROM query_scores ORDER BY run_id"


def follow_runbook(heading, folder, env=None):
    runbook = (PROJECT / "docs" / "runbook.md").read_text()
    commands = re.search(rf"^### {heading}\n.*?```sh\n(.*?)```", runbook, re.M | re.S)[1]
    return succeed("sh", "-ec", commands, cwd=folder, env=env)


class Daemon(Process):
    """Watches a search service that always breaches, and tells `receiver`."""

    def __init__(self, folder, database, search, receiver):
        self._url = f"http://127.0.0.1:{free_port()}"
        (folder / "judged.yaml").write_text("- {query: sofa, relevant: [a]}\n")
        retriever = {"type": "http", "url": search.url, "body": {"q": "{{query}}"}, "hits": "hits"}
        monitor = {"name": "shop", "every": "1s", "judgments": "judged.yaml", "fire_after": 1}
        config = {
            "database": database,
            "listen": self._url.removeprefix("http://"),
            "monitors": [{**monitor, "retriever": retriever, "rules": ["precision@1 >= 1"]}],
            "alerts": [{"type": "webhook", "url": receiver.url}],
        }
        (folder / "monitor.yaml").write_text(json.dumps(config))
        super().__init__([COMMAND, "run", folder / "monitor.yaml"], ready=self._has_delivered)

    def _has_delivered(self):
        metrics = fetch(f"{self._url}/metrics")
        return re.search(r"^retrieval_alert_firing.* 1", metrics, re.M) and re.search(
            r"^retrieval_deliveries_pending.* 0", metrics, re.M
        )


@pytest.fixture
def search():
    with run_receiver(Reply(body='{"hits": ["x"]}')) as server:
        yield server


def back_up_and_restore(daemon, receiver, stored_runs, follow):
    with daemon:
        receiver.wait_for(1)
        seen = len(stored_runs())
        daemon.wait_for(lambda: len(stored_runs()) > seen + 1)
        before = stored_runs()
        follow("backup")
        after = stored_runs()
        daemon.wait_for(lambda: len(stored_runs()) > len(after))
        daemon.stop(signal.SIGKILL)

        follow("restore")
        restored = stored_runs()
        assert restored[: len(before)] == before
        assert restored == after[: len(restored)]

        daemon.start()
        daemon.wait_for(lambda: len(stored_runs()) > len(restored))
    assert [alert["status"] for alert in receiver.alerts] == ["firing"]


def test_a_restored_sqlite_database_keeps_its_runs_and_does_not_page_again(
    tmp_path, search, receiver
):
    def query(statement):
        with closing(sqlite3.connect(f"file:{tmp_path}/monitor.db?mode=ro", uri=True)) as database:
            return database.execute(statement).fetchall()

    find_program("sqlite3")
    back_up_and_restore(
        Daemon(tmp_path, "sqlite:///monitor.db", search, receiver),
        receiver,
        lambda: query(RUNS),
        lambda step: follow_runbook(f"SQLite {step}", tmp_path),
    )
    assert query("PRAGMA journal_mode") == [("wal",)]


def test_a_restored_postgres_database_does_too_and_grafana_can_read_it(tmp_path, search, receiver):
    def stored_runs():
        with psycopg.connect(reader) as database:
            return database.execute(RUNS).fetchall()

    with run_postgres() as postgres:
        owner, reader = create_roles(postgres)
        env = {
            # pg_dump must be as new as the server.
            "PATH": os.pathsep.join([str(SERVERS / "bin"), os.environ["PATH"]]),
            "PGHOST": "127.0.0.1",
            "PGPORT": str(postgres.port),
            "PGUSER": "postgres",
        }
        back_up_and_restore(
            Daemon(tmp_path, owner, search, receiver),
            receiver,
            stored_runs,
            lambda step: follow_runbook(f"PostgreSQL {step}", tmp_path, env),
        )
