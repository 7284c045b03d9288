"""SQLite 3.34, as RHEL 9 has it."""

import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.needs import missing
from tests.support.processes import SERVERS, unless_offline
from tests.support.watched import monitor_section, run_search, write_config, write_judgments

LIBRARY = Path(f"{SERVERS}-old-sqlite", "lib", "libsqlite3.so.0")
# Lazy binding, since Python's module names functions of later versions that are never called.
PROGRAM = """
import os, sys
sys.setdlopenflags(os.RTLD_LAZY)
import sqlite3
assert sqlite3.sqlite_version_info[:2] == (3, 34), sqlite3.sqlite_version
from monitor.cli import main
main()
"""


@pytest.fixture
def old_command(tmp_path):
    unless_offline("SQLite 3.34")
    if not LIBRARY.exists():
        missing("SQLite 3.34")
    (tmp_path / LIBRARY.name).symlink_to(LIBRARY)

    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM, *arguments],
            env=os.environ | {"LD_LIBRARY_PATH": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return command


def test_a_database_is_migrated_written_and_read(old_command, tmp_path, receiver):
    with closing(sqlite3.connect(tmp_path / "monitor.db")) as connection:
        connection.executescript((Path(__file__).with_name("formats") / "0001.sql").read_text())
    write_judgments(tmp_path, 4)
    with run_search() as search:
        alerts = [{"type": "webhook", "url": receiver.url}]
        config = write_config(tmp_path, monitor_section(search.url), alerts=alerts)
        old_command("check", config, "--record")
    old_command("silence", config, "--for", "1h", "--reason", "re-index")
    assert json.loads(old_command("history", config, "--json"))["runs"][-1]["run_id"] == 14
