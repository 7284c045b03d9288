"""A database that hangs, vanishes or changes under a running process."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from monitor.store.database import Database
from monitor.store.errors import StoreError, UnusableDatabaseError
from tests.support.daemon import DaemonProcess
from tests.support.postgres import frozen, run_postgres
from tests.support.processes import free_port
from tests.support.watched import bad, good, monitor_section, run_search, write_config


@pytest.fixture
def daemon_on(tmp_path, receiver):
    with run_search() as search:

        def daemon(url):
            port, alerts = free_port(), [{"type": "webhook", "url": receiver.url}]
            monitor = monitor_section(search.url, every="1s")
            top = {"database": url, "listen": f"127.0.0.1:{port}", "alerts": alerts}
            return DaemonProcess(write_config(tmp_path, monitor, **top), port)

        yield daemon


def sql(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(statement).fetchall()


def assert_pages_as_stale(daemon, receiver):
    # Two failed runs and the delivery may each wait out a call to a frozen server.
    daemon.wait_for(lambda: receiver.accepted, "the alert", timeout=150)
    assert receiver.alerts[0]["labels"]["alertname"] == "RetrievalMonitorStale"
    assert not daemon.is_ready()


def test_a_daemon_pages_and_can_be_stopped_while_postgres_is_frozen(daemon_on, receiver):
    with run_postgres() as server, daemon_on(server.create_database()) as daemon:
        daemon.wait_for_runs(1)
        with server.frozen():
            assert_pages_as_stale(daemon, receiver)
            assert daemon.stop() == 0


def sleep_in(transaction, seconds):
    with transaction() as connection:
        return connection.exec_driver_sql(f"SELECT 'done' FROM pg_sleep({seconds})").scalar()


def test_slow_statements_finish_while_pgbouncers_pool_is_full(pooled_url):
    """The pool has three connections, so the fourth transaction waits for one of them."""
    pool_is_full = threading.Barrier(4, timeout=30)

    def slow_write():
        with database.write() as connection:
            pool_is_full.wait()
            return connection.exec_driver_sql("SELECT 'done' FROM pg_sleep(11)").scalar()

    with Database(pooled_url) as database, ThreadPoolExecutor(3) as threads:
        database.prepare()
        slow = [threads.submit(slow_write) for _ in range(3)]
        pool_is_full.wait()
        assert sleep_in(database.write, 0) == "done"
        assert [call.result() for call in slow] == ["done"] * 3


@pytest.mark.parametrize("fixture", ["postgres_url", "pooled_url"])
def test_a_silent_connection_is_given_up_but_not_a_commands_slow_read(
    fixture, request, monkeypatch
):
    url = request.getfixturevalue(fixture)
    with Database(url) as database, Database(url, read_only=True) as of_command:
        database.prepare()
        monkeypatch.setattr("monitor.store.postgresql.REPLY_SECONDS", 1)
        assert sleep_in(of_command.read, 1.5) == "done"
        # The server answers everyone else, as when a firewall forgets one connection.
        with pytest.raises(StoreError, match="no reply"), database.write() as connection:  # noqa: PT012
            pid = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
            with frozen(pid):
                connection.exec_driver_sql("SELECT 1")


def test_a_daemon_pages_when_its_sqlite_file_is_deleted(daemon_on, receiver, tmp_path):
    file = tmp_path / "monitor.db"
    with daemon_on(f"sqlite:///{file}") as daemon:
        daemon.wait_for_runs(1)
        file.unlink()
        assert_pages_as_stale(daemon, receiver)
        assert "deleted, moved or replaced" in daemon.output
        assert not file.exists()
        assert daemon.stop() == 0
        daemon.start()
        daemon.wait_for_runs(1)
        assert daemon.is_ready()


@pytest.fixture
def backup(sqlite_timeline, tmp_path):
    """Holds the first of the timeline's three runs."""
    sqlite_timeline.run(good)
    sql(sqlite_timeline.database.file, f"VACUUM INTO '{tmp_path / 'backup.db'}'")
    sqlite_timeline.run(bad, good)
    return tmp_path / "backup.db"


def test_a_replaced_sqlite_file_is_refused_and_both_files_stay_whole(sqlite_timeline, backup):
    file = sqlite_timeline.database.file
    old = file.rename(file.with_name("old.db"))
    backup.rename(file)
    for _ in range(2):
        with pytest.raises(UnusableDatabaseError, match="replaced"):
            sqlite_timeline.run(good)
    for path, runs in ((old, 3), (file, 1)):
        assert sql(path, "PRAGMA integrity_check") == [("ok",)]
        assert sql(path, "SELECT count(*) FROM runs") == [(runs,)]


def test_a_deleted_sqlite_log_is_noticed_and_loses_no_run(sqlite_timeline, backup):
    file = sqlite_timeline.database.file
    file.with_name(f"{file.name}-wal").unlink()
    with pytest.raises(UnusableDatabaseError, match="deleted"):
        sqlite_timeline.run(good)
    assert sql(file, "SELECT count(*) FROM runs") == [(3,)]


def test_a_file_copied_over_the_sqlite_file_is_noticed(sqlite_timeline, backup):
    file = sqlite_timeline.database.file
    sql(file, "PRAGMA wal_checkpoint(TRUNCATE)")
    sqlite_timeline.run(bad)
    shutil.copyfile(backup, file)
    with pytest.raises(UnusableDatabaseError, match="overwritten"):
        sqlite_timeline.run(good)


@pytest.mark.parametrize("statement", ["VACUUM", "PRAGMA wal_checkpoint"])
def test_sqlite_maintenance_is_no_fault(sqlite_timeline, backup, statement):
    sql(sqlite_timeline.database.file, statement)
    assert sqlite_timeline.run(good).run.run_id == 4


def test_a_process_stops_writing_once_a_newer_one_has_migrated(timeline):
    timeline.run(good)
    timeline.write(lambda c: c.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UnusableDatabaseError, match="restart with the newest release"):
        timeline.run(good)
