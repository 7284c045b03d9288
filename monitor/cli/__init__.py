"""The `retrieval-monitor` command."""

import atexit
import gc
import io
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_SECONDS_BETWEEN_THREADS = 0.0005
_PLUGINS_OFF = "PYDANTIC_DISABLE_PLUGINS"


def main() -> None:
    # Imports and judgments make many objects that last. Sweeping them often frees nothing, and
    # takes a tenth of a short command's time. `run` sweeps more often.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # libcurl needs the GIL back about ten times for each reply. Beside a thread that computes, each
    # time would take the default 5 ms.
    sys.setswitchinterval(_SECONDS_BETWEEN_THREADS)
    _disable_pydantic_plugins()
    from monitor.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A query that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="retrieval-monitor")
    except SystemExit as end:
        if isinstance(end.code, int):
            atexit.register(_exit_without_freeing, end.code)
        raise


def _exit_without_freeing(status: int) -> None:
    """Python has joined the threads by now. It would go on to free every object, one at a time."""
    atexit.unregister(_exit_without_freeing)
    atexit._run_exitfuncs()
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    os._exit(status)


def _disable_pydantic_plugins() -> None:
    """Looking for them opens every installed package, and they would see the config's secrets."""
    if _PLUGINS_OFF not in os.environ:
        os.environ[_PLUGINS_OFF] = "1"
        os.unsetenv(_PLUGINS_OFF)  # leaves `os.environ` as it is, and spares a Python retriever
