import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from monitor.files.shipped import shipped_folder
from monitor.store import monitors, schema
from monitor.store.database import Database
from monitor.store.errors import NoDatabaseError, StoreError, UnusableDatabaseError
from tests.support.watched import bad, good


def test_the_migrations_build_the_schema_that_the_code_uses(database_url):
    assert ScriptDirectory(shipped_folder("migrations")).get_current_head() == schema.REVISION
    with Database(database_url) as database, database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_database_from_a_newer_release_is_refused_untouched(database_url):
    with Database(database_url) as database, database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = database.file and database.file.read_bytes()
    with Database(database_url) as newer, pytest.raises(UnusableDatabaseError, match="newer"):
        newer.prepare()
    assert before == (database.file and database.file.read_bytes())


def test_reading_an_empty_database_creates_nothing(database_url, tmp_path):
    for _ in range(2):
        with Database(database_url, read_only=True) as database, pytest.raises(NoDatabaseError):
            database.prepare()
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_is_no_database_is_refused(tmp_path):
    file = tmp_path / "notes.db"
    file.write_text("not a database\n" * 100)
    with pytest.raises(UnusableDatabaseError, match="not a database"):
        Database(f"sqlite:///{file}").prepare()
    assert file.read_text() == "not a database\n" * 100


def test_an_error_does_not_show_the_password(postgres):
    url = postgres.url("hunter2-secret").replace("postgres@", "postgres:hunter2-secret@")
    with Database(url) as database, pytest.raises(StoreError, match="does not exist") as raised:
        database.prepare()
    assert "hunter2" not in str(raised.value)


def test_writers_to_one_monitor_take_turns(database_url):
    def bump(_):
        with Database(database_url) as database:
            for _ in range(10):
                with database.write() as connection:
                    stored = monitors.lock(connection, "help")
                    revision = monitors.save(connection, stored, stored.state).revision
            return revision

    with Database(database_url) as database:
        database.prepare()
    with ThreadPoolExecutor(3) as threads:
        assert max(threads.map(bump, range(3))) == 30


def test_a_full_disk_loses_no_committed_run(sqlite_timeline):
    timeline = sqlite_timeline
    timeline.run(good)

    def limit_pages(count):
        timeline.write(lambda c: c.exec_driver_sql(f"PRAGMA max_page_count = {count}").all())

    limit_pages(1)  # SQLite raises this to the present size
    with pytest.raises(StoreError, match="full"):
        timeline.run(lambda query: [query * 500])
    limit_pages(1_000_000)
    timeline.run(bad)
    with closing(sqlite3.connect(timeline.database.file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert timeline.sql("SELECT run_id, count(*) FROM query_scores GROUP BY 1") == [
        (1, 80),
        (2, 80),
    ]


@pytest.mark.parametrize("rest", ["/db?host=127.0.0.1&port=x", "[::1]:x/db"])
def test_a_mistyped_url_is_refused_without_being_quoted(rest):
    with pytest.raises(UnusableDatabaseError, match="not a valid URL") as raised:
        Database(f"postgresql://user:hunter2-secret@{rest}")
    assert "hunter2" not in str(raised.value)


def test_a_read_gives_up_on_a_locked_table(postgres_url):
    with Database(postgres_url) as database, database.read() as connection:
        assert connection.exec_driver_sql("SHOW lock_timeout").scalar() == "10s"
