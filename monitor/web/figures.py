"""Numbers and times as the pages write them. Times are in UTC."""

from datetime import UTC, datetime, timedelta
from enum import StrEnum

from monitor.model.measure import LATENCY, TOP_SCORE, Measure
from monitor.model.rule import Bound, Expectation, Statistic
from monitor.text import format_duration, format_time

NOTHING = "\N{EM DASH}"
_MINUS = "\N{MINUS SIGN}"
_OPERATORS = {">=": "\N{GREATER-THAN OR EQUAL TO}", "<=": "\N{LESS-THAN OR EQUAL TO}"}
_MOST_EXTRA_DIGITS = 5


class Unit(StrEnum):
    """What a value is measured in."""

    SCORE = "score"
    SHARE = "share"
    SECONDS = "seconds"
    QUERIES = "queries"
    COUNT = "count"


def unit_of(expect: Expectation) -> Unit:
    return unit_of_subject(expect.subject)


def unit_of_subject(subject: str) -> Unit:
    """For an expression without its threshold, which is all that is kept of a removed rule."""
    function, _, measure = subject.removesuffix(")").rpartition("(")
    return Unit.SHARE if function == Statistic.SHARE else measured_in(measure)


def measured_in(measure: Measure | str) -> Unit:
    kind = str(measure).rpartition(".")[2].partition("@")[0]
    if kind == LATENCY:
        return Unit.SECONDS
    is_score = kind in (TOP_SCORE, Statistic.NO_REGRESSION, Statistic.STAYS_FRESH)
    return Unit.COUNT if Measure(kind).is_count and not is_score else Unit.SCORE


def figure(value: float | None, unit: Unit = Unit.SCORE, beside: Bound | None = None) -> str:
    """A value, with enough digits that a near miss does not read as the bound `beside` it."""
    if value is None:
        return NOTHING
    extra = 0
    while (
        beside
        and value != beside.value
        and extra < _MOST_EXTRA_DIGITS
        and _fixed(value, unit, extra) == _fixed(beside.value, unit, extra)
    ):
        extra += 1
    return _fixed(value, unit, extra)


def _fixed(value: float, unit: Unit, extra: int) -> str:
    if unit is Unit.SHARE:
        return f"{value:.{1 + extra}%}"
    if unit is Unit.SECONDS:
        return f"{value * 1000:.{extra}f} ms" if value < 1 else f"{value:.{2 + extra}f} s"
    if unit in (Unit.QUERIES, Unit.COUNT):
        return f"{value:,.{1 + extra}f}".removesuffix(".0")
    return f"{value:.{3 + extra}f}"


def round_figure(value: float, unit: Unit) -> str:
    """A threshold or a tick, without trailing zeros."""
    if unit is Unit.SHARE:
        return f"{value * 100:g}%"
    if unit is Unit.SECONDS:
        return f"{value * 1000:g} ms" if value < 1 else f"{value:g} s"
    return f"{value:,g}"


def limit(bound: Bound, unit: Unit) -> str:
    return f"{_OPERATORS.get(bound.operator, bound.operator)} {round_figure(bound.value, unit)}"


def change(value: float | None, unit: Unit = Unit.SCORE) -> str:
    if value is None:
        return NOTHING
    return f"{'+' if value > 0 else _MINUS}{figure(abs(value), unit)}" if round(value, 3) else "0"


def percent(share: float) -> str:
    return f"{share:.0%}"


def moment(at: datetime) -> str:
    return format_time(at)


def as_parameter(at: datetime) -> str:
    """As `from` and `to` take it, and as a browser's field for a time does."""
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S")


def length(duration: timedelta) -> str:
    return format_duration(max(duration, timedelta(seconds=1)))
