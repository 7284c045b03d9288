"""Thinning a value per run to a chart's width, keeping every extreme and every gap."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from math import isnan

import numpy as np
from numpy.typing import NDArray

from monitor.config.models import Monitor
from monitor.model.rule import Verdict
from monitor.model.run import Floats
from monitor.store.history import BEST_FIRST

Flags = NDArray[np.bool_]

_SLOTS_SAMPLED = 8


@dataclass(frozen=True)
class Period:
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


def silences(monitor: Monitor, times: Floats) -> Flags:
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


class Columns:
    """A period's runs, given by their times in order, shared out among equal columns."""

    def __init__(self, period: Period, count: int, times: Floats, after_silence: Flags) -> None:
        width = max(period.length.total_seconds(), 1.0) / count
        column = ((times - period.start.timestamp()) // width).clip(0, count - 1)
        self._firsts = np.flatnonzero(np.diff(column, prepend=-np.inf))
        self._lasts = np.append(self._firsts, len(times))[1:] - 1
        self._after_silence = after_silence
        self._spans = [
            (_moment(times[first]), _moment(times[last]), int(last - first) + 1)
            for first, last in zip(self._firsts, self._lasts, strict=True)
        ]

    def points(self, values: Floats, verdicts: Floats | None = None) -> list[Point]:
        """`verdicts` are places in `BEST_FIRST`. Both are NaN where a run has none."""
        if not self._spans:
            return []
        firsts, missing = self._firsts, np.isnan(values)
        broken = self._after_silence | missing | np.append(True, missing[:-1])
        figures = (
            np.fmin.reduceat(values, firsts),
            np.fmax.reduceat(values, firsts),
            values[self._lasts],
        )
        low, high, last = ([None if isnan(v) else v for v in each.tolist()] for each in figures)
        joined = (~np.logical_or.reduceat(broken, firsts)).tolist()
        worst = [None] * len(firsts) if verdicts is None else self._worst(verdicts)
        after_gap = self._after_silence[firsts].tolist()
        return [
            Point(*span, low[at], high[at], last[at], worst[at], after_gap[at], joined[at])
            for at, span in enumerate(self._spans)
        ]

    def _worst(self, verdicts: Floats) -> list[Verdict | None]:
        judged = np.logical_or.reduceat(~np.isnan(verdicts), self._firsts)
        # A column with a hole in it has not passed throughout.
        holed = self._after_silence.copy()
        holed[self._firsts] = False
        doubted = np.fmax(verdicts, BEST_FIRST.index(Verdict.UNKNOWN))
        ranks = np.where(holed | np.isnan(verdicts), doubted, verdicts).astype(int)
        worst = np.maximum.reduceat(ranks, self._firsts)
        return [BEST_FIRST[at] if seen else None for at, seen in zip(worst, judged, strict=True)]


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
