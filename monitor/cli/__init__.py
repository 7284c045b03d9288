"""The `retrieval-monitor` command."""

import atexit
import gc
import io
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def main() -> None:
    # Imports and judgments make many objects that last. Sweeping them often, and again at exit,
    # frees nothing and takes a tenth of a short command's time. `run` sweeps more often.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from monitor.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A query that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="retrieval-monitor")
