"""Noticing that things have got worse under an alert that is already firing."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

# A breach may be spreading, as in a rollout, until it has stood still for so many runs or so long.
_STEADY_RUNS, _STEADY_FOR = 2, timedelta(minutes=15)
# Three times the count is news however soon it comes. So is half the score, after that wait.
_COUNT_FACTOR, _SCORE_FACTOR = 3, 0.5
_LEAST_FALL = 0.2  # or a score near 0 would halve again and again


@dataclass(frozen=True)
class Extent:
    """How far a breach has gone.

    It has the numbers of its `faults` and its breached `groups`, and either a `count` of flagged
    hits or failed queries, or a `score`. `runs` counts its breached runs, `steady` those since it
    last spread, which was at `spread_at`, and `beyond` the latest in a row that went further.
    """

    faults: frozenset[int] = frozenset()
    groups: frozenset[str] = frozenset()
    count: int = 0
    score: float | None = None
    runs: int = 0
    steady: int = 0
    spread_at: datetime | None = None
    beyond: int = 0

    def told(self, seen: "Extent", now: datetime) -> "Extent":
        """With all that a run has `seen`, of which on-call now knows."""
        faults, groups = self.faults | seen.faults, self.groups | seen.groups
        count, score = max(self.count, seen.count), _lower(self.score, seen.score)
        return Extent(faults, groups, count, score, self.runs, spread_at=now)


def extend(
    known: Extent, seen: Extent, now: datetime, *, is_firing: bool, edited: bool, confirm: int
) -> tuple[Extent, bool]:
    """Count a breached run. True if the breach has now gone further for `confirm` runs."""
    known = replace(known, runs=known.runs + 1)
    if edited:  # an edit changes the groups and the size without any fault
        count, score = max(known.count, seen.count), _lower(known.score, seen.score)
        known = replace(known, groups=seen.groups, count=count, score=score)
    if not is_firing or (known.score is None and not known.count):
        known = replace(known, count=seen.count, score=seen.score)
    is_wider = not (seen.faults <= known.faults and seen.groups <= known.groups)
    is_old = known.spread_at is not None and now - known.spread_at >= _STEADY_FOR
    if known.steady < _STEADY_RUNS and not (is_firing and is_old):
        if is_wider or known.runs == 1:
            known = replace(known.told(seen, now), count=known.count, beyond=known.beyond)
        else:
            known = replace(known, score=_lower(known.score, seen.score), steady=known.steady + 1)
        is_wider = False
    if not (is_wider or _is_far_worse(known, seen)):
        return replace(known, beyond=0), False
    if known.beyond + 1 < confirm:
        return replace(known, beyond=known.beyond + 1), False
    return known.told(seen, now), True


def _is_far_worse(known: Extent, seen: Extent) -> bool:
    if known.score is not None and seen.score is not None:
        return seen.score <= min(_SCORE_FACTOR * known.score, known.score - _LEAST_FALL)
    return seen.count >= _COUNT_FACTOR * known.count > 0


def _lower(*scores: float | None) -> float | None:
    return min((score for score in scores if score is not None), default=None)
