"""Replay healthy and faulty histories, and print what each detector made of them."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from benchmarks.drill.collection import load_collection
from benchmarks.drill.drill import FULL, SHORT, run_drill
from benchmarks.drill.reach import targets
from benchmarks.drill.tables import results_table, targets_table
from monitor.model.rule import Expectation, Rule, Statistic
from monitor.scoring.measures import parse_measure

_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
_SMALL_SET = 100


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
    options = parser.parse_args(arguments)
    for folder in options.collections:
        if not (folder / "qrels" / "test.tsv").is_file():
            parser.error(f"{folder} has no qrels/test.tsv; set RETRIEVAL_MONITOR_TEST_DATA")

    rule = Rule("drill", Expectation(Statistic.NO_REGRESSION, options.measure))
    effort, missed = SHORT if options.short else FULL, False
    print(f"{rule.expect}, seed {options.seed}\n")
    for collection in map(load_collection, options.collections):
        results = []
        for queries in (None, _SMALL_SET):
            results.append(run_drill(collection, queries, rule, effort, options.seed))
            print(results_table(results[-1]), end="\n\n", flush=True)
        reached = list(targets(results))
        print(targets_table(collection.name, reached), end="\n\n", flush=True)
        missed |= any(target.met is False for target in reached)
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
