"""The arithmetic of each measure for a query that is judged by passages."""

import math
from collections.abc import Callable, Mapping

from monitor.model.measure import COVERAGE
from monitor.scoring.passages import Match


def _found(match: Match, k: int | None) -> list[int]:
    """The ranks in the top k at which passages become half covered, in order."""
    return sorted([rank for rank in match.found_at if rank and (k is None or rank <= k)])


def _precision(match: Match, k: int | None) -> float:
    return sum(match.relevant[:k]) / (k or len(match.relevant) or 1)


def _recall(match: Match, k: int | None) -> float:
    return len(_found(match, k)) / len(match.found_at)


def _f1(match: Match, k: int | None) -> float:
    precision, recall = _precision(match, k), _recall(match, k)
    return 2 * precision * recall / (precision + recall or 1)


def _capped_precision(match: Match, k: int | None) -> float:
    return min(len(_found(match, k)) / _slots(match, k or len(match.relevant) or 1), 1)


def _slots(match: Match, k: int | None) -> int:
    return min(len(match.found_at), k or len(match.found_at))


def _reciprocal_rank(match: Match, k: int | None) -> float:
    return 1 / (match.relevant.index(True) + 1) if any(match.relevant[:k]) else 0


def _average_precision(match: Match, k: int | None) -> float:
    """The nth passage found counts as no higher than rank n, as one hit may hold several."""
    ranks = enumerate(_found(match, k), 1)
    return sum(nth / max(rank, nth) for nth, rank in ranks) / len(match.found_at)


def _ndcg(match: Match, k: int | None) -> float:
    slots = _slots(match, k)
    ranks = enumerate(_found(match, k)[:slots], 1)
    gain = sum(1 / math.log2(max(rank, nth) + 1) for nth, rank in ranks)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(slots))


# Some chunking scores 1 on each of these, whatever the passages.
PASSAGE_FORMULAS: Mapping[str, Callable[[Match, int | None], float]] = {
    COVERAGE: Match.coverage,
    "precision": _precision,
    "recall": _recall,
    "f1": _f1,
    "mrr": _reciprocal_rank,
    "map": _average_precision,
    "ndcg": _ndcg,
    "ndcg_exp": _ndcg,
    "hit_rate": lambda match, k: any(match.relevant[:k]),
    # Passages judge every hit, and reject none beforehand.
    "judged": lambda match, _: bool(match.relevant),
    "capped_precision": _capped_precision,
    "r_precision": lambda match, k: _recall(match, _slots(match, k)),
    "bpref": _recall,
}
