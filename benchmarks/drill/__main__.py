"""Replay healthy and faulty histories, and print what each detector made of them."""

import argparse
import os
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.drill.collection import load_collection
from benchmarks.drill.drill import FULL, SHORT, Effort, Results, play_real, play_simulated
from benchmarks.drill.tables import results_table, targets_report
from benchmarks.drill.targets import Target, real_targets, simulated_targets
from monitor.model.rule import Expectation, Rule, Statistic
from monitor.scoring.measures import parse_measure

_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
# The numbers of queries that each part is played on. None is all of them.
_SIZES = {"real": (None, 100, 60), "simulated": (None, 100)}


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
    parser.add_argument("--seed", type=int, default=800)
    parser.add_argument("--short", action="store_true", help="play each scenario once")
    parser.add_argument("--only", choices=list(_SIZES), help="play one part alone")
    options = parser.parse_args(arguments)
    for folder in options.collections:
        if not (folder / "qrels" / "test.tsv").is_file():
            parser.error(f"{folder} has no qrels/test.tsv; set RETRIEVAL_MONITOR_TEST_DATA")
        if options.only != "simulated" and not (folder / "minilm.npz").is_file():
            parser.error(f"{folder} has no vectors in minilm.npz; add them, or --only simulated")

    rule = Rule("drill", Expectation(Statistic.NO_REGRESSION, options.measure))
    effort = SHORT if options.short else FULL
    print(f"{rule.expect}, seed {options.seed}\n", flush=True)
    parts = [options.only] if options.only else list(_SIZES)
    targets: dict[str, list[Target]] = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        jobs = {
            pool.submit(_play, folder, part, size, rule, effort, options.seed): (folder.name, part)
            for part in parts
            for size in _SIZES[part]
            for folder in options.collections
        }
        played = defaultdict(list)
        for job, key in jobs.items():
            played[key].append(job.result())
            print(results_table(job.result()), end="\n\n", flush=True)
    for (name, part), results in played.items():
        targets[name] += real_targets(results) if part == "real" else simulated_targets(results)
    print(targets_report(targets))
    return int(any(target.met is False for found in targets.values() for target in found))


def _play(
    folder: Path, part: str, queries: int | None, rule: Rule, effort: Effort, seed: int
) -> Results:
    play = play_real if part == "real" else play_simulated
    return play(load_collection(folder), queries, rule, effort, seed)


if __name__ == "__main__":
    raise SystemExit(main())
