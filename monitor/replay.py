"""One pass of the queries through every stage."""

import asyncio
import json
import math
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from typing import NamedTuple, Self

import numpy as np

from monitor.model.answer import Answer, Answers, FlagResult, Outcome
from monitor.model.judgments import Document, Judgments, Query
from monitor.model.measure import RETRIES, Floats, Measure
from monitor.model.run import Run
from monitor.model.schedule import Clock, utc_now
from monitor.model.secrets import Secrets
from monitor.net.errors import RequestError
from monitor.retrievers.base import RetrieverContext, RetrieverSettings
from monitor.retrievers.flags import Flag
from monitor.retrievers.placeholders import QueryRequest
from monitor.retrievers.reading import DerivedSettings, RankingReader, ReplyPaths, TextUse
from monitor.retrievers.replies import Reply
from monitor.retrievers.source import Source, open_source

_LATE = Answer((), Outcome.FAILED, "not answered by the run's deadline")


class Stage(NamedTuple):
    """One ranking of a pipeline: where it comes from, and how many hits to read.

    `measures_text` says that its text is scored even where every query has judged ids. `flags` are
    the expressions that its hits are tested with, by name.
    """

    name: str
    settings: RetrieverSettings | DerivedSettings
    depth: int
    measures_text: bool = False
    flags: Mapping[str, str] = {}

    @property
    def source(self) -> str:
        """The name of the stage whose reply this one is read from; its own if it sends requests."""
        return self.settings.source if isinstance(self.settings, DerivedSettings) else self.name

    def flag_key(self, name: str) -> str:
        """What stands for a flag from run to run, until it is edited."""
        return f"{self.name}:{self.flags[name]}"


def working_flags(stages: Sequence[Stage], answers: Answers) -> set[str]:
    """The keys of the flags that could judge an answer, which shows that their paths are right."""
    return {
        stage.flag_key(name)
        for stage in stages
        for name in stage.flags
        if any(
            f.name == name and not f.problem for a in answers[stage.name].values() for f in a.flags
        )
    }


class _StageReading(NamedTuple):
    """How one stage reads its source's replies."""

    reading: ReplyPaths
    stage: Stage

    @property
    def flags(self) -> list[Flag]:
        return [Flag(*named) for named in self.stage.flags.items()]

    @property
    def fetched(self) -> ReplyPaths | None:
        """The reading with the paths of its flags too, or None if they need whole hits."""
        keys = [keys for flag in self.flags for keys in flag.keys_under("hit")]
        paths = {path: path for path in (".".join(map(json.dumps, one)) for one in keys)}
        return (
            self.reading.model_copy(update={"show": self.reading.show | paths})
            if all(keys)
            else None
        )


class Replayer:
    """Sends a monitor's queries to its stages, one run at a time.

    It keeps connections, tokens and worker processes from run to run.
    """

    def __init__(self, stages: Sequence[Stage], secrets: Secrets) -> None:
        self._stages = stages
        self._secrets = secrets
        self._sources: list[tuple[Source, Mapping[str, _StageReading]]] = []
        self._texts: dict[str, str] = {}
        self._with_text: set[str] = set()  # stages
        self._working_flags: set[str] = set()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            for settings, views in _by_source(self._stages):
                fetched = [reading for view in views.values() if (reading := view.fetched)]
                context = RetrieverContext(
                    self._secrets, fetched if len(fetched) == len(views) else ()
                )
                self._sources.append(
                    (await stack.enter_async_context(open_source(settings, context)), views)
                )
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._sources.clear()
        await self._stack.aclose()

    def take_requests(self) -> int:
        """How many requests have been sent since this was last asked, retries included."""
        count = sum(source.requests for source, _ in self._sources)
        for source, _ in self._sources:
            source.requests = 0
        return count

    async def replay(
        self,
        judgments: Judgments,
        deadline: timedelta,
        progress: Callable[[int], None] | None = None,
        clock: Clock = utc_now,
        had_text: Callable[[], Awaitable[bool]] | None = None,
        had_flags: Callable[[], Awaitable[Collection[str]]] | None = None,
        *,
        sample_of: Judgments | None = None,
    ) -> Run:
        """A retriever's faults become failed answers. `progress` gets the queries just done.

        A `text` path that matches nothing fails the run, unless it has matched before, here or as
        `had_text` says: then the path is right, and the hits have lost their text. Likewise a
        flag whose path matches nothing is unknown, unless `had_flags` gives it as one that has
        worked. A sample is read as the whole set that it is a `sample_of` would be.
        """
        queries, started_at, loop = judgments.queries, clock(), asyncio.get_running_loop()
        began = loop.time()
        end = began + deadline.total_seconds()
        done = _Progress(len(queries), len(self._sources), progress)
        whole = sample_of or judgments
        use = TextUse(bool(whole.by_text), not whole.needs_ids, self._texts)
        passes = [_SourceReplay(*source, queries, use, done) for source in self._sources]
        with suppress(TimeoutError):
            async with asyncio.timeout_at(end), asyncio.TaskGroup() as group:
                for one in passes:
                    group.create_task(one.run(end))
        done.finish()
        by_name = {name: result for one in passes for name, result in one.results.items()}
        results = {stage.name: by_name[stage.name] for stage in self._stages}
        self._with_text |= {name for name, result in results.items() if any(result.reader.texts)}
        unproven = [results[name] for name in results.keys() - self._with_text]
        if any(one.reader.text_error for one in unproven) and not (had_text and await had_text()):
            for result in unproven:
                result.fail_without_text()
        if texts := {text: text for result in results.values() for text in result.reader.texts}:
            self._texts = texts
        await self._discard_unmatched_flags(results, had_flags)
        ids = judgments.query_ids
        latencies = {name: np.array(one.latencies, np.float64) for name, one in results.items()}
        return Run(
            judgments,
            {name: dict(zip(ids, result.answers, strict=True)) for name, result in results.items()},
            latencies,
            _documents(result.reader for result in results.values()),
            depths={stage.name: stage.depth for stage in self._stages},
            started_at=started_at,
            duration=loop.time() - began,
            lag=max(one.lag for one in passes),
            reported={
                Measure(kind, stage=name): values
                for name, result in results.items()
                for kind, values in result.reported.items()
            },
        )

    async def _discard_unmatched_flags(
        self,
        results: Mapping[str, "_StageAnswers"],
        had_flags: Callable[[], Awaitable[Collection[str]]] | None,
    ) -> None:
        """With a wrong path, a flag marks no hit or every hit."""
        for stage in self._stages:
            for flag in results[stage.name].reader.flags:
                key = stage.flag_key(flag.name)
                has_worked = not flag.unmatched or key in self._working_flags
                if has_worked or (had_flags and key in await had_flags()):
                    self._working_flags.add(key)
                else:
                    results[stage.name].put(FlagResult(flag.name, problem=flag.unmatched))


