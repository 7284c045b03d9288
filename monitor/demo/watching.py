"""Following the daemon from outside, through its metrics."""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample
from yarl import URL

from monitor.exporter import names
from monitor.net.client import HttpClient
from monitor.net.errors import RequestError
from monitor.net.settings import HttpSettings

_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Reading:
    """`runs` counts this daemon's stored runs, and `verdicts` the rules by their last verdict."""

    runs: int
    scores: Mapping[str, float]
    verdicts: Mapping[str, int]
    firing: int
    undelivered: int

    @property
    def is_calm(self) -> bool:
        return set(self.verdicts) == {"pass"} and not self.firing and not self.undelivered


async def readings(daemon_url: URL) -> AsyncGenerator[Reading, None]:
    """What the metrics say, a few times a second, from the first stored run on."""
    async with HttpClient(HttpSettings(retries=0)) as client:
        while True:
            with suppress(RequestError):
                reading = _read(await client.request("GET", str(daemon_url / "metrics")))
                if reading.runs:
                    yield reading
            await asyncio.sleep(_POLL_SECONDS)


def _read(exposition: bytes) -> Reading:
    families = text_string_to_metric_families(exposition.decode())
    samples = [sample for family in families for sample in family.samples]

    def of(family: names.Family) -> list[Sample]:
        return [sample for sample in samples if sample.name == family.name]

    return Reading(
        runs=int(sum(s.value for s in of(names.RUNS) if s.labels["result"] == "stored")),
        scores={s.labels["measure"]: s.value for s in of(names.SCORE)},
        verdicts=Counter(s.labels["verdict"] for s in of(names.RULE_VERDICT) if s.value),
        firing=int(sum(s.value for s in of(names.ALERT_FIRING))),
        undelivered=int(sum(s.value for s in of(names.DELIVERIES_PENDING))),
    )
