"""One monitor: how it stands, its trends, and its last run in detail."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from monitor.config.models import Monitor
from monitor.model.judgments import Judgments
from monitor.model.rule import FINAL, Measure
from monitor.model.run import Floats, Run
from monitor.scoring.answers import score_answers
from monitor.store import history, monitors, runs
from monitor.store.runs import read_latencies
from monitor.store.series import series_ids
from monitor.store.versions import SCORES
from monitor.web.views.query_table import QueryTable, ScoredRun, query_table
from monitor.web.views.spread import Spread, spread
from monitor.web.views.standing import Standing, stored_standing
from monitor.web.views.trends import TrendReader, Trends, asked_period
from monitor.web.views.visit import Visit


@dataclass(frozen=True)
class MonitorView:
    """A monitor that has never run has only its standing."""

    standing: Standing
    history: Trends | None = None
    spread: Spread | None = None
    table: QueryTable | None = None


def monitor_view(connection: Connection, visit: Visit) -> MonitorView:
    monitor = visit.monitor()
    stored, measure = monitors.find(connection, monitor.name), visit.measure(monitor)
    standing = stored_standing(visit, monitor, stored)
    if stored is None or standing.run_id is None:
        return MonitorView(standing)
    run = scored_run(connection, monitor, stored.id, standing.run_id)
    assert run is not None  # retention keeps the latest run
    period = asked_period(connection, visit, monitor, stored.id)
    reader = TrendReader(connection, monitor, stored.id, period)
    change = None
    if len(reader.line.ids) > 1:
        first = int(reader.line.ids[0])
        change = run.scores[measure] - _scores(connection, stored.id, first, measure, run.judgments)
    return MonitorView(
        standing,
        reader.with_events(reader.of_everything()),
        spread(visit, run, measure, [rule.by for rule in monitor.rules]),
        query_table(visit, run, measure, change),
    )


def scored_run(
    connection: Connection, monitor: Monitor, monitor_id: int, run_id: int, timed: str = FINAL
) -> ScoredRun | None:
    """With the latencies of the stage `timed`. None if retention has deleted the run."""
    found = runs.load(connection, monitor_id, runs.by_id(connection, monitor_id, [run_id]))
    if (run := next(found, None)) is None:
        return None
    scores = stored_scores(connection, monitor, monitor_id, run)
    latencies = read_latencies(connection, monitor_id, run_id).get(timed)
    return ScoredRun(run.judgments, run.answers, scores, latencies)


def stored_scores(
    connection: Connection, monitor: Monitor, monitor_id: int, run: Run
) -> dict[Measure, Floats]:
    """A measure that is newer than the run has none, as it may look deeper than the run asked."""
    scores = score_answers(run.judgments, run.answers, monitor.measures)
    measured = history.measures_of(connection, monitor_id, run.run_id)
    return {m: values if str(m) in measured else values * np.nan for m, values in scores.items()}


def _scores(
    connection: Connection, monitor_id: int, run_id: int, measure: Measure, judgments: Judgments
) -> Floats:
    series_id = series_ids(connection, monitor_id, "measure").get(str(measure))
    rows = SCORES.in_force(connection, monitor_id, series_id, run_id) if series_id else []
    stored = {row[0]: row[1] for row in rows}
    return np.array([stored.get(query_id, np.nan) for query_id in judgments.query_ids])
