"""Replay healthy and faulty histories, and print what each detector made of them."""

import argparse
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.drill.collection import load_collection
from benchmarks.drill.drill import (
    FULL,
    SHORT,
    play_lives,
    play_real,
    play_simulated,
    play_start,
)
from benchmarks.drill.hit_scenarios import hit_tables, hit_targets, play_hits
from benchmarks.drill.life_report import (
    faults_table,
    life_tables,
    life_targets,
    merged,
    start_targets,
)
from benchmarks.drill.life_scenarios import FAULTS, JUDGED, QUIET, STORIES, UNJUDGED
from benchmarks.drill.ratings import play_ratings, ratings_table, ratings_targets
from benchmarks.drill.spot import play_spot, spot_tables, spot_targets
from benchmarks.drill.tables import results_table, targets_report
from benchmarks.drill.targets import Target, real_targets, simulated_targets
from monitor.model.rule import Expectation, Rule, Statistic
from monitor.scoring.measures import parse_measure

_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
_LIFE_PARTS = (QUIET, FAULTS, STORIES)
_PARTS = ("real", "simulated", "start", "spot", "hits", "ratings", *_LIFE_PARTS)
# Each part's player and targets, and the numbers of queries that it is played on. None is all.
_ONE_RULE = {
    "real": (play_real, real_targets, (None, 100, 60)),
    "simulated": (play_simulated, simulated_targets, (None, 100)),
}
_LIFE_SIZES = (100, 60, 200)
_HIT_SIZES = (80, 60, 100)
_ALL_COLLECTIONS = "all"

# Waits for a part's jobs, prints its tables, and gives its targets, each with its collection.
Report = Callable[[], Iterator[tuple[str, Target]]]


def main(arguments: Sequence[str] | None = None) -> int:
    """Exits with 1 when a target is missed."""
    options = _options(arguments)
    print(f"{options.rule.expect} and the rules of `init`, seed {options.seed}\n", flush=True)
    targets: dict[str, list[Target]] = defaultdict(list)
    with ProcessPoolExecutor(options.jobs) as pool:
        reports = [_submit_one_rule(pool, options, p) for p in _ONE_RULE if p in options.only]
        if "start" in options.only:
            reports.append(_submit_start(pool, options))
        if "spot" in options.only:
            reports.append(_submit_spot(pool, options))
        if "hits" in options.only:
            reports.append(_submit_hits(pool, options))
        if "ratings" in options.only:
            reports.append(_submit_ratings(pool, options))
        if not set(_LIFE_PARTS).isdisjoint(options.only):
            reports.append(_submit_lives(pool, options))
        for report in reports:
            for collection, target in report():
                targets[collection].append(target)
    print(targets_report(targets))
    return int(any(target.met is False for found in targets.values() for target in found))


def _options(arguments: Sequence[str] | None) -> argparse.Namespace:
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
    parser.add_argument("--size", type=float, default=1, help="a factor on the number of trials")
    parser.add_argument("--queries", type=int, help="play on this many queries alone")
    parser.add_argument("--only", choices=_PARTS, action="append", help="play these parts alone")
    parser.add_argument("--jobs", type=int, help="how many processes (default: one for each core)")
    options = parser.parse_args(arguments)
    if options.size <= 0:
        parser.error("--size must be over 0")
    options.only = options.only or list(_PARTS)
    for folder in options.collections:
        if not (folder / "qrels" / "test.tsv").is_file():
            parser.error(f"{folder} has no qrels/test.tsv; set RETRIEVAL_MONITOR_TEST_DATA")
        if options.only != ["simulated"] and not (folder / "minilm.npz").is_file():
            parser.error(f"{folder} has no vectors in minilm.npz; add them, or --only simulated")
    options.rule = Rule("drill", Expectation(Statistic.NO_REGRESSION, options.measure))
    options.effort = (SHORT if options.short else FULL).times(options.size)
    return options


