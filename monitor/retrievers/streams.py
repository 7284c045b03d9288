"""Server-sent events and NDJSON, read as a list of events."""

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Container
from typing import Any

from monitor.net.errors import RequestError, message_in
from monitor.retrievers.replies import dig, parse
from monitor.retrievers.reply_errors import reported_error

Event = dict[str, Any]

# The value of `until` for a stream that has no event to mark its end.
END_OF_REPLY = "end_of_reply"
# Where an event says what kind it is.
KIND_KEYS = (("type",), ("event",), ("obj", "type"))

_MOST_EVENTS = 100_000
_DONE = "[DONE]"
_SSE_STARTS = (b"data:", b"event:", b"id:", b"retry:", b":")
_ERROR_KIND = re.compile(r"(.*[_.-])?(error|failed|abort)", re.IGNORECASE)
_END_KIND = re.compile(
    r"((message|stream|response|workflow)[_.-]?)?(done|end|stop|finish(ed)?|completed?)",
    re.IGNORECASE,
)


class EventReader:
    """Reads a stream piece by piece, up to the first event for which `is_last` is true.

    The body tells its format, since servers send NDJSON as `text/event-stream` too. A body that
    is in neither format gives no events.
    """

    def __init__(
        self, is_last: Callable[[Event], object], parse_json: Callable[[bytes], Any] = parse
    ) -> None:
        self.events: list[Event] = []
        self.has_last = self.is_sse = self.is_damaged = False
        self._is_last, self._parse = is_last, parse_json
        self._unread = bytearray()
        self._name = ""
        self._data: list[bytes] = []

    def feed(self, piece: bytes) -> bool:
        """Says whether the last event has come."""
        self._unread += piece
        if b"\n" in piece or b"\r" in piece:
            lines = bytes(self._unread).splitlines(keepends=True)
            # A line is unfinished without its line feed, which may follow a carriage return.
            self._unread = bytearray(b"" if lines[-1].endswith(b"\n") else lines.pop())
            for line in lines:
                self._read_line(line)
        return self.has_last

    def read(self, body: bytes) -> list[Event]:
        """Reads a whole body. An event with no blank line after it counts if its data is whole."""
        self.feed(body)
        self._read_line(bytes(self._unread))
        data = b"\n".join(self._data)
        if (self._name or data) and not self.has_last:
            self._add(self._name, data, may_be_text=data == _DONE.encode())
        return self.events

    def check(self, ignored: Container[str], *, needs_end: bool) -> None:
        """Raises `RequestError` if the stream reports an error, or was cut short."""
        for event in self.events:
            error = reported_error(event, ignored) or _error_at_end(event, ignored)
            if error := error or _error_by_kind(event, ignored):
                raise RequestError(error)
        if self.is_damaged:
            raise RequestError("the stream was cut short inside an event", retryable=True)
        if needs_end and not self.has_last and not any(map(is_end, self.events)):
            message = "the stream was cut short: no event met `until` or marked its end"
            raise RequestError(message, retryable=True)

    def _read_line(self, line: bytes) -> None:
        if self.has_last or self.is_damaged:
            return
        line = line.removeprefix(BOM_UTF8).rstrip(b"\r\n")
        self.is_sse = self.is_sse or (not self.events and line.startswith(_SSE_STARTS))
        field, _, value = line.partition(b":")
        if line.startswith(b"{"):  # a server that fails writes plain JSON into SSE too
            self._add("", line)
        elif not self.is_sse:
            self.is_damaged = bool(line.strip())
        elif field == b"data":
            self._data.append(value.removeprefix(b" "))
        elif field == b"event":
            self._name = value.decode(errors="replace").strip()
        elif not line and (self._name or self._data):
            self._add(self._name, b"\n".join(self._data), may_be_text=True)
            self._name, self._data = "", []

    def _add(self, name: str, data: bytes, *, may_be_text: bool = False) -> None:
        if len(self.events) == _MOST_EVENTS:
            raise RequestError(f"the stream has more than {_MOST_EVENTS:,} events")
        try:
            value = self._parse(data)
        except RequestError:
            if not may_be_text:
                self.is_damaged = True
                return
            value = data.decode(errors="replace")
        event = value if isinstance(value, dict) else {"data": value}
        if name not in ("", "message"):
            event.setdefault("event", name)
        self.events.append(event)
        self.has_last = bool(self._is_last(event))


def is_end(event: Event) -> bool:
    """Whether this is one of the usual ways to say that a stream is complete."""
    data = event.get("data")
    is_named = any(_END_KIND.fullmatch(kind_at(keys, event)) for keys in KIND_KEYS)
    return is_named or data == _DONE or data is True or event.get("done") is True


def kind_at(keys: tuple[str, ...], event: Event) -> str:
    return kind if isinstance(kind := dig(event, *keys), str) else ""


def _error_at_end(event: Event, ignored: Container[str]) -> str:
    """A step inside a workflow may fail and be made up for, so only the end's data counts."""
    error = "" if "data" in ignored else reported_error(event.get("data"), ignored)
    return error if error and is_end(event) else ""


def _error_by_kind(event: Event, ignored: Container[str]) -> str:
    for keys in KIND_KEYS:
        if keys[0] not in ignored and _ERROR_KIND.fullmatch(kind := kind_at(keys, event)):
            texts = (event, event.get("data"), event.get("content"), kind)
            return f"the reply reports an error: {next(filter(None, map(message_in, texts)))}"
    return ""
