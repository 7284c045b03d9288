"""Grades from clicks, corrected for position and for thin evidence.

The model is the position-based one: a result's click rate is the chance that its position is
looked at, times its own appeal. The two are fitted in turn. Each appeal starts from the average
result's, so that a few clicks cannot carry it far.
"""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

from monitor.model.measure import Floats

TOP_GRADE = 3
_ROUNDS = 30
# The weight of the starting point, in clicks.
_PRIOR = 1.0
# Grade 0 needs so many views that a very good result would have had this many clicks.
_MISSED_CLICKS = 3
# A very good result's appeal: this share of all clicks goes to results with no more.
_VERY_GOOD = 0.75


class Exposure(NamedTuple):
    """How often one result, by its number, was shown and clicked at one position, from 0."""

    result: int
    position: int
    shown: float
    clicks: float


def click_grades(exposures: Iterable[Exposure], *, only_clicked: bool = False) -> Floats:
    """Each result's grade from 0 to `TOP_GRADE`, or NaN where the evidence is too thin.

    `only_clicked` says that the log leaves out the results that nobody clicked.
    """
    table = np.fromiter(chain.from_iterable(exposures), np.float64).reshape(-1, 4)
    result, position = table[:, 0].astype(np.intp), table[:, 1].astype(np.intp)
    shown, clicked = table[:, 2], table[:, 3]
    clicks, clicks_at = np.bincount(result, clicked), np.bincount(position, clicked)
    if not clicks.any():
        return np.full(len(clicks), np.nan)

    appeal = np.ones(len(clicks))
    for _ in range(1 if only_clicked else _ROUNDS):
        chances = np.bincount(position, shown * appeal[result]).astype(np.float64)
        if only_clicked:
            chances[:] = chances.max()  # every search showed every position
        looks = _never_rising(np.add(clicks_at, _PRIOR / len(chances)), chances + 1e-9)
        expected = np.bincount(result, shown * looks[position])
        expected *= clicks.sum() / expected.sum()
        appeal = (clicks + _PRIOR) / (expected + _PRIOR)

    very_good = np.quantile(appeal, _VERY_GOOD, weights=clicks, method="inverted_cdf")
    step = very_good / (TOP_GRADE + 1)
    grades: Floats = np.minimum(appeal // step, TOP_GRADE)
    # Relevant only if it would still be with its clicks one standard error lower.
    is_relevant = (clicks - np.sqrt(clicks)) / (expected + _PRIOR) >= step
    is_irrelevant = expected * very_good >= _MISSED_CLICKS
    grades[~np.where(grades > 0, is_relevant, is_irrelevant)] = np.nan
    return grades


def _never_rising(clicks: Floats, chances: Floats) -> Floats:
    """The click rate by position, pooling neighbours wherever a lower one seems to do better."""
    blocks: list[Floats] = []
    for block in np.column_stack([clicks, chances, np.ones(len(clicks))]):
        while blocks and blocks[-1][0] / blocks[-1][1] < block[0] / block[1]:
            block = block + blocks.pop()
        blocks.append(block)
    pooled = np.array(blocks)
    return np.repeat(pooled[:, 0] / pooled[:, 1], pooled[:, 2].astype(np.intp))
