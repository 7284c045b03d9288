"""Fixtures that run a test on SQLite and on PostgreSQL."""

import os

import pytest
from sqlalchemy import make_url

from tests.support.processes import Process, find_program, free_port, scratch_folder


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'monitor.db'}"
    return request.getfixturevalue("postgres_url")


@pytest.fixture
def pooled_url(postgres_url):
    """A new database behind PgBouncer in transaction mode."""
    direct, port = make_url(postgres_url), free_port()
    with scratch_folder() as folder:
        folder.chmod(0o755)
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={direct.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n"
        )
        user = ["--user", "nobody"] if os.geteuid() == 0 else []
        with Process([find_program("pgbouncer"), *user, folder / "pgbouncer.ini"]) as pooler:
            pooler.wait_for(lambda: "process up" in pooler.output)
            yield str(direct.set(port=port))


@pytest.fixture
def timeline(tmp_path, database_url):
    from tests.support.watched import Timeline

    timeline = Timeline(tmp_path, database_url)
    with timeline.database:
        yield timeline


@pytest.fixture
def sqlite_timeline(tmp_path):
    """For tests whose subject is not the database."""
    from tests.support.watched import Timeline

    timeline = Timeline(tmp_path, f"sqlite:///{tmp_path / 'monitor.db'}")
    with timeline.database:
        yield timeline
