"""Statistics on per-query values. NaN marks a query without one, and is left out."""

import math
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from monitor.model.measure import Distribution, Floats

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


_EXACT_UP_TO = 20
# Fewer draws on very large sets, where each costs most and p-values are seldom borderline.
_DRAWS, _DRAWS_WHEN_LARGE, _LARGE = 99_999, 9_999, 5_000
_SIGNS_OF_BYTE = np.array(list(product((-1.0, 1.0), repeat=8)))


def randomisation_p_value(differences: Floats, seed: int = 0) -> float:
    """The two-sided chance of a mean this far from 0 if each difference's sign were a coin toss.

    It is exact for up to 20 differences that are not 0. Beyond that it is sampled, and depends on
    the seed but not on the order of the queries.
    """
    changed = differences[abs(differences) > TOLERANCE]
    sizes, observed = np.sort(abs(changed)), abs(math.fsum(changed.tolist())) - TOLERANCE
    if len(sizes) <= _EXACT_UP_TO:
        return float(np.mean(abs(_signed_sums(sizes)) >= observed))
    draws = _DRAWS if len(sizes) <= _LARGE else _DRAWS_WHEN_LARGE
    random, sums = np.random.default_rng(seed), np.zeros(draws)
    # One random byte tosses for eight queries at once. Memory stays at one number for each draw.
    for eight in np.pad(sizes, (0, -len(sizes) % 8)).reshape(-1, 8):
        sums += (_SIGNS_OF_BYTE @ eight).take(random.integers(256, size=draws, dtype=np.uint8))
    return (int((abs(sums) >= observed).sum()) + 1) / (draws + 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values raised by Holm's method, so that trying several measures finds no more flukes."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for tried, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, (len(p_values) - tried) * p_values[at])
        adjusted[at] = min(highest, 1.0)
    return adjusted


def confidence_interval(differences: Floats, level: float = 0.95) -> tuple[float, float] | None:
    """Student's t interval for the mean difference. One query gives none."""
    count = len(differences)
    if count < 2:
        return None
    centre = float(differences.mean())
    margin = _critical_t(level, count - 1) * float(differences.std(ddof=1)) / math.sqrt(count)
    return centre - margin, centre + margin


def _signed_sums(sizes: Floats) -> Floats:
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate((sums - size, sums + size))
    return sums


def _critical_t(level: float, freedom: int) -> float:
    low, high = 0.0, math.pi / 2
    for _ in range(52):
        angle = (low + high) / 2
        low, high = (angle, high) if _central_mass(angle, freedom) < level else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _central_mass(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), by the finite series for whole degrees of freedom."""
    if freedom == 1:
        return 2 * angle / math.pi
    odd, sin, cos = freedom % 2, math.sin(angle), math.cos(angle)
    powers = np.arange(2 + odd, freedom, 2)
    series = 1 + float(np.cumprod((powers - 1) / powers * cos**2).sum())
    return 2 * (angle + sin * cos * series) / math.pi if odd else sin * series
