"""Running `retrieval-monitor` as users do."""

import json
import subprocess
import sys
from typing import NamedTuple

from click.testing import CliRunner

from monitor.cli.app import app

COMMAND = [sys.executable, "-m", "monitor"]


class Finished(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def command(*arguments):
    """In this process, which saves a second of imports."""
    result = CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False)
    return Finished(result.exit_code, result.stdout, result.stderr)


def process(*arguments, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options
    )
    return Finished(done.returncode, done.stdout, done.stderr)
