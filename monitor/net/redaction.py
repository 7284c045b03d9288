"""Removing secrets from a server's error messages, before they are stored or sent."""

import re
from base64 import b64encode
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from yarl import URL

from monitor.model.secrets import Secrets
from monitor.text import truncate

_LONGEST_EXCERPT = 200
_LONGEST_READ = 20_000
_REMEMBERED = 16
_SHORTEST_PATH_TOKEN = 20
_SECRET_NAME = re.compile(r"key|token|secret|passw|pwd|auth|credential|sig|cookie|^code$", re.I)
_PLAIN_HEADERS = {"accept", "accept-encoding", "accept-language", "content-type", "user-agent"}
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]+")
# What differs each time that one fault happens: instants, request ids, addresses, durations.
_VOLATILE = re.compile(
    r"""
    (\d{4}-\d\d-\d\d[T\ ])?\d\d:\d\d:\d\d([.,]\d+)?(Z|[-+]\d\d:?\d\d)?
    | \b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b
    | \b(0x[0-9a-f]+ | (?=[a-f]*\d)[0-9a-f]{8,} | \d{5,} | (?=[a-z]*\d)[0-9a-z]{16,})\b
    | \b\d+(\.\d+)?(?=\ ?(ms|s|sec|seconds|milliseconds|[kmg]i?b)\b)
    """,
    re.I | re.X,
)


class Redactor:
    """Redacts the config's secrets, and the latest credentials that a client has used."""

    def __init__(self, secrets: Secrets | None = None, more: Iterable[str] = ()) -> None:
        self._lasting = {*(secrets.values if secrets else ()), *more}
        self._recent: deque[str] = deque(maxlen=_REMEMBERED)

    @property
    def known(self) -> list[str]:
        return [*self._lasting, *self._recent]

    def keep(self, values: Iterable[str]) -> None:
        self._lasting.update(values)

    def remember(self, token: str) -> None:
        """For credentials that rotate, of which only the last few can still be echoed."""
        if token not in self._recent:
            self._recent.append(token)

    def redact(self, text: str, more: Iterable[str] = ()) -> str:
        return Secrets([*self.known, *more]).redact(text)

    def excerpt(self, text: str, more: Iterable[str] = ()) -> str:
        """One short line that reads the same whenever the same fault happens."""
        # Secrets go first: once cut or masked, a part of one would no longer be recognised.
        redacted = self.redact(text, more)[:_LONGEST_READ]
        line = _VOLATILE.sub("#", _UNPRINTABLE.sub(" ", redacted)).strip()
        return truncate(line, _LONGEST_EXCERPT)


def header_secrets(headers: Mapping[str, str]) -> Iterator[str]:
    """Any header may hold a credential, perhaps behind a scheme or a cookie's name."""
    for name, value in headers.items():
        if name.lower() not in _PLAIN_HEADERS:
            yield value
            yield value.rpartition(" ")[2]
            yield from re.findall(r"=([^;,\s]+)", value)


def basic_token(username: str, password: str) -> str:
    return b64encode(f"{username}:{password}".encode()).decode()


def url_secrets(url: URL) -> Iterator[str]:
    yield from named_secrets(url.query)
    yield from (part for part in url.parts if len(part) >= _SHORTEST_PATH_TOKEN)
    if url.user or url.password:
        yield url.password or url.user or ""
        yield basic_token(url.user or "", url.password or "")


def named_secrets(data: Any, name: str = "") -> Iterator[str]:
    """The values in parameters or a JSON body whose names speak of credentials."""
    if isinstance(data, Mapping):
        for key, value in data.items():
            yield from named_secrets(value, key)
    elif isinstance(data, list):
        for value in data:
            yield from named_secrets(value, name)
    elif isinstance(data, str) and _SECRET_NAME.search(name):
        yield data
