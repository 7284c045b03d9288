"""A line of the results, with its target."""

from collections.abc import Callable
from typing import NamedTuple

HEADER = "| Work | Measured | Against | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|"

Show = Callable[[float], str]


class Figure(NamedTuple):
    work: str
    measured: str
    against: str
    ratio: str
    target: str
    met: bool

    def __str__(self) -> str:
        result = "met" if self.met else "**missed**"
        cells = (self.work, self.measured, self.against, self.ratio, self.target, result)
        return f"| {' | '.join(cells)} |"


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.0f} MB"


def lead(work: str, ours: float, peer: float, at_least: float) -> Figure:
    """How many times as fast as the peer we are."""
    ratio = peer / ours
    target = f"at least {_times(at_least)}"
    return Figure(work, seconds(ours), seconds(peer), _times(ratio), target, ratio >= at_least)


def cost(work: str, value: float, base: float, at_most: float, show: Show = seconds) -> Figure:
    """How many times the base we take."""
    ratio = value / base
    target = f"at most {_times(at_most)}"
    return Figure(work, show(value), show(base), _times(ratio), target, ratio <= at_most)


def limit(work: str, value: float, at_most: float, show: Show = seconds) -> Figure:
    return Figure(work, show(value), "", "", f"at most {show(at_most)}", value <= at_most)


def _times(ratio: float) -> str:
    return f"{ratio:.3g}\N{MULTIPLICATION SIGN}"
