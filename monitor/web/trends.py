"""A monitor's values over a period, thinned to a chart's width, and the events to mark on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import pairwise
from math import isnan
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.model.incident import Incident
from monitor.model.rule import Bound, Measure, Rule, Statistic, Verdict
from monitor.model.run import Floats
from monitor.store import history
from monitor.store.events import deploys_during, incidents_during
from monitor.store.history import BEST_FIRST
from monitor.store.series import series_ids
from monitor.web.context import RequestContext
from monitor.web.figures import Unit, unit_of

Flags = NDArray[np.bool_]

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
_SLOTS_SAMPLED = 8


@dataclass(frozen=True)
class TimeRange:
    """The period that a chart covers."""

    start: datetime
    end: datetime

    @property
    def length(self) -> timedelta:
        return self.end - self.start


@dataclass(frozen=True)
class Point:
    """The runs that share a column of a chart. Values are None when none of them measured one.

    `verdict` is their worst. `after_gap` says that runs are missing before the first of them, and
    `joined` that no run or value is missing from the point before to the end of this one.
    """

    start: datetime
    end: datetime
    runs: int
    low: float | None
    high: float | None
    last: float | None
    verdict: Verdict | None
    after_gap: bool
    joined: bool


def gaps(monitor: Monitor, times: Floats) -> Flags:
    """Which runs came after the one before them had gone stale."""
    late = np.zeros(len(times), np.bool_)
    if len(times) < 2:
        return late
    slots = [monitor.schedule.after(_moment(times[0]))]
    for _ in range(_SLOTS_SAMPLED):
        slots.append(monitor.schedule.after(slots[-1]))
    # Asking a cron schedule about every run would be slow.
    suspect = min(b - a for a, b in pairwise(slots)) + monitor.deadline
    for at in np.flatnonzero(np.diff(times) > suspect.total_seconds()):
        late[at + 1] = _moment(times[at + 1]) > monitor.stale_at(_moment(times[at]))
    return late


class ChartColumns:
    """A period's runs, given by their times in order, shared out among equal columns."""

    def __init__(self, period: TimeRange, count: int, times: Floats, after_gap: Flags) -> None:
        width = max(period.length.total_seconds(), 1.0) / count
        column = ((times - period.start.timestamp()) // width).clip(0, count - 1)
        self._firsts = np.flatnonzero(np.diff(column, prepend=-np.inf))
        self._lasts = np.append(self._firsts, len(times))[1:] - 1
        self._after_gap = after_gap
        self._spans = [
            (_moment(times[first]), _moment(times[last]), int(last - first) + 1)
            for first, last in zip(self._firsts, self._lasts, strict=True)
        ]

    def points(self, values: Floats, verdicts: Floats | None = None) -> list[Point]:
        """`verdicts` are places in `BEST_FIRST`. Both are NaN where a run has none."""
        if not self._spans:
            return []
        firsts, missing = self._firsts, np.isnan(values)
        broken = self._after_gap | missing | np.append(True, missing[:-1])
        figures = (
            np.fmin.reduceat(values, firsts),
            np.fmax.reduceat(values, firsts),
            values[self._lasts],
        )
        low, high, last = ([None if isnan(v) else v for v in each.tolist()] for each in figures)
        joined = (~np.logical_or.reduceat(broken, firsts)).tolist()
        worst = [None] * len(firsts) if verdicts is None else self._worst(verdicts)
        after_gap = self._after_gap[firsts].tolist()
        return [
            Point(*span, low[at], high[at], last[at], worst[at], after_gap[at], joined[at])
            for at, span in enumerate(self._spans)
        ]

    def _worst(self, verdicts: Floats) -> list[Verdict | None]:
        judged = np.logical_or.reduceat(~np.isnan(verdicts), self._firsts)
        # A column with a hole in it has not passed throughout.
        holed = self._after_gap.copy()
        holed[self._firsts] = False
        doubted = np.fmax(verdicts, BEST_FIRST.index(Verdict.UNKNOWN))
        ranks = np.where(holed | np.isnan(verdicts), doubted, verdicts).astype(int)
        worst = np.maximum.reduceat(ranks, self._firsts)
        return [BEST_FIRST[at] if seen else None for at, seen in zip(worst, judged, strict=True)]


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@dataclass(frozen=True)
class Trend:
    """One chart's values. `rule` is a `Rule.key`, when they are a rule's."""

    title: str
    unit: Unit
    points: Sequence[Point]
    threshold: Bound | None = None
    rule: str | None = None


@dataclass(frozen=True)
class ChartEvent:
    """A mark on the charts. Only an incident has an id and an end. `rule` is a `Rule.key`."""

    kind: Literal["incident", "deploy", "judgments"]
    at: datetime
    label: str
    ended_at: datetime | None = None
    incident: str | None = None
    rule: str | None = None
    severity: str | None = None


@dataclass(frozen=True)
class Trends:
    """A page's charts, which share a period and its events."""

    period: TimeRange
    trends: Sequence[Trend]
    events: Sequence[ChartEvent]


def interval(monitor: Monitor, near: datetime) -> timedelta:
    slot = monitor.schedule.after(near)
    return monitor.schedule.after(slot) - slot


def requested_period(
    connection: Connection, context: RequestContext, monitor: Monitor, monitor_id: int
) -> TimeRange:
    """The range asked for. Otherwise one that holds a few hundred runs, or all that there are."""
    if name := context.choice("range", RANGES):
        return TimeRange(context.now - RANGES[name], context.now)
    wanted = min(_USUAL_RUNS * interval(monitor, context.now), LONGEST_PERIOD)
    length = min(RANGES.values(), key=lambda length: abs(length - wanted))
    return since_first_run(connection, monitor_id, TimeRange(context.now - length, context.now))


def since_first_run(connection: Connection, monitor_id: int, period: TimeRange) -> TimeRange:
    first = history.first_run_at(connection, monitor_id) or period.start
    return TimeRange(min(max(first, period.start), period.end - _SHORTEST_PERIOD), period.end)


def incident_event(incident: Incident) -> ChartEvent:
    alert, labels = incident.alert, incident.alert.labels
    rule = f"{labels['severity']}:{labels['rule']}" if incident.lead.measure else None
    label = alert.annotations["summary"].removeprefix(f"{incident.monitor}: ")
    return ChartEvent(
        "incident", alert.starts_at, label, alert.ends_at, incident.id, rule, labels["severity"]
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
        self._columns = ChartColumns(period, columns, line.times, gaps(monitor, line.times))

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
        marked = deploys_during(connection, self._monitor.name, start, end, _MOST_EVENTS)
        events = [
            *map(
                incident_event, incidents_during(connection, self._id, start, end)[-_MOST_EVENTS:]
            ),
            *(ChartEvent("deploy", deploy.deployed_at, deploy.label) for deploy in marked),
            *(
                ChartEvent("judgments", datetime.fromtimestamp(at, UTC), "The judgments changed")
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
