"""Recall of passages, beside RAGAS's `NonLLMContextRecall`."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.speed import apart
from benchmarks.speed.bench import Bench, require
from benchmarks.speed.figures import Figure, lead
from benchmarks.speed.inputs import write
from benchmarks.speed.prose import Prose
from monitor import Evaluator

Texts = dict[str, list[str]]
_HITS, _CHUNK, _ROUNDS = 5, 800, 3


def against_ragas(bench: Bench) -> Iterator[Figure]:
    queries, prose = bench.size(1_000, 20), Prose(bench.seed)
    # Shorter passages would be quicker, but RAGAS finds none that is under half of a chunk.
    passages = {
        f"q{n}": [prose.text(prose.chance.randint(500, 700)) for _ in range(1 + n % 2)]
        for n in range(queries)
    }
    rounds = [_hits(prose, passages) for _ in range(1 + _ROUNDS)]
    with _ragas(bench, passages, rounds) as theirs:
        times = bench.race(_ours(passages, rounds), theirs, rounds=_ROUNDS, check=_same)
    yield lead(f"Passages, {queries:,} queries, new text in each round; RAGAS", *times, 2)


def _hits(prose: Prose, passages: Texts) -> Texts:
    """Two passages in three are inside a chunk."""
    hits, chance = {}, prose.chance
    for query, wanted in passages.items():
        chunks = [prose.text(_CHUNK) for _ in range(_HITS)]
        for passage, rank in zip(wanted, chance.sample(range(_HITS), len(wanted)), strict=True):
            if chance.random() < 2 / 3:
                start = chance.randrange(_CHUNK - len(passage))
                chunks[rank] = chunks[rank][:start] + passage + chunks[rank][start + len(passage) :]
        hits[query] = chunks
    return hits


def _ours(passages: Texts, rounds: list[Texts]) -> Callable[[], list[float]]:
    evaluator, remaining = Evaluator({}, "recall@5", passages=passages), iter(rounds)
    return lambda: evaluator.evaluate(texts=next(remaining)).per_query["recall@5"].tolist()


def _same(ours: list[float], theirs: list[float]) -> None:
    require(ours == theirs and any(ours), "the recalls differ")


@contextmanager
def _ragas(
    bench: Bench, passages: Texts, rounds: list[Texts]
) -> Iterator[Callable[[], list[float]]]:
    """Gives a function that scores the next round. A quick run looks for substrings instead."""
    if bench.quick:
        yield lambda: [
            sum(passage in "".join(rounds[0][query]) for passage in wanted) / len(wanted)
            for query, wanted in passages.items()
        ]
        return
    peer, inputs = apart.ragas(), write(bench.folder / "rounds.json", [passages, rounds])
    command = peer.command("python", "-P", "-Wignore", Path(__file__).with_name("ragas_peer.py"))
    environment = peer.environment | {"RAGAS_DO_NOT_TRACK": "true"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, inputs], env=environment, text=True, **pipes) as process:

        def score() -> list[float]:
            print(file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        require(process.stdout.readline() == "ready\n", "RAGAS did not start")
        yield score
