"""The `retrieval-monitor` command."""

import atexit
import gc
import io
import os
import sys
from typing import Any, TextIO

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

    sys.stdout, sys.stderr = _tolerant(sys.stdout), _tolerant(sys.stderr)
    try:
        app(prog_name="retrieval-monitor")
    except SystemExit as end:
        if isinstance(end.code, int):
            atexit.register(_exit_without_freeing, end.code)
        raise


class _Pipe(io.FileIO):
    """A file that discards what is written once its reader, such as `head`, has left."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _tolerant(stream: TextIO) -> TextIO:
    """Neither a closed pipe nor a character that the encoding lacks may change the exit status."""
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if not stream.isatty():
        pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
        stream = io.TextIOWrapper(pipe, stream.encoding, line_buffering=True)
    stream.reconfigure(errors="backslashreplace")
    return stream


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
