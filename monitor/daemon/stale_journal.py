"""A local file of the `RetrievalMonitorStale` firings that receivers still have open.

The database cannot hold them, as it is what fails. The file exists only while one is open.
"""

import logging
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from monitor.model.alert import Notification, Reason, short_hash
from monitor.store.schema import from_json, to_json

log = logging.getLogger(__name__)


class StaleJournal:
    """One line for each firing and each delivered resolve. A failure here never stops a page."""

    def __init__(self, listen: tuple[str, int]) -> None:
        # Only one daemon on a host can have the address, and a repair seldom changes it.
        self._name = f"retrieval-monitor-{short_hash(os.getuid(), *listen)}.jsonl"
        self._open: dict[object, Notification] = {}
        with suppress(OSError), open(self._path(), "rb", opener=_open_private) as file:
            for line in file:
                with suppress(ValidationError):  # blank, or cut off by a crash or a full disk
                    self._apply(from_json(Notification, line.decode(errors="replace")))

    @property
    def firings(self) -> list[Notification]:
        return list(self._open.values())

    def record(self, message: Notification) -> None:
        """Note a firing before it is sent, or a resolve afterwards."""
        if not self._apply(message):
            return
        try:
            if not self._open:
                self._path().unlink(missing_ok=True)
                return
            with open(self._path(), "ab", opener=_open_private) as file:
                file.write(b"\n" + to_json(message).encode())
        except OSError as error:
            log.warning("cannot note an alert for a later daemon", extra={"error": str(error)})

    def _apply(self, message: Notification) -> bool:
        """Says whether it opened or closed a firing."""
        key = message.destination, message.alert.firing_id
        if message.reason is Reason.RESOLVED:
            return self._open.pop(key, None) is not None
        return self._open.setdefault(key, message) is message

    def _path(self) -> Path:
        """systemd sets the variable, and may list several folders in it."""
        folder = os.environ.get("STATE_DIRECTORY", "").partition(":")[0]
        return Path(folder or tempfile.gettempdir(), self._name)


def _open_private(path: str, flags: int) -> int:
    """In a shared folder, another user could have put a file, a link or a pipe there first."""
    descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    if os.fstat(descriptor).st_uid != os.getuid():
        os.close(descriptor)
        raise PermissionError(f"{path} belongs to another user")
    return descriptor
