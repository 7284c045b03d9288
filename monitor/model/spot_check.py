"""Spot checks: a few of the queries, asked between runs."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from monitor.model.alert import short_hash
from monitor.model.judgments import Judgments
from monitor.model.schedule import EPOCH, Every


@dataclass(frozen=True)
class SpotPlan:
    """When to check, and how many `queries`: a number or, if under 1, a share of the set."""

    schedule: Every = Every(timedelta(minutes=5))  # noqa: RUF009
    queries: float = 0.1

    def size(self, total: int) -> int:
        wanted = self.queries if self.queries >= 1 else self.queries * total
        return min(max(round(wanted), 1), total)

    def sample(self, judgments: Judgments, now: datetime) -> Judgments:
        """The queries take turns by the clock, so restarts and replicas agree on whose it is."""
        # A file is often sorted by topic or tenant, and a sample should have some of each.
        queries = sorted(judgments.queries, key=lambda query: short_hash(query.id))
        size = self.size(len(queries))
        first = (now - EPOCH) // self.schedule.interval * size
        return judgments.only(queries[at % len(queries)] for at in range(first, first + size))


def requests_per_month(
    runs_per_day: float, plan: SpotPlan | None, queries: int, batch_size: int = 1
) -> int:
    """In 30 days without a fault. A run takes the place of the spot check in its slot."""
    per_day = runs_per_day * math.ceil(queries / batch_size)
    if plan:
        checks = max(timedelta(days=1) / plan.schedule.interval - runs_per_day, 0)
        per_day += checks * math.ceil(plan.size(queries) / batch_size)
    return round(30 * per_day)


def describe_load(requests: int, searches: int) -> str:
    held = f", which hold {searches:,} searches" if searches > requests else ""
    return f"{requests:,} requests a month{held}"


@dataclass(frozen=True)
class SpotCheck:
    """A finished check. It has a `reason` if it asked for a run."""

    started_at: datetime
    queries: int
    reason: str = ""
