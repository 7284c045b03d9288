"""Counting one alert's verdicts, to say when it fires and when it resolves."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from monitor.model.rule import Verdict

# A flapping alert is watched over three times as many runs: enough to see it go both ways twice.
FLAP_FACTOR = 3
_RELAPSE_WITHIN = timedelta(days=1)


@dataclass(frozen=True)
class Streak:
    """An alert's last verdicts, from which it fires and resolves.

    `recent` holds the last decided runs, True for a breach; `passes` counts those in a row.
    `unsettled` says that the last run disagreed with `firing`, so another should follow soon.
    """

    firing: bool = False
    unsettled: bool = False
    recent: tuple[bool, ...] = ()
    passes: int = 0
    relapsed: bool = False
    resolved_at: datetime | None = None


def advance(
    streak: Streak, verdict: Verdict, *, fire_after: int, clear_after: int, now: datetime
) -> Streak:
    if verdict not in (Verdict.PASS, Verdict.BREACH):
        return replace(streak, unsettled=False)
    window = FLAP_FACTOR * fire_after
    recent = (*streak.recent, verdict is Verdict.BREACH)[-window:]

    if verdict is Verdict.PASS:
        passes = streak.passes + 1
        needed = clear_after * (FLAP_FACTOR if streak.relapsed else 1)
        if streak.firing and passes >= needed:
            return Streak(recent=recent, passes=passes, resolved_at=now)
        return replace(streak, unsettled=streak.firing, recent=recent, passes=passes)

    streak = replace(streak, unsettled=False, recent=recent, passes=0)
    if streak.firing:
        return streak
    if sum(recent[-fire_after:]) < fire_after and 2 * sum(recent) < window:
        return replace(streak, unsettled=True)
    relapsed = streak.resolved_at is not None and now - streak.resolved_at < _RELAPSE_WITHIN
    return replace(streak, firing=True, relapsed=relapsed)
