"""Runs in RAGAS's environment. For each line of input it prints the next round's recalls."""

import asyncio
import json
import sys
from pathlib import Path

from ragas import SingleTurnSample
from ragas.metrics import NonLLMContextRecall


async def _recalls(samples: list[SingleTurnSample]) -> list[float]:
    return [await metric.single_turn_ascore(sample) for sample in samples]


passages, rounds = json.loads(Path(sys.argv[1]).read_text())
metric = NonLLMContextRecall()
prepared = [
    [SingleTurnSample(reference_contexts=passages[q], retrieved_contexts=hits[q]) for q in hits]
    for hits in rounds
]
print("ready", flush=True)
for samples, _ in zip(prepared, sys.stdin, strict=False):
    print(json.dumps(asyncio.run(_recalls(samples))), flush=True)
