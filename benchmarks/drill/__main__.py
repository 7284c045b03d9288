"""Replay healthy and faulty histories, and print what each detector made of them."""

import argparse
import os
from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.drill.collection import load_collection
from benchmarks.drill.drill import FULL, SHORT, Effort, play_real, play_simulated
from benchmarks.drill.tables import results_table, targets_table
from benchmarks.drill.targets import real_targets, simulated_targets
from monitor.model.rule import Expectation, Rule, Statistic
from monitor.scoring.measures import parse_measure

_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 1 when a target is missed."""
    data = Path(os.environ.get("RETRIEVAL_MONITOR_TEST_DATA", _DATA))
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drill", description=__doc__)
    parser.add_argument(
        "collections",
        nargs="*",
        type=Path,
        default=[data / "nfcorpus", data / "scifact"],
        help="folders in BEIR's layout (default: NFCorpus and SciFact from the test data)",
    )
    parser.add_argument("--measure", type=parse_measure, default="ndcg@10")
    parser.add_argument("--seed", type=int, default=500)
    parser.add_argument("--short", action="store_true", help="play each scenario once")
    parser.add_argument("--only", choices=["real", "simulated"], help="play one part alone")
    options = parser.parse_args(arguments)
    for folder in options.collections:
        if not (folder / "qrels" / "test.tsv").is_file():
            parser.error(f"{folder} has no qrels/test.tsv; set RETRIEVAL_MONITOR_TEST_DATA")
        if options.only != "simulated" and not (folder / "minilm.npz").is_file():
            parser.error(f"{folder} has no vectors in minilm.npz; add them, or --only simulated")

    rule = Rule("drill", Expectation(Statistic.NO_REGRESSION, options.measure))
    effort = SHORT if options.short else FULL
    print(f"{rule.expect}, seed {options.seed}\n", flush=True)
    parts = [options.only] if options.only else ["real", "simulated"]
    drill = partial(_drill, rule=rule, effort=effort, seed=options.seed)
    missed = False
    with ProcessPoolExecutor() as pool:
        jobs = [
            pool.submit(drill, folder, part) for part in parts for folder in options.collections
        ]
        for tables, met in map(Future.result, jobs):
            print(*tables, sep="\n\n", end="\n\n", flush=True)
            missed |= not met
    return int(missed)


def _drill(
    folder: Path, part: str, rule: Rule, effort: Effort, seed: int
) -> tuple[list[str], bool]:
    """The tables of one part on one collection, and whether it missed no target."""
    collection = load_collection(folder)
    if part == "real":
        real = [play_real(collection, size, rule, effort, seed) for size in (None, 100, 60)]
        tables, targets = list(map(results_table, real)), list(real_targets(real))
    else:
        played = [play_simulated(collection, size, rule, effort, seed) for size in (None, 100)]
        tables, targets = list(map(results_table, played)), list(simulated_targets(played))
    met = all(target.met is not False for target in targets)
    return [*tables, targets_table(collection.name, targets)], met


if __name__ == "__main__":
    raise SystemExit(main())
