"""Fixtures that run a test on SQLite and on PostgreSQL."""

import pytest


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'monitor.db'}"
    return request.getfixturevalue("postgres_url")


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
