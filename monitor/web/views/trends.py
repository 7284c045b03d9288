"""A monitor's values over a period, and the events to mark on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal

import numpy as np
from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.model.alert import Incident
from monitor.model.rule import Bound, Measure, Rule, Statistic
from monitor.model.run import Floats
from monitor.store import deploys, history, incidents
from monitor.store.series import series_ids
from monitor.web.views.points import Columns, Period, Point, silences
from monitor.web.views.standing import Unit, unit_of
from monitor.web.views.visit import Visit

RANGES = {
    "1h": timedelta(hours=1),
    "6h": timedelta(hours=6),
    "24h": timedelta(days=1),
    "7d": timedelta(days=7),
    "30d": timedelta(days=30),
}
LONGEST_PERIOD = max(RANGES.values())
_USUAL_RUNS = 300
_SHORTEST_PERIOD = timedelta(seconds=10)
_COLUMNS = 150
_MOST_EVENTS = 100


@dataclass(frozen=True)
class Trend:
    """`rule` is the `Rule.key` of a rule's trend."""

    title: str
    unit: Unit
    points: Sequence[Point]
    threshold: Bound | None = None
    rule: str | None = None


@dataclass(frozen=True)
class Event:
    """Only an incident has an id and, once resolved, an end. `rule` is a `Rule.key`."""

    kind: Literal["incident", "deploy", "judgments"]
    at: datetime
    label: str
    ended_at: datetime | None = None
    incident: str | None = None
    rule: str | None = None
    severity: str | None = None


@dataclass(frozen=True)
class Trends:
    period: Period
    trends: Sequence[Trend]
    events: Sequence[Event]


def interval(monitor: Monitor, near: datetime) -> timedelta:
    slot = monitor.schedule.after(near)
    return monitor.schedule.after(slot) - slot


def asked_period(connection: Connection, visit: Visit, monitor: Monitor, monitor_id: int) -> Period:
    """The range asked for. Otherwise one that holds a few hundred runs, or all that there are."""
    if name := visit.choice("range", RANGES):
        return Period(visit.now - RANGES[name], visit.now)
    wanted = min(_USUAL_RUNS * interval(monitor, visit.now), LONGEST_PERIOD)
    length = min(RANGES.values(), key=lambda length: abs(length - wanted))
    return since_first_run(connection, monitor_id, Period(visit.now - length, visit.now))


def since_first_run(connection: Connection, monitor_id: int, period: Period) -> Period:
    first = history.first_run_at(connection, monitor_id) or period.start
    return Period(min(max(first, period.start), period.end - _SHORTEST_PERIOD), period.end)


def incident_event(incident: Incident) -> Event:
    alert, labels = incident.alert, incident.alert.labels
    rule = f"{labels['severity']}:{labels['rule']}" if incident.measure else None
    label = alert.annotations["summary"].removeprefix(f"{incident.monitor}: ")
    return Event(
        "incident", alert.starts_at, label, alert.ends_at, incident.id, rule, labels["severity"]
    )


class TrendReader:
    """Reads the period's runs once, and then any number of trends over them."""

    def __init__(
        self,
        connection: Connection,
        monitor: Monitor,
        monitor_id: int,
        period: Period,
        columns: int = _COLUMNS,
    ) -> None:
        self._connection, self._monitor, self._id = connection, monitor, monitor_id
        self.period = period
        self.line = line = history.run_line(connection, monitor_id, period.start, period.end)
        self._columns = Columns(period, columns, line.times, silences(monitor, line.times))

    def of_rule(self, rule: Rule) -> Trend:
        found = history.rule_values(self._connection, self._rule_ids.get(rule.key), self.line)
        points = self._columns.points(*found)
        title = f"{rule.name}: {rule.expect.subject}"
        title = rule.name if rule.name.startswith(rule.expect.subject) else title
        return Trend(title, unit_of(rule.expect), points, rule.expect.threshold, rule.key)

    def of_measure(self, measure: Measure) -> Trend:
        series_id = self._measure_ids.get(str(measure))
        return self.of_values(
            str(measure), history.mean_values(self._connection, series_id, self.line)
        )

    def of_values(self, title: str, values: Floats) -> Trend:
        return Trend(title, Unit.SCORE, self._columns.points(values))

    def of_failures(self) -> Trend:
        return Trend("Failed queries", Unit.QUERIES, self._columns.points(self.line.failed))

    def of_everything(self) -> list[Trend]:
        """Each rule, each measure that no rule shows as it is, and failures if there were any."""
        rules = self._monitor.rules
        plain = (Statistic.MEAN, Statistic.NO_REGRESSION)
        shown = {
            r.expect.measure for r in rules if r.expect.statistic in plain and not (r.by or r.where)
        }
        return [
            *map(self.of_rule, rules),
            *(self.of_measure(m) for m in self._monitor.measures if m not in shown),
            *([self.of_failures()] if self.line.failed.any() else []),
        ]

    def with_events(self, found: Sequence[Trend]) -> Trends:
        """The latest events of each kind, newest first."""
        connection, (start, end) = self._connection, (self.period.start, self.period.end)
        edits = self.line.times[1:][np.diff(self.line.judgment_sets) != 0]
        marked = deploys.during(connection, self._monitor.name, start, end, _MOST_EVENTS)
        events = [
            *map(
                incident_event, incidents.during(connection, self._id, start, end)[-_MOST_EVENTS:]
            ),
            *(Event("deploy", deploy.deployed_at, deploy.label) for deploy in marked),
            *(
                Event("judgments", datetime.fromtimestamp(at, UTC), "The judgments changed")
                for at in edits[-_MOST_EVENTS:]
            ),
        ]
        return Trends(self.period, found, sorted(events, key=lambda e: e.at, reverse=True))

    @cached_property
    def _rule_ids(self) -> dict[str, int]:
        return series_ids(self._connection, self._id, "rule")

    @cached_property
    def _measure_ids(self) -> dict[str, int]:
        return series_ids(self._connection, self._id, "measure")
