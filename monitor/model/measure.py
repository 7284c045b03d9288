"""Measures, and their values over a set of queries."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# The last stage, whatever the config calls it, so that adding earlier stages keeps its history.
FINAL = ""
# Not a ranking measure, but rules speak of it in the same way. Its unit is seconds.
LATENCY = "latency"
# The share of the expected passages that the hits hold. Only a query with passages has it.
COVERAGE = "coverage"
# The measures that run from 0 to 1, and need judgments.
SCORES = (
    *("precision", "recall", "f1", "mrr", "map", "ndcg", "ndcg_exp", "hit_rate", "judged"),
    *("capped_precision", "r_precision", "bpref", COVERAGE),
)
# The number of hits, of words in their text, and of hits that repeat a higher one. They need no
# judgments, and may pass 1.
RESULTS, WORDS, DUPLICATES = "results", "words", "duplicates"
COUNTS = (RESULTS, WORDS, DUPLICATES)
# What a reply says beside its ranking, and how often it had to be asked for again.
TOP_SCORE, TOTAL, RETRIES = "top_score", "total", "retries"
REPORTED = (TOP_SCORE, TOTAL, RETRIES)
# What bare `no_regression` watches: the share of a query's normal results that it still returns.
OVERLAP = "overlap"
# Any other kind is a flag, which counts the hits that it marks. This one the judgments define.
FORBIDDEN = "forbidden"
DEFAULT_MEASURES = ("precision@3", "recall@10", "mrr@10")


class Measure(NamedTuple):
    """A measure such as `candidates.recall@50`. Without `k` it covers the whole ranking."""

    kind: str
    k: int | None = None
    stage: str = FINAL

    @property
    def needs_judgments(self) -> bool:
        """Whether it skips the queries that have nothing relevant."""
        return self.kind in SCORES

    @property
    def is_flag(self) -> bool:
        return self.kind not in (*SCORES, LATENCY, OVERLAP, *COUNTS, *REPORTED)

    @property
    def is_unwanted(self) -> bool:
        """Whether it counts hits that should not be there."""
        return self.is_flag or self.kind == DUPLICATES

    @property
    def is_count(self) -> bool:
        """Whether its values are plain numbers, which may pass 1."""
        return self.is_scored and not self.needs_judgments

    @property
    def is_about_requests(self) -> bool:
        """Whether it says how the answers came, and nothing of what is in them."""
        return self.kind in (LATENCY, RETRIES)

    @property
    def takes_k(self) -> bool:
        return self.is_scored and self.kind not in REPORTED

    @property
    def is_scored(self) -> bool:
        """Whether one run's answers give it a score."""
        return self.kind not in (LATENCY, OVERLAP)

    def __str__(self) -> str:
        name = self.kind if self.k is None else f"{self.kind}@{self.k}"
        return f"{self.stage}.{name}" if self.stage else name


@dataclass(frozen=True)
class Distribution:
    """Per-query values in brief. `under` gives the share of queries below each of a few floors."""

    mean: float
    quantiles: Mapping[float, float]
    under: Mapping[float, float] = field(default_factory=dict)
