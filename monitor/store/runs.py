"""Finding a monitor's runs and reading back their answers. Their order is by id, never by clock."""

import math
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from dataclasses import replace
from datetime import datetime
from sys import intern
from typing import Any

import numpy as np
import orjson
from sqlalchemy import ColumnElement, Connection, Row, bindparam, select, update

from monitor.model.run import Answer, Floats, Outcome, QueryCounts, Run, RunSummary
from monitor.model.schedule import Trigger
from monitor.store.content import load_judgments
from monitor.store.schema import answers, latencies, runs, series
from monitor.store.series import ANSWERS, series_ids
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

_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


def load(
    connection: Connection,
    monitor_id: int,
    runs: Iterable[RunSummary],
    known: Mapping[int, Run] | None = None,
) -> Iterator[Run]:
    """The runs, given oldest first. Each reads only what changed since the one before it."""
    base: Run | None = None
    stage_ids: dict[str, int] = {}
    texts = TextReader(connection, monitor_id)
    for run in runs:
        if known and run.run_id in known:
            base = known[run.run_id]
        else:
            stage_ids = stage_ids or series_ids(connection, monitor_id, "stage")
            base = _read(connection, monitor_id, stage_ids, run, base, texts)
        yield base


def latency_row(run: Run, stage: str) -> dict[str, bytes | None]:
    delays = run.own_delays.get(stage, np.zeros(0)).astype(_PACKED_SECONDS)
    return {
        "packed": run.latencies[stage].astype(_PACKED_SECONDS).tobytes(),
        "own_delays": zlib.compress(delays.tobytes(), level=1) if delays.any() else None,
    }


def with_latencies(connection: Connection, monitor_id: int, run: Run) -> Run:
    """A stored run with its latencies, and our own delays in them."""
    query = select(series.c.name, latencies.c.packed, latencies.c.own_delays).where(
        series.c.monitor_id == monitor_id,
        series.c.kind == "stage",
        latencies.c.series_id == series.c.id,
        latencies.c.run_id == run.run_id,
    )
    rows = connection.execute(query).all()
    seconds = {stage: _unpacked(packed) for stage, packed, _ in rows}
    delays = {stage: _unpacked(zlib.decompress(own)) for stage, _, own in rows if own}
    return replace(run, latencies=seconds, own_delays=delays)


def _unpacked(packed: bytes) -> Floats:
    return np.frombuffer(packed, _PACKED_SECONDS).astype(np.float64)


def _read(
    connection: Connection,
    monitor_id: int,
    stage_ids: Mapping[str, int],
    run: RunSummary,
    base: Run | None,
    texts: TextReader,
) -> Run:
    judgments = load_judgments(connection, run.judgment_set_id)
    by_stage = {}
    for stage in run.depths:
        found = dict(base.answers.get(stage, {})) if base else {}
        after = base.run_id if base else 0
        with_text = {}
        for query_id, outcome, ids, reason, stored_texts in ANSWERS.in_force(
            connection, monitor_id, stage_ids[stage], run.run_id, after
        ):
            ranking = tuple(map(intern, orjson.loads(ids)))
            found[query_id] = Answer(ranking, _OUTCOMES[outcome], reason)
            if stored_texts:
                with_text[query_id] = orjson.loads(stored_texts)
        read = texts.read([digests for digests, _ in with_text.values()])
        for (query_id, (_, text_ids)), hits in zip(with_text.items(), read, strict=True):
            found[query_id] = found[query_id]._replace(texts=hits, text_ids=tuple(text_ids))
        if base is None or base.judgments is not judgments or stage not in base.answers:
            found = {query_id: found[query_id] for query_id in judgments.query_ids}
        by_stage[stage] = found
    return Run(
        judgments,
        by_stage,
        depths={stage: depth for stage, depth in run.depths.items() if depth},
        run_id=run.run_id,
        started_at=run.started_at,
        duration=run.duration,
    )


def last_returned(
    connection: Connection, monitor_id: int, documents: Set[str]
) -> dict[str, datetime | None]:
    """When each of these was last in any answer; None if it still is. Others never were."""
    stages = series_ids(connection, monitor_id, "stage").values()
    query = select(answers.c.ids, answers.c.until_run).where(answers.c.series_id.in_(stages))
    until: dict[str, float] = {}
    for ids, until_run in connection.execute(query, execution_options={"yield_per": 10_000}):
        for doc in documents & set(orjson.loads(ids)):
            until[doc] = max(until.get(doc, 0), until_run or math.inf)
    ends = {int(end) for end in until.values() if end < math.inf}
    last = {end: latest(connection, monitor_id, 1, up_to=end - 1) for end in ends}
    return {
        doc: None if end == math.inf else last[int(end)][0].started_at
        for doc, end in until.items()
        if end == math.inf or last[int(end)]
    }
