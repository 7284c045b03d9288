"""A monitor's values over a period, as charts and as a list of runs, and the events beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from math import isnan
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.model.alert import AlertName
from monitor.model.incident import Firing, Incident
from monitor.model.measure import Floats, Measure
from monitor.model.rule import Bound, Rule, Statistic, Verdict
from monitor.store import history
from monitor.store.events import deploys_during, incidents_during
from monitor.store.history import BEST_FIRST, RunRange
from monitor.store.series import series_ids
from monitor.text import counted
from monitor.web.columns import ChartColumns, Point, RunValues, as_time, gaps
from monitor.web.figures import Unit, measured_in, unit_of
from monitor.web.names import measure_name, rule_name
from monitor.web.periods import TimeRange

_COLUMNS = 150
_MOST_EVENTS = 100
ABOUT_FAILURES = (AlertName.UNAVAILABLE, AlertName.QUERIES_FAILING)


@dataclass(frozen=True)
class Trend:
    """One chart's values. A rule's have its `Rule.key`, and the `threshold` that it has today.

    `name` is the title in plain words. `firing` is when an alert about these values fired.
    `_per_run` is not for the API.
    """

    title: str
    name: str
    unit: Unit
    points: Sequence[Point]
    _per_run: RunValues = field(repr=False, compare=False)
    threshold: Bound | None = None
    rule: str | None = None
    firing: Sequence[TimeRange] = ()

    def reading(self, at: int) -> tuple[float | None, Verdict | None]:
        """The value and the verdict of the period's run at this position."""
        values, verdicts, _ = self._per_run
        rank = np.nan if verdicts is None else verdicts[at]
        value = None if isnan(values[at]) else float(values[at])
        return value, None if isnan(rank) else BEST_FIRST[int(rank)]


@dataclass(frozen=True)
class ChartEvent:
    """A mark on the charts. `rule` is a `Rule.key`.

    An incident is `at` the time of its first alert, and has an id and an end. A harmless `change`
    has a run, and the share of the top results that `moved`.
    """

    kind: Literal["incident", "deploy", "judgments", "change"]
    at: datetime
    label: str
    ended_at: datetime | None = None
    incident: str | None = None
    rule: str | None = None
    severity: str | None = None
    began_at: datetime | None = None
    recovered_at: datetime | None = None
    run_id: int | None = None
    moved: float | None = None


@dataclass(frozen=True)
class Trends:
    """A page's charts, which share a period and its events."""

    period: TimeRange
    trends: Sequence[Trend]
    events: Sequence[ChartEvent]


class RunRow(NamedTuple):
    """A run in a list, with its value and verdict on each of the charts."""

    run_id: int
    started_at: datetime
    readings: Sequence[tuple[float | None, Verdict | None]]


def incident_event(incident: Incident) -> ChartEvent:
    alert, others = incident.alert, len(incident.rules) - 1
    label = alert.annotations["summary"].removeprefix(f"{incident.monitor}: ")
    return ChartEvent(
        "incident",
        alert.starts_at,
        f"{label}, and {counted(others, 'more rule')}" if others else label,
        ended_at=alert.ends_at,
        incident=incident.id,
        rule=incident.lead.rule_key,
        severity=alert.labels["severity"],
        began_at=incident.began_at,
        recovered_at=incident.recovered_at,
    )


class TrendReader:
    """Reads the period's runs once, and then any number of trends over them."""

    def __init__(
        self,
        connection: Connection,
        monitor: Monitor,
        monitor_id: int,
        period: TimeRange,
        columns: int = _COLUMNS,
    ) -> None:
        self._connection, self._monitor, self._id = connection, monitor, monitor_id
        self.period = period
        self.line = line = history.run_line(connection, monitor_id, period.start, period.end)
        self._columns = ChartColumns(period, columns, line, gaps(monitor, line.times))

    def of_rule(self, rule: Rule) -> Trend:
        found = history.rule_values(self._connection, self._rule_ids.get(rule.key), self.line)
        title = f"{rule.name}: {rule.expect.subject}"
        title = rule.name if rule.name.startswith(rule.expect.subject) else title
        trend = self._trend(title, rule_name(rule), unit_of(rule.expect), RunValues(*found))
        return replace(trend, threshold=rule.expect.threshold, rule=rule.key)

    def of_measure(self, measure: Measure) -> Trend:
        series_id = self._measure_ids.get(str(measure))
        return self.of_values(measure, history.mean_values(self._connection, series_id, self.line))

    def of_values(self, measure: Measure, values: Floats) -> Trend:
        return self._trend(
            str(measure), measure_name(measure), measured_in(measure), RunValues(values)
        )

    def of_failures(self) -> Trend:
        title = "Failed queries"
        return self._trend(title, title, Unit.QUERIES, RunValues(self.line.failed))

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

    def run_row(self, at: int, trends: Sequence[Trend]) -> RunRow:
        readings = [trend.reading(at) for trend in trends]
        return RunRow(int(self.line.ids[at]), as_time(self.line.times[at]), readings)

    def with_events(self, found: Sequence[Trend], only: Incident | None = None) -> Trends:
        """Adds the latest events of each kind, newest first, and shades when alerts fired.

        A chart is shaded for the alerts about its own values, or for all of `only` this incident.
        """
        connection, start, end = self._connection, self.period.start, self.period.end
        incidents = incidents_during(connection, self._id, start, end)[-_MOST_EVENTS:]
        firings = [firing for each in ([only] if only else incidents) for firing in each.firings]

        def shaded(trend: Trend) -> Trend:
            own = [firing.alert for firing in firings if _is_about(firing, trend)]
            alerts = own or ([only.alert] if only else [])
            return replace(trend, firing=[TimeRange(a.starts_at, a.ends_at or end) for a in alerts])

        edits = self.line.times[1:][np.diff(self.line.judgment_sets) != 0][-_MOST_EVENTS:]
        marked = deploys_during(connection, self._monitor.name, start, end, _MOST_EVENTS)
        events = [
            *map(incident_event, incidents),
            *(ChartEvent("deploy", deploy.deployed_at, deploy.label) for deploy in marked),
            *(ChartEvent("judgments", as_time(at), "The judgments changed") for at in edits),
            *self._changes(),
        ]
        events.sort(key=lambda event: event.at, reverse=True)
        return Trends(self.period, list(map(shaded, found)), events)

    def _changes(self) -> list[ChartEvent]:
        ids, times = self.line.ids, self.line.times
        if not len(ids):
            return []
        wanted = RunRange(int(ids.min()), int(ids.max()))
        found = history.events_in(self._connection, self._id, wanted)
        changes = []
        for at in np.flatnonzero(np.isin(ids, list(found)))[-_MOST_EVENTS:]:
            event = found[run_id := int(ids[at])]
            mark = ChartEvent("change", as_time(times[at]), event.sentence)
            changes.append(replace(mark, run_id=run_id, moved=event.moved))
        return changes

    def _trend(self, title: str, name: str, unit: Unit, found: RunValues) -> Trend:
        return Trend(title, name, unit, self._columns.points(found), found)

    @cached_property
    def _rule_ids(self) -> dict[str, int]:
        return series_ids(self._connection, self._id, "rule")

    @cached_property
    def _measure_ids(self) -> dict[str, int]:
        return series_ids(self._connection, self._id, "measure")


def _is_about(firing: Firing, trend: Trend) -> bool:
    if trend.rule:
        return firing.rule_key == trend.rule
    if trend.unit is Unit.QUERIES:
        return firing.alert.labels["alertname"] in ABOUT_FAILURES
    return firing.measure == trend.title
