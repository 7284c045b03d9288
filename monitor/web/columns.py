"""A period's runs, thinned to the columns of a chart without losing an extreme or a hole."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from math import isnan
from typing import NamedTuple

import numpy as np

from monitor.config.models import Monitor
from monitor.model.measure import Floats
from monitor.model.rule import Verdict
from monitor.scoring.index import Flags
from monitor.store.history import BEST_FIRST, RunLine
from monitor.web.periods import TimeRange

_SLOTS_SAMPLED = 8


class RunValues(NamedTuple):
    """A value for each run, and for a rule its verdict's place in `BEST_FIRST` and its threshold.

    Each is NaN where a run has none.
    """

    values: Floats
    verdicts: Floats | None = None
    thresholds: Floats | None = None


@dataclass(frozen=True)
class Point:
    """The runs that share a column of a chart. Values are None when none of them measured one.

    `run_id` and `threshold` are the last one's, and `verdict` is their worst. `unmeasured` counts
    those with no value, and `failing` those in which some query failed. `after_gap` says that runs
    are missing before the first of them, and `joined` that no run or value is missing from the
    point before to the end of this one.
    """

    start: datetime
    end: datetime
    runs: int
    run_id: int
    failing: int
    after_gap: bool
    low: float | None
    high: float | None
    last: float | None
    threshold: float | None
    verdict: Verdict | None
    unmeasured: int
    joined: bool


def gaps(monitor: Monitor, times: Floats) -> Flags:
    """Which runs came after the one before them had gone stale."""
    late = np.zeros(len(times), np.bool_)
    if len(times) < 2:
        return late
    slots = [monitor.schedule.after(as_time(times[0]))]
    for _ in range(_SLOTS_SAMPLED):
        slots.append(monitor.schedule.after(slots[-1]))
    # Asking a cron schedule about every run would be slow.
    suspect = min(b - a for a, b in pairwise(slots)) + monitor.deadline
    for at in np.flatnonzero(np.diff(times) > suspect.total_seconds()):
        late[at + 1] = as_time(times[at + 1]) > monitor.stale_at(as_time(times[at]))
    return late


class ChartColumns:
    """A period's runs, shared out among equal columns."""

    def __init__(self, period: TimeRange, count: int, line: RunLine, after_gap: Flags) -> None:
        times, width = line.times, max(period.length.total_seconds(), 1.0) / count
        column = ((times - period.start.timestamp()) // width).clip(0, count - 1)
        self._firsts = np.flatnonzero(np.diff(column, prepend=-np.inf))
        self._lasts = np.append(self._firsts, len(times))[1:] - 1
        self._after_gap = after_gap
        self._shared = [
            (
                as_time(times[first]),
                as_time(times[last]),
                last - first + 1,
                int(line.ids[last]),
                int(np.count_nonzero(line.failed[first : last + 1])),
                bool(after_gap[first]),
            )
            for first, last in zip(self._firsts.tolist(), self._lasts.tolist(), strict=True)
        ]

    def points(self, found: RunValues) -> list[Point]:
        if not self._shared:
            return []
        values, verdicts, thresholds = found
        firsts, missing = self._firsts, np.isnan(values)
        broken = self._after_gap | missing | np.append(True, missing[:-1])
        nothing = [None] * len(firsts)
        columns = zip(
            self._shared,
            _plain(np.fmin.reduceat(values, firsts)),
            _plain(np.fmax.reduceat(values, firsts)),
            _plain(values[self._lasts]),
            nothing if thresholds is None else _plain(thresholds[self._lasts]),
            nothing if verdicts is None else self._worst(verdicts),
            np.add.reduceat(missing, firsts, dtype=int).tolist(),
            (~np.logical_or.reduceat(broken, firsts)).tolist(),
            strict=True,
        )
        return [Point(*column[0], *column[1:]) for column in columns]

    def _worst(self, verdicts: Floats) -> list[Verdict | None]:
        judged = np.logical_or.reduceat(~np.isnan(verdicts), self._firsts)
        # A column with a hole in it has not passed throughout.
        holed = self._after_gap.copy()
        holed[self._firsts] = False
        doubted = np.fmax(verdicts, BEST_FIRST.index(Verdict.UNKNOWN))
        ranks = np.where(holed | np.isnan(verdicts), doubted, verdicts).astype(int)
        worst = np.maximum.reduceat(ranks, self._firsts)
        return [BEST_FIRST[at] if seen else None for at, seen in zip(worst, judged, strict=True)]


def as_time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _plain(values: Floats) -> list[float | None]:
    return [None if isnan(value) else value for value in values.tolist()]
