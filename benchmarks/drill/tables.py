"""The drill's results as Markdown."""

from collections.abc import Iterator, Mapping, Sequence

from benchmarks.drill.drill import Results, SimulatedResults
from benchmarks.drill.scenarios import LASTING_RUNS, SLIDE_RUNS, Tally
from benchmarks.drill.targets import Target
from benchmarks.drill.watch import BARE, DETECTORS, OURS


def results_table(results: Results) -> str:
    faults = {**results.faults, "all of these": results.all_faults}
    rows = [_caught(f"Caught: {name}", tally) for name, tally in faults.items()]
    healthy = {**results.healthy, "all of these": results.all_healthy}
    if isinstance(results, SimulatedResults):
        kind = "simulated"
        rows += _slow_and_lasting(results)
        rows += _false_alerts({**healthy, "an improved ranker": results.improvements})
    else:
        kind = "real"
        rows += _false_alerts(healthy)
    title = f"{results.collection}, {results.queries} queries, {kind}"
    return table([title, "Trials", *DETECTORS, "Right cause", "Bare", "Event"], rows)


def targets_report(targets: Mapping[str, Sequence[Target]]) -> str:
    """Every collection's targets by outcome, with the missed ones last, and a count of each."""
    tables, counts = [], []
    for met, outcome in ((True, "met"), (None, "with too few runs to tell"), (False, "missed")):
        rows = [
            [target.name, collection, target.figure]
            for collection, found in targets.items()
            for target in found
            if target.met is met
        ]
        counts.append(f"{len(rows)} {outcome}")
        if rows:
            tables.append(table([f"Targets {outcome}", "Collection", "Measured"], rows))
    return "\n\n".join([*tables, f"Targets: {', '.join(counts)}."])


def _slow_and_lasting(results: SimulatedResults) -> Iterator[list[str]]:
    slides, lasting = results.slides, results.lasting
    after = slides[f"{OURS} runs"] / max(slides[OURS], 1)
    yield _caught(f"Caught in {SLIDE_RUNS} runs: a slide of 1% a run (mean {after:.1f})", slides)
    for ending in ("early", "stuck"):
        counts = [f"{lasting[f'{name} {ending}']} of {lasting[name]}" for name in DETECTORS]
        what = "resolved early" if ending == "early" else "stuck after repair"
        yield [f"Loss for {LASTING_RUNS} runs: {what}", str(lasting["trials"]), *counts, "", "", ""]


def _caught(name: str, tally: Tally) -> list[str]:
    shares = [share(tally[detector], tally["trials"]) for detector in DETECTORS]
    causes = [share(tally[f"{detector} cause"], tally[detector]) for detector in (OURS, BARE)]
    return [name, str(tally["trials"]), *shares, *causes, ""]


def _false_alerts(tallies: Mapping[str, Tally]) -> Iterator[list[str]]:
    for name, tally in tallies.items():
        counts = [str(tally[detector]) for detector in DETECTORS]
        events = str(tally[f"{OURS} event"] or "")
        yield [f"False alerts: {name}", f"{tally['trials']:,}", *counts, "", "", events]


def share(count: int, total: int) -> str:
    return f"{count / total:.1%}".replace(".0%", "%") if total else "-"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
