"""The name of a measure."""

from typing import NamedTuple

# The last stage, whatever the config calls it, so that adding earlier stages keeps its history.
FINAL = ""
# Not a ranking measure, but rules speak of it in the same way. Its unit is seconds.
LATENCY = "latency"
DEFAULT_MEASURES = ("precision@3", "recall@10", "mrr@10")


class Measure(NamedTuple):
    """A measure such as `candidates.recall@50`. Without `k` it covers the whole ranking."""

    kind: str
    k: int | None = None
    stage: str = FINAL

    def __str__(self) -> str:
        name = self.kind if self.k is None else f"{self.kind}@{self.k}"
        return f"{self.stage}.{name}" if self.stage else name
