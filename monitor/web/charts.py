"""The axes and shapes of the charts. Places are percentages, so that a chart fits any width."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from monitor.analysis.sweep import Sweep
from monitor.model.rule import Bound
from monitor.web.columns import Point
from monitor.web.figures import Unit, as_parameter, figure, moment, percent, round_figure
from monitor.web.periods import TimeRange
from monitor.web.trends import ChartEvent, Trend

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TIME_STEPS = (
    *(5, 10, 15, 30),
    *(count * _MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * _HOUR for count in (1, 2, 3, 6, 12)),
    *(count * _DAY for count in (1, 2, 4, 7, 14, 28)),
)
_MOST_TIME_TICKS = 4.5
# A label this near to an edge, in percent, would be cut off.
_EDGE = 6
_VALUE_STEPS = 4
# So that noise does not look like a cliff.
_SMALLEST_SPAN = {
    Unit.SCORE: 0.1,
    Unit.SHARE: 0.1,
    Unit.SECONDS: 0.01,
    Unit.QUERIES: 4,
    Unit.COUNT: 4,
}


class Tick(NamedTuple):
    """A label and its place on an axis."""

    at: float
    label: str


@dataclass(frozen=True)
class TimeAxis:
    """The horizontal axis, with round times as ticks."""

    period: TimeRange

    def place(self, when: datetime) -> float:
        share = (when - self.period.start) / self.period.length
        return round(100 * min(max(share, 0), 1), 2)

    @property
    def ticks(self) -> list[Tick]:
        start, end = self.period.start.timestamp(), self.period.end.timestamp()
        fitting = (step for step in _TIME_STEPS if (end - start) / step <= _MOST_TIME_TICKS)
        step = next(fitting, _TIME_STEPS[-1])
        seconds = range(math.ceil(start / step) * step, int(end) + 1, step)
        ticks = (self._tick(second, step) for second in seconds)
        return [tick for tick in ticks if _EDGE <= tick.at <= 100 - _EDGE]

    def _tick(self, second: int, step: int) -> Tick:
        when = datetime.fromtimestamp(second, UTC)
        form = "%H:%M:%S" if step < _MINUTE else "%H:%M" if second % _DAY else "%b %d"
        return Tick(self.place(when), when.strftime(form))


@dataclass(frozen=True)
class ValueAxis:
    """The vertical axis, with round values as ticks."""

    low: float
    high: float
    step: float
    unit: Unit

    @classmethod
    def around(cls, values: Iterable[float], unit: Unit) -> "ValueAxis":
        found = list(values) or [0.0, 1.0]
        is_ratio = unit in (Unit.SCORE, Unit.SHARE)
        low, high = min(found) if is_ratio else 0.0, max(found)
        margin = max(_SMALLEST_SPAN[unit] - (high - low), 0.1 * (high - low)) / 2
        low, high = max(low - margin, 0), high + (margin if is_ratio else 2 * margin)
        high = min(high, max(*found, 1)) if is_ratio else high
        rough = (high - low) / _VALUE_STEPS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
        first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        return cls(first * step, last * step, step, unit)

    def place(self, value: float) -> float:
        """From the top."""
        return round(100 * (self.high - value) / (self.high - self.low), 1)

    @property
    def ticks(self) -> list[Tick]:
        count = round((self.high - self.low) / self.step)
        values = (self.low + self.step * number for number in range(count + 1))
        return [Tick(self.place(value), round_figure(value, self.unit)) for value in values]


# In percent of the width, so that one bad run in a month can be seen.
_NARROWEST = 0.6
_LABEL_ROOM = 9
_DOT = " \N{MIDDLE DOT} "


class Band(NamedTuple):
    """A stretch of the time axis. `kind` is its class in the style sheet."""

    start: float
    width: float
    kind: str


class Mark(NamedTuple):
    """An event's place on the time axis. `caption` is drawn beside it."""

    at: float
    kind: str
    label: str
    caption: str


class Tooltip(NamedTuple):
    """What a point says to a pointer, a finger or the keyboard.

    It leads to the run `run_id`, or for several runs to the period in the parameters `zoom`.
    """

    start: float
    width: float
    label: str
    run_id: int | None
    zoom: str


