"""The group of queries, by any field, that holds a loss."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from monitor.diagnosis.findings import GroupLoss
from monitor.diagnosis.subject import Subject

_MOST = 0.6
_BY_CHANCE = 0.01


def group_at_fault(subject: Subject, losses: Mapping[str, float]) -> GroupLoss | None:
    """The group that holds most of the loss, if chance would hardly have put it there."""
    total = sum(losses.values())
    if total <= 0:
        return None
    queries = [subject.judgments.query(query) for query in subject.query_ids]
    members = defaultdict(list)
    for field in sorted({field for query in queries for field in query.fields}):
        for query in queries:
            for group in query.groups(field):
                members[field, group].append(query.id)
    chances = {
        key: _log_chance([losses[query] for query in ids], total, len(ids) / len(queries))
        for key, ids in members.items()
    }
    best = min(chances, key=chances.__getitem__, default=None)
    if best is None:
        return None
    ids = members[best]
    exactly = len(queries) > len(ids) > 1 and set(ids) == {q for q in losses if losses[q] > 0}
    if chances[best] > math.log(_BY_CHANCE) and not exactly:
        return None
    return GroupLoss(
        field=best[0],
        group=best[1],
        queries=len(ids),
        share_of_loss=min(sum(losses[query] for query in ids) / total, 1.0),
        before=fmean(subject.was[query] for query in ids) if subject.before else None,
        after=fmean(subject.now[query] for query in ids),
    )


def _log_chance(losses: Sequence[float], total: float, size: float) -> float:
    """Of this many separate losses all landing in a group that is `size` of the queries."""
    held = sum(losses)
    share = min(held / total, 1.0)
    if share < _MOST or share <= size:
        return 0.0
    separate = held**2 / sum(loss * loss for loss in losses)
    if separate < 1.5:
        return 0.0
    elsewhere = (1 - share) * math.log((1 - share) / (1 - size)) if share < 1 else 0.0
    return -separate / share * (share * math.log(share / size) + elsewhere)
