"""Summaries of per-query values. NaN marks a query without one, and is left out."""

import math
from collections.abc import Iterable

import numpy as np

from monitor.model.answers import Floats
from monitor.model.status import Distribution

# Closer than this is equal: above any rounding error, and below any real step in a score.
TOLERANCE = 1e-9
QUANTILES = (0.0, 0.1, 0.5, 0.9, 0.95, 0.99, 1.0)


def mean(values: Floats) -> float | None:
    """The mean, which is the same in any order."""
    present = values[~np.isnan(values)]
    return math.fsum(present.tolist()) / len(present) if len(present) else None


def distribution(values: Floats, floors: Iterable[float] = ()) -> Distribution | None:
    average = mean(values)
    if average is None:
        return None
    # One sort serves every quantile and floor; `np.quantile` alone costs several times as much.
    ordered = np.sort(values[~np.isnan(values)])
    count = len(ordered)
    quantiles = np.interp(np.multiply(QUANTILES, count - 1), np.arange(count), ordered)
    return Distribution(
        mean=average,
        quantiles=dict(zip(QUANTILES, quantiles.tolist(), strict=True)),
        under={floor: int(ordered.searchsorted(floor - TOLERANCE)) / count for floor in floors},
    )
