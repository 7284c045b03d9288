"""One query: its history, its ranking in two runs, and what it misses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from math import isnan

import numpy as np
from sqlalchemy import Connection

from monitor.analysis.archive import Archive
from monitor.analysis.rankings import SideBySide, side_by_side
from monitor.config.models import Monitor
from monitor.model.alert import short_hash
from monitor.model.judgments import FieldValue, Judgments, Query
from monitor.model.measure import Floats
from monitor.model.run import Run, RunSummary
from monitor.scoring.answers import score_measures
from monitor.store import monitors, runs
from monitor.store.history import Ints, Step, query_history
from monitor.web.context import HttpError, RequestContext
from monitor.web.periods import TimeRange, period_around, recent_period, requested_period
from monitor.web.rated import read_rated
from monitor.web.summary import MonitorSummary, stored_summary
from monitor.web.trends import TrendReader, Trends
from monitor.web.views.rating import InPlace, in_place


@dataclass(frozen=True)
class QueryView:
    """The query page, for the run `run_id`. `rankings` is None unless that run asked the query.

    Their `before` is from the run `against`, or else from the last that gave another score.
    """

    standing: MonitorSummary
    id: str
    text: str
    fields: Mapping[str, FieldValue]
    measure: str
    k: int | None
    measures: Sequence[str]
    scores: Mapping[str, float]
    run_id: int | None = None
    started_at: datetime | None = None
    history: Trends | None = None
    rankings: SideBySide | None = None
    before_at: datetime | None = None
    rating: InPlace | None = None


def query_view(connection: Connection, context: RequestContext) -> QueryView:
    monitor = context.monitor()
    measure = context.measure(monitor)
    standing = stored_summary(context, monitor, monitors.find(connection, monitor.name))
    archive = Archive(connection, monitor) if standing.run_id else None
    after = _asked_run(archive, context) if archive else None
    query = _query(context, monitor, after)
    names = [str(each) for each in monitor.measures]
    view = QueryView(
        standing, query.id, query.text, dict(query.fields), str(measure), measure.k, names, {}
    )
    if archive is None or after is None:
        return view

    # Retention may have deleted it since the link was made.
    against = runs.by_id(connection, archive.id, [context.number("against") or 0])
    period = _period(archive, context, after, against)
    reader = TrendReader(connection, monitor, archive.id, period)
    steps = query_history(connection, archive.id, query.id, str(measure), period.start, period.end)
    trends = reader.with_events([reader.of_values(measure, _per_run(steps, reader.line.ids))])
    view = replace(view, run_id=after.run_id, started_at=after.started_at, history=trends)
    if query.id not in after.judgments.positions or measure.stage not in after.answers:
        return view

    before = next(archive.load_all(against or _last_other(archive, steps, after.run_id)), None)
    (rankings,) = side_by_side(before, after, measure, [query.id], archive.documents)
    at, scores = after.judgments.positions[query.id], score_measures(after, monitor.measures)
    return replace(
        view,
        scores={str(m): float(values[at]) for m, values in scores.items() if not isnan(values[at])},
        rankings=rankings,
        before_at=before.started_at if before and rankings.before else None,
        rating=in_place(read_rated(connection, monitor), [query.id]),
    )


def _asked_run(archive: Archive, context: RequestContext) -> Run:
    if run := archive.load_if_kept(context.number("run") or archive.latest_id):
        return run
    raise HttpError(
        404, f"{archive.monitor.name} has no such run. `retention` may have deleted it."
    )


def _query(context: RequestContext, monitor: Monitor, run: Run | None) -> Query:
    """From the run's own judgments, or from the config's if it has been added since."""
    for judgments in [run.judgments, monitor.judgments] if run else [monitor.judgments]:
        if (query_id := _query_id(context, judgments)) in judgments.positions:
            return judgments.query(str(query_id))
    raise HttpError(404, f"The judgments of {monitor.name} have no query with this `id`.")


def _query_id(context: RequestContext, judgments: Judgments) -> str | None:
    if key := context.params.get("key"):
        return next((each for each in judgments.query_ids if short_hash(each) == key), None)
    return context.params.get("id")


def _period(
    archive: Archive, context: RequestContext, after: Run, against: Sequence[RunSummary]
) -> TimeRange:
    connection, monitor = archive.connection, archive.monitor
    if asked := requested_period(context, monitor):
        return asked
    if not context.number("run"):
        return recent_period(connection, monitor, archive.id, context.now)
    times = [after.started_at, *(run.started_at for run in against)]
    during = TimeRange(min(times), max(times))
    return period_around(connection, monitor, archive.id, during, context.now)


def _last_other(archive: Archive, steps: Sequence[Step], run_id: int) -> list[RunSummary]:
    """The last run before this one that scored the query differently. A failure is no score."""
    past = [step for step in steps if step.run_id <= run_id]
    ends = [
        following.run_id - 1
        for step, following in pairwise(past)
        if step.value not in (None, past[-1].value)
    ]
    return archive.recent(1, up_to=ends[-1]) if ends else []


def _per_run(steps: Sequence[Step], run_ids: Ints) -> Floats:
    values = np.array([None, *(step.value for step in steps)], np.float64)
    return values[np.searchsorted([step.run_id for step in steps], run_ids, side="right")]
