"""`alerts test`: a test alert through each receiver, past the database, windows and silences."""

import asyncio
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from monitor.delivery.heartbeat import HeartbeatSettings, ping
from monitor.delivery.senders.base import SenderSettings
from monitor.model.alert import Alert, AlertName, Notification, Reason
from monitor.net.errors import RequestError

HEARTBEAT = "heartbeat"
_ANNOTATIONS = {
    "summary": "Test alert from retrieval-monitor: nothing is wrong",
    "description": "Someone ran `retrieval-monitor alerts test`. This alert resolves by itself.",
}


@dataclass(frozen=True)
class ProbeResult:
    """The outcome of one test. `error` is None when it was accepted."""

    receiver: str
    type: str
    labels: Mapping[str, str]
    error: str | None


async def try_receivers(
    receivers: Mapping[str, SenderSettings], labels: Mapping[str, str], link: str = ""
) -> Sequence[ProbeResult]:
    """All at once. `labels` are the user's own, by which Alertmanager may route."""
    return await asyncio.gather(
        *(
            _try(name, settings, _alert(settings, labels, link))
            for name, settings in receivers.items()
        )
    )


async def try_heartbeat(settings: HeartbeatSettings) -> ProbeResult:
    try:
        await ping(settings)
    except RequestError as error:
        return ProbeResult(HEARTBEAT, HEARTBEAT, {}, str(error))
    return ProbeResult(HEARTBEAT, HEARTBEAT, {}, None)


def _alert(settings: SenderSettings, labels: Mapping[str, str], link: str) -> Alert:
    matched = {name: values[0] for name, values in settings.match.items() if values}
    # A new identity each time, or a second test would be taken for a repeat of the first.
    identity = {"alertname": AlertName.TEST.value, "trial": secrets.token_hex(4)}
    all_labels = {"monitor": "test", "severity": "critical", **labels, **matched, **identity}
    return Alert(all_labels, _ANNOTATIONS, datetime.now(UTC), link=link)


async def _try(name: str, settings: SenderSettings, alert: Alert) -> ProbeResult:
    try:
        async with settings.open() as sender:
            await sender.send_test(Notification(name, Reason.FIRED, alert, alert.fingerprint))
    except RequestError as error:
        return ProbeResult(name, settings.type, alert.labels, str(error))
    return ProbeResult(name, settings.type, alert.labels, None)
