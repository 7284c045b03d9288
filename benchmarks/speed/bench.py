"""Timing two or more sides in turn, and checking that they agree."""

import math
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")


class DisagreementError(Exception):
    """Two sides did not compute the same thing, so their times cannot be compared."""


class UnavailableError(Exception):
    """A section cannot run on this machine, and is skipped."""


@dataclass(frozen=True)
class Bench:
    """`folder` is empty, and is deleted after the row."""

    folder: Path
    seed: int
    quick: bool

    def size(self, full: T, quick: T) -> T:
        return quick if self.quick else full

    def race(
        self,
        *sides: Callable[[], Any],
        rounds: int,
        check: Callable[..., object] | None = None,
        warm_up: int = 1,
    ) -> list[float]:
        """Each side's median seconds. They take turns to go first.

        `check` gets the results of every round, outside the timing.
        """
        rounds, warm_up = self.size((rounds, warm_up), (1, 0))
        times: list[list[float]] = [[] for _ in sides]
        for number in range(warm_up + rounds):
            results: list[Any] = [None] * len(sides)
            for turn in range(len(sides)):
                at = (number + turn) % len(sides)
                began = time.perf_counter()
                results[at] = sides[at]()
                times[at].append(time.perf_counter() - began)
            if check:
                check(*results)
        return [statistics.median(of_side[warm_up:]) for of_side in times]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise DisagreementError(fault)


def agree(ours: Mapping[Any, float], theirs: Mapping[Any, float], within: float = 1e-9) -> None:
    require(ours and ours.keys() == theirs.keys(), f"{list(ours)[:9]} against {list(theirs)[:9]}")
    for key, value in ours.items():
        same = math.isclose(value, theirs[key], abs_tol=within)
        require(same, f"{key}: {value} against {theirs[key]}")
