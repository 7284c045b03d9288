"""The value of a rule's expression on each group, and whether it meets the threshold."""

import math
from itertools import pairwise

import numpy as np

from monitor.model.answers import Floats
from monitor.model.rules import Bound, Expectation, Statistic
from monitor.scoring.index import Flags, Ints
from monitor.scoring.statistics import TOLERANCE
from monitor.slo.groups import Selection

_QUANTILES = {Statistic.MIN: 0.0, Statistic.MEDIAN: 0.5, Statistic.MAX: 1.0}


def meets(values: Floats, bound: Bound) -> Flags:
    """A value within rounding error of the bound is equal to it. NaN meets nothing."""
    beyond = values - bound.value if is_minimum(bound) else bound.value - values
    return beyond >= -TOLERANCE if bound.operator.endswith("=") else beyond > TOLERANCE


def is_minimum(bound: Bound | None) -> bool:
    """Whether the bound asks for high values, as a regression rule does without having one."""
    return bound is None or bound.operator.startswith(">")


def wants_high_scores(expect: Expectation) -> bool:
    """Whether it helps the rule when one query's value rises."""
    return is_minimum(expect.threshold) == is_minimum(expect.floor)


def worst_of(values: Floats, expect: Expectation) -> int:
    """The place of the group value that does the rule least good. Not all may be NaN."""
    return int(np.nanargmin(values if is_minimum(expect.threshold) else -values))


def aggregate(expect: Expectation, per_query: Floats, selection: Selection) -> Floats:
    """Each group's value over its queries that have one, or NaN if none has."""
    values = per_query[selection.positions]
    present = ~np.isnan(values)
    counts = np.bincount(selection.group[present], minlength=len(selection.starts))
    if expect.percentile is not None:
        return _quantiles(values, counts, selection, expect.percentile / 100)
    if expect.statistic in _QUANTILES:
        return _quantiles(values, counts, selection, _QUANTILES[expect.statistic])
    terms = (meets(values, expect.floor) if expect.floor else values)[present].tolist()
    edges = pairwise([0, *counts.cumsum().tolist()])
    return np.array([math.fsum(terms[a:b]) / (b - a) if b > a else np.nan for a, b in edges])


def _quantiles(values: Floats, counts: Ints, selection: Selection, quantile: float) -> Floats:
    """numpy's default interpolation, for every group at once and with infinite values allowed."""
    ordered = values[np.lexsort((values, selection.group))]  # NaN sorts last in its group.
    place = np.round(np.maximum(counts - 1, 0) * quantile, 9)
    low = ordered[selection.starts + np.floor(place).astype(np.intp)]
    high = ordered[selection.starts + np.ceil(place).astype(np.intp)]
    gap = np.subtract(high, low, out=np.zeros(len(low)), where=high > low)
    result: Floats = low + gap * (place % 1)
    return result
