"""The daemon's own health, and that of its deliveries."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from monitor.exporter import names
from monitor.exporter.names import Family
from monitor.model.status import Status

LabelValues = TypeVar("LabelValues", bound=tuple[str, ...])


@dataclass(frozen=True)
class Health:
    """A prometheus-client collector for one moment."""

    status: Status
    version: str

    def collect(self) -> Iterator[Metric]:
        status = self.status
        yield _metric(names.BUILD_INFO, {(self.version,): 1}, "version")
        yield _metric(names.DATABASE_UP, {(): status.database_ok})
        yield _metric(names.DATABASE_ERRORS, {(): status.database_errors})
        yield _metric(names.RELOAD_OK, {(): status.reload_ok})
        if status.reloaded_at:
            yield _metric(names.RELOADED_AT, {(): status.reloaded_at.timestamp()})
        yield _metric(names.HEARTBEAT_FAILURES, {(): status.heartbeat_failures})
        yield _runs(status)
        yield from _deliveries(status)


def _runs(status: Status) -> Metric:
    results = {
        "stored": status.runs_stored,
        "failed": status.runs_failed,
        "missed": status.runs_missed,
    }
    # Counters start at 0, or increase() would miss their first event.
    values = {
        (monitor.name, result): counts.get(monitor.name, 0)
        for monitor in status.monitors
        for result, counts in results.items()
    }
    return _metric(names.RUNS, values, "monitor", "result")


def _deliveries(status: Status) -> Iterator[Metric]:
    receivers = {(receiver.name,): receiver for receiver in status.receivers}
    families: dict[Family, dict[tuple[str], float]] = {
        names.DELIVERIES_PENDING: {key: one.pending for key, one in receivers.items()},
        names.DELIVERIES_SENT: {key: one.sent for key, one in receivers.items()},
        names.DELIVERY_FAILURES: {key: one.failures for key, one in receivers.items()},
        names.OLDEST_PENDING: {
            key: one.oldest_pending_at.timestamp()
            for key, one in receivers.items()
            if one.oldest_pending_at
        },
    }
    for family, values in families.items():
        yield _metric(family, values, "receiver")


def _metric(family: Family, values: Mapping[LabelValues, float], *label_names: str) -> Metric:
    kind = CounterMetricFamily if family.name.endswith("_total") else GaugeMetricFamily
    metric = kind(family.name, family.help, labels=label_names)
    for label_values, value in values.items():
        metric.add_metric(label_values, float(value))
    return metric
