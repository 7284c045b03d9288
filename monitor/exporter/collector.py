"""The body of `/metrics`, encoded by prometheus-client one monitor at a time.

Encoding hundreds of monitors takes far too long for a scrape, so each one's text is kept until it
changes. A gauge's lines are the same in the Prometheus and the OpenMetrics text format.
"""

from collections.abc import Callable
from typing import NamedTuple

from prometheus_client.exposition import choose_encoder, generate_latest

from monitor import __version__
from monitor.exporter.samples import daemon_samples, monitor_samples
from monitor.model.schedule import Clock
from monitor.model.status import MonitorStatus, Status

_HELP = b"# HELP "


class _Encoded(NamedTuple):
    """A monitor's sample lines, under the HELP and TYPE lines of their family."""

    monitor: MonitorStatus
    stale: bool
    families: dict[bytes, bytes]


class StatusCollector:
    """Renders the daemon's status. Safe in several threads: a cache is replaced, never edited."""

    def __init__(self, status: Callable[[], Status], clock: Clock) -> None:
        self._status = status
        self._clock = clock
        self._encoded: dict[bool, dict[str, _Encoded]] = {}  # by `public`, then by monitor

    def render(self, accept_header: str, *, public: bool = False) -> tuple[bytes, str]:
        """The body and its content type. A `public` one has no `by` or `where` value."""
        status = self._status()
        families: dict[bytes, list[bytes]] = {}
        for encoded in self._encode_all(status, public).values():
            for header, lines in encoded.families.items():
                families.setdefault(header, [header]).append(lines)
        encode, content_type = choose_encoder(accept_header)
        # The chosen encoder goes last, because OpenMetrics ends with a marker.
        last = encode(daemon_samples(status, __version__, public=public))
        return b"".join([*(p for parts in families.values() for p in parts), last]), content_type

    def _encode_all(self, status: Status, public: bool) -> dict[str, _Encoded]:
        now, known, encoded = self._clock(), self._encoded.get(public, {}), {}
        for monitor in status.monitors:
            stale, one = monitor.edited or now > monitor.stale_at, known.get(monitor.name)
            if not (one and one.monitor is monitor and one.stale == stale):
                text = generate_latest(monitor_samples(monitor, stale=stale, public=public))
                one = _Encoded(monitor, stale, _by_family(text))
            encoded[monitor.name] = one
        self._encoded[public] = encoded
        return encoded


def _by_family(text: bytes) -> dict[bytes, bytes]:
    """A family may be declared only once in a body, so its lines are kept apart from that."""
    families = {}
    for block in (b"\n" + text[:-1]).split(b"\n" + _HELP)[1:]:
        help_line, type_line, lines = block.split(b"\n", 2)
        families[b"%s%s\n%s\n" % (_HELP, help_line, type_line)] = lines + b"\n"
    return families
