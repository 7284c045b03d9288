"""Asking a monitor's retriever now. Nothing is stored."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from monitor.config.models import Monitor
from monitor.cycle.once import UNSTORED, Progress
from monitor.model.judgments import Judgments, Query
from monitor.model.rule import Measure
from monitor.model.run import Replay, Snapshot
from monitor.model.schedule import utc_now
from monitor.model.secrets import Secrets
from monitor.replay import Replayer
from monitor.retrievers.reading import DerivedSettings


async def ask(
    monitor: Monitor, secrets: Secrets, progress: Progress | None = None
) -> tuple[Snapshot, Replay]:
    started_at, counted = utc_now(), progress and partial(progress, monitor.name)
    async with Replayer(monitor.stages, secrets) as replayer:
        replay = await replayer.replay(monitor.judgments.queries, monitor.deadline, counted)
    return Snapshot(UNSTORED, started_at, monitor.judgments, replay.answers), replay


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
