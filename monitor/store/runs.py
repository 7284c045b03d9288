"""Finding a monitor's runs and reading back their answers. Their order is by id, never by clock."""

from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from typing import Any

import numpy as np
import orjson
from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, update

from monitor.model.answer import Answers, QueryCounts
from monitor.model.judgments import Judgments
from monitor.model.measure import Floats
from monitor.model.run import Run, RunSummary
from monitor.model.schedule import Trigger
from monitor.store.answers import StageReader, last_returned_in
from monitor.store.content import load_judgments
from monitor.store.reported import pack_reported, with_reported
from monitor.store.schema import latencies, runs, series
from monitor.store.series import series_ids
from monitor.store.texts import TextReader

# Each run executes these. Building a statement takes longer than executing it.
_OF_MONITOR = runs.c.monitor_id == bindparam("monitor")
_FREE_SLOT = (
    update(runs).where(_OF_MONITOR, runs.c.slot_ms == bindparam("slot")).values(slot_ms=None)
)
_LATEST = select(runs).where(_OF_MONITOR).order_by(runs.c.id.desc()).limit(bindparam("count"))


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


def load(
    connection: Connection,
    monitor_id: int,
    runs: Iterable[RunSummary],
    in_use: Judgments | None = None,
) -> Iterator[Run]:
    """The runs, given oldest first. Each reads only what changed since the one before it."""
    texts = TextReader(connection, monitor_id)
    stages = {
        name: StageReader(connection, monitor_id, stage_id, texts)
        for name, stage_id in series_ids(connection, monitor_id, "stage").items()
    }
    answers: Answers = {}
    for set_id, alike in groupby(runs, lambda run: run.judgment_set_id):
        judgments = load_judgments(connection, set_id, in_use)
        for run in alike:
            answers = {
                stage: stages[stage].answers(run.run_id, judgments, answers.get(stage, {}))
                for stage in run.depths
            }
            loaded = Run(
                judgments,
                answers,
                depths={stage: depth for stage, depth in run.depths.items() if depth},
                run_id=run.run_id,
                started_at=run.started_at,
                duration=run.duration,
            )
            yield with_reported(connection, monitor_id, loaded)


def latency_row(run: Run, stage: str) -> dict[str, bytes | None]:
    packed = run.known_latencies(stage).astype(_PACKED_SECONDS).tobytes()
    return {"packed": packed, "reported": pack_reported(run, stage)}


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