def _documents(readers: Iterable[RankingReader]) -> dict[str, Document]:
    """Each document's title, text and fields, from the last stage that shows them."""
    documents: dict[str, Document] = {}
    for reader in readers:
        for id_, shown in reader.documents.items():
            if earlier := documents.get(id_):
                title, text = shown.title or earlier.title, shown.text or earlier.text
                shown = Document(title, text, {**earlier.fields, **shown.fields})
            documents[id_] = shown
    return documents


def _by_source(stages: Sequence[Stage]) -> list[tuple[RetrieverSettings, dict[str, _StageReading]]]:
    sources = []
    siblings: dict[str, dict[str, _StageReading]] = {}
    for stage in stages:
        if isinstance(stage.settings, DerivedSettings):
            views = siblings[stage.settings.source]
            reading = stage.settings.over(views[stage.settings.source].reading)
        else:
            views, reading = {}, stage.settings
            sources.append((stage.settings, views))
        views[stage.name] = _StageReading(reading, stage)
        siblings[stage.name] = views
    return sources


class _Progress:
    """A query is done when every source has answered it, or failed."""

    def __init__(self, queries: int, sources: int, report: Callable[[int], None] | None) -> None:
        self._waiting = [sources] * queries
        self._report = report

    def advance(self, position: int) -> None:
        if self._report:
            self._waiting[position] -= 1
            if not self._waiting[position]:
                self._report(1)

    def finish(self) -> None:
        if self._report and (late := sum(map(bool, self._waiting))):
            self._report(late)


class _StageAnswers(NamedTuple):
    reader: RankingReader
    answers: list[Answer]
    latencies: list[float]
    reported: dict[str, Floats]

    def put(self, result: FlagResult) -> None:
        """Gives every answer this result, in place of its own for that flag."""
        for position, answer in enumerate(self.answers):
            flags = tuple(result if one.name == result.name else one for one in answer.flags)
            self.answers[position] = answer._replace(flags=flags)

    def fail_without_text(self) -> None:
        """Only a whole run can tell a wrong `text` path from a few hits that lack their text."""
        if error := self.reader.text_error:
            for position, answer in enumerate(self.answers):
                if answer.ids:
                    self.answers[position] = Answer((), Outcome.FAILED, error)
                    self.latencies[position] = math.nan


class _SourceReplay:
    """One source's share of one run."""

    def __init__(
        self,
        source: Source,
        views: Mapping[str, _StageReading],
        queries: Sequence[Query],
        use: TextUse,
        done: _Progress,
    ) -> None:
        self._source = source
        self._queries = queries
        self._done = done
        self.lag = 0.0
        self.results = {
            name: _StageAnswers(
                RankingReader(
                    view.reading,
                    view.stage.depth,
                    source.retriever.redactor,
                    use._replace(scored=use.scored or view.stage.measures_text),
                    view.flags,
                ),
                [_LATE] * len(queries),
                [math.nan] * len(queries),
                defaultdict(lambda: np.full(len(queries), np.nan)),
            )
            for name, view in views.items()
        }
        self._results = list(self.results.values())
        maps_chunks = any(view.reading.document for view in views.values())
        self._may_deepen = maps_chunks and "k" in source.settings.placeholders()

    async def run(self, deadline: float) -> None:
        k = max(result.reader.first_k() for result in self._results)
        asks = [QueryRequest(position, query, k) for position, query in enumerate(self._queries)]
        await self._source.send(asks, self._on_result, deadline)

    def _on_result(self, ask: QueryRequest, reply: Reply | RequestError) -> QueryRequest | None:
        position = ask.position
        if isinstance(reply, RequestError):
            for result in self._results:
                result.answers[position] = Answer((), Outcome.FAILED, str(reply))
        elif self._may_deepen and (k := self._next_k(ask, reply)) > ask.k:
            return ask._replace(k=k)
        else:
            self.lag = max(self.lag, reply.lag)
            for reader, answers, latencies, reported in self._results:
                answers[position] = answer = reader.read(reply, ask.query)
                if answer.outcome is Outcome.OK:
                    latencies[position] = reply.seconds
                    for kind, value in ((RETRIES, reply.retries), *reader.numbers(reply)):
                        reported[kind][position] = value
        self._done.advance(position)
        return None

    def _next_k(self, ask: QueryRequest, reply: Reply) -> int:
        return max(result.reader.next_k(reply, ask.k) for result in self._results)
