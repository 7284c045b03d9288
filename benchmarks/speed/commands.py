"""Commands as whole processes."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.speed.bench import Bench, agree, require
from benchmarks.speed.figures import Figure, lead, limit, megabytes
from benchmarks.speed.inputs import RULES, Collection, monitor_section, write, write_config
from benchmarks.speed.peers import MEASURES
from benchmarks.speed.running import PRODUCT, installed
from benchmarks.speed.service import retriever_section, run_service


def against_ir_measures(bench: Bench) -> Iterator[Figure]:
    programs = installed()
    shapes = [(50, 100, None), (1_000, 1_000, 2), (10_000, 100, 2)]
    for queries, depth, target in bench.size(shapes, shapes[:1]):
        collection = Collection(queries, bench.seed, depth)
        qrels = write(bench.folder / "qrels.txt", collection.qrels())
        run = write(bench.folder / "run.txt", collection.run_file())
        ours = (PRODUCT, "score", qrels, run, "-m", *MEASURES)
        theirs = ("ir_measures", qrels, run, *(names.ir_measures for names in MEASURES.values()))
        exact = json.loads(programs.run(*ours, "--json"))["measures"]

        def check(_table: str, output: str, exact: dict[str, float] = exact) -> None:
            printed = dict(map(str.split, output.splitlines()))
            agree(exact, {m: float(printed[n.ir_measures]) for m, n in MEASURES.items()}, 1e-4)

        sides = (partial(programs.run, *command) for command in (ours, theirs))
        shape = f"{queries:,} queries of {depth:,} hits; `ir_measures`"
        yield lead(f"Time, {shape}", *bench.race(*sides, rounds=3, check=check), target)
        peaks = (programs.peak_memory(*command) for command in (ours, theirs))
        yield lead(f"Memory, {shape}", *peaks, target, megabytes)


def start_up(bench: Bench) -> Iterator[Figure]:
    product, collection = partial(installed().run, PRODUCT), Collection(50, bench.seed)
    (taken,) = bench.race(partial(product, "--help"), rounds=9)
    yield limit("`--help`", taken, 0.3)
    with run_service(bench.folder, collection.rankings) as url:
        section = monitor_section(collection.write(bench.folder), retriever_section("http", url))
        thresholds = [rule for rule in RULES if "no_regression" not in rule]
        for work, rules, options in (
            ("`check`, 50 queries", thresholds, ()),
            ("`check --record`, 50 queries, with `no_regression`", RULES, ("--record",)),
        ):
            config = write_config(bench.folder, section | {"rules": rules})
            (taken,) = bench.race(
                partial(product, "check", config, *options),
                rounds=9,
                check=lambda output: require("50 queries" in output, output),
            )
            yield limit(work, taken, 1)
