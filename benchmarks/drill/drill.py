"""Every scenario, many times over, on one collection and size of query set."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from benchmarks.drill import scenarios
from benchmarks.drill.collection import Collection
from benchmarks.drill.engine import Engine, Weather
from benchmarks.drill.scenarios import FAULTS, WEATHERS, Tally, Trial
from monitor.model.rule import Rule


class Effort(NamedTuple):
    """How often each scenario is played in each kind of weather, and how long a history is."""

    histories: int
    healthy_runs: int
    faults: int
    improvements: int
    slides: int
    lasting: int


FULL = Effort(histories=4, healthy_runs=300, faults=4, improvements=5, slides=4, lasting=1)
SHORT = Effort(histories=1, healthy_runs=30, faults=1, improvements=1, slides=1, lasting=0)


@dataclass(frozen=True)
class Results:
    collection: str
    queries: int
    is_full: bool
    healthy: dict[str, Tally]
    improvements: Tally
    faults: dict[str, Tally]
    slides: Tally
    lasting: Tally

    @property
    def all_healthy(self) -> Tally:
        return sum(self.healthy.values(), Counter())

    @property
    def all_faults(self) -> Tally:
        return sum(self.faults.values(), Counter())


def run_drill(
    collection: Collection, queries: int | None, rule: Rule, effort: Effort, seed: int
) -> Results:
    numbers = count()

    def repeat(play: Callable[[Trial], Tally], times: int, *weathers: Weather) -> Tally:
        total: Tally = Counter()
        for weather in (weathers or tuple(WEATHERS.values())) * times:
            engine = Engine(collection, queries, weather, (seed, queries or 0, next(numbers)))
            total += play(Trial(engine, rule))
        return total

    history = partial(scenarios.healthy, runs=effort.healthy_runs)
    return Results(
        collection=collection.name,
        queries=queries or len(collection.judgments.queries),
        is_full=queries is None,
        healthy={name: repeat(history, effort.histories, kind) for name, kind in WEATHERS.items()},
        improvements=repeat(scenarios.improvement, effort.improvements),
        faults={
            name: repeat(partial(scenarios.sudden, fault=fault), effort.faults)
            for name, fault in FAULTS.items()
        },
        slides=repeat(scenarios.slide, effort.slides),
        lasting=repeat(scenarios.lasting, effort.lasting),
    )
