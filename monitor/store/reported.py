"""What replies report beside their rankings: one small, compressed value for a run and stage."""

import zlib
from dataclasses import replace

import numpy as np
import orjson
from sqlalchemy import Connection, bindparam, select

from monitor.model.measure import Measure
from monitor.model.run import Run
from monitor.store.schema import latencies, series

_OF_RUN = select(series.c.name, latencies.c.reported).where(
    series.c.monitor_id == bindparam("monitor"),
    series.c.kind == "stage",
    latencies.c.series_id == series.c.id,
    latencies.c.run_id == bindparam("run"),
    latencies.c.reported.is_not(None),
)


def pack_reported(run: Run, stage: str) -> bytes | None:
    values = {m.kind: found.tolist() for m, found in run.reported.items() if m.stage == stage}
    return zlib.compress(orjson.dumps({"values": values})) if values else None


def with_reported(connection: Connection, monitor_id: int, run: Run) -> Run:
    reported = {}
    for stage, packed in connection.execute(_OF_RUN, {"monitor": monitor_id, "run": run.run_id}):
        stored = orjson.loads(zlib.decompress(packed))
        for kind, values in stored["values"].items():
            reported[Measure(kind, stage=stage)] = np.array(values, np.float64)
    return replace(run, reported=reported)
