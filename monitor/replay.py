"""One pass of the queries through every stage."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple, Self

import numpy as np

from monitor.model.judgments import Judgments, Query
from monitor.model.run import Answer, Outcome, Run
from monitor.model.schedule import Clock, utc_now
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.retrievers.base import RetrieverSettings, Use
from monitor.retrievers.placeholders import Ask
from monitor.retrievers.reading import DerivedSettings, RankingReader, Reading
from monitor.retrievers.replies import Reply
from monitor.retrievers.source import Source, open_source

_LATE = Answer((), Outcome.FAILED, "not answered by the run's deadline")


@dataclass(frozen=True)
class Stage:
    name: str
    settings: RetrieverSettings | DerivedSettings
    depth: int


class _View(NamedTuple):
    """How one stage reads its source's replies."""

    reading: Reading
    depth: int


class Replayer:
    """Keeps connections, tokens and worker processes from run to run. One run at a time."""

    def __init__(self, stages: Sequence[Stage], secrets: Secrets) -> None:
        self._stages = stages
        self._secrets = secrets
        self._sources: list[tuple[Source, Mapping[str, _View]]] = []

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            for settings, views in _by_source(self._stages):
                use = Use(self._secrets, [view.reading for view in views.values()])
                self._sources.append(
                    (await stack.enter_async_context(open_source(settings, use)), views)
                )
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._sources.clear()
        await self._stack.aclose()

    async def replay(
        self,
        judgments: Judgments,
        deadline: timedelta,
        progress: Callable[[int], None] | None = None,
        clock: Clock = utc_now,
    ) -> Run:
        """A retriever's faults become failed answers. `progress` gets the queries just done."""
        queries, started_at, loop = judgments.queries, clock(), asyncio.get_running_loop()
        began = loop.time()
        end = began + deadline.total_seconds()
        done = _Progress(len(queries), len(self._sources), progress)
        passes = [_Pass(source, views, queries, done) for source, views in self._sources]
        with suppress(TimeoutError):
            async with asyncio.timeout_at(end), asyncio.TaskGroup() as group:
                for one in passes:
                    group.create_task(one.run(end))
        done.finish()
        by_name = {name: tally for one in passes for name, tally in one.tallies.items()}
        tallies = {stage.name: by_name[stage.name] for stage in self._stages}
        ids = judgments.query_ids
        return Run(
            judgments,
            {name: dict(zip(ids, tally.answers, strict=True)) for name, tally in tallies.items()},
            {name: np.array(tally.latencies, np.float64) for name, tally in tallies.items()},
            {id_: shown for t in tallies.values() for id_, shown in t.reader.documents.items()},
            depths={stage.name: stage.depth for stage in self._stages},
            started_at=started_at,
            duration=loop.time() - began,
        )


def _by_source(stages: Sequence[Stage]) -> list[tuple[RetrieverSettings, dict[str, _View]]]:
    sources = []
    siblings: dict[str, dict[str, _View]] = {}
    for stage in stages:
        if isinstance(stage.settings, DerivedSettings):
            views = siblings[stage.settings.source]
            reading = stage.settings.over(views[stage.settings.source].reading)
        else:
            views, reading = {}, stage.settings
            sources.append((stage.settings, views))
        views[stage.name] = _View(reading, stage.depth)
        siblings[stage.name] = views
    return sources


class _Progress:
    """A query is done when every source has settled it."""

    def __init__(self, queries: int, sources: int, report: Callable[[int], None] | None) -> None:
        self._waiting = [sources] * queries
        self._report = report

    def settle(self, position: int) -> None:
        if self._report:
            self._waiting[position] -= 1
            if not self._waiting[position]:
                self._report(1)

    def finish(self) -> None:
        if self._report and (late := sum(map(bool, self._waiting))):
            self._report(late)


class _Tally(NamedTuple):
    reader: RankingReader
    answers: list[Answer]
    latencies: list[float]


class _Pass:
    """One source's share of one run."""

    def __init__(
        self, source: Source, views: Mapping[str, _View], queries: Sequence[Query], done: _Progress
    ) -> None:
        self._source = source
        self._queries = queries
        self._done = done
        self.tallies = {
            name: _Tally(
                RankingReader(view.reading, view.depth, source.retriever.redactor),
                [_LATE] * len(queries),
                [math.nan] * len(queries),
            )
            for name, view in views.items()
        }
        self._tallies = list(self.tallies.values())
        maps_chunks = any(view.reading.document for view in views.values())
        self._may_deepen = maps_chunks and "k" in source.settings.placeholders()

    async def run(self, deadline: float) -> None:
        k = max(tally.reader.first_k() for tally in self._tallies)
        asks = [Ask(position, query, k) for position, query in enumerate(self._queries)]
        await self._source.send(asks, self._settle, deadline)

    def _settle(self, ask: Ask, reply: Reply | RequestError) -> Ask | None:
        position = ask.position
        if isinstance(reply, RequestError):
            for tally in self._tallies:
                tally.answers[position] = Answer((), Outcome.FAILED, str(reply))
        elif self._may_deepen and (k := self._next_k(ask, reply)) > ask.k:
            return ask._replace(k=k)
        else:
            for reader, answers, latencies in self._tallies:
                answers[position] = answer = reader.read(reply)
                if answer.outcome is Outcome.OK:
                    latencies[position] = reply.seconds
        self._done.settle(position)
        return None

    def _next_k(self, ask: Ask, reply: Reply) -> int:
        return max(tally.reader.next_k(reply, ask.k) for tally in self._tallies)