def _submit_one_rule(pool: Executor, options: argparse.Namespace, part: str) -> Report:
    play, targets, sizes = _ONE_RULE[part]
    submit = partial(_submit, pool, play, rule=options.rule, effort=options.effort)
    jobs = {
        folder.name: [submit(folder, size, seed=options.seed) for size in _sizes(options, sizes)]
        for folder in options.collections
    }

    def report() -> Iterator[tuple[str, Target]]:
        for name, played in jobs.items():
            for job in played:
                _show(results_table(job.result()))
            yield from ((name, target) for target in targets([job.result() for job in played]))

    return report


def _submit_start(pool: Executor, options: argparse.Namespace) -> Report:
    submit = partial(_submit, pool, play_start, effort=options.effort, seed=options.seed)
    jobs = {
        mode: [submit(folder, options.queries or 100, mode) for folder in options.collections]
        for mode in (JUDGED, UNJUDGED)
    }

    def report() -> Iterator[tuple[str, Target]]:
        columns = {mode: merged(job.result() for job in played) for mode, played in jobs.items()}
        _show(faults_table("After two healthy runs", columns))
        yield from ((_ALL_COLLECTIONS, target) for target in start_targets(columns))

    return report


def _submit_lives(pool: Executor, options: argparse.Namespace) -> Report:
    jobs = _each_life(pool, options, partial(play_lives, parts=options.only))

    def report() -> Iterator[tuple[str, Target]]:
        lives = [life for job in jobs for life in job.result()]
        for table in life_tables(lives):
            _show(table)
        yield from ((_ALL_COLLECTIONS, target) for target in life_targets(lives))

    return report


def _submit_spot(pool: Executor, options: argparse.Namespace) -> Report:
    jobs = _each_life(pool, options, play_spot)

    def report() -> Iterator[tuple[str, Target]]:
        lives = [job.result() for job in jobs]
        for table in spot_tables(lives):
            _show(table)
        yield from ((_ALL_COLLECTIONS, target) for target in spot_targets(lives))

    return report


def _submit_hits(pool: Executor, options: argparse.Namespace) -> Report:
    """A third of the lives are also left alone to their end, which takes longest."""
    folders, sizes, lives = options.collections, _sizes(options, _HIT_SIZES), options.effort.hits
    submit = partial(_submit, pool, play_hits, seed=options.seed)
    jobs = [
        submit(folders[n % len(folders)], sizes[n % len(sizes)], n, left_alone=3 * n < lives)
        for n in range(lives)
    ]

    def report() -> Iterator[tuple[str, Target]]:
        played = [one for job in jobs for one in job.result()]
        for table in hit_tables(played):
            _show(table)
        yield from ((_ALL_COLLECTIONS, target) for target in hit_targets(played))

    return report


def _submit_ratings(pool: Executor, options: argparse.Namespace) -> Report:
    jobs = _each_life(pool, options, play_ratings)

    def report() -> Iterator[tuple[str, Target]]:
        lives = [job.result() for job in jobs]
        _show(ratings_table(lives))
        yield from ((_ALL_COLLECTIONS, target) for target in ratings_targets(lives))

    return report


def _each_life(pool: Executor, options: argparse.Namespace, play: Callable) -> list[Future]:
    folders, sizes = options.collections, _sizes(options, _LIFE_SIZES)
    submit = partial(_submit, pool, play, seed=options.seed)
    return [
        submit(folders[number % len(folders)], sizes[number % len(sizes)], number)
        for number in range(options.effort.lives)
    ]


def _sizes(options: argparse.Namespace, usual: Sequence[int | None]) -> Sequence[int | None]:
    return [options.queries] if options.queries else usual


def _submit(pool: Executor, play: Callable, folder: Path, *args: Any, **named: Any) -> Future:
    return pool.submit(_play, play, folder, *args, **named)


def _play(play: Callable, folder: Path, *args: Any, **named: Any) -> Any:
    """Each process loads a collection for itself, once."""
    return play(load_collection(folder), *args, **named)


def _show(table: str) -> None:
    print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    raise SystemExit(main())
