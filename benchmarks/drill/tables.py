"""The drill's results as Markdown."""

from collections.abc import Iterable, Iterator, Sequence

from benchmarks.drill.drill import Results
from benchmarks.drill.reach import Target
from benchmarks.drill.scenarios import LASTING_RUNS, OURS, SLIDE_RUNS, Tally
from benchmarks.drill.watch import DETECTORS


def results_table(results: Results) -> str:
    header = [
        f"{results.collection}, {results.queries} queries",
        "Trials",
        *DETECTORS,
        "Right cause",
    ]
    return _table(header, [*_faults(results), *_healthy(results)])


def targets_table(collection: str, targets: Iterable[Target]) -> str:
    words = {True: "met", False: "MISSED", None: "too few runs"}
    rows = [[target.name, target.figure, words[target.met]] for target in targets]
    return _table([collection, "Measured", "Target"], rows)


def _faults(results: Results) -> Iterator[list[str]]:
    for name, tally in results.faults.items():
        yield _caught(f"Caught: {name}", tally)
    yield _caught("Caught: all sudden faults", results.all_faults)
    slides, lasting = results.slides, results.lasting
    after = slides["runs to catch"] / max(slides[OURS], 1)
    yield _caught(f"Caught in {SLIDE_RUNS} runs: a slide of 1% a run (mean {after:.1f})", slides)
    for ending in ("early", "stuck"):
        counts = [f"{lasting[f'{name} {ending}']} of {lasting[name]}" for name in DETECTORS]
        what = "resolved early" if ending == "early" else "stuck after repair"
        yield [f"Loss for {LASTING_RUNS} runs: {what}", str(lasting["trials"]), *counts, ""]


def _caught(name: str, tally: Tally) -> list[str]:
    shares = [_share(tally[detector], tally["trials"]) for detector in DETECTORS]
    return [name, str(tally["trials"]), *shares, _share(tally["right cause"], tally[OURS])]


def _healthy(results: Results) -> Iterator[list[str]]:
    tallies = {
        **results.healthy,
        "all healthy runs": results.all_healthy,
        "an improved ranker": results.improvements,
    }
    for name, tally in tallies.items():
        counts = [str(tally[detector]) for detector in DETECTORS]
        yield [f"False alerts: {name}", f"{tally['trials']:,}", *counts, ""]


def _share(count: int, total: int) -> str:
    return f"{count / total:.1%}".replace(".0%", "%") if total else "-"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
