"""Noticing a further fault under an alert that is already firing."""

from dataclasses import dataclass, replace

# A breach is still spreading, as in a rollout, until it has stood still for this many runs.
_STEADY_RUNS = 2
# So many times the flagged hits are news, such as a filter that is off after one stray document.
_MORE_HITS = 3


@dataclass(frozen=True)
class Extent:
    """How far a breach has gone: the numbers of its faults, its breached groups and flagged hits.

    `runs` counts its breached runs, `steady` those since it last spread, and `beyond` the latest
    in a row that went further.
    """

    faults: frozenset[int] = frozenset()
    groups: frozenset[str] = frozenset()
    runs: int = 0
    steady: int = 0
    beyond: int = 0
    hits: int = 0


def extend(known: Extent, now: Extent, *, edited: bool, confirm: int) -> tuple[Extent, bool]:
    """Count a breached run. True if a steady breach has now gone further for `confirm` runs."""
    runs, hits = known.runs + 1, max(known.hits, now.hits)
    widest = Extent(known.faults | now.faults, known.groups | now.groups, runs, hits=hits)
    if edited:  # an edit changes the groups and the hits without any fault
        known = replace(known, groups=now.groups, hits=now.hits)
    goes_further = not (now.faults <= known.faults and now.groups <= known.groups)
    goes_further |= now.hits >= _MORE_HITS * known.hits > 0
    if known.steady < _STEADY_RUNS:
        return replace(widest, steady=0 if goes_further or runs == 1 else known.steady + 1), False
    if not goes_further:
        return replace(known, runs=runs, beyond=0), False
    if known.beyond + 1 < confirm:
        return replace(known, runs=runs, beyond=known.beyond + 1), False
    return widest, True
