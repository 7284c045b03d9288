"""The figures that the drill must reach on each collection."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.drill.drill import Results, SimulatedResults
from benchmarks.drill.scenarios import BETTER_RANKER, CATCH_RUNS, SLIDE_RUNS, Tally
from benchmarks.drill.watch import BARE, OURS, RIVALS

_HEALTHY_RUNS = 20_000


class Target(NamedTuple):
    """`met` is None when too few runs were played to tell."""

    name: str
    figure: str
    met: bool | None


def simulated_targets(sizes: Sequence[SimulatedResults]) -> Iterator[Target]:
    for results in sizes:
        least = 0.98 if results.is_full else 0.9
        name = f"{least:.0%} of sudden faults caught by the second run, {results.queries} queries"
        yield at_least(name, results.all_faults[OURS], results.all_faults["trials"], least)

    slides, lasting = total(r.slides for r in sizes), total(r.lasting for r in sizes)
    name = f"Every slide caught within {SLIDE_RUNS} runs"
    yield at_least(name, slides[OURS], slides["trials"], 1)

    wrong = lasting[f"{OURS} early"] + lasting[f"{OURS} stuck"]
    met = not wrong if lasting[OURS] else None
    yield Target("No lasting incident resolved early or stuck", f"{wrong} of {lasting[OURS]}", met)

    healthy = total(results.all_healthy for results in sizes)
    for detector, lead in ((OURS, "At"), (BARE, "Bare: at")):
        alerts, runs = healthy[detector], healthy["trials"]
        met = alerts * 10_000 <= runs
        name = f"{lead} most 1 false alert in 10,000 healthy runs, over {_HEALTHY_RUNS:,}"
        yield Target(name, f"{alerts} in {runs:,}", None if met and runs < _HEALTHY_RUNS else met)

    improved = total(results.improvements for results in sizes)
    yield at_most("At most 2% of improvements alert", improved[OURS], improved["trials"], 0.02)

    caught = total(results.all_faults for results in sizes) + slides
    yield at_least("The right cause in 90%", caught[f"{OURS} cause"], caught[OURS], 0.9)


def real_targets(sizes: Sequence[Results]) -> Iterator[Target]:
    for results in sizes:
        least, faults = 0.97 if results.queries >= 100 else 0.93, results.all_faults
        name = f"{least:.0%} of real faults caught in {CATCH_RUNS} runs, {results.queries} queries"
        yield at_least(name, faults[OURS], faults["trials"], least)
        if results.queries == 100:
            name = "Bare: 90% of real faults caught, 100 queries"
            yield at_least(name, faults[BARE], faults["trials"], 0.9)

    behind = [
        f"{name} ({results.queries})"
        for results in sizes
        for name, tally in results.faults.items()
        if tally[OURS] < max(tally[rival] for rival in RIVALS)
    ]
    yield Target("No kind caught less than by a rival", ", ".join(behind) or "none", not behind)

    faults, calm = total(r.all_faults for r in sizes), total(r.all_healthy for r in sizes)
    name = "The right cause in 90% of real faults"
    yield at_least(name, faults[f"{OURS} cause"], faults[OURS], 0.9)
    yield at_most("None stuck after its rollback", faults[f"{OURS} stuck"], faults[OURS], 0)
    yield at_most("At most 2% of harmless changes alert", calm[OURS], calm["trials"], 0.02)
    yield at_most("No harmless change stays firing", calm[f"{OURS} stuck"], calm["trials"], 0)
    # Without judgments a better ranker is a change like any other, and is meant to be reported.
    calm -= total(results.healthy[BETTER_RANKER] for results in sizes)
    name = "Bare: at most 2% of harmless changes alert, a new ranker aside"
    yield at_most(name, calm[BARE], calm["trials"], 0.02)


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Counter())


def at_least(name: str, count: int, trials: int, share: float) -> Target:
    return Target(name, _figure(count, trials), count >= share * trials if trials else None)


def at_most(name: str, count: int, trials: int, share: float) -> Target:
    return Target(name, _figure(count, trials), count <= share * trials if trials else None)


def _figure(count: int, trials: int) -> str:
    return f"{count} of {trials} ({count / max(trials, 1):.1%})"
