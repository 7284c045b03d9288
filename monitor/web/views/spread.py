"""What lies behind one run's mean: the distribution, the groups, and each depth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monitor.analysis.sweep import Sweep, sweep
from monitor.model.errors import InputError
from monitor.model.rule import Measure
from monitor.model.run import Distribution, Floats
from monitor.scoring.statistics import TOLERANCE, distribution, mean
from monitor.slo.groups import Scope, select
from monitor.web.views.query_table import ScoredRun
from monitor.web.views.visit import Visit

_BINS = 10
_GROUPS_SHOWN = 8


@dataclass(frozen=True)
class Group:
    name: str
    queries: int
    failed: int
    mean: float | None


@dataclass(frozen=True)
class Spread:
    """`histogram` counts the queries in each tenth from 0 to 1. `groups` are the worst by `by`."""

    measure: str
    distribution: Distribution | None
    histogram: Sequence[int]
    fields: Sequence[str]
    by: str | None
    groups: Sequence[Group]
    group_count: int
    depths: Sweep | None


def spread(visit: Visit, run: ScoredRun, measure: Measure, ruled: Sequence[str | None]) -> Spread:
    """`ruled` are the fields that rules group by, which are offered first."""
    scores = run.scores[measure]
    bins = ((scores[~np.isnan(scores)] + TOLERANCE) * _BINS).astype(int).clip(max=_BINS - 1)
    names = dict.fromkeys(name for query in run.judgments.queries for name in query.fields)
    fields = sorted(names, key=lambda name: name not in ruled)
    by = visit.choice("by", fields) or next(iter(fields), None)
    groups = _groups(run, scores, by) if by else []
    try:
        depths = sweep(run.judgments, run.answers.get(measure.stage, {}))
    except InputError:  # nothing was scored
        depths = None
    return Spread(
        measure=str(measure),
        distribution=distribution(scores),
        histogram=np.bincount(bins, minlength=_BINS).tolist(),
        fields=fields,
        by=by,
        groups=groups[:_GROUPS_SHOWN],
        group_count=len(groups),
        depths=depths,
    )


def _groups(run: ScoredRun, scores: Floats, by: str) -> list[Group]:
    members = select(run.judgments, Scope(by, (), with_skipped=False)).groups
    groups = [
        Group(name, len(at), int(np.isnan(scores[at]).sum()), mean(scores[at]))
        for name, at in members.items()
    ]
    return sorted(groups, key=lambda group: -1 if group.mean is None else group.mean)
