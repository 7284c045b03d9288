"""Axes with round ticks. Places on them are percentages, so that a chart fits any width."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from monitor.web.drawing.figures import round_figure
from monitor.web.views.points import Period
from monitor.web.views.standing import Unit

_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TIME_STEPS = (
    *(5, 10, 15, 30),
    *(count * _MINUTE for count in (1, 2, 5, 10, 15, 30)),
    *(count * _HOUR for count in (1, 2, 3, 6, 12)),
    *(count * _DAY for count in (1, 2, 4, 7, 14)),
)
_MOST_TIME_TICKS = 4.5
# A label this near to an edge, in percent, would be cut off.
_EDGE = 6
_VALUE_STEPS = 4
# So that noise does not look like a cliff.
_SMALLEST_SPAN = {Unit.SCORE: 0.1, Unit.SHARE: 0.1, Unit.SECONDS: 0.01, Unit.QUERIES: 4}


class Tick(NamedTuple):
    at: float
    label: str


@dataclass(frozen=True)
class TimeAxis:
    period: Period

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