@dataclass(frozen=True)
class Chart:
    """A trend's shapes, in a square of 100 by 100 that the page stretches."""

    trend: Trend
    time: TimeAxis
    values: ValueAxis

    @classmethod
    def of(cls, trend: Trend, period: TimeRange) -> "Chart":
        seen = [v for point in trend.points for v in (point.low, point.high) if v is not None]
        bounds = [point.threshold for point in trend.points if point.threshold is not None]
        return cls(trend, TimeAxis(period), ValueAxis.around(seen + bounds, trend.unit))

    @property
    def line(self) -> str:
        """Steps, through each point's lowest and highest value. A gap lifts the pen."""
        path, place = [], self.values.place
        for point in self.trend.points:
            if point.low is None or point.high is None:
                continue
            x = self.time.place(point.start)
            path.append(
                f"H{x}V{place(point.high)}" if point.joined else f"M{x} {place(point.high)}"
            )
            if point.low != point.high:
                path.append(f"V{place(point.low)}")
                if point.last is not None:
                    path.append(f"V{place(point.last)}")
            path.append(f"H{x if point.last is None else self.time.place(point.end)}")
        return "".join(path)

    @property
    def threshold(self) -> str:
        """Steps through the threshold that each run was judged by, where that is known."""
        path, level = [], None
        for point, start, end in self._extents:
            if point.threshold is not None:
                y = self.values.place(point.threshold)
                if level is None:
                    path.append(f"M{start} {y}")
                elif y == level:
                    path.pop()
                else:
                    path.append(f"V{y}")
                path.append(f"H{100 if point is self.trend.points[-1] else end}")
            level = None if point.threshold is None else y
        return "".join(path)

    @property
    def dots(self) -> list[tuple[float, float]]:
        """The last value, and each that has no neighbour to be joined to."""
        points = self.trend.points
        ends = [not following.joined for following in points[1:]]
        return [
            (self.time.place(point.end), self.values.place(point.last))
            for point, end in zip(points, [*ends, True], strict=False)
            if point.last is not None and (point is points[-1] or (end and not point.joined))
        ]

    @property
    def verdicts(self) -> list[Band]:
        """Breaches come last, so that nothing is drawn over them."""
        bands: list[Band] = []
        for point, start, end in self._extents:
            last = bands[-1] if bands else None
            if last and last.kind == point.verdict and start <= last.start + last.width + 0.01:
                bands[-1] = last._replace(width=round(end - last.start, 2))
            elif point.verdict:
                bands.append(Band(start, round(end - start, 2), point.verdict))
        return sorted(map(_visible, bands), key=lambda b: (b.kind != "pass", b.kind == "breach"))

    @property
    def readings(self) -> list[Tooltip]:
        return [
            Tooltip(
                *_visible(Band(start, round(end - start, 2), ""))[:2],
                self._reading(point),
                point.run_id if point.runs == 1 else None,
                _zoom(point) if point.runs > 1 else "",
            )
            for point, start, end in self._extents
        ]

    @property
    def summary(self) -> str:
        """The chart in words, for those who do not see it."""
        trend = self.trend
        lows = [point.low for point in trend.points if point.low is not None]
        highs = [point.high for point in trend.points if point.high is not None]
        if not lows:
            return f"{trend.title}: nothing was measured in this period"
        low, high = figure(min(lows), trend.unit), figure(max(highs), trend.unit)
        return f"{trend.title}: lowest {low}, highest {high}"

    @property
    def shaded(self) -> list[Band]:
        """When an alert about this chart fired."""
        places = ((self.time.place(t.start), self.time.place(t.end)) for t in self.trend.firing)
        return [_visible(Band(start, round(end - start, 2), "incident")) for start, end in places]

    def marks(self, events: Sequence[ChartEvent]) -> list[Mark]:
        """Deploys, edits and harmless changes, the last with how much moved if there is room."""
        marks, captioned_at = [], math.inf
        for event in events:  # newest first
            at, caption = self.time.place(event.at), ""
            if event.moved is not None and captioned_at - at > 2 * _LABEL_ROOM:
                caption, captioned_at = f"{percent(event.moved)} moved", at
            if event.kind != "incident":
                marks.append(Mark(at, event.kind, f"{moment(event.at)}\n{event.label}", caption))
        return marks

    @cached_property
    def _extents(self) -> list[tuple[Point, float, float]]:
        points, extents = self.trend.points, []
        for point, following in zip(points, [*points[1:], None], strict=False):
            until = following.start if following and not following.after_gap else point.end
            extents.append((point, self.time.place(point.start), self.time.place(until)))
        return extents

    def _reading(self, point: Point) -> str:
        """A line about the values, and one about the runs."""
        unit, several = self.trend.unit, point.runs > 1
        near = None if point.threshold is None else Bound(">=", point.threshold)
        values = dict.fromkeys(figure(value, unit, near) for value in (point.low, point.high))
        parts = ["not measured" if point.low is None else " to ".join(values)]
        if point.verdict:
            parts.append(f"at worst {point.verdict}" if several else point.verdict)
        if point.threshold is not None:
            parts.append(f"threshold {round_figure(point.threshold, unit)}")
        if not several:
            failed = ["some queries failed"] if point.failing and unit is not Unit.QUERIES else []
            return f"{_DOT.join([*parts, *failed])}\nRun {point.run_id}, {moment(point.start)}"
        runs = [f"{point.runs:,} runs from {moment(point.start)}"]
        if point.unmeasured:
            runs.append(f"{point.unmeasured:,} not measured")
        if point.failing:
            runs.append(f"{point.failing:,} with failed queries")
        return f"{_DOT.join(parts)}\n{', '.join(runs)}"


def _zoom(point: Point) -> str:
    """The point's runs, with as many again around them."""
    margin = (point.end - point.start) / 2 + timedelta(seconds=1)
    return f"from={as_parameter(point.start - margin)}&to={as_parameter(point.end + margin)}"


def _visible(band: Band) -> Band:
    width = max(band.width, _NARROWEST)
    return band._replace(start=round(min(band.start, 100 - width), 2), width=width)


class CurvePoint(NamedTuple):
    """One k on the precision-recall curve."""

    x: float
    y: float
    k: int
    labelled: bool
    reading: str


def curve(depths: Sweep) -> list[CurvePoint]:
    """Precision against recall, both from 0 to 1. The best k is labelled, and others that fit."""
    axis = ValueAxis(0, 1, 1, Unit.SCORE)
    places = {
        cut.k: (round(100 * cut.recall, 1), axis.place(cut.precision))
        for cut in depths.cut_offs
        if cut.recall is not None and cut.precision is not None
    }
    labelled: list[int] = []
    for k in sorted(places, key=lambda k: k != depths.best_k):
        (x, y), others = places[k], (places[other] for other in labelled)
        if all(abs(x - x2) > _LABEL_ROOM or abs(y - y2) > _LABEL_ROOM + 3 for x2, y2 in others):
            labelled.append(k)
    return [
        CurvePoint(
            *places[cut.k],
            cut.k,
            cut.k in labelled,
            f"k = {cut.k}: precision {cut.precision:.3f}, recall {cut.recall:.3f}, F1 {cut.f1:.3f}",
        )
        for cut in depths.cut_offs
        if cut.k in places
    ]
