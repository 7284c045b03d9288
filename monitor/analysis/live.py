"""Fitting a monitor to one live question: fewer queries, or deeper stages."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from monitor.config.models import Monitor
from monitor.model.judgments import Judgments, Query
from monitor.model.rule import Measure
from monitor.retrievers.reading import DerivedSettings


def narrowed(judgments: Judgments, queries: Sequence[Query]) -> Judgments:
    """The judgments of these queries only."""
    grades = {query.id: judgments.grades[query.id] for query in queries}
    return replace(judgments, queries=tuple(queries), grades=grades)


def deepened(monitor: Monitor, measures: Iterable[Measure]) -> Monitor:
    """The monitor with its stages deep enough for these measures too."""
    depths = {stage.name: stage.depth for stage in monitor.stages}
    for measure in measures:
        depths[measure.stage] = max(depths[measure.stage], measure.k or 0)
    for stage in reversed(monitor.stages):
        if isinstance(stage.settings, DerivedSettings):
            source = stage.settings.source
            depths[source] = max(depths[source], depths[stage.name])
    return replace(monitor, stages=tuple(replace(s, depth=depths[s.name]) for s in monitor.stages))
