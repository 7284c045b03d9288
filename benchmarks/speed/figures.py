"""A line of the results, with its target."""

from collections.abc import Callable
from typing import NamedTuple

HEADER = "| Work | Measured | Against | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|"
# Ten times the input may cost this much: sorting and the processor's caches take their share.
LINEAR = 12

Show = Callable[[float], str]


class Figure(NamedTuple):
    """`met` is None where there is no target."""

    work: str
    measured: str
    against: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    is_headline: bool = False

    def __str__(self) -> str:
        result = {True: "met", False: "**missed**", None: ""}[self.met]
        cells = (self.work, self.measured, self.against, self.ratio, self.target, result)
        return f"| {' | '.join(cells)} |"


def headline(figure: Figure) -> Figure:
    """The figure is repeated in the closing table, so its `work` has to stand alone."""
    return figure._replace(is_headline=True)


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


def megabytes(value: float) -> str:
    return f"{value / 1e6:.0f} MB"


def lead(
    work: str, ours: float, peer: float, at_least: float | None = None, show: Show = seconds
) -> Figure:
    """How many times less than the peer we take."""
    figure = Figure(work, show(ours), show(peer), _times(peer / ours))
    if at_least is None:
        return figure
    return figure._replace(target=f"at least {_times(at_least)}", met=peer / ours >= at_least)


def cost(work: str, value: float, base: float, at_most: float, show: Show = seconds) -> Figure:
    """How many times the base we take."""
    ratio = value / base
    target = f"at most {_times(at_most)}"
    return Figure(work, show(value), show(base), _times(ratio), target, ratio <= at_most)


def limit(work: str, value: float, at_most: float, show: Show = seconds) -> Figure:
    return Figure(work, show(value), target=f"at most {show(at_most)}", met=value <= at_most)


def _times(ratio: float) -> str:
    return f"{ratio:.3g}\N{MULTIPLICATION SIGN}"
