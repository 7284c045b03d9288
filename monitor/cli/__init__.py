"""The `retrieval-monitor` command."""

import gc
import io
import sys
from typing import Any, TextIO

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def main() -> None:
    # Imports and judgments make many objects that last. Sweeping them often frees nothing, and
    # takes a tenth of a short command's time. `run` sweeps more often.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from monitor.cli.app import app

    sys.stdout, sys.stderr = _tolerant(sys.stdout), _tolerant(sys.stderr)
    app(prog_name="retrieval-monitor")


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
