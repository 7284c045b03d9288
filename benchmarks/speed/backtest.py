"""`backtest` as a whole process, beside the last release."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed import apart
from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, headline, lead
from benchmarks.speed.running import PRODUCT, installed
from benchmarks.stored_history import build_history

_BUILD = "import sys; build_history(Path(sys.argv[1]), *map(int, sys.argv[2:]))"


def against_release(bench: Bench) -> Iterator[Figure]:
    """Each version stores the same answers in its own way."""
    release = apart.release(bench)
    build = apart.release_file(bench, "benchmarks/stored_history.py") + _BUILD
    for runs, queries, target in bench.size([(200, 100, None), (2_000, 1_000, 5)], [(20, 50, 5)]):
        ours, theirs = bench.folder / f"ours-{runs}", bench.folder / f"theirs-{runs}"
        build_history(ours, queries, runs)
        release.run("python", "-P", "-c", build, theirs, queries, runs)
        sides = (
            partial(programs.run, PRODUCT, "backtest", Path(folder, "monitor.yaml"), "--json")
            for programs, folder in ((installed(), ours), (release, theirs))
        )
        times = bench.race(*sides, rounds=1 if target else 3, warm_up=0, check=_same)
        work = f"`backtest`, {runs:,} runs of {queries:,} queries, four rules; the release"
        yield headline(lead(work, *times, target)) if target else lead(work, *times)


def _same(*outputs: str) -> None:
    ours, theirs = map(_findings, outputs)
    require(ours == theirs, f"{ours} against {theirs}")


def _findings(output: str) -> list[Any]:
    """Without the times, as the two histories may end a slot apart."""
    return [
        (
            [rule[key] for key in ("verdicts", "lowest", "highest", "firing_seconds")],
            [(alert["run_id"], alert["resolved_run"], alert["value"]) for alert in rule["alerts"]],
        )
        for rule in json.loads(output)["rules"]
    ]
