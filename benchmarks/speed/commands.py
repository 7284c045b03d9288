"""Commands as whole processes."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.speed import requests_loop
from benchmarks.speed.apart import release
from benchmarks.speed.bench import Bench, agree, require
from benchmarks.speed.figures import Figure, headline, lead, limit, megabytes
from benchmarks.speed.inputs import RULES, Collection, monitor_section, write, write_config
from benchmarks.speed.nginx import run_nginx
from benchmarks.speed.peers import MEASURES
from benchmarks.speed.running import PRODUCT, installed
from benchmarks.speed.service import retriever_section, run_service


def against_ir_measures(bench: Bench) -> Iterator[Figure]:
    programs = installed()
    shapes = [(50, 100), (1_000, 1_000), (10_000, 100)]
    for queries, depth in bench.size(shapes, shapes[:1]):
        is_small = (queries, depth) == shapes[0]
        collection = Collection(queries, bench.seed, depth)
        qrels = write(bench.folder / "qrels.txt", collection.qrels())
        run = write(bench.folder / "run.txt", collection.run_file())
        ours = (PRODUCT, "score", qrels, run, "-m", *MEASURES)
        theirs = ("ir_measures", qrels, run, *(names.ir_measures for names in MEASURES.values()))

        def check(table: str, output: str) -> None:
            printed = dict(map(str.split, output.splitlines()))
            means = {m: float(printed[names.ir_measures]) for m, names in MEASURES.items()}
            agree(_printed_means(table), means, 1.5e-4)

        sides = (partial(programs.run, *command) for command in (ours, theirs))
        shape = f"{queries:,} queries of {depth:,} hits; `ir_measures`"
        times = bench.race(*sides, rounds=9 if is_small else 2, check=check, warm_up=is_small)
        figure = lead(f"`score`, {shape}", *times, 1 if is_small else 2)
        yield headline(figure) if is_small else figure
        peaks = (programs.peak_memory(*command) for command in (ours, theirs))
        yield lead(f"Memory, {shape}", *peaks, None if is_small else 2, megabytes)


def start_up(bench: Bench) -> Iterator[Figure]:
    product, collection = partial(installed().run, PRODUCT), Collection(50, bench.seed)
    (taken,) = bench.race(partial(product, "--help"), rounds=5)
    yield limit("`--help`", taken, 0.3)
    with run_service(bench.folder, collection.rankings) as url:
        section = monitor_section(collection.write(bench.folder), retriever_section("http", url))
        thresholds = [rule for rule in RULES if "no_regression" not in rule]
        (taken,) = bench.race(
            partial(product, "check", write_config(bench.folder, section | {"rules": thresholds})),
            rounds=5,
            check=lambda output: require("50 queries scored" in output, output),
        )
        yield limit("`check`, 50 queries", taken, 1)

        # A folder for each side, and so a database. The first round creates it, and is not timed.
        sides = [
            partial(side.run, PRODUCT, "check", "--record", write_config(folder, section))
            for side, folder in (
                (installed(), bench.folder / "ours"),
                (release(bench), bench.folder / "release"),
            )
        ]
        times = bench.race(*sides, rounds=9, check=lambda *out: agree(*map(_printed_means, out)))
    yield limit("`check --record`, 50 queries, with `no_regression`", times[0], 1)
    yield headline(lead("`check --record`, 50 queries, as a process; the release", *times, 1.5))


def against_requests_script(bench: Bench) -> Iterator[Figure]:
    programs, collection = installed(), Collection(bench.size(20_000, 50), bench.seed)
    judgments = collection.write(bench.folder)
    with bench.size(run_nginx, run_service)(bench.folder, collection.rankings) as url:
        section = monitor_section(judgments, retriever_section("http", url), measures=[*MEASURES])
        config = write_config(bench.folder, section)
        ours = partial(programs.run, PRODUCT, "check", "--record", config)
        theirs = partial(programs.run, "python", "-m", requests_loop.__name__, url, judgments)

        def check(table: str, output: str) -> None:
            printed = _printed_means(table)
            # A monitor cuts `mrr` and `map` at its depth, which here is the whole ranking.
            means = {m: printed[m if m in printed else f"{m}@10"] for m in MEASURES}
            agree(means, json.loads(output), 1e-4)

        ours()  # creates the database, and gives later runs a history to read
        times = bench.race(ours, theirs, rounds=2, check=check, warm_up=0)
    work = f"`check --record`, {len(collection.grades):,} queries to nginx, as a process"
    yield headline(lead(f"{work}; `requests` and pytrec_eval", *times, 3))


def _printed_means(output: str) -> dict[str, float]:
    """The first two columns of the table of measures."""
    table = output.partition("\nmeasure ")[2].partition("\n\n")[0]
    return {measure: float(mean) for measure, mean, *_ in map(str.split, table.splitlines()[1:])}
