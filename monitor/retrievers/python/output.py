"""What the user's code prints goes through the log, where secrets are removed from it."""

import asyncio
import logging
import socket

from monitor.net.redaction import Redactor

log = logging.getLogger(__name__)

_LONGEST_LINE = 2**16
_LONGEST_LOGGED = 2000


class _Lines(asyncio.Protocol):
    def __init__(self, source: str, redactor: Redactor) -> None:
        self._source = source
        self._redactor = redactor
        self._unfinished = b""

    def data_received(self, data: bytes) -> None:
        *lines, rest = (self._unfinished + data).replace(b"\r", b"\n").split(b"\n")
        self._unfinished = rest[:_LONGEST_LINE]
        for line in filter(bytes.strip, lines):
            text = self._redactor.redact(line.decode(errors="replace"))[:_LONGEST_LOGGED]
            log.warning("%s printed: %s", self._source, text)

    def eof_received(self) -> None:
        self.data_received(b"\n")


async def logged_output(source: str, redactor: Redactor) -> socket.socket:
    """A socket for a worker to print to. It is read until every copy of it is closed."""
    ours, theirs = socket.socketpair()
    loop = asyncio.get_running_loop()
    await loop.create_unix_connection(lambda: _Lines(source, redactor), sock=ours)
    return theirs
