"""One monitor: its status, its trends, and its last run in detail."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.model.judgments import Judgments
from monitor.model.rule import Measure
from monitor.model.run import Floats, History, RunResult
from monitor.slo.evaluate import evaluate
from monitor.store import monitors, runs
from monitor.store.runs import read_latencies
from monitor.store.series import SCORES, series_ids
from monitor.web.breakdown import QueryTable, ScoreBreakdown, query_table, score_breakdown
from monitor.web.context import RequestContext
from monitor.web.summary import MonitorSummary, stored_summary
from monitor.web.trends import TrendReader, Trends, requested_period


@dataclass(frozen=True)
class MonitorView:
    """The monitor page. Before the first run it has only `standing`."""

    standing: MonitorSummary
    history: Trends | None = None
    spread: ScoreBreakdown | None = None
    table: QueryTable | None = None


def monitor_view(connection: Connection, context: RequestContext) -> MonitorView:
    monitor = context.monitor()
    stored, measure = monitors.find(connection, monitor.name), context.measure(monitor)
    standing = stored_summary(context, monitor, stored)
    if stored is None or standing.run_id is None:
        return MonitorView(standing)
    result = stored_result(connection, monitor, stored.id, standing.run_id)
    assert result is not None  # retention keeps the latest run
    period = requested_period(connection, context, monitor, stored.id)
    reader = TrendReader(connection, monitor, stored.id, period)
    change = None
    if len(reader.line.ids) > 1:
        first = int(reader.line.ids[0])
        change = result.scores[measure] - _scores(
            connection, stored.id, first, measure, result.run.judgments
        )
    return MonitorView(
        standing,
        reader.with_events(reader.of_everything()),
        score_breakdown(context, result, measure, monitor.rules),
        query_table(context, result, measure, change),
    )


def stored_result(
    connection: Connection, monitor: Monitor, monitor_id: int, run_id: int
) -> RunResult | None:
    """A stored run with its latencies, scored but judged by no rule. None once it is deleted."""
    found = runs.load(connection, monitor_id, runs.by_id(connection, monitor_id, [run_id]))
    if (run := next(found, None)) is None:
        return None
    run = replace(run, latencies=read_latencies(connection, monitor_id, run_id))
    return evaluate(run, History(), rules=(), measures=monitor.measures)


def _scores(
    connection: Connection, monitor_id: int, run_id: int, measure: Measure, judgments: Judgments
) -> Floats:
    series_id = series_ids(connection, monitor_id, "measure").get(str(measure))
    rows = SCORES.in_force(connection, monitor_id, series_id, run_id) if series_id else []
    stored = {row[0]: row[1] for row in rows}
    return np.array([stored.get(query_id, np.nan) for query_id in judgments.query_ids])
