"""The `retrieval-monitor` command."""

import io
import sys


def main() -> None:
    from monitor.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A query that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="retrieval-monitor")
