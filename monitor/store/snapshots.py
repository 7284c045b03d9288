"""Reading back the answers of stored runs."""

from collections.abc import Iterable, Iterator, Mapping
from sys import intern

import numpy as np
import orjson
from sqlalchemy import Connection, select

from monitor.model.answers import Answer, Floats, Outcome, Snapshot
from monitor.model.runs import StoredRun
from monitor.store import judgment_sets
from monitor.store.schema import latencies, series
from monitor.store.series import series_ids
from monitor.store.versions import ANSWERS

# Three significant digits in two bytes.
PACKED_LATENCY = np.dtype("<f2")

_OUTCOMES = {outcome.value: outcome for outcome in Outcome}


def snapshots(
    connection: Connection,
    monitor_id: int,
    runs: Iterable[StoredRun],
    known: Mapping[int, Snapshot] | None = None,
) -> Iterator[Snapshot]:
    """The runs, given oldest first. Each reads only what changed since the one before it."""
    base: Snapshot | None = None
    stage_ids: dict[str, int] = {}
    for run in runs:
        if known and run.id in known:
            base = known[run.id]
        else:
            stage_ids = stage_ids or series_ids(connection, monitor_id, "stage")
            base = _read(connection, monitor_id, stage_ids, run, base)
        yield base


def read_latencies(connection: Connection, monitor_id: int, run_id: int) -> dict[str, Floats]:
    """Seconds per stage, in the order of the run's judged queries."""
    query = select(series.c.name, latencies.c.packed).where(
        series.c.monitor_id == monitor_id,
        series.c.kind == "stage",
        latencies.c.series_id == series.c.id,
        latencies.c.run_id == run_id,
    )
    return {
        stage: np.frombuffer(packed, PACKED_LATENCY).astype(np.float64)
        for stage, packed in connection.execute(query)
    }


def _read(
    connection: Connection,
    monitor_id: int,
    stage_ids: Mapping[str, int],
    run: StoredRun,
    base: Snapshot | None,
) -> Snapshot:
    judgments = judgment_sets.load(connection, run.judgment_set_id)
    answers = {}
    for stage in run.stages:
        found = dict(base.answers.get(stage, {})) if base else {}
        after = base.run_id if base else 0
        for query_id, outcome, ids, reason in ANSWERS.in_force(
            connection, monitor_id, stage_ids[stage], run.id, after
        ):
            ranking = tuple(map(intern, orjson.loads(ids)))
            found[query_id] = Answer(ranking, _OUTCOMES[outcome], reason)
        if base is None or base.judgments is not judgments or stage not in base.answers:
            found = {query_id: found[query_id] for query_id in judgments.query_ids}
        answers[stage] = found
    return Snapshot(run.id, run.started_at, judgments, answers)
