"""Noticing a further fault under an alert that is already firing."""

from dataclasses import dataclass, replace

# A fall of this share of the mean, and at least this much, is more than noise.
_FURTHER_SHARE, _FURTHER_FALL = 0.1, 0.05
# A fault is still spreading, as in a rollout, until it has stood still for this many runs.
_STEADY_RUNS = 2
_STILL = 0.01


@dataclass(frozen=True)
class Extent:
    """How far a breach has gone: its lowest mean, and its breached groups.

    `runs` counts its breached runs, `steady` those since it last spread, and `beyond` the latest
    in a row that went clearly further.
    """

    mean: float | None = None
    groups: frozenset[str] = frozenset()
    runs: int = 0
    steady: int = 0
    beyond: int = 0


def extend(
    known: Extent, mean: float | None, groups: frozenset[str], *, edited: bool, confirm: int
) -> tuple[Extent, bool]:
    """Count a breached run. True if a steady breach has now been worse for `confirm` runs."""
    runs = known.runs + 1
    if edited or not known.runs:  # an edit moves the figures without any fault
        return Extent(mean, groups, runs, known.steady), False
    fall = known.mean - mean if known.mean is not None and mean is not None else 0.0
    has_new_groups = not groups <= known.groups
    widest = Extent(known.mean if fall < 0 or mean is None else mean, known.groups | groups, runs)
    if known.steady < _STEADY_RUNS:
        spreads = has_new_groups or fall > _STILL
        return replace(widest, steady=0 if spreads else known.steady + 1), False
    if not has_new_groups and fall < max(_FURTHER_FALL, _FURTHER_SHARE * (known.mean or 0.0)):
        return replace(known, runs=runs, beyond=0), False
    if known.beyond + 1 < confirm:
        return replace(known, runs=runs, beyond=known.beyond + 1), False
    return widest, True
