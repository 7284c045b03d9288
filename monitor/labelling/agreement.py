"""How well a model's grades agree with the judgments that a set already has."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from statistics import fmean

from monitor.labelling.sightings import Pair
from monitor.model.judgments import is_relevant


@dataclass(frozen=True)
class Agreement:
    """Over `pairs` that both graded, of which the set calls `relevant` so.

    `exact` is the share with the same grade, and `on_relevance` the share on the same side of
    relevant. `kappa` is Cohen's for the latter; it needs both kinds in the sample.
    """

    pairs: int
    relevant: int
    exact: float
    on_relevance: float
    kappa: float | None
    model_stricter: int
    model_laxer: int


def choose_sample(
    grades: Mapping[Pair, float], relevant_from: float | None, size: int
) -> list[Pair]:
    """Relevant and other pairs in turn, so that calling everything relevant does not look good."""
    pairs = sorted(grades)
    random.Random(0).shuffle(pairs)
    kinds = (
        [p for p in pairs if is_relevant(grades[p], relevant_from) == k] for k in (True, False)
    )
    return [pair for pair in chain.from_iterable(zip_longest(*kinds)) if pair][:size]


def agreement(
    graded: Sequence[tuple[float, float]], relevant_from: float | None
) -> Agreement | None:
    """`graded` holds the set's grade and the model's."""
    if not graded:
        return None
    sides = [(is_relevant(a, relevant_from), is_relevant(b, relevant_from)) for a, b in graded]
    theirs, models = (fmean(side) for side in zip(*sides, strict=True))
    same, by_chance = fmean(a == b for a, b in sides), theirs * models + (1 - theirs) * (1 - models)
    return Agreement(
        pairs=len(graded),
        relevant=sum(a for a, _ in sides),
        exact=fmean(a == b for a, b in graded),
        on_relevance=same,
        kappa=(same - by_chance) / (1 - by_chance) if 0 < theirs < 1 else None,
        model_stricter=sides.count((True, False)),
        model_laxer=sides.count((False, True)),
    )
