"""Noticing a further fault under an alert that is already firing."""

from dataclasses import dataclass, replace

# A breach is still spreading, as in a rollout, until it has stood still for this many runs.
_STEADY_RUNS = 2


@dataclass(frozen=True)
class Extent:
    """How far a breach has gone: the numbers of its faults, and its breached groups.

    `runs` counts its breached runs, `steady` those since it last spread, and `beyond` the latest
    in a row that went further.
    """

    faults: frozenset[int] = frozenset()
    groups: frozenset[str] = frozenset()
    runs: int = 0
    steady: int = 0
    beyond: int = 0


def extend(
    known: Extent, faults: frozenset[int], groups: frozenset[str], *, edited: bool, confirm: int
) -> tuple[Extent, bool]:
    """Count a breached run. True if a steady breach has now gone further for `confirm` runs."""
    runs = known.runs + 1
    widest = Extent(known.faults | faults, known.groups | groups, runs)
    if edited:  # an edit changes the groups without any fault
        known = replace(known, groups=groups)
    goes_further = not (faults <= known.faults and groups <= known.groups)
    if known.steady < _STEADY_RUNS:
        return replace(widest, steady=0 if goes_further or runs == 1 else known.steady + 1), False
    if not goes_further:
        return replace(known, runs=runs, beyond=0), False
    if known.beyond + 1 < confirm:
        return replace(known, runs=runs, beyond=known.beyond + 1), False
    return widest, True
