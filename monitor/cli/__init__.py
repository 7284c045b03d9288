"""The `retrieval-monitor` command."""

import gc
import io
import os
import sys
from typing import Any, TextIO

from monitor.cli.app import app
from monitor.cli.output import ExitStatus, complain

_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000


def main() -> None:
    # Imports and judgments make many objects that last. Sweeping them often frees nothing, and
    # takes a tenth of a short command's time. `run` sweeps more often.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    stdout = _Output(sys.stdout)
    sys.stdout, sys.stderr = stdout.as_text(), _Output(sys.stderr).as_text()
    try:
        app(prog_name="retrieval-monitor")
    finally:
        sys.stdout.flush()
        if stdout.error:
            complain(f"stdout cannot be written: {stdout.error.strerror}")
            raise SystemExit(ExitStatus.BAD_INPUT)


class _Output(io.FileIO):
    """A standard stream that keeps a failure to write in `error`, so that a command can finish.

    It is no failure that the reader, such as `head`, has left.
    """

    def __init__(self, stream: TextIO | None) -> None:
        # Python gives None for a closed descriptor. Writing to a read-only one fails as that would.
        descriptor = stream.fileno() if stream else os.open(os.devnull, os.O_RDONLY)
        super().__init__(descriptor, "w", closefd=False)
        self._encoding = stream.encoding if stream else None
        self.error: OSError | None = None

    def as_text(self) -> TextIO:
        buffer = io.BufferedWriter(self)
        return io.TextIOWrapper(buffer, self._encoding, "backslashreplace", line_buffering=True)

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            pass
        except OSError as error:
            self.error = error
        return len(data)
