"""The figures that the drill must reach on each collection."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from benchmarks.drill.drill import Results
from benchmarks.drill.scenarios import OURS, SLIDE_RUNS, Tally

_HEALTHY_RUNS = 20_000


class Target(NamedTuple):
    """`met` is None when too few runs were played to tell."""

    name: str
    figure: str
    met: bool | None


def targets(of_collection: Sequence[Results]) -> Iterator[Target]:
    def total(part: str) -> Tally:
        return sum((getattr(results, part) for results in of_collection), Counter())

    for results in of_collection:
        least = 0.98 if results.is_full else 0.9
        name = f"{least:.0%} of sudden faults caught by the second run, {results.queries} queries"
        yield _at_least(name, results.all_faults[OURS], results.all_faults["trials"], least)

    slides, lasting = total("slides"), total("lasting")
    name = f"Every slide caught within {SLIDE_RUNS} runs"
    yield _at_least(name, slides[OURS], slides["trials"], 1)

    wrong = lasting[f"{OURS} early"] + lasting[f"{OURS} stuck"]
    met = not wrong if lasting[OURS] else None
    yield Target("No lasting incident resolved early or stuck", f"{wrong} of {lasting[OURS]}", met)

    alerts, runs = total("all_healthy")[OURS], total("all_healthy")["trials"]
    met = alerts * 10_000 <= runs
    name = f"At most 1 false alert in 10,000 healthy runs, over {_HEALTHY_RUNS:,}"
    yield Target(name, f"{alerts} in {runs:,}", None if met and runs < _HEALTHY_RUNS else met)

    alerts, trials = total("improvements")[OURS], total("improvements")["trials"]
    yield Target("At most 2% of improvements alert", f"{alerts} of {trials}", 50 * alerts <= trials)

    caught = total("all_faults") + slides
    yield _at_least("The right cause in 90%", caught["right cause"], caught[OURS], 0.9)


def _at_least(name: str, count: int, trials: int, share: float) -> Target:
    figure = f"{count} of {trials} ({count / max(trials, 1):.1%})"
    return Target(name, figure, count >= share * trials if trials else None)
