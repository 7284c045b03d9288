"""Finding a monitor's runs and reading back their answers. Their order is by id, never by clock."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from datetime import datetime
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
import orjson
from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, update

from monitor.model.answer import QueryCounts
from monitor.model.measure import Floats
from monitor.model.run import Run, RunSummary
from monitor.model.schedule import Trigger
from monitor.store.answers import StageReader, last_returned_in
from monitor.store.content import load_judgments
from monitor.store.schema import latencies, runs, series
from monitor.store.series import series_ids
from monitor.store.texts import TextReader

# Each run executes these. Building a statement takes longer than executing it.
_OF_MONITOR = runs.c.monitor_id == bindparam("monitor")
_FREE_SLOT = (
    update(runs).where(_OF_MONITOR, runs.c.slot_ms == bindparam("slot")).values(slot_ms=None)
)
_LATEST = select(runs).where(_OF_MONITOR).order_by(runs.c.id.desc()).limit(bindparam("count"))
_IDS_FROM = (
    select(runs.c.id)
    .where(_OF_MONITOR, runs.c.id >= bindparam("first"))
    .order_by(runs.c.id)
    .limit(bindparam("count"))
)


def slot_ms(slot: datetime) -> int:
    return round(slot.timestamp() * 1000)


def free_slot(connection: Connection, monitor_id: int, slot: datetime) -> None:
    """A slot comes again when the clock is set back. Its earlier run stays, without a slot."""
    connection.execute(_FREE_SLOT, {"monitor": monitor_id, "slot": slot_ms(slot)})


def by_id(connection: Connection, monitor_id: int, ids: Collection[int]) -> list[RunSummary]:
    return _where(connection, monitor_id, runs.c.id.in_(ids)) if ids else []


def during(
    connection: Connection, monitor_id: int, start: datetime, end: datetime
) -> list[RunSummary]:
    return _where(connection, monitor_id, runs.c.started_at.between(start, end))


def latest(
    connection: Connection, monitor_id: int, count: int, *, up_to: int | None = None
) -> list[RunSummary]:
    """The last runs, or the last up to and including a given one, oldest first."""
    query = _LATEST if up_to is None else _LATEST.where(runs.c.id <= up_to)
    rows = connection.execute(query, {"monitor": monitor_id, "count": count}).all()
    return [_run(row) for row in reversed(rows)]


def _where(connection: Connection, monitor_id: int, test: ColumnElement[bool]) -> list[RunSummary]:
    # Sorted here: ORDER BY id would lead SQLite to walk all of the monitor's runs.
    rows = connection.execute(select(runs).where(runs.c.monitor_id == monitor_id, test))
    return sorted(map(_run, rows), key=lambda run: run.run_id)


def _run(row: Row[Any]) -> RunSummary:
    return RunSummary(
        row.id,
        row.started_at,
        row.duration,
        QueryCounts(row.scored, row.failed, row.skipped),
        Trigger(row.trigger),
        row.judgment_set_id,
        orjson.loads(row.stages),
    )


# Three significant digits in two bytes.
_PACKED_SECONDS = np.dtype("<f2")
_MOST_RUNS_AHEAD = 256
_MOST_ANSWERS_AHEAD = 500_000


def load(
    connection: Connection,
    monitor_id: int,
    runs: Iterable[RunSummary],
    known: Mapping[int, Run] | None = None,
) -> Iterator[Run]:
    """The runs, given oldest first. Each reads only what changed since the one before it."""
    reader, remaining = _RunReader(connection, monitor_id), iter(runs)
    for first in remaining:
        ahead = min(_MOST_RUNS_AHEAD, _MOST_ANSWERS_AHEAD // (sum(first.counts) or 1))
        page = [first, *islice(remaining, ahead)]
        if not known:
            reader.read_ahead(page)
        for run in page:
            yield (
                reader.resume(known[run.run_id])
                if known and run.run_id in known
                else reader.read(run)
            )


class _RunReader:
    def __init__(self, connection: Connection, monitor_id: int) -> None:
        self._connection, self._monitor_id = connection, monitor_id
        texts = TextReader(connection, monitor_id)
        self._stages = {
            name: StageReader(connection, monitor_id, stage_id, texts)
            for name, stage_id in series_ids(connection, monitor_id, "stage").items()
        }
        self._judgments = lru_cache(maxsize=1)(partial(load_judgments, connection))
        self._previous: Run | None = None
        self._was_read = True

    def read_ahead(self, page: list[RunSummary]) -> None:
        """Only for consecutive runs: between others, there may be far more changes than queries."""
        ids = [run.run_id for run in page]
        following = {"monitor": self._monitor_id, "first": ids[0], "count": len(ids)}
        if len(ids) > 2 and self._connection.scalars(_IDS_FROM, following).all() == ids:
            for stage in set(page[0].depths).intersection(*(run.depths for run in page)):
                self._stages[stage].read_ahead(ids)

    def resume(self, known: Run) -> Run:
        self._previous, self._was_read = known, False
        return known

    def read(self, run: RunSummary) -> Run:
        judgments = self._judgments(run.judgment_set_id)
        before = self._previous.answers if self._previous else {}
        if self._previous and not self._was_read:
            for stage, known in before.items():
                self._stages[stage].resume(self._previous.run_id, known)
        answers = {
            stage: self._stages[stage].answers(run.run_id, judgments, before.get(stage, {}))
            for stage in run.depths
        }
        self._was_read = True
        self._previous = Run(
            judgments,
            answers,
            depths={stage: depth for stage, depth in run.depths.items() if depth},
            run_id=run.run_id,
            started_at=run.started_at,
            duration=run.duration,
        )
        return self._previous


def latency_row(run: Run, stage: str) -> dict[str, bytes]:
    return {"packed": run.known_latencies(stage).astype(_PACKED_SECONDS).tobytes()}


def with_latencies(connection: Connection, monitor_id: int, run: Run) -> Run:
    """A stored run with its latencies."""
    query = select(series.c.name, latencies.c.packed).where(
        series.c.monitor_id == monitor_id,
        series.c.kind == "stage",
        latencies.c.series_id == series.c.id,
        latencies.c.run_id == run.run_id,
    )
    rows = connection.execute(query)
    return replace(run, latencies={stage: _unpacked(packed) for stage, packed in rows})


def _unpacked(packed: bytes) -> Floats:
    return np.frombuffer(packed, _PACKED_SECONDS).astype(np.float64)


def last_returned(
    connection: Connection, monitor_id: int, documents: Set[str]
) -> dict[str, datetime | None]:
    """When each of these was last in any answer; None if it still is. Others never were."""
    ours = select(runs.c.id).where(runs.c.monitor_id == monitor_id)
    run_ids = connection.scalars(ours.order_by(runs.c.id)).all()
    last: dict[str, int] = {}
    for stage_id in series_ids(connection, monitor_id, "stage").values():
        for doc, run_id in last_returned_in(connection, stage_id, run_ids, documents):
            last[doc] = max(last.get(doc, 0), run_id)
    ended = set(last.values()) - set(run_ids[-1:])
    times = {end: latest(connection, monitor_id, 1, up_to=end)[0].started_at for end in ended}
    return {doc: times.get(run_id) for doc, run_id in last.items()}
