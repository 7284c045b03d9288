"""Error budgets, weighted by time. Time without a pass or a breach is neither good nor bad."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from monitor.model.rule import Budget, Objective, Span, Verdict
from monitor.scoring.statistics import TOLERANCE

# Shares of the window, counted in measured time so that an outage clears nothing.
_RECENT = 1 / 10  # The burn rate looks back this far: 3 days of 30.
_RECOVERED = 1 / 30  # Passing for this long ends a burn: 1 day of 30.
# A forecast is heeded once this much of the budget is gone, so that one bad run is not a trend.
_SPENT_TO_WARN = 0.25
_SPENT_TO_WARN_WHEN_YOUNG = 0.5


class _Stretch(NamedTuple):
    """A span, in seconds from the start of a period."""

    start: float
    length: float
    verdict: Verdict


def time_by_verdict(
    spans: Sequence[Span], start: datetime, end: datetime
) -> Mapping[Verdict, float]:
    """The seconds between `start` and `end` for which each verdict stood."""
    seconds = dict.fromkeys(Verdict, 0.0)
    for stretch in _within(spans, start, end):
        seconds[stretch.verdict] += stretch.length
    return seconds


def budget(spans: Sequence[Span], objective: Objective, now: datetime) -> Budget:
    """The budget over the window that ends now.

    It is `1 - target` of the whole window, however little of that was measured: a new monitor
    has all of it to spend.
    """
    window = objective.window.total_seconds()
    stretches = _within(spans, now - objective.window, now)
    decided = [s for s in stretches if s.verdict in (Verdict.PASS, Verdict.BREACH)]
    if not decided:
        return Budget(None, None, 0.0, None, at_risk=False)
    measured = sum(stretch.length for stretch in decided)
    breaches = [stretch for stretch in decided if stretch.verdict == Verdict.BREACH]
    bad = sum(stretch.length for stretch in breaches)
    allowed = max(1 - objective.target, TOLERANCE)
    spent = bad / (allowed * window)
    rate = _recent_bad_share(decided, window * _RECENT)
    young = measured < window * _RECENT
    burning = (
        spent >= (_SPENT_TO_WARN_WHEN_YOUNG if young else _SPENT_TO_WARN)
        and _recent_bad_share(decided, window * _RECOVERED) > 0
        and _peak_bad_time(breaches, rate, window) > allowed * window * (1 + TOLERANCE)
    )
    return Budget(
        compliance=1 - bad / measured,
        left=1 - spent,
        coverage=min(measured / window, 1.0),
        burn_rate=rate / allowed,
        at_risk=spent >= 1 - TOLERANCE or burning,
    )


def _within(spans: Sequence[Span], start: datetime, end: datetime) -> Iterator[_Stretch]:
    """The spans in order, cut to the period. Where they overlap, the time counts once."""
    reached, origin, last = start.timestamp(), start.timestamp(), end.timestamp()
    for span in sorted(spans, key=attrgetter("start")):
        begins, ends = max(span.start.timestamp(), reached), min(span.end.timestamp(), last)
        if ends > begins:
            yield _Stretch(begins - origin, ends - begins, span.verdict)
            reached = ends


def _recent_bad_share(decided: Sequence[_Stretch], period: float) -> float:
    """The share in breach of the last `period` seconds that were measured."""
    seen = bad = 0.0
    for stretch in reversed(decided):
        taken = min(stretch.length, period - seen)
        seen += taken
        bad += taken if stretch.verdict == Verdict.BREACH else 0
        if taken < stretch.length:
            break
    return bad / seen


def _peak_bad_time(breaches: Sequence[_Stretch], rate: float, window: float) -> float:
    """The most bad time that the rolling window will hold if breaches go on at `rate`.

    It peaks just before an old breach starts to leave the window, or after all have left.
    """
    peak, remaining = rate * window, 0.0
    for breach in reversed(breaches):
        remaining += breach.length
        peak = max(peak, remaining + rate * breach.start)
    return peak
