"""Every scenario, many times over, on one collection and size of query set."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from benchmarks.drill import scenarios
from benchmarks.drill.changes import Change
from benchmarks.drill.collection import Collection
from benchmarks.drill.engine import Engine, Weather
from benchmarks.drill.life_scenarios import JUDGED, UNJUDGED, LifeResults, after_two_runs, play_life
from benchmarks.drill.lives import RETRIEVERS, Life
from benchmarks.drill.scenarios import FAULTS, HARMLESS, REAL_FAULTS, WEATHERS, Tally, Trial
from benchmarks.drill.service import Service
from monitor.model.rule import Rule


class Effort(NamedTuple):
    """How often each scenario is played: a simulated one in each kind of weather."""

    histories: int
    healthy_runs: int
    faults: int
    improvements: int
    slides: int
    lasting: int
    real: int
    starts: int
    lives: int
    hits: int

    def times(self, factor: float) -> "Effort":
        """More or fewer trials, each as long as before."""
        scaled = Effort(*(math.ceil(factor * count) for count in self))
        return scaled._replace(healthy_runs=self.healthy_runs)


FULL = Effort(
    histories=4,
    healthy_runs=250,
    faults=2,
    improvements=3,
    slides=1,
    lasting=1,
    real=12,
    starts=6,
    lives=20,
    hits=10,
)
SHORT = Effort(
    histories=1,
    healthy_runs=30,
    faults=1,
    improvements=1,
    slides=1,
    lasting=0,
    real=2,
    starts=1,
    lives=2,
    hits=2,
)


@dataclass(frozen=True)
class Results:
    """Tallies by scenario."""

    collection: str
    queries: int
    is_full: bool
    faults: Mapping[str, Tally]
    healthy: Mapping[str, Tally]

    @property
    def all_healthy(self) -> Tally:
        return sum(self.healthy.values(), Counter())

    @property
    def all_faults(self) -> Tally:
        return sum(self.faults.values(), Counter())


@dataclass(frozen=True)
class SimulatedResults(Results):
    improvements: Tally
    slides: Tally
    lasting: Tally


def play_simulated(
    collection: Collection, queries: int | None, rule: Rule, effort: Effort, seed: int
) -> SimulatedResults:
    numbers = count()

    def repeat(play: Callable[[Trial[Engine]], Tally], times: int, *weathers: Weather) -> Tally:
        total: Tally = Counter()
        for weather in (weathers or tuple(WEATHERS.values())) * times:
            engine = Engine(collection, queries, weather, (seed, queries or 0, next(numbers)))
            total += play(Trial(engine, rule))
        return total

    history = partial(scenarios.healthy, runs=effort.healthy_runs)
    return SimulatedResults(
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


def play_real(
    collection: Collection, queries: int | None, rule: Rule, effort: Effort, seed: int
) -> Results:
    def repeat(play: Callable[[Trial[Service]], Tally], change: Change) -> Tally:
        services = (Service(collection, change, queries, seed, n) for n in range(effort.real))
        return sum((play(Trial(service, rule)) for service in services), Counter())

    return Results(
        collection=collection.name,
        queries=queries or len(collection.judgments.queries),
        is_full=queries is None,
        faults={
            name: repeat(partial(scenarios.real_fault, causes=fault.causes), fault.change)
            for name, fault in REAL_FAULTS.items()
        },
        healthy={name: repeat(scenarios.harmless, change) for name, change in HARMLESS.items()},
    )


def play_start(
    collection: Collection, queries: int | None, mode: str, effort: Effort, seed: int
) -> dict[str, Tally]:
    """Each real fault, on a monitor that has seen only two runs."""
    tallies: dict[str, Tally] = {name: Counter() for name in REAL_FAULTS}
    for name, fault in REAL_FAULTS.items():
        for trial in range(effort.starts):
            service = Service(collection, fault.change, queries, seed, trial)
            tallies[name] += after_two_runs(service, mode, fault.causes)
    return tallies


def numbered_life(collection: Collection, queries: int | None, number: int, seed: int) -> Life:
    """Its number picks its kind."""
    retriever, promotions = RETRIEVERS[number % len(RETRIEVERS)], number % 7 in (1, 4, 6)
    return Life(collection, retriever, queries, (seed, number), promotions=promotions)


def play_lives(
    collection: Collection, queries: int | None, number: int, parts: Sequence[str], seed: int
) -> list[LifeResults]:
    """One life, watched with judgments and without."""
    life = numbered_life(collection, queries, number, seed)
    return [play_life(life, mode, parts) for mode in (JUDGED, UNJUDGED)]
