"""The `retrieval-monitor` command."""

import atexit
import gc
import io
import os
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_PLUGINS_OFF = "PYDANTIC_DISABLE_PLUGINS"


def main() -> None:
    # Imports and judgments make many objects that last. Sweeping them often, and again at exit,
    # frees nothing and takes a tenth of a short command's time. `run` sweeps more often.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    _disable_pydantic_plugins()
    from monitor.cli.app import app

    if isinstance(sys.stdout, io.TextIOWrapper):
        # A query that the terminal's encoding lacks must not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="retrieval-monitor")


def _disable_pydantic_plugins() -> None:
    """Looking for them opens every installed package, and they would see the config's secrets."""
    if _PLUGINS_OFF not in os.environ:
        os.environ[_PLUGINS_OFF] = "1"
        os.unsetenv(_PLUGINS_OFF)  # leaves `os.environ` as it is, and spares a Python retriever
