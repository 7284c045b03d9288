"""Commands as whole processes."""

import json
from collections.abc import Iterator
from functools import partial

from benchmarks.speed import requests_loop
from benchmarks.speed.apart import release
from benchmarks.speed.bench import Bench, agree
from benchmarks.speed.figures import Figure, lead
from benchmarks.speed.inputs import Collection, monitor_section, write, write_config
from benchmarks.speed.nginx import run_nginx
from benchmarks.speed.peers import MEASURES
from benchmarks.speed.running import PRODUCT, installed
from benchmarks.speed.service import retriever_section, run_service


def against_ir_measures(bench: Bench) -> Iterator[Figure]:
    programs, collection = installed(), Collection(bench.size(10_000, 50), bench.seed, 100)
    qrels = write(bench.folder / "qrels.txt", collection.qrels())
    run = write(bench.folder / "run.txt", collection.run_file())
    ours = partial(programs.run, PRODUCT, "score", qrels, run, "-m", *MEASURES)
    their_names = [names.ir_measures for names in MEASURES.values()]
    theirs = partial(programs.run, "ir_measures", qrels, run, *their_names)

    def check(table: str, output: str) -> None:
        printed = dict(map(str.split, output.splitlines()))
        means = {m: float(printed[names.ir_measures]) for m, names in MEASURES.items()}
        agree(_printed_means(table), means, 1.5e-4)

    times = bench.race(ours, theirs, rounds=3, check=check, warm_up=0)
    yield lead(f"`score`, {len(collection.grades):,} queries of 100 hits; `ir_measures`", *times, 2)


def against_first_release(bench: Bench) -> Iterator[Figure]:
    collection, programs = Collection(50, bench.seed), (installed(), release(bench, "0.1.0"))
    with run_service(bench.folder, collection.rankings) as url:
        section = monitor_section(collection.write(bench.folder), retriever_section("http", url))
        # A folder for each side, and so a database. The first round creates it, and is not timed.
        configs = [write_config(bench.folder / name, section) for name in ("ours", "release")]
        sides = [
            partial(side.run, PRODUCT, "check", "--record", config)
            for side, config in zip(programs, configs, strict=True)
        ]
        times = bench.race(*sides, rounds=9, check=lambda *out: agree(*map(_printed_means, out)))
    yield lead("`check --record`, 50 queries, as a process; release 0.1.0", *times, 1)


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
    yield lead(f"{work}; `requests` and pytrec_eval", *times, 2)


def _printed_means(output: str) -> dict[str, float]:
    """The first two columns of the table of measures."""
    table = output.partition("\nmeasure ")[2].partition("\n\n")[0]
    return {measure: float(mean) for measure, mean, *_ in map(str.split, table.splitlines()[1:])}
