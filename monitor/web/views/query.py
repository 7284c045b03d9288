"""One query: its history, its ranking now, and the relevant documents that it misses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import isnan

import numpy as np
from sqlalchemy import Connection

from monitor.analysis.archive import Archive
from monitor.analysis.rankings import SideBySide, side_by_side
from monitor.config.models import Monitor
from monitor.model.alert import short_hash
from monitor.model.judgments import FieldValue, Query
from monitor.model.run import Floats
from monitor.scoring.answers import score_measures
from monitor.store import monitors
from monitor.store.history import Ints, Step, query_history
from monitor.web.context import HttpError, RequestContext
from monitor.web.summary import MonitorSummary, stored_summary
from monitor.web.trends import TrendReader, Trends, requested_period


@dataclass(frozen=True)
class QueryView:
    """The query page. `rankings` is None until a run has asked the query.

    Its `before` is from the period's last run that gave another score, at `before_at`.
    """

    standing: MonitorSummary
    id: str
    text: str
    fields: Mapping[str, FieldValue]
    measure: str
    k: int | None
    measures: Sequence[str]
    scores: Mapping[str, float]
    history: Trends | None = None
    rankings: SideBySide | None = None
    before_at: datetime | None = None


def query_view(connection: Connection, context: RequestContext) -> QueryView:
    monitor = context.monitor()
    query, measure = _query(context, monitor), context.measure(monitor)
    standing = stored_summary(context, monitor, monitors.find(connection, monitor.name))
    names = [str(each) for each in monitor.measures]
    view = QueryView(
        standing, query.id, query.text, dict(query.fields), str(measure), measure.k, names, {}
    )
    if standing.run_id is None:
        return view

    archive = Archive(connection, monitor)
    period = requested_period(connection, context, monitor, archive.id)
    reader = TrendReader(connection, monitor, archive.id, period)
    steps = query_history(connection, archive.id, query.id, str(measure), period.start, period.end)
    trend = reader.of_values(str(measure), _per_run(steps, reader.line.ids))
    view = replace(view, history=reader.with_events([trend]))

    earlier = archive.recent(1, up_to=steps[-1].run_id - 1) if len(steps) > 1 else []
    *before, after = archive.load_all([*earlier, archive.run()])
    if query.id not in after.judgments.positions or measure.stage not in after.answers:
        return view
    at = after.judgments.positions[query.id]
    scores = score_measures(after, monitor.measures)
    (rankings,) = side_by_side(
        next(iter(before), None), after, measure, [query.id], archive.documents
    )
    return replace(
        view,
        scores={str(m): float(values[at]) for m, values in scores.items() if not isnan(values[at])},
        rankings=rankings,
        before_at=before[0].started_at if rankings.before else None,
    )


def _query(context: RequestContext, monitor: Monitor) -> Query:
    judgments, query_id = monitor.judgments, context.params.get("id")
    if key := context.params.get("key"):
        query_id = next((each for each in judgments.query_ids if short_hash(each) == key), None)
    if query_id is None or query_id not in judgments.positions:
        raise HttpError(404, f"The judgments of {monitor.name} have no query with this `id`.")
    return judgments.query(query_id)


def _per_run(steps: Sequence[Step], run_ids: Ints) -> Floats:
    values = np.array([None, *(step.value for step in steps)], np.float64)
    return values[np.searchsorted([step.run_id for step in steps], run_ids, side="right")]
